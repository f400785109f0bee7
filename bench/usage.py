"""What a command costs. Needs GNU time, since a child of Python would be charged with Python's own memory."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path


def measure(*command: str | Path, folder: Path | None = None) -> tuple[float, float]:
    """CPU seconds and peak megabytes. The verdicts `fail` and `open` are no errors."""
    with tempfile.NamedTemporaryFile("r") as peak:
        timed: list[str | Path] = ["time", "--quiet", "--format=%M", f"--output={peak.name}", *command]
        _, status, usage = os.wait4(subprocess.Popen(timed, cwd=folder, stdout=subprocess.DEVNULL).pid, 0)
        if os.waitstatus_to_exitcode(status) not in (0, 1, 3):
            sys.exit(f"{command} failed")
        return usage.ru_utime + usage.ru_stime, int(peak.read()) * 1024 / 1e6

"""Tests of wiretime inside other programs. WIRETIME names the binary; the default is the release build."""

import csv
import functools
import io
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def wiretime():
    binary = Path(os.environ.get("WIRETIME", ROOT / "target/release/wiretime")).resolve()

    def run(*arguments, status=(0,)):
        done = subprocess.run([binary, *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode in status, done.stderr
        return done.stdout + done.stderr if done.returncode == 2 else done.stdout

    return run


@pytest.fixture(scope="session")
def native_servo(wiretime):
    """The built-in loop's position at each millisecond, with these keys changed."""

    @functools.cache
    def run(*settings):
        changes = [word for setting in settings for word in ("--set", setting)]
        text = wiretime("run", "example:networked-servo", "--signals", "-", *changes, status=(0, 1, 3))
        rows = ((float(row["time_s"]) * 1000, float(row["servo.y"])) for row in csv.DictReader(io.StringIO(text)))
        return {round(ms): y for ms, y in rows if abs(ms - round(ms)) < 1e-9}

    return run

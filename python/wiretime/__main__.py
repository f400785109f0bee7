"""The `wiretime` command."""

import signal
import sys
from contextlib import ExitStack

from . import _dask, _native


def main() -> int:
    """Runs the command with the program's arguments, and gives its exit status."""
    # Python's own handler would wait until the command has ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with ExitStack() as connections:
        return _native.command(sys.argv, lambda address: connections.enter_context(_dask.cluster(address)))


if __name__ == "__main__":
    sys.exit(main())

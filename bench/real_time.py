#!/usr/bin/env python3
"""Runs stations in real time, and prints the share of one core that each takes, its overrun and its lag.

Usage: real_time.py PATH/TO/wiretime
"""

from __future__ import annotations

import sys
import tempfile
import time
from pathlib import Path

from networks import substation
from versus_ns3 import timed

SECONDS = 10


def main(wiretime: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder) / "station.toml"
        for bays in (1, 100):
            scenario.write_text(substation(bays, SECONDS).scenario())
            _, unpaced = timed([wiretime, "run", scenario, "--json", "-"])
            began = time.monotonic()
            cpu, paced = timed([wiretime, "run", scenario, "--json", "-", "--speed", "1"])
            wall = time.monotonic() - began
            assert paced == unpaced, "pacing changed the results"
            print(f"{bays:>3} bays: {SECONDS} s took {wall:.3f} s, start included, on {cpu / wall:.0%} of one core")


if __name__ == "__main__":
    main(sys.argv[1])

#!/usr/bin/env python3
"""Times a station with three priorities and flooding against the plain one of versus_ns3.py, and measures memory.

Each time is whole-process CPU time, the median of three.

Usage: ethernet.py PATH/TO/wiretime
"""

from __future__ import annotations

import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from networks import substation
from usage import measure

SIZES = (10, 50, 100)  # from 60 bays on, the flooded streams overload the link to the busbar
BAY_SECONDS = 100

MIXED = """
[switch.core]
[link.busbar]
between = ["core", "busbar"]
rate = "1Gbit/s"
[switch."sw{bay}"]
ports = ["mu{bay}_{unit}", "relay{bay}", "recorder{bay}"]
[link."up{bay}"]
between = ["sw{bay}", "core"]
rate = "1Gbit/s"
[flow."sv{bay}_{unit}"]
kind = "sv"
from = "mu{bay}_{unit}"
to = ["relay{bay}", "recorder{bay}"]
size = "156B"
period = "250us"
jitter = "2us"
offset = "{(bay * 7919 + unit * 3001) % 250000}ns"
priority = 4
vlan = "{bay}"
[flow."trip{bay}"]
kind = "goose"
from = "relay{bay}"
to = ["mu{bay}_1", "busbar"]
size = "160B"
gap = { exponential = "50ms" }
repeats = ["1ms", "1ms", "2ms", "4ms"]
priority = 6
vlan = "{bay}"
[flow."upload{bay}"]
from = "recorder{bay}"
to = "relay{bay}"
size = "1522B"
gap = { exponential = "2ms" }
"""


class Cost(NamedTuple):
    cpu: float
    megabytes: float
    frames: int

    @property
    def per_frame(self) -> float:
        return self.cpu / self.frames


def cost_of(wiretime: str, folder: Path, scenario: str) -> Cost:
    runs = [measure(wiretime, "run", scenario, "--json", "out.json", folder=folder) for _ in range(3)]
    frames = sum(link["frames"] for link in json.loads((folder / "out.json").read_text())["links"])
    return Cost(statistics.median(cpu for cpu, _ in runs), max(memory for _, memory in runs), frames)


def mixed_against_plain(wiretime: str, folder: Path, bays: int) -> None:
    seconds = BAY_SECONDS / bays
    (folder / "plain.toml").write_text(substation(bays, seconds).scenario())
    (folder / "mixed.toml").write_text(f'duration = "{seconds}s"\n[count]\nbay = {bays}\nunit = 3\n{MIXED}')
    plain, mixed = (cost_of(wiretime, folder, f"{name}.toml").per_frame * 1e9 for name in ("plain", "mixed"))
    print(f"{bays} bays, a frame on a link: plain {plain:.1f} ns, mixed {mixed:.1f} ns, {mixed / plain:.2f} x")


def scale(wiretime: str, folder: Path) -> None:
    for bays, seconds in ((100, 1.5), (100, 15), (1000, 0.15), (1000, 0.001)):
        (folder / "plain.toml").write_text(substation(bays, seconds).scenario())
        cost = cost_of(wiretime, folder, "plain.toml")
        print(f"{bays} bays for {seconds} s: {cost.cpu:.2f} s, {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        program = str(Path(sys.argv[1]).resolve())
        for size in SIZES:
            mixed_against_plain(program, Path(scratch), size)
        scale(program, Path(scratch))

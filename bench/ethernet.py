#!/usr/bin/env python3
"""Times each Ethernet feature and output of the command, at a usual size and at ten times that.

Each figure is whole-process CPU time, the median of three, per frame sent on a link. The ratio is to the plain
network of versus_ns3.py with as many bays, in the same run.

Usage: ethernet.py PATH/TO/wiretime
"""

from __future__ import annotations

import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from networks import substation
from usage import measure

SIZES = (10, 100)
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

SHAPED = """
[port.all]
from = "sw*"
gates = [{ open = [4, 6], duration = "50us" }, { open = [0, 4, 6], duration = "200us" }]
idle_slope = { 0 = "20Mbit/s" }
express = [4, 6]
"""

HUBS = """
[hub."hub{bay}"]
ports = ["mu{bay}_{unit}", "relay{bay}"]
[flow."sv{bay}_{unit}"]
from = "mu{bay}_{unit}"
to = "relay{bay}"
size = "156B"
period = "250us"
"""


class Cost(NamedTuple):
    cpu: float
    megabytes: float
    frames: int

    @property
    def per_frame(self) -> float:
        return self.cpu / self.frames


def cost_of(wiretime: str, folder: Path, *arguments: str) -> Cost:
    runs = [measure(wiretime, *arguments, "--json", "out.json", folder=folder) for _ in range(3)]
    frames = sum(link["frames"] for link in json.loads((folder / "out.json").read_text()).get("links", []))
    return Cost(statistics.median(cpu for cpu, _ in runs), max(memory for _, memory in runs), frames)


def features(wiretime: str, folder: Path, bays: int) -> None:
    seconds = BAY_SECONDS / bays
    head = f'duration = "{seconds}s"\n[count]\nbay = {bays}\nunit = 3\n'
    files = {"plain": substation(bays, seconds).scenario(), "mixed": head + MIXED, "hubs": head + HUBS}
    for name, text in (files | {"shaped": head + MIXED + SHAPED}).items():
        (folder / f"{name}.toml").write_text(text)
    sized, short = ["--set", f"count.bay={bays}"], ["--duration", f"{seconds / 10}s"]
    cases = {
        "one priority, filtered": ["plain.toml"],
        "three priorities, flooded": ["mixed.toml"],
        "gates, shaper, pre-emption": ["shaped.toml"],
        "hubs, in phase": ["hubs.toml"],
        "PRP": ["example:station-prp", *sized, "--duration", f"{seconds}s"],
        "HSR": ["example:station-hsr", *sized, "--duration", f"{seconds / bays}s"],
        "--deliveries": ["plain.toml", *short, "--deliveries", os.devnull],
        "--pcap": ["plain.toml", *short, "--pcap", os.devnull, "--tap", "relay0"],
        "--report": ["plain.toml", "--report", os.devnull],
    }
    costs = {name: cost_of(wiretime, folder, "run", *arguments) for name, arguments in cases.items()}
    for name, cost in costs.items():
        ratio = cost.per_frame / costs["one priority, filtered"].per_frame
        print(f"{bays} bays, {name}: {cost.per_frame * 1e9:.0f} ns a frame, {ratio:.2f} x, {cost.megabytes:.0f} MB")


def scale(wiretime: str, folder: Path) -> None:
    for bays, seconds in ((100, 1.5), (100, 15), (1000, 0.15), (1000, 0.001)):
        (folder / "plain.toml").write_text(substation(bays, seconds).scenario())
        cost = cost_of(wiretime, folder, "run", "plain.toml")
        print(f"{bays} bays for {seconds} s: {cost.cpu:.2f} s, {cost.megabytes:.0f} MB")
    for example in ("station-prp", "station-hsr"):
        start = time.perf_counter()
        cost_of(wiretime, folder, "failures", f"example:{example}", "--duration", "0.1s")
        print(f"failures of {example}, 0.1 s a case: {(time.perf_counter() - start) / 3:.1f} s on the clock")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        program = str(Path(sys.argv[1]).resolve())
        for size in SIZES:
            features(program, Path(scratch), size)
        scale(program, Path(scratch))

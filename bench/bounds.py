"""Times `wiretime bound` on large generated networks, beside a run of 0.1 s of the same file.

python3 bench/bounds.py target/release/wiretime [--only flooded] [--keep DIRECTORY]
"""

import argparse
import json
import os
import random
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from usage import measure

NODES_PER_SWITCH = 8
GOOSE = """kind = "goose"
gap = { exponential = "1s" }
min_gap = "100ms"
repeats = ["2ms", "4ms", "8ms"]
heartbeat = "1s"
"""


def flows(count: int, nodes: list[str], multicast: bool, periods_ms: list[int]) -> Iterator[str]:
    dice = random.Random(count)
    for number in range(count):
        sender, *receivers = dice.sample(nodes, dice.choice([2, 3, 4]))
        yield f'[flow.f{number}]\nfrom = "{sender}"\nto = {json.dumps(receivers if multicast else receivers[:1])}'
        yield f'size = "{dice.randint(64, 400)}B"\npriority = {dice.randrange(8)}\ndeadline = "1s"'
        if multicast and number % 4 == 0:
            yield GOOSE
        else:
            yield f'period = "{dice.choice(periods_ms)}ms"\njitter = "{dice.choice([0, 10, 100])}us"'


def tree(switches: int, count: int, multicast: str | None, periods_ms: list[int]) -> Iterator[str]:
    """An irregular tree with gigabit links between its switches."""
    dice, nodes = random.Random(switches), []
    yield '[ethernet]\nbuffer = "4MiB"'
    for switch in range(switches):
        own = [f"n{switch}_{port}" for port in range(NODES_PER_SWITCH)]
        nodes += own
        yield f'[switch.s{switch}]\nports = {json.dumps(own)}\nmulticast = "{multicast or "filter"}"'
        if switch:
            yield f'[link.up{switch}]\nbetween = ["s{switch}", "s{dice.randrange(switch)}"]\nrate = "1Gbit/s"'
    yield from flows(count, nodes, multicast is not None, periods_ms)


def ring(members: int, count: int) -> Iterator[str]:
    """HSR, where every port depends on every other in its direction."""
    nodes = [f"n{number}" for number in range(members)]
    yield '[ethernet]\nrate = "1Gbit/s"'
    for number, node in enumerate(nodes):
        yield f'[node.{node}]\nredundancy = "hsr"\n[link.l{number}]\nbetween = ["{node}", "{nodes[number - 1]}"]'
    yield from flows(count, nodes, True, [10, 20, 50])


def can(count: int) -> Iterator[str]:
    yield '[bus.can]\nprotocol = "can"\nrate = "1Mbit/s"\nnodes = ["a", "b"]'
    for number in range(count):
        yield f'[flow.m{number}]\nfrom = "a"\nto = "b"\nid = {number}\npayload = "8B"\nperiod = "{100 + number // 3}ms"'


CASES: dict[str, Callable[[], Iterator[str]]] = {
    "2,000 unicast flows, 100 switches": partial(tree, 100, 2000, None, [2, 5, 10, 20]),
    "2,000 filtered flows, 100 switches": partial(tree, 100, 2000, "filter", [2, 5, 10, 20]),
    "2,000 flooded flows, 100 switches": partial(tree, 100, 2000, "flood", [50, 100, 200]),
    "20,000 filtered flows, 1,000 switches": partial(tree, 1000, 20_000, "filter", [20, 50, 100, 200]),
    "1,000 flows, HSR ring of 40": partial(ring, 40, 1000),
    "2,000 flows, HSR ring of 100": partial(ring, 100, 2000),
    "2,000 CAN messages": partial(can, 2000),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wiretime", type=Path)
    parser.add_argument("--only", default="", help="the cases with this in their name")
    parser.add_argument("--keep", type=Path, help="leave the scenarios here")
    args = parser.parse_args()
    print(f"{'case':40} {'bounded':>15} {'bound':>8} {'memory':>8} {'run':>8} {'bound/run':>9}")
    with tempfile.TemporaryDirectory() as scratch:
        for number, (name, lines) in enumerate(CASES.items()):
            if args.only not in name:
                continue
            scenario, result = (args.keep or Path(scratch)) / f"case{number}.toml", Path(scratch) / "bounds.json"
            scenario.write_text("\n".join(lines()) + "\n")
            seconds, megabytes = min(measure(args.wiretime, "bound", scenario, "--json", result) for _ in range(3))
            run, _ = measure(args.wiretime, "run", scenario, "--duration", "0.1s", "--json", os.devnull)
            rows = [row["bound_s"] is not None for row in json.loads(result.read_text())["flows"]]
            bounded = f"{sum(rows)} of {len(rows)}"
            print(f"{name:40} {bounded:>15} {seconds:6.2f} s {megabytes:5.0f} MB {run:6.2f} s {seconds / run:9.2f}")


if __name__ == "__main__":
    main()

"""Networks with random flows, for worst-case analysis."""

import json
import random
from collections.abc import Iterator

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


def ring(members: int, count: int, periods_ms: list[int]) -> Iterator[str]:
    """HSR, where every port depends on every other in its direction."""
    nodes = [f"n{number}" for number in range(members)]
    yield '[ethernet]\nrate = "1Gbit/s"'
    for number, node in enumerate(nodes):
        yield f'[node.{node}]\nredundancy = "hsr"\n[link.l{number}]\nbetween = ["{node}", "{nodes[number - 1]}"]'
    yield from flows(count, nodes, True, periods_ms)


def can(count: int) -> Iterator[str]:
    yield '[bus.can]\nprotocol = "can"\nrate = "1Mbit/s"\nnodes = ["a", "b"]'
    for number in range(count):
        yield f'[flow.m{number}]\nfrom = "a"\nto = "b"\nid = {number}\npayload = "8B"\nperiod = "{100 + number // 3}ms"'

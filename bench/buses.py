"""Times each bus and radio protocol beside ns-3: whole process, CPU seconds, median of three.

Wired buses carry the traffic of the one-bay network, against ns-3 on that network. Radios carry the same traffic
as ns-3's own models of them. Needs g++ and Debian's libns3-dev.

    python3 bench/buses.py PATH/TO/wiretime [--only tdma]
"""

import argparse
import json
import math
import statistics
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from networks import substation
from versus_ns3 import build_ns3, timed

WIRED = ["csma-cd", "csma-amp", "can", "round-robin", "fdma", "tdma", "switched", "flexray", "profinet"]
# Payload in bytes, each node's mean gap and the duration in seconds. Both channels are about half busy.
RADIOS = {"802.11": (100, 0.012, 20), "802.15.4": (20, 0.06, 300)}
RADIO_NODES, RADIUS_METRES = 10, 5
FRAME_BITS = 135  # the longest classic CAN frame


def bus_table(protocol: str, nodes: Sequence[str], senders: Sequence[str]) -> str:
    """1 Mbit/s, with equal parts for the senders where the protocol hands out parts."""
    owners = json.dumps(senders)
    keys = {
        "fdma": "shares = { " + ", ".join(f"{node} = {1 / len(senders)}" for node in senders) + " }",
        "tdma": f'slot = "{FRAME_BITS}bit"\nschedule = {owners}',
        "switched": f'memory = "{10 * len(nodes)}kB"',
        "flexray": f'slot = "{FRAME_BITS}bit"\nminislot = "{FRAME_BITS}bit"\n'
        f"static_schedule = {json.dumps(senders[::2])}\ndynamic_schedule = {json.dumps(senders[1::2])}",
        "profinet": f'sync = "100bit"\nnrt = "10000bit"\nmemory = "{10 * len(nodes)}kB"\n'
        f"cables = {json.dumps([[node, nodes[n - 1]] for n, node in enumerate(nodes)])}",
    }
    common = f'protocol = "{protocol}"\nnodes = {json.dumps(nodes)}\nrate = "1Mbit/s"\nmin_frame = "16bit"'
    return f"[bus.net]\n{common}\n{keys.get(protocol, '')}\n"


def wired(protocol: str, senders: int, receivers: int, frames: int) -> str:
    """Each sender has one jittered periodic flow to the next nodes. Together they fill 70 % of the bus."""
    nodes = [f"n{n}" for n in range(max(senders, receivers + 1))]
    period_ns = round(senders * FRAME_BITS * 1000 / 0.7)
    text = f'duration = "{frames * period_ns // senders}ns"\n' + bus_table(protocol, nodes, nodes[:senders])
    for n in range(senders):
        to = json.dumps([nodes[(n + 1 + k) % len(nodes)] for k in range(receivers)])
        text += f'[flow.f{n}]\nfrom = "n{n}"\nto = {to}\nsize = "{FRAME_BITS}bit"\nperiod = "{period_ns}ns"\n'
        text += f'jitter = "{period_ns // 2}ns"\noffset = "{n * 7919 % senders * period_ns // senders}ns"\n'
        if protocol == "flexray":
            text += f'segment = "{"dynamic" if n % 2 else "static"}"\n'
    return text


def radio(protocol: str, count: int = RADIO_NODES) -> str:
    """Nodes on a circle, which together offer the same load however many they are."""
    payload, gap, seconds = RADIOS[protocol]
    gap *= count // RADIO_NODES
    nodes = json.dumps([f"n{n}" for n in range(count)])
    text = f'duration = "{seconds}s"\n[bus.air]\nprotocol = "{protocol}"\nnodes = {nodes}\n'
    for n in range(count):
        x, y = (RADIUS_METRES * f(2 * math.pi * n / count) for f in (math.cos, math.sin))
        text += f'[node.n{n}]\nposition = ["{x:.3f}m", "{y:.3f}m"]\n[flow.f{n}]\nfrom = "n{n}"\n'
        text += f'to = "n{(n + 1) % count}"\npayload = "{payload}B"\ngap.exponential = "{gap}s"\n'
    return text


class Bench:
    """Each method runs a program once and returns its receptions and its CPU seconds."""

    def __init__(self, wiretime: Path, folder: Path) -> None:
        self.wiretime, self.folder = wiretime, folder

    def ours(self, scenario: str) -> tuple[int, float]:
        file = self.folder / "bus.toml"
        file.write_text(scenario)
        seconds, output = timed([self.wiretime, "run", file, "--json", "-"])
        return sum(row["received"] for row in json.loads(output)["flows"]), seconds

    def one_bay(self) -> tuple[int, float]:
        file = self.folder / "bay.txt"
        file.write_text(substation(1, 30).ns3_input())
        seconds, output = timed([build_ns3(), file])
        return int(output.split()[0]), seconds

    def ns3_radio(self, protocol: str) -> tuple[int, float]:
        program = build_ns3("ns3_radio", "mobility", "wifi", "lr-wpan")
        seconds, output = timed([program, protocol, *map(str, [RADIO_NODES, *RADIOS[protocol]])])
        return int(output.split()[0]), seconds


def speed(run: tuple[int, float]) -> float:
    return run[0] / run[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wiretime", type=Path)
    parser.add_argument("--only", nargs="+", choices=[*WIRED, *RADIOS], default=[*WIRED, *RADIOS])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.wiretime, Path(folder))
        for protocol in arguments.only:
            if protocol in RADIOS:
                pairs = [(bench.ours(radio(protocol)), bench.ns3_radio(protocol)) for _ in range(3)]
                (count, _), (their_count, _) = pairs[0]
                if abs(count / their_count - 1) > 0.05:
                    sys.exit(f"{protocol}: results differ: {count} receptions; ns-3 {their_count}")
                print(f"{protocol}: {statistics.median(speed(a) / speed(b) for a, b in pairs):.0f} x ns-3")
                continue
            # As in a bay: three senders with two receivers each. PROFINET allows only one.
            bay = wired(protocol, 3, 1 if protocol == "profinet" else 2, 1_000_000)
            scenarios = [bay, wired(protocol, 10, 1, 2_000_000)]
            runs = [[speed(bench.one_bay()), *(speed(bench.ours(text)) for text in scenarios)] for _ in range(3)]
            ratio, unicast = (statistics.median(run[ours] / run[0] for run in runs) for ours in (1, 2))
            print(f"{protocol}: {ratio:.1f} x ns-3; {unicast:.1f} x with 10 nodes and one receiver a frame")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""The CPU time of one message on a CSMA/AMP bus through an FMU and Modelica, beside the command's own.

Usage: embedding.py PATH/TO/wiretime      Needs cc, and OpenModelica as the tests in tests/hosts find it.
"""

from __future__ import annotations

import os
import runpy
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from xml.etree import ElementTree

HERE = Path(__file__).resolve().parent
MESSAGES, MODELICA_MESSAGES = 1_000_000, 20_000
SCENARIO = """bus.net = {{ protocol = 'csma-amp', nodes = ['a', 'b'] }}
flow.x = {{ from = 'a', to = 'b', size = '512bit', {} }}"""
# Both models have a state, and two events for each message. The second needs no network and no root search.
MODELS = """
model Networked
  Wiretime.Networks.CsmaAmp network;
  Wiretime.Nodes.PeriodicSender sender(to = 2, period = 0.001, u = x);
  Wiretime.Nodes.Receiver receiver;
  Real x(start = 0, fixed = true);
equation
  connect(sender.port, network.portIn[1]);
  connect(network.portOut[2], receiver.port);
  der(x) = 1 - receiver.y;
end Networked;
model FixedDelay
  Real x(start = 0, fixed = true);
  discrete Real sent(start = 0, fixed = true), y(start = 0, fixed = true);
equation
  when sample(0, 0.001) then sent = x; end when;
  when sample(51.2e-6, 0.001) then y = sent; end when;
  der(x) = 1 - y;
end FixedDelay;
"""


def run(*command: str | Path, cwd: Path | None = None) -> tuple[float, str]:
    """CPU nanoseconds, the least of three, and the output."""
    times = []
    for _ in range(3):
        before = os.times()
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, cwd=cwd).stdout
        after = os.times()
        times.append(after.children_user + after.children_system - before.children_user - before.children_system)
    return min(times) * 1e9, output


def main(wiretime: Path, folder: Path) -> None:
    periodic, on_demand, host = folder / "periodic.toml", folder / "on_demand.toml", folder / "host"
    periodic.write_text(SCENARIO.format("period = '1ms'"))
    on_demand.write_text(SCENARIO.format("on_demand = true"))
    for command in ["c-library", folder], ["modelica", folder], ["fmu", on_demand, "-o", folder / "net.fmu"]:
        subprocess.run([wiretime, *map(str, command)], check=True, stdout=subprocess.DEVNULL)
    zipfile.ZipFile(folder / "net.fmu").extractall(folder)
    guid = ElementTree.parse(folder / "modelDescription.xml").getroot().attrib["guid"]
    link = [f"-L{folder}", "-lwiretime_capi", f"-Wl,-rpath,{folder}"]
    subprocess.run(["cc", "-O2", HERE / "hosts/fmu.c", *link, "-o", host], check=True)

    native = run(wiretime, "run", periodic, "--duration", f"{5 * MESSAGES}ms")[0] / (5 * MESSAGES)
    print(f"wiretime run: {native:.0f} ns a message")
    cost = float(run(host, str(MESSAGES), (folder / "resources").as_uri(), guid)[1])
    print(f"FMU, a step for each: {cost:.0f} ns a message, {cost / native:.1f} x the command's")

    build = runpy.run_path(str(HERE.parent / "tests/hosts/openmodelica.py"))["build"]
    (folder / "models.mo").write_text(MODELS)
    files, stop = [folder / "Wiretime/package.mo", folder / "models.mo"], MODELICA_MESSAGES / 1000
    flags = [f"-stopTime={stop}", f"-stepSize={stop}", "-noEventEmit"]
    ours, bare = (
        run(build(folder, files, model, "x"), *flags, cwd=folder)[0] / MODELICA_MESSAGES
        for model in ("Networked", "FixedDelay")
    )
    print(f"Modelica (dassl): {ours:.0f} ns a message, {ours / bare:.1f} x a fixed delay with no network")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]).resolve(), Path(temporary))

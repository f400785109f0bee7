"""Sweeps on a real scheduler and two worker processes, all on loopback."""

import json
import subprocess
import sys
import time
from pathlib import Path

import pytest
import wiretime
from distributed import Client

LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
DBC = """BU_: Engine Dash
BO_ 288 Speed: 8 Engine
 SG_ Wheel : 0|16@1+ (1,0) [0|655] "" Dash
BA_ "GenMsgCycleTime" BO_ 288 10;
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder, processes = tmp_path_factory.mktemp("cluster"), []

    def start(role, *options):
        arguments = [sys.executable, "-m", "dask", role, *LOOPBACK, "--scheduler-file", "s.json", *options]
        processes.append(subprocess.Popen(arguments, cwd=folder))
        return processes[-1]

    try:
        start("scheduler", "--port", "0")
        workers = {name: start("worker", "--no-nanny", "--nthreads", "1", "--name", name) for name in "ab"}
        with Client(scheduler_file=folder / "s.json", timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, workers
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_the_command_takes_an_address_and_files_travel(cluster, command):
    Path("body.dbc").write_text(DBC)
    Path("s.toml").write_text('traffic = "body.dbc"\n[flow.Speed]\njitter = "1ms"\n')
    sweep = ["sweep", "s.toml", "--vary", "flow.Speed.payload=1B,8B,9B", "--replications", "3", "--json", "-"]
    local, remote = command(*sweep), command(*sweep, "--dask", cluster[0].scheduler.address)
    assert (remote.stdout, remote.stderr, remote.returncode) == (local.stdout, local.stderr, 2)
    assert [case["verdict"] for case in json.loads(remote.stdout)["cases"]] == ["pass", "pass", "none"]


def test_a_search_is_the_local_one(cluster, cable):
    search = {"vary": {"ethernet.rate": ["100Mbit/s", "200Mbit/s"]}, "find_limit": "flow.data.size=64B..1500B"}
    assert wiretime.sweep(cable, **search, client=cluster[0]).to_json() == wiretime.sweep(cable, **search).to_json()


def test_a_worker_is_killed_midway_and_nothing_changes(cluster):
    client, workers = cluster
    hub = wiretime.load("example:process-bus-hub").copy({"count.unit": 3, "duration": "1s"})
    # Cases of about 40 ms in any build, so that the sweep lasts long enough to be caught halfway.
    started = time.process_time()
    wiretime.run(hub)
    hub["duration"] = f"{0.04 / max(time.process_time() - started, 0.002):.3f}s"
    vary, killed_at = {"seed": range(40)}, []

    def kill_midway(share):
        if share > 0.1 and not killed_at:
            workers["a"].kill()
            killed_at.append(share)

    remote = wiretime.sweep(hub, vary, client=client, progress=kill_midway)
    assert 0 < killed_at[0] < 1 and workers["a"].wait() != 0
    assert remote.to_json() == wiretime.sweep(hub, vary).to_json()


def test_a_worker_of_another_build_is_refused():
    with pytest.raises(wiretime.Refused, match="install the same wheel"):
        wiretime._dask._run_case("", json.dumps({"build": "0.0.1", "replications": 1, "scenarios": []}).encode())


def test_workers_judge_the_worst_case_too(cluster):
    # Spread out, the two frames never meet. At worst one waits for the other: 10.96 + 10 us.
    flow = {"from": "a", "to": "b", "size": "117B", "period": "1ms", "deadline": "15us"}
    cable = {"cable": {"between": ["a", "b"], "length": "0m"}}
    scenario = wiretime.Scenario({"link": cable, "flow": {"f": flow, "g": {**flow, "offset": "0.5ms"}}})
    cases = wiretime.sweep(scenario, {"seed": [1]}, guaranteed=True, client=cluster[0], resume=False).cases
    assert cases[["verdict", "late", "bound_s"]].values.tolist() == [["fail", 0, 20.96e-6]]

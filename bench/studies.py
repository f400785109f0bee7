#!/usr/bin/env python3
"""Times a sweep on two threads and on two Dask workers. Each figure is the median of three.

Usage: studies.py PATH/TO/wiretime [cores] [dask]
Needs the wheel of the same build, with Dask. Wall times mean something only on an idle machine with two cores.
"""

from __future__ import annotations

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import wiretime

HUB = "example:process-bus-hub"


class Cost(NamedTuple):
    wall: float
    cpu: float

    def beside(self, other: Cost) -> str:
        return f"{self.wall / other.wall:.2f} x the wall time, {self.cpu / other.cpu:.2f} x the CPU time"


def own_cpu() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def costs(*jobs: Callable[[], object], cpu: Callable[[], float] = own_cpu) -> list[Cost]:
    """The jobs take turns, so that a change in the machine's load meets them all."""

    def once(job: Callable[[], object]) -> Cost:
        started = Cost(time.perf_counter(), cpu())
        job()
        return Cost(time.perf_counter() - started.wall, cpu() - started.cpu)

    rounds = [[once(job) for job in jobs] for _ in range(3)]
    return [Cost(*map(statistics.median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]


def command(*arguments: str | Path) -> Callable[[], object]:
    return lambda: subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)


def one_second_case() -> wiretime.Scenario:
    scenario = wiretime.load(HUB).copy({"count.unit": 3, "duration": "10s"})
    (cost,) = costs(lambda: wiretime.run(scenario))
    return scenario.copy({"duration": f"{10 / cost.cpu:.3f}s"})


def cores(program: Path) -> None:
    sweep = [HUB, "--duration", "5s", "--vary", "count.unit=1..4", "--vary", "seed=1..16", "--csv", "cases.csv"]
    one, two = costs(*(command(program, "sweep", *sweep, "--threads", threads) for threads in "12"))
    print(f"64 cases on two threads: {one.wall / two.wall:.2f} x as fast, for {two.cpu / one.cpu:.2f} x the CPU time")


def dask(program: Path) -> None:
    import psutil  # type: ignore[import-untyped]
    from distributed import Client, LocalCluster

    def cpu() -> float:
        return time.process_time() + float(sum(sum(it.cpu_times()[:2]) for it in psutil.Process().children(True)))

    scenario, vary, local = one_second_case(), {"seed": range(8)}, "127.0.0.1"
    addresses = {"host": local, "dashboard_address": f"{local}:0", "worker_dashboard_address": f"{local}:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **addresses) as cluster, Client(cluster) as client:
        threads, workers = costs(
            lambda: wiretime.sweep(scenario, vary, threads=2),
            lambda: wiretime.sweep(scenario, vary, client=client),
            cpu=cpu,
        )
    print(f"one-second cases on two Dask workers: {workers.beside(threads)} of two threads")


def main() -> None:
    program, benchmarks = Path(sys.argv[1]).resolve(), {it.__name__: it for it in (cores, dask)}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[2:] or benchmarks:
            benchmarks[name](program)


if __name__ == "__main__":
    main()

"""Times the control examples, and the networked servo beside the same loop written in SimPy.

Both must give the same integrated error. Times are CPU time: of the whole process for wiretime, and of the
simulation alone for SimPy.

    python3 bench/control.py [--wiretime target/release/wiretime] [--repeats 5]
"""

import argparse
import json
import math
import resource
import subprocess
import tempfile
import time
from collections.abc import Generator
from pathlib import Path

import simpy

Process = Generator[simpy.Event, float, None]
MICROSECONDS = 1_000_000


class Servo:
    """1000 / (s^2 + s) with a reference of 1. Like wiretime, it looks at the error at least once a millisecond."""

    def __init__(self) -> None:
        self.now = 0
        self.position = self.speed = self.input = self.absolute_error = 0.0

    def advance(self, until: int) -> None:
        while self.now < until:
            stop = min(until, self.now // 1000 * 1000 + 1000)
            span, top_speed, before = (stop - self.now) / MICROSECONDS, 1000 * self.input, self.position
            closed = -math.expm1(-span)
            self.position += top_speed * span + (self.speed - top_speed) * closed
            self.speed += (top_speed - self.speed) * closed
            self.absolute_error += span * (abs(1 - before) + abs(1 - self.position)) / 2
            self.now = stop


def simpy_servo(seconds: int) -> float:
    """Nothing contends in this loop, so the peer needs no scheduler and no collisions. Gives the integrated error."""
    env, servo = simpy.Environment(), Servo()
    bus, samples, commands = simpy.Resource(env), simpy.Store(env), simpy.Store(env)

    def transmit(value: float, inbox: simpy.Store) -> Process:
        with bus.request() as turn:
            yield turn
            yield env.timeout(1000)
        inbox.put(value)

    def sensor() -> Process:
        while True:
            servo.advance(int(env.now))
            sample = servo.position
            yield env.timeout(500)
            env.process(transmit(sample, samples))
            yield env.timeout(9500)

    def controller() -> Process:
        decay, derivative, previous = 0.04 / (100 * 0.01 + 0.04), 0.0, 0.0
        while True:
            sample = yield samples.get()
            derivative, previous = decay * (derivative + 100 * (previous - sample)), sample
            yield env.timeout(500)
            env.process(transmit(1 - sample + derivative, commands))

    def actuator() -> Process:
        while True:
            command = yield commands.get()
            yield env.timeout(500)
            servo.advance(int(env.now))
            servo.input = command

    for process in (sensor, controller, actuator):
        env.process(process())
    env.run(seconds * MICROSECONDS)
    return servo.absolute_error


def run(wiretime: str, scenario: str, seconds: int, repeats: int) -> tuple[float, float]:
    """The least CPU time of some runs, and the first loop's integrated error."""
    times = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scenario.toml")
        path.write_text(scenario)
        for _ in range(repeats):
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            command = [wiretime, "run", str(path), "--duration", f"{seconds}s", "--json", "-"]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode not in (0, 1, 3):
                raise SystemExit(done.stderr)
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            times.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return min(times), json.loads(done.stdout)["loops"][0]["iae"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--wiretime", default="target/release/wiretime")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()

    def example(name: str) -> str:
        return subprocess.check_output([options.wiretime, "example", name], text=True)

    cpu, error = run(options.wiretime, example("networked-servo"), 2000, options.repeats)
    started = time.process_time()
    peer_error = simpy_servo(200)
    peer_speed = 200 / (time.process_time() - started)
    if not math.isclose(error, peer_error, rel_tol=1e-4):
        raise SystemExit(f"the integrated errors differ: {error} in wiretime, {peer_error} in SimPy")
    print(f"{'networked-servo':20} {2000 / cpu:8.0f} x real time, {2000 / cpu / peer_speed:.0f} x SimPy")
    for name in ("servo-interference", "servo-loss", "wireless-servo", "three-servos"):
        # A flat battery or a plant that has diverged would leave less to simulate.
        lasting = example(name).replace('"0.3J"', '"1kJ"').replace('"rate-monotonic"', '"edf"')
        cpu, _ = run(options.wiretime, lasting, 500, options.repeats)
        print(f"{name:20} {500 / cpu:8.0f} x real time")


if __name__ == "__main__":
    main()

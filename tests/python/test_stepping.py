"""Simulations that Python takes part in."""

from pathlib import Path

import pytest
import wiretime

BUS = """
duration = "100ms"
bus.net = { protocol = "csma-amp", nodes = ["io", "computer"], rate = "80kbit/s", min_frame = "80bit" }
flow.sample = { from = "io", to = "computer", size = "80bit", on_demand = true, id = 1 }
flow.command = { from = "computer", to = "io", size = "80bit", on_demand = true, id = 2, deadline = "2ms" }
"""


def test_a_loop_in_python_follows_its_difference_equation():
    # An integrator, sampled every 10 ms. Each frame takes 1 ms, so the command acts 2 ms after its sample.
    simulation, gain = wiretime.Simulation(wiretime.Scenario.parse(BUS)), 30
    x, u, at, samples = 1.0, 0.0, 0.0, []
    for k in range(10):
        simulation.advance(k * 0.01)
        x, at = x + u * (simulation.now - at), simulation.now
        samples.append(x)
        simulation.send("sample", [x])
        simulation.send("command", [-gain * simulation.wait("computer").values[0]])
        command = simulation.wait("io")
        x, u, at = x + u * (command.received - at), command.values[0], command.received
    expected = [0.0, 1.0]
    for _ in range(9):
        expected.append(expected[-1] - gain * (0.002 * expected[-2] + 0.008 * expected[-1]))
    assert samples == pytest.approx(expected[1:], rel=1e-9)
    assert simulation.results().verdict == "open"
    assert (simulation.wait("io"), simulation.now) == (None, 0.1)
    assert simulation.results().verdict == "pass"


def test_frames_sent_at_one_time_compete_and_a_copy_is_on_its_own():
    simulation = wiretime.Simulation(wiretime.Scenario.parse(BUS))
    simulation.send("command", at=0.01)
    simulation.advance(0.01)
    undisturbed = simulation.copy()
    simulation.send("sample")
    assert [simulation.wait("io", "computer")[::4] for _ in range(2)] == [("sample", 0.011), ("command", 0.012)]
    undisturbed.advance()
    assert [message.received for message in undisturbed.receive("io")] == [0.011]


@pytest.mark.parametrize("name", ["process-bus-hub", "networked-servo"])
def test_stepping_alone_changes_no_result(name):
    simulation = wiretime.Simulation(f"example:{name}", duration="50ms")
    simulation.advance(0.0123)
    simulation.advance()
    assert simulation.results().to_json() == wiretime.run(f"example:{name}", duration="50ms").to_json()


@pytest.mark.parametrize(
    "mistake, cause",
    [
        (lambda it: it.send("sampel"), "did you mean `sample`"),
        (lambda it: it.receive("computr"), "did you mean `computer`"),
        (lambda it: it.advance(0.001), "cannot go back"),
        (lambda it: it.advance(1), "the run ends at 100ms"),
        (lambda it: it.advance(float("nan")), "not between"),
        (lambda it: it.move("io", 1, 2), "on no radio"),
        (lambda it: it.set_power("io", "3"), "no unit"),
    ],
)
def test_mistakes_are_refused_and_change_nothing(mistake, cause):
    simulation = wiretime.Simulation(wiretime.Scenario.parse(BUS))
    simulation.advance(0.005)
    with pytest.raises(wiretime.Refused, match=cause):
        mistake(simulation)
    assert simulation.now == 0.005


def test_a_controller_in_python_leaves_the_latency_of_its_loop_open():
    # From sample to actuator takes 3.5 ms, of which the loop can see only the last 1.5 ms.
    scenario = Path(__file__).with_name("python-controller.toml")
    simulation = wiretime.Simulation(scenario, set={"loop.position.max_latency": "2ms"})
    previous = derivative = 0.0
    while message := simulation.wait("computer"):
        position = message.values[0]
        derivative = (4e-4 * derivative + 0.04 * (previous - position)) / 0.0104
        previous = position
        simulation.send("command", [1 - position + derivative], at=simulation.now + 0.0005)
    results = simulation.results()
    assert (results.verdict, results.findings[0]["kind"]) == ("open", "unknown_age")

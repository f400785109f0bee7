"""Atomic models in Python."""

import pytest
import wiretime
from wiretime.devs import Atomic, Coupled, Schedule, Simulation


class Source(Atomic):
    outputs = ("job",)

    def __init__(self, rate):
        self.rate = rate

    def time_advance(self, cx):
        return cx.random.expovariate(self.rate)

    def output(self, cx):
        cx.send("job", cx.now)


class Server(Atomic):
    """Takes a second for each job."""

    inputs, outputs = ("job",), ("done",)

    def __init__(self):
        self.queue = []

    def time_advance(self, cx):
        return 1.0 if self.queue else None

    def output(self, cx):
        cx.send("done", self.queue.pop(0))

    def external(self, cx, bag):
        was_idle = not self.queue
        self.queue += [job for _, job in bag]
        return Schedule.RENEW if was_idle else Schedule.KEEP

    def label(self):
        return "busy" if self.queue else "idle"


def shop(server=Server):
    model = Coupled(inputs=["in"], outputs=["out"])
    child = model.add("server", server())
    model.connect(model, "in", child, "job")
    model.connect(child, "done", model, "out")
    return model


def queue(rate):
    root = Coupled(outputs=["out"])
    source, inner = root.add("source", Source(rate)), root.add("shop", shop())
    root.connect(source, "job", inner, "in")
    root.connect(inner, "out", root, "out")
    return root


def test_a_queue_agrees_with_pollaczek_and_khinchine():
    simulation = Simulation(queue(0.5))
    simulation.run(40_000)
    stays = [time - arrived for time, _, arrived in simulation.take_outputs()]
    assert sum(stays) / len(stays) == pytest.approx(1 + 0.5 / (2 * (1 - 0.5)), rel=0.03)
    assert simulation.shares("shop.server")["busy"] == pytest.approx(0.5, rel=0.03)


def test_an_input_keeps_the_timer_and_one_at_its_end_is_confluent():
    simulation = Simulation(shop())
    for job, at in [("a", 0), ("b", 0.25), ("c", 2)]:
        simulation.inject("in", job, at)
    simulation.run()
    assert simulation.take_outputs() == [(1, "out", "a"), (2, "out", "b"), (3, "out", "c")]
    assert not simulation.step()


def test_a_copy_carries_on_identically_and_the_seed_matters():
    def outputs(simulation):
        simulation.run(50)
        return simulation.take_outputs()

    simulation = Simulation(queue(0.9))
    simulation.run(20)
    copy = simulation.copy()
    assert copy.model("shop.server") is not simulation.model("shop.server")
    assert outputs(copy) == outputs(simulation) == outputs(Simulation(queue(0.9)))
    assert outputs(Simulation(queue(0.9))) != outputs(Simulation(queue(0.9), seed=2))


@pytest.mark.parametrize(
    "external, error, cause",
    [
        (lambda self, cx, bag: 1 / 0, ZeroDivisionError, "division"),
        (lambda self, cx, bag: None, wiretime.Refused, "`server` must return Schedule"),
        (lambda self, cx, bag: cx.send("dun"), wiretime.Refused, "no output `dun`"),
        (lambda self, cx, bag: cx.send("done", after=-1) or Schedule.KEEP, wiretime.Refused, "cannot be -1"),
        (lambda self, cx, bag: cx.remind(0, "job") or Schedule.KEEP, wiretime.Error, "without time advancing"),
    ],
)
def test_a_models_mistake_ends_the_run(external, error, cause):
    simulation = Simulation(shop(type("Faulty", (Server,), {"external": external})))
    simulation.inject("in")
    with pytest.raises(error, match=cause):
        simulation.run()
    with pytest.raises(wiretime.Error, match="server"):
        simulation.run()

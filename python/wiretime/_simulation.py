"""A simulation that you step, so that a controller or a plant can be written in Python."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from . import _native
from ._results import Results
from ._scenario import Path, Scenario, prepared


class Message(NamedTuple):
    """A frame that a node has received. `unread` counts older ones that fell out of its inbox of 10,000."""

    flow: str
    to: str
    seq: int
    released: float
    received: float
    values: list[float]
    unread: int


class Simulation:
    """One run of a scenario, from time 0 to its duration. Times are seconds, and only your calls move the clock."""

    def __init__(
        self,
        scenario: Scenario | Path,
        *,
        set: Mapping[str, object] | None = None,
        duration: str | None = None,
        seed: int | None = None,
        replication: int = 0,
    ) -> None:
        self._session = _native.Session(prepared(scenario, set, duration, seed), replication)

    @property
    def now(self) -> float:
        """The present time."""
        return self._session.now()

    @property
    def end(self) -> float:
        """The scenario's duration."""
        return self._session.end()

    @property
    def next_event(self) -> float | None:
        """When something next happens. No frame arrives before then."""
        return self._session.next_event()

    def send(
        self,
        flow: str,
        values: Sequence[float] = (),
        *,
        at: float | None = None,
        size: str | None = None,
        id: int | None = None,
    ) -> None:
        """Releases a frame of an `on_demand` flow, now or later, with its own size and bus identifier if given.

        Any other flow keeps its timing, and its frames carry these values from then on.
        """
        self._session.send(flow, values, at, size, id)

    def advance(self, until: float | None = None) -> None:
        """Runs everything up to and including this time, or the end."""
        self._session.advance(until)

    def wait(self, *nodes: str, until: float | None = None) -> Message | None:
        """Takes the oldest frame at one of the nodes, running until one arrives. None at `until`, or the end."""
        message = self._session.wait(nodes, until)
        return message and Message(*message)

    def receive(self, node: str) -> list[Message]:
        """Takes all frames that wait at a node, oldest first."""
        return [Message(*message) for message in self._session.receive(node)]

    def move(self, node: str, x: float, y: float) -> None:
        """Puts a node's radio at this point, in metres."""
        self._session.place(node, (x, y))

    def set_power(self, node: str, power: str) -> None:
        """Sets the power with which a node's radio sends, such as `"10dBm"`."""
        self._session.set_power(node, power)

    def discard(self, node: str) -> None:
        """Drops the frames that a node has yet to send on its buses."""
        self._session.discard(node)

    def copy(self) -> Simulation:
        """Another simulation that carries on identically."""
        copy = Simulation.__new__(Simulation)
        copy._session = self._session.copy()
        return copy

    __copy__ = copy

    def results(self) -> Results:
        """The results so far. Before the end they are partial, and never a pass."""
        return Results(self._session.results())

"""The studies. Each takes a `Scenario`, which it leaves unchanged, or what `load` takes."""

from __future__ import annotations

import os
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from . import _dask, _native
from ._results import Bounds, Check, Failures, Results, Sweep
from ._scenario import Path, Scenario, all_changes, as_json, prepared

if TYPE_CHECKING:
    from distributed import Client

Changes = Mapping[str, object] | None
Progress = Callable[[float], object] | bool


@contextmanager
def _watching(progress: Progress) -> Iterator[Callable[[float], object]]:
    """The user's function, or one that shows a percentage in a terminal or notebook once a second has passed."""
    visible = progress is True and ("ipykernel" in sys.modules or sys.stderr is not None and sys.stderr.isatty())
    started, shown = time.monotonic(), ""

    def show(share: float) -> None:
        nonlocal shown
        if visible and time.monotonic() - started > 1 and shown != f"{share:4.0%}":
            shown = f"{share:4.0%}"
            print(shown, end="\r", file=sys.stderr, flush=True)

    try:
        yield show if isinstance(progress, bool) else progress
    finally:
        if shown:
            print(" " * len(shown), end="\r", file=sys.stderr, flush=True)


def check(
    scenario: Scenario | Path,
    *,
    set: Changes = None,
    duration: str | None = None,
    seed: int | None = None,
    replications: int = 1,
    progress: Progress = True,
) -> Check:
    """The whole study: static checks, a run, bounds, single failures, and witnesses where a bound misses."""
    with _watching(progress) as watch:
        return Check(_native.check(prepared(scenario, set, duration, seed), replications, watch))


def run(
    scenario: Scenario | Path,
    *,
    set: Changes = None,
    duration: str | None = None,
    seed: int | None = None,
    replications: int = 1,
    deliveries: bool = False,
    signals: bool = False,
    progress: Progress = True,
) -> Results:
    """Simulates. `deliveries` and `signals` keep those records now, which spares a second run if you read them."""
    document = prepared(scenario, set, duration, seed)
    with _watching(progress) as watch:
        findings, kept = _native.run(document, replications, (deliveries, signals), watch)
    return Results(findings, document, kept)


def bound(scenario: Scenario | Path, *, set: Changes = None) -> Bounds:
    """Works out the delays that no run can exceed."""
    return Bounds(_native.bound(prepared(scenario, set, None, None)))


def failures(
    scenario: Scenario | Path,
    *,
    at: str = "0s",
    set: Changes = None,
    duration: str | None = None,
    seed: int | None = None,
    replications: int = 1,
    progress: Progress = True,
) -> Failures:
    """Fails each link and switch in turn, from `at` until the end of the run."""
    with _watching(progress) as watch:
        return Failures(_native.failures(prepared(scenario, set, duration, seed), at, replications, watch))


def sweep(
    scenario: Scenario | Path | Sequence[Scenario | Path],
    vary: Mapping[str, Iterable[object]] | None = None,
    *,
    find_limit: str | None = None,
    guaranteed: bool = False,
    set: Changes = None,
    duration: str | None = None,
    seed: int | None = None,
    replications: int = 1,
    resume: Path | bool = True,
    threads: int | None = None,
    client: Client | str | None = None,
    progress: Progress = True,
) -> Sweep:
    """Runs every combination of the values in `vary`, for one scenario or several.

    A key's values are a list, or text as for `--vary`. `find_limit` is `"KEY=LOW..HIGH"`. Finished cases are saved in
    the working folder until the sweep ends, or for good in the file `resume`, so the same call resumes it. With a Dask
    `client`, or a scheduler's address, the cases run there. A case that cannot run gives a warning.
    With `guaranteed`, a case passes only if its bounds do too.
    """
    scenarios = [scenario] if isinstance(scenario, Scenario | str | os.PathLike) else scenario
    documents = [prepared(each, set, duration, seed) for each in scenarios]
    axes = [(key, it if isinstance(it, str) else (as_json(list(it)),)) for key, it in (vary or {}).items()]
    keys = (axes, find_limit, list(all_changes(set, duration, seed)))
    with nullcontext() if client is None else _dask.cluster(client) as cluster, _watching(progress) as watch:
        findings = _native.sweep(documents, keys, (replications, guaranteed), resume, (threads, cluster), watch)
    if trouble := findings.trouble():
        warnings.warn(trouble, stacklevel=2)
    return Sweep(findings)

"""``hpolab tune``: read, search, assess, refit, save and report."""

import math
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout
from threadpoolctl import threadpool_limits

from hpolab import paths
from hpolab.errors import InputError
from hpolab.fingerprint import fingerprint
from hpolab.optimizers.space import Config, Space
from hpolab.reporting.names import duration
from hpolab.study import loop
from hpolab.study.journal import Journal
from hpolab.study.outcome import Objective
from hpolab.study.pools import Processes, default_workers
from hpolab.study.queues import Search
from hpolab.study.trial import Trial, table
from hpolab.tuning import problem, report, saved, splits
from hpolab.tuning.clock import Clock
from hpolab.tuning.problem import Source
from hpolab.tuning.steps import Tuning

OPEN_BUDGET = 5000
Say = Callable[[str], None]


@dataclass(frozen=True)
class Request:
    source: Source
    out: Path
    minutes: float | None = None
    budget: int | None = None
    split: splits.Kind = "latest"
    seed: int = 0
    overwrite: bool = False


def tune(request: Request, say: Say, began: float) -> None:
    """``began`` is when the command did, by ``time.monotonic``."""
    saved.check_free(request.out, request.overwrite)
    tuning = Tuning(problem.read(request.source), request.split, request.seed)
    say("\n".join(tuning.problem.notes))
    say(f"Held out: {splits.DESCRIPTIONS[request.split]}, {len(tuning.split.held_out):,} of them.")
    (request.out / saved.JOURNALS).mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(request.out / saved.JOURNALS / "tune.lock", blocking=False):
            saved.check_free(request.out, request.overwrite)
            trials, finalists = _search(request, tuning, say, began)
            results = tuning.assess(trials, tuning.choose(finalists, _evaluate), _evaluate)
            with paths.replacing(request.out / saved.REPORT) as scratch:
                scratch.write_text(report.page(results), encoding="utf-8")
                tuning.save(results, request.out)
    except Timeout:
        raise InputError(f"Another run is tuning into {request.out}.") from None
    say("\n".join([*results.findings(), f"Model: {request.out}", f"Report: {request.out / saved.REPORT}"]))


def _search(request: Request, tuning: Tuning, say: Say, began: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """All trials, and those among which there is time to choose."""
    cores, space = default_workers(), Space(tuning.space)
    plan = tuning.plan(OPEN_BUDGET, True, 4 * cores) if request.budget is None else tuning.plan(request.budget)
    identity = plan.identity(space) | {"objective": fingerprint(tuning.objective)}
    search = Search(plan, space, Journal(request.out / saved.JOURNALS / f"{fingerprint(identity)}.jsonl", identity))
    clock = Clock(search, tuning.split, began, 60 * request.minutes if request.minutes else math.inf, cores)
    best, said_at = math.inf, time.monotonic()

    def show(trial: Trial, trained: bool) -> None:
        nonlocal best, said_at
        value = math.inf if trial.outcome.value is None else trial.outcome.value
        if value < best or time.monotonic() - said_at > 20:
            best, said_at = min(best, value), time.monotonic()
            left = f", {duration(clock.seconds_left())} left" if request.minutes else f" of {search.plan.budget}"
            say(f"Trial {len(search.trials)}{left}: the best RMSE in the search is {best:.4g}.")

    with closing(search), closing(Processes(cores, clock.trial_limit())) as pool:
        if search.trials:
            best = search.best().outcome.value or 0.0
            say(f"Going on from {len(search.trials):,} stored trials.")
        loop.run(tuning.objective, [search], pool, {}, show, clock.is_over)
    return table(search.ordered()).reset_index(), table(clock.finalists())


def _evaluate(stage: str, objective: Objective, configs: Mapping[str, Config], seeds: Iterable[int]) -> pd.DataFrame:
    with threadpool_limits(1), ThreadPoolExecutor(default_workers()) as threads:  # They share the readings.
        futures = [(label, threads.submit(objective, configs[label], seed)) for seed in seeds for label in configs]
    return pd.DataFrame([{"label": label, **future.result()} for label, future in futures])

"""``hpolab tune``: read, search, assess, refit, save and report."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import loky
from filelock import FileLock, Timeout
from threadpoolctl import threadpool_limits

from hpolab import paths
from hpolab.errors import InputError
from hpolab.fingerprint import fingerprint
from hpolab.lab.lab import MAX_DEFAULT_WORKERS
from hpolab.lab.progress import duration
from hpolab.optimizers.space import Space
from hpolab.study import loop
from hpolab.study.agendas import Plan, Search
from hpolab.study.journal import Journal
from hpolab.study.pools import Processes
from hpolab.study.trial import table
from hpolab.tuning import assessment, candidates, problem, saved, splits
from hpolab.tuning.clock import Clock
from hpolab.tuning.problem import Problem, Source
from hpolab.tuning.saved import SavedModel

OPEN_BUDGET, PARALLEL_TRIALS = 5000, 4
OPTIMIZER = "smac"


@dataclass(frozen=True)
class Request:
    source: Source
    out: Path
    minutes: float | None = None
    budget: int | None = None
    split: splits.Kind = "latest"
    seed: int = 0
    overwrite: bool = False


def tune(request: Request, say: Callable[[str], None], began: float) -> None:
    """``began`` is when the command did, by ``time.monotonic``."""
    saved.check_free(request.out, request.overwrite)
    task = problem.read(request.source)
    split = splits.split(task, request.split, request.seed)
    for note in task.notes:
        say(note)
    say(f"Held out: {splits.DESCRIPTIONS[split.kind]}, {len(split.held_out):,} of them.")
    (request.out / saved.JOURNALS).mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(request.out / saved.JOURNALS / "tune.lock", blocking=False):
            saved.check_free(request.out, request.overwrite)
            _finish(request, task, split, _search(request, task, split, say, began), say)
    except Timeout:
        raise InputError(f"Another run is tuning into {request.out}.") from None


def _search(request: Request, task: Problem, split: splits.Split, say: Callable[[str], None], began: float) -> Search:
    objective, space = assessment.Validation.of(task, split), Space(candidates.space_for(task.runs))
    first, cores = list(candidates.starts(task.runs).values()), min(loky.cpu_count(), MAX_DEFAULT_WORKERS)
    seconds = 60 * request.minutes if request.minutes else math.inf
    window = 2 * cores if request.minutes else PARALLEL_TRIALS
    plan = Plan(
        OPTIMIZER,
        OPEN_BUDGET if request.budget is None else request.budget,
        request.seed,
        first,
        {"n_initial": 6},
        window,
    )
    identity = plan.identity(space) | {"objective": fingerprint(objective)}
    journal = Journal(request.out / saved.JOURNALS / f"{fingerprint(identity)}.jsonl", identity)
    search = Search(plan, space, journal)
    clock = Clock(search, split, began, seconds, cores)
    best, said_at = math.inf, time.monotonic()

    def show(trial: Any, trained: bool) -> None:
        nonlocal best, said_at
        value = math.inf if trial.outcome.value is None else trial.outcome.value
        if value < best or time.monotonic() - said_at > 20:
            best, said_at = min(best, value), time.monotonic()
            left = f", {duration(clock.seconds_left())} left" if request.minutes else f" of {plan.budget}"
            say(f"Trial {len(search.trials)}{left}: the best RMSE in the search is {best:.4g}.")

    with closing(search), closing(Processes(cores, clock.trial_limit())) as pool:
        if search.trials:
            best = search.best().outcome.value or 0.0
            say(f"Going on from {len(search.trials):,} stored trials.")
        loop.run(objective, [search], pool, {}, show, clock.is_over)
    return search


def _finish(request: Request, task: Problem, split: splits.Split, search: Search, say: Callable[[str], None]) -> None:
    config, seed, untuned = search.best().job.config, request.seed, candidates.starts(task.runs)
    say(f"Scoring the best {candidates.NAMES[config['model']]} on the held-out runs, and refitting it to all runs.")
    with threadpool_limits(1), ThreadPoolExecutor(loky.cpu_count()) as threads:  # Threads share the readings.
        tuned = threads.submit(assessment.assess, config, seed, task, split, importance=True)
        refitted = threads.submit(assessment.fit, config, seed, task.runs, task.labels)
        others = {
            name: threads.submit(assessment.assess, untuned[name], seed, task, split) for name in ("drift", "forest")
        }
        from hpolab.reporting import tuning_report

    scores = {name: future.result() for name, future in {"tuned": tuned, **others}.items()}
    results = tuning_report.Results(task, split, table(search.ordered()).reset_index(), config, scores)
    page = tuning_report.page(results)
    with paths.replacing(request.out / saved.REPORT) as scratch:
        scratch.write_text(page, encoding="utf-8")
        SavedModel.of(task, split, config, scores["tuned"], refitted.result()).save(request.out)
    for sentence in results.findings():
        say(sentence)
    say(f"Model: {request.out}\nReport: {request.out / saved.REPORT}")

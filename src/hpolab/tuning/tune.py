"""``hpolab tune``: read, search, assess, refit, save and report."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import loky
from filelock import FileLock, Timeout
from threadpoolctl import threadpool_limits

from hpolab import paths
from hpolab.errors import InputError
from hpolab.fingerprint import fingerprint
from hpolab.optimizers.space import Config, Space
from hpolab.reporting.names import duration
from hpolab.study import loop
from hpolab.study.journal import Journal
from hpolab.study.pools import Processes, default_workers
from hpolab.study.queues import Plan, Search
from hpolab.study.trial import Trial, table
from hpolab.tuning import assessment, candidates, problem, report, saved, splits
from hpolab.tuning.clock import Clock
from hpolab.tuning.problem import Problem, Source
from hpolab.tuning.saved import SavedModel

OPEN_BUDGET, PARALLEL_TRIALS = 5000, 4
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
    task = problem.read(request.source)
    split = splits.split(task, request.split, request.seed)
    for note in task.notes:
        say(note)
    say(f"Held out: {splits.DESCRIPTIONS[split.kind]}, {len(split.held_out):,} of them.")
    (request.out / saved.JOURNALS).mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(request.out / saved.JOURNALS / "tune.lock", blocking=False):
            saved.check_free(request.out, request.overwrite)
            trials, finalists = _search(request, task, split, say, began)
            with threadpool_limits(1), ThreadPoolExecutor(loky.cpu_count()) as threads:  # They share the readings.
                config = _play_off(finalists, request.seed, task, split, threads, say)
                _finish(request, task, split, trials, config, threads, say)
    except Timeout:
        raise InputError(f"Another run is tuning into {request.out}.") from None


def _open_search(request: Request, task: Problem, objective: str, cores: int) -> Search:
    """``frugal`` does most in a given time, but only ``smac`` is repeatable. A search that ``smac`` began goes on."""
    space, first = Space(candidates.space_for(task.runs)), list(candidates.starts(task.runs).values())
    budget = OPEN_BUDGET if request.budget is None else request.budget
    window = 4 * cores if request.minutes else PARALLEL_TRIALS

    def journal_of(plan: Plan) -> Journal:
        identity = plan.identity(space) | {"objective": objective}
        return Journal(request.out / saved.JOURNALS / f"{fingerprint(identity)}.jsonl", identity)

    plan = Plan("smac", budget, request.seed, first, {"n_initial": 6}, window)
    if request.minutes and not journal_of(plan).path.exists():
        plan = replace(plan, optimizer="frugal")
    return Search(plan, space, journal_of(plan))


def _search(
    request: Request, task: Problem, split: splits.Split, say: Say, began: float
) -> tuple[list[Trial], list[Config]]:
    objective, cores = assessment.Validation.of(task, split), default_workers()
    search = _open_search(request, task, fingerprint(objective), cores)
    seconds = 60 * request.minutes if request.minutes else math.inf
    clock = Clock(search, split, began, seconds, cores)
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
        loop.run(objective, [search], pool, {}, show, clock.is_over)
    return search.ordered(), [trial.job.config for trial in clock.finalists()]


def _play_off(
    finalists: list[Config], seed: int, task: Problem, split: splits.Split, threads: Executor, say: Say
) -> Config:
    if len(finalists) == 1:
        return finalists[0]
    errors = list(threads.map(lambda config: assessment.playoff(config, seed, task, split), finalists))
    found = [f"{candidates.NAMES[own['model']]} {error:.4g}" for own, error in zip(finalists, errors, strict=True)]
    task.notes.append(
        f"Each model's best was scored again, on all runs that are not held out. RMSE: {', '.join(found)}."
    )
    say(task.notes[-1])
    return finalists[errors.index(min(errors))]


def _finish(
    request: Request,
    task: Problem,
    split: splits.Split,
    trials: list[Trial],
    config: Config,
    threads: Executor,
    say: Say,
) -> None:
    seed, untuned = request.seed, candidates.starts(task.runs)
    say(f"Scoring the best {candidates.NAMES[config['model']]} on the held-out runs, and refitting it to all runs.")
    tuned = threads.submit(assessment.assess, config, seed, task, split, importance=True)
    refitted = threads.submit(assessment.fit, config, seed, task.runs, task.labels)
    others = {name: threads.submit(assessment.assess, untuned[name], seed, task, split) for name in ("drift", "forest")}
    scores = {name: future.result() for name, future in {"tuned": tuned, **others}.items()}
    results = report.Results(task, split, table(trials).reset_index(), config, scores)
    page = report.page(results)
    with paths.replacing(request.out / saved.REPORT) as scratch:
        scratch.write_text(page, encoding="utf-8")
        SavedModel.of(task, split, config, scores["tuned"], refitted.result()).save(request.out)
    for sentence in results.findings():
        say(sentence)
    say(f"Model: {request.out}\nReport: {request.out / saved.REPORT}")

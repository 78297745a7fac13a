"""``hpolab.tune``: read, search, assess, refit, save and report."""

import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, get_args

import pandas as pd
from filelock import FileLock, Timeout

from hpolab.datasets.sensor_files.layout import Layout
from hpolab.errors import InputError, unknown
from hpolab.fingerprint import fingerprint
from hpolab.optimizers.space import Space
from hpolab.reporting.names import duration
from hpolab.study import loop
from hpolab.study.journal import Journal
from hpolab.study.pools import Pool, default_workers, open_pool
from hpolab.study.queues import Plan, Search
from hpolab.study.trial import Trial, table
from hpolab.tuning import findings, lives, problem, splits, threads
from hpolab.tuning.clock import NO_TIME, Clock
from hpolab.tuning.model import JOURNALS, Model, check_free
from hpolab.tuning.steps import UNTIMED_SECONDS, Tuning
from hpolab.tuning.validation import Stop

DEFAULT_MINUTES, MAX_MINUTES, MOST_TRIALS = 5.0, 10_000, 1000
FIXED_SECONDS, LEAST_SECONDS, MOST_USEFUL_CORES = 5.0, 3.0, 4
"""Starting and drawing the report take about the first, whatever the data."""
Say = Callable[[str], None]


def tune(
    readings: Any,
    labels: Any = None,
    *,
    target: str | None = None,
    classes: bool = False,
    until_failure: bool = False,
    horizon: float | None = None,
    minutes: float | None = None,
    budget: int | None = None,
    split: splits.Kind | None = None,
    machine: str | None = None,
    group: str | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    keep_wild: bool = False,
    seed: int = 0,
    scheduler: str | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    say: Say = lambda text: None,
    began: float | None = None,
    **layout: Any,
) -> Model:
    """Search for a model that predicts each run's ``target`` from its readings. See docs/your-data.md.

    ``readings`` and ``labels`` are DataFrames or paths. The other arguments are the options of ``hpolab tune``, among
    them ``run`` and ``time``, which name columns.

    :param out: a folder that gets the model and its report, and the trials, from which the same call resumes.
    :param say: is given each line of progress, as by ``say=print``.
    :param began: when the ``minutes`` began, by ``time.monotonic``, if that was before this call.
    """
    began, cores = began or time.monotonic(), default_workers()
    seconds, kind = _seconds(minutes, budget, seed), split or ("machine" if machine else "latest")
    if kind not in get_args(splits.Kind):
        raise unknown("split", kind, get_args(splits.Kind))
    for name in layout.keys() - (known := [field.name for field in fields(Layout)]):
        raise unknown("argument", name, [*known, *(tune.__kwdefaults__ or ())])
    _check_target(labels, target, classes, until_failure, horizon)
    folder = Path(out).expanduser() if out is not None else None
    if folder:
        check_free(folder, overwrite)

    ignore, keep = ([names] if isinstance(names, str) else names for names in (ignore, keep))
    source = problem.Source(
        readings, labels, Layout(**layout), target or "", machine, ignore, keep, keep_wild, group, classes
    )
    processor_seconds = max((seconds - FIXED_SECONDS) * min(cores, MOST_USEFUL_CORES), LEAST_SECONDS)
    read = lives.read(source, horizon) if until_failure else problem.read(source)
    tuning = Tuning(read, kind, seed, processor_seconds if budget is None else UNTIMED_SECONDS)
    say("\n".join(tuning.job.problem.notes))
    say(f"Held out: {tuning.split.description}, {findings.count_held_out(tuning.job):,} of them.")

    with _claimed(folder, overwrite), threads.opened(cores, tuning.job.stop) as local:
        with ExitStack() as stack:
            pool = stack.enter_context(closing(open_pool(cores, scheduler, None))) if scheduler else local
            trials, clock = _search(tuning, budget, folder, pool, began + seconds, say)
        say("Blending the best models, scoring the blend on the held-out runs, and refitting it to all runs.")
        results = tuning.assess(trials, tuning.choose(trials), local.evaluate)
        final_seconds = clock.final_seconds([model.config for model in results.models()]) if budget is None else None
        refitted = tuning.refit(results, local.map, final_seconds)
        from hpolab.tuning import report  # Matplotlib is imported, and draws, while the members are fitted.

        page = report.page(results)
        model = Model(tuning.model(results, refitted), page, findings.findings(results))
        if folder:
            model.save(folder, overwrite)
    say("\n".join(model.findings))
    return model


def _check_target(labels: Any, target: str | None, classes: bool, until_failure: bool, horizon: float | None) -> None:
    if until_failure:
        if labels is not None or target is not None or classes:
            raise InputError("--until-failure takes no --labels, --target or --classes: each run ends in its failure.")
    elif horizon is not None:
        raise InputError("--horizon is the most life left to predict, so it needs --until-failure.")
    elif labels is None or target is None:
        raise InputError(
            "Tuning needs the labels (--labels), and the column of them to predict (--target). "
            "For remaining life, give --until-failure instead."
        )


def _seconds(minutes: Any, budget: Any, seed: Any) -> float:
    """Of the whole call. This checks the three before anything is read."""
    Plan("random", 1 if budget is None else budget, seed)
    if budget is not None and minutes is not None:
        raise InputError("Give minutes or a budget of trials, but not both.")
    minutes = DEFAULT_MINUTES if minutes is None else minutes
    if not (isinstance(minutes, int | float) and 0 < minutes <= MAX_MINUTES):
        raise InputError(f"minutes must be a number above 0 and up to {MAX_MINUTES:,}, not {minutes!r}.")
    return 60.0 * minutes if budget is None else math.inf


@contextmanager
def _claimed(folder: Path | None, overwrite: bool) -> Iterator[None]:
    with ExitStack() as stack:
        if folder:
            (folder / JOURNALS).mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(FileLock(folder / JOURNALS / "tune.lock", blocking=False))
            except Timeout:
                raise InputError(f"Another run is tuning into {folder}.") from None
            check_free(folder, overwrite)
        yield


def _search(
    tuning: Tuning, budget: int | None, folder: Path | None, pool: Pool, deadline: float, say: Say
) -> tuple[pd.DataFrame, Clock]:
    space, cores = Space(tuning.space), default_workers()
    plan = tuning.plan(MOST_TRIALS, True, 8 * max(cores, pool.size())) if budget is None else tuning.plan(budget)
    identity = plan.identity(space) | {"objective": fingerprint(tuning.objective)}
    journal = Journal(folder / JOURNALS / f"{fingerprint(identity)}.jsonl", identity) if folder else None
    best, said_at, stop = math.inf, -math.inf, Stop()

    def show(trial: Trial, trained: bool) -> None:
        nonlocal best, said_at
        clock.record(trial)
        value = math.inf if trial.outcome.value is None else trial.outcome.value
        improves, best = value < best, min(best, value)
        if best < math.inf and time.monotonic() - said_at > (1 if improves else 20):
            said_at, metric = time.monotonic(), tuning.job.problem.target.search_metric
            left = f", {duration(clock.seconds_left())} left" if budget is None else f" of {budget}"
            count = sum(one.outcome.reason != NO_TIME for one in search.trials.values())
            say(f"Trial {count}{left}: the best {metric} in the search is {best:.4g}.")

    with closing(Search(plan, space, journal)) as search:
        stored = search.ordered()
        clock = Clock(tuning, pool, deadline - sum(trial.outcome.train_seconds for trial in stored) / cores, cores)
        if stored:
            say(f"Going on from {len(stored):,} stored trials.")
        for trial in stored:
            show(trial, False)
        try:
            timed: tuple[Any, ...] = (clock, {}, show, clock.is_over) if budget is None else (pool, {}, show)
            loop.run(replace(tuning.objective, stop=stop), [search], *timed)
        finally:
            stop.set()
    search.best()  # If every trial failed, this tells why.
    return table(trial for trial in search.ordered() if trial.outcome.reason != NO_TIME).reset_index(), clock

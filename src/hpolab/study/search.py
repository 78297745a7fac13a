"""The public entry point: one study of one objective."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from ConfigSpace import ConfigurationSpace

from hpolab.errors import InputError
from hpolab.optimizers.backend import Backend
from hpolab.optimizers.space import Config, Space
from hpolab.study import failures, loop
from hpolab.study.journal import Journal
from hpolab.study.pools import InProcess, open_pool
from hpolab.study.queues import Plan, Search
from hpolab.study.resuming import Watch
from hpolab.study.trial import table


@dataclass(frozen=True)
class Study:
    best_config: Config
    best_value: float
    trials: pd.DataFrame = field(repr=False)


def search(
    objective: Callable[[Config], Any],
    space: ConfigurationSpace,
    optimizer: str | type[Backend] = "smac",
    budget: int = 50,
    seed: int = 0,
    journal: str | os.PathLike[str] | None = None,
    *,
    initial: Sequence[Mapping[str, Any]] | None = None,
    options: Mapping[str, Any] | None = None,
    workers: int = 1,
    time_limit: float | None = None,
    scheduler: str | None = None,
    version: str | None = None,
) -> Study:
    """Minimise ``objective`` over ``space`` in ``budget`` trials. See docs/search.md.

    :param objective: takes a dict of plain values. Returns a float, or a mapping of ``"value"`` and
        further metrics, which no optimizer sees. If it raises or returns NaN or inf, the trial has failed.
    :param journal: a file that keeps each trial as it ends; the same call resumes from it.
    :param initial: the first configurations to try.
    :param options: the optimizer's own settings.
    :param workers: how many trials are in training at a time. Each number gives its own, repeatable search.
    :param time_limit: seconds after which a trial is stopped and has failed.
    :param scheduler: the address of a Dask scheduler whose workers shall train the trials.
    :param version: vouches for the objective, which a journal then knows by this text alone.
    """
    if not callable(objective):
        raise InputError(f"objective must be a function, not {objective!r}.")
    if time_limit is not None and not (isinstance(time_limit, int | float) and 0 < time_limit < 1e9):
        raise InputError(f"time_limit must be a positive number of seconds, not {time_limit!r}.")
    plan, checked = Plan(optimizer, budget, seed, list(initial or ()), options or {}, workers), Space(space)
    if not isinstance(version, str | None):
        raise InputError(f'version must be text, such as "2", not {version!r}.')
    in_process = workers == 1 and time_limit is None and scheduler is None

    def seeded(config: Config, seed: int) -> Any:
        return objective(config)

    with ExitStack() as stack:
        pool = stack.enter_context(closing(InProcess() if in_process else open_pool(workers, scheduler, time_limit)))
        kept = watch = None
        if journal is not None:
            path = Path(journal).expanduser().resolve()
            path = path / "trials.jsonl" if path.is_dir() else path
            watch = Watch(objective, checked.describe(), version, path)
            kept = Journal(path, plan.identity(checked), objective=watch.states[0])
            watch.check(kept, lambda job: pool.submit(seeded, checked.accept(job.config), job.seed).result())
        study = stack.enter_context(closing(Search(plan, checked, kept)))
        if watch:
            stack.callback(watch.note)
            watch.note()
        loop.run(seeded, [study], pool, {}, watch.after_trial if watch else lambda trial, trained: None)
    best = study.best()
    failures.tell(study.ordered())
    assert best.outcome.value is not None
    return Study(dict(best.job.config), best.outcome.value, table(study.ordered()))

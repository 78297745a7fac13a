"""The public entry point: one study of one objective."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ConfigSpace import ConfigurationSpace

from hpolab.optimizers.backend import Backend
from hpolab.optimizers.space import Config, Space
from hpolab.study import failures
from hpolab.study.queues import MAX_BUDGET, Plan
from hpolab.study.results import Study
from hpolab.study.reuse import Source, reusable
from hpolab.study.running import Runner, journal_file

DEFAULT_BUDGET = 50

log = logging.getLogger(__name__)


def search(
    objective: Callable[[Config], Any],
    space: ConfigurationSpace,
    optimizer: str | type[Backend] = "smac",
    budget: int | None = None,
    seed: int = 0,
    journal: str | os.PathLike[str] | None = None,
    *,
    seconds: float | None = None,
    maximize: bool = False,
    reuse: Source | Sequence[Source] | None = None,
    initial: Sequence[Mapping[str, Any]] | None = None,
    options: Mapping[str, Any] | None = None,
    workers: int = 1,
    time_limit: float | None = None,
    scheduler: str | None = None,
    version: str | None = None,
    progress: bool | None = None,
) -> Study:
    """Find the configuration in ``space`` with the lowest value of ``objective``. See docs/search.md.

    :param objective: takes a dict of plain values. Returns a float, or a mapping of ``"value"`` and
        further metrics, which no optimizer sees. If it raises or returns NaN or inf, the trial has failed.
    :param optimizer: a name, or a subclass of :class:`~hpolab.optimizers.backend.Backend`.
    :param budget: the number of trials: by default 50, or open if ``seconds`` is given.
    :param journal: a file that keeps each trial as it ends; the same call resumes from it.
    :param seconds: no trial starts after so long. A resumed study counts the time that it has had.
    :param maximize: seek the highest value instead.
    :param reuse: the journals or studies of earlier searches of this objective. Their trials that fit come first.
    :param initial: the first configurations to try.
    :param options: the optimizer's own settings.
    :param workers: how many trials are in training at a time. Each number gives its own, repeatable search.
    :param time_limit: seconds after which a trial is stopped and has failed.
    :param scheduler: the address of a Dask scheduler whose workers shall train the trials.
    :param version: vouches for the objective, which a journal then knows by this text alone.
    :param progress: whether to show a progress bar. By default it shows in a terminal and in Jupyter.
    """
    if budget is None:
        budget = DEFAULT_BUDGET if seconds is None else MAX_BUDGET
    plan = Plan(
        optimizer, budget, seed, list(initial or ()), options or {}, workers, maximize=maximize, seconds=seconds
    )
    checked, path = Space(space), None if journal is None else journal_file(journal)
    with Runner(objective, checked, plan.workers, time_limit, scheduler, version) as runner:
        running = runner.add(plan, path, [] if reuse is None else reusable(reuse, runner))
        if running.is_out_of_time():
            log.warning(f"The study in {path} has had its {seconds:g} seconds. Give it more to go on.")
        try:
            runner.run(progress)
        except KeyboardInterrupt as interrupt:
            if running.trials:
                kept = str(path or runner.rescue(lambda plan, folder: folder / "trials.jsonl"))
                interrupt.add_note(
                    f"The {len(running.trials):,} finished trials are kept. hpolab.load({kept!r}) opens them, and "
                    f"the same call with journal={kept!r} goes on from them."
                )
            raise
    failures.tell(runner.trials())
    return Study.of(running.ordered(), checked.describe(), plan.name, plan.maximize, path)

"""Searches of a table. Their time goes into suggestions, so a worker is given a whole search and not a trial."""

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

from hpolab.errors import SearchError
from hpolab.optimizers.space import Space
from hpolab.study import loop
from hpolab.study.journal import Journal
from hpolab.study.outcome import Objective
from hpolab.study.pools import InProcess, Processes
from hpolab.study.queues import FixedList, Plan, Search, TrialQueue
from hpolab.study.trial import Job, Trial

WORTH_WORKERS = 3000
"""Fewer trials than this take less time than workers save, once they have started."""


def complete(
    objective: Objective,
    space: Space,
    plans: Sequence[Plan],
    journal_of: Callable[[Plan], Journal],
    workers: int,
    show: Callable[[TrialQueue], None],
) -> None:
    """Run each search to its end, into its journal. The workers are local, since they write the journals."""
    queue = FixedList([Job(number, {}, number) for number in range(len(plans))], {}, None)

    def whole_search(_: dict[str, Any], number: int) -> float | None:
        with closing(Search(plans[number], space, journal_of(plans[number]))) as search:
            loop.run(objective, [search], InProcess(), {})
        return search.best().outcome.value

    def on_search(done: Trial, trained: bool) -> None:
        if done.outcome.value is None:
            raise SearchError(f"A search by {plans[done.job.number].optimizer} failed. {done.outcome.reason}")
        if len(queue.trials) < queue.total:
            show(queue)

    if plans:
        show(queue)
    many = workers > 1 and sum(plan.budget for plan in plans) >= WORTH_WORKERS
    with closing(Processes(workers) if many else InProcess()) as pool:
        loop.run(whole_search, [queue], pool, {}, on_search)

"""Check a recorded search by asking its optimizer again, and telling it the recorded results."""

import math
from collections.abc import Sequence
from itertools import accumulate

from hpolab.errors import SearchError
from hpolab.lab.progress import Tally
from hpolab.optimizers.space import Config, Space
from hpolab.study.machine import machine_id
from hpolab.study.queues import Plan, Search
from hpolab.study.trial import Trial


def replay(stage: str, plan: Plan, space: Space, recorded: Sequence[Trial], seconds: float) -> Tally:
    """Compare the suggestions from the start, as many as took ``seconds`` to make when they were recorded.

    On another kind of machine a model rounds otherwise, so there a search may part from its record once a model
    has had a say. That ends the comparison, and is no failure.
    """
    search, modelled, agreed = Search(plan, space, None), False, 0
    for trial, spent in zip(recorded, accumulate(trial.job.suggest_seconds for trial in recorded), strict=True):
        if modelled and spent > seconds:
            break
        job = search.next_job()
        modelled = modelled or (job is not None and job.origin == "model") or trial.job.origin == "model"
        if job is None or not _agree(job.config, trial.job.config):
            if modelled and trial.outcome.machine != machine_id():
                return Tally(replayed=agreed, parted=1)
            raise SearchError(
                f"Audit failed in stage {stage!r}, trial {trial.job.number} of {plan.name} with seed {plan.seed}: "
                f"the record has {trial.job.config}, but the optimizer suggests {job and job.config}."
            )
        search.finish(Trial(job, trial.outcome))
        agreed += 1
    return Tally(replayed=agreed)


def _agree(first: Config, second: Config) -> bool:
    return first.keys() == second.keys() and all(
        math.isclose(value, second[name]) if {type(value), type(second[name])} == {float} else value == second[name]
        for name, value in first.items()
    )

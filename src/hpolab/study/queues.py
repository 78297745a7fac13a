"""Queues of trials to train: a search, which chooses them as it goes, or a fixed list."""

import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from hpolab.errors import InputError
from hpolab.optimizers import Optimizer
from hpolab.optimizers.backend import Backend
from hpolab.optimizers.space import Space, key
from hpolab.study import failures
from hpolab.study.journal import Journal
from hpolab.study.trial import COLUMNS, Job, Trial

MAX_BUDGET, MAX_WORKERS = 1_000_000, 1024
HOPELESS_AFTER = 10
"""A search ends if its first so many trials all fail with the same error."""


class TrialQueue(ABC):
    journal: Journal | None
    total: int
    trials: dict[int, Trial]

    @abstractmethod
    def next_job(self) -> Job | None:
        """``None`` until more results are in, or for good."""

    def finish(self, trial: Trial) -> None:
        if self.journal:
            self.journal.append(trial)
        self.trials[trial.job.number] = trial

    def seconds_left(self) -> float:
        recent = [trial.outcome.train_seconds for trial in list(self.trials.values())[-20:]]
        return (self.total - len(self.trials)) * (sum(recent) / len(recent) if recent else 0.0)

    def ordered(self) -> list[Trial]:
        return [self.trials[number] for number in sorted(self.trials)]

    def close(self) -> None:
        if self.journal:
            self.journal.release()


class FixedList(TrialQueue):
    """``trials`` are those of ``jobs`` whose outcome is known already."""

    def __init__(self, jobs: Sequence[Job], trials: dict[int, Trial], journal: Journal | None) -> None:
        self.total, self.trials, self.journal = len(jobs), trials, journal
        self._waiting = iter([job for job in jobs if job.number not in trials])
        if journal and len(trials) < len(jobs):
            journal.claim()

    def next_job(self) -> Job | None:
        return next(self._waiting, None)


@dataclass(frozen=True)
class Plan:
    """One search. ``workers`` of its trials are in training at a time."""

    optimizer: str | type[Backend]
    budget: int
    seed: int = 0
    initial: Sequence[Mapping[str, Any]] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    workers: int = 1
    label: str = ""
    """Its name in tables and figures, where the optimizer's will not do."""

    def __post_init__(self) -> None:
        for name, low, high in [("budget", 1, MAX_BUDGET), ("seed", 0, 2**32 - 1), ("workers", 1, MAX_WORKERS)]:
            value = getattr(self, name)
            if isinstance(value, bool) or not hasattr(value, "__index__") or not low <= value <= high:
                raise InputError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}.")
            object.__setattr__(self, name, int(value))
        if not all(isinstance(config, Mapping) for config in self.initial):
            raise InputError("initial must be a list of configurations, each a dict.")

    @property
    def name(self) -> str:
        return self.label or str(getattr(self.optimizer, "__name__", self.optimizer))

    def identity(self, space: Space) -> dict[str, Any]:
        """What a journal must agree in. A study may go on with another budget or number of workers."""
        return {
            "space": space.describe(),
            "optimizer": self.optimizer,
            "seed": self.seed,
            "options": dict(self.options),
            "initial": [space.accept(config) for config in self.initial],
        }


class Search(TrialQueue):
    """Trial ``n`` is chosen when exactly the trials up to ``n - workers`` have been told, in their order.

    So the trials do not depend on which ends first, and a search resumes by going through the same steps
    with the journal's results. Where the journal holds another configuration, the journal is right.
    """

    def __init__(self, plan: Plan, space: Space, journal: Journal | None) -> None:
        if clashes := [name for name in space.by_name if name in COLUMNS]:
            raise InputError(f"A hyper-parameter cannot be called {clashes[0]!r}: that is a column of the trials.")
        self.plan, self.journal, self._space = plan, journal, space
        self.total = int(min(plan.budget, space.size))
        self._asked = self._told = 0
        self.trials = self._usable(journal.contents().trials if journal else [])
        if len(self.trials) < self.total:
            initial = [space.accept(config) for config in plan.initial]
            self._optimizer = Optimizer(plan.optimizer, space, plan.budget, plan.seed, initial, plan.options)
            self.trials = self._usable(journal.claim() if journal else [])
        self._recorded = {key(trial.job.config) for trial in self.trials.values()}

    def _usable(self, trials: list[Trial]) -> dict[int, Trial]:
        """If nothing has succeeded, the cause may have been mended since: those trials are tried again."""
        if all(trial.outcome.value is None for trial in trials):
            return {}
        return {
            trial.job.number: replace(trial, job=replace(trial.job, config=self._space.accept(trial.job.config)))
            for trial in trials
            if trial.job.number < self.total
        }

    def next_job(self) -> Job | None:
        while self._asked < self.total and len(self.trials) < self.total:
            if self._asked - self._told == self.plan.workers:
                if not (trial := self.trials.get(self._told)):
                    return None
                self._optimizer.tell(trial.job.config, trial.outcome.value, trial.outcome.train_seconds)
                self._told += 1
            start = time.process_time()
            if not (suggestion := self._optimizer.ask()):
                self.total = self._asked
            elif recorded := self.trials.get(self._asked):
                self._optimizer.substitute(suggestion.config, recorded.job.config)
                self._asked += 1
            elif key(suggestion.config) not in self._recorded:
                self._asked += 1
                seconds = time.process_time() - start
                return Job(self._asked - 1, suggestion.config, self.plan.seed, suggestion.origin, seconds)
        return None

    def finish(self, trial: Trial) -> None:
        super().finish(trial)
        if len(self.trials) == HOPELESS_AFTER and failures.are_alike(trials := self.ordered()):
            raise failures.hopeless(trials)

    def best(self) -> Trial:
        trials = self.ordered()
        if not (succeeded := [trial for trial in trials if trial.outcome.value is not None]):
            raise failures.all_failed(trials)
        return min(succeeded, key=lambda trial: trial.outcome.value or 0.0)

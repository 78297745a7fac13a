"""Queues of trials to train: a search, which chooses them as it goes, or a fixed list."""

import itertools
import math
import numbers
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from hpolab.errors import InputError
from hpolab.optimizers import Optimizer, name_of
from hpolab.optimizers.backend import Backend, Curve
from hpolab.optimizers.space import Space, key
from hpolab.study import failures
from hpolab.study.journal import Journal
from hpolab.study.outcome import Cutoffs
from hpolab.study.trial import COLUMNS, Job, Trial, table

MAX_BUDGET, MAX_WORKERS = 1_000_000, 1024
HOPELESS_AFTER = 10
"""A search ends if its first so many trials all fail with the same error."""
REUSED = "reused"
"""The origin of a trial that was taken over from an earlier study."""


def check_whole_number(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or not low <= value <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}.")
    return int(value)


def check_seconds(name: str, value: Any) -> None:
    if value is not None and (
        isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 < float(value) < 1e9
    ):
        raise InputError(f"{name} must be a positive number of seconds, not {value!r}.")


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

    def pace(self) -> float:
        """The mean seconds of the latest trials, or 0 before the first."""
        recent = [trial.outcome.train_seconds for trial in itertools.islice(reversed(self.trials.values()), 20)]
        return sum(recent) / len(recent) if recent else 0.0

    def seconds_left(self) -> float:
        return (self.total - len(self.trials)) * self.pace()

    def ordered(self) -> list[Trial]:
        return [self.trials[number] for number in sorted(self.trials)]

    def close(self) -> None:
        if self.journal:
            self.journal.release()


def seconds_left(queues: Sequence[TrialQueue]) -> float:
    """The training that is left in all of them. One that has not begun is taken to go at the others' mean pace."""
    begun = [queue for queue in queues if queue.trials]
    pace = sum(queue.pace() for queue in begun) / max(len(begun), 1)
    return sum(queue.seconds_left() if queue.trials else queue.total * pace for queue in queues)


class FixedList(TrialQueue):
    """``trials`` are those of ``jobs`` whose outcome is known already. Up to ``workers`` are in training at a time."""

    def __init__(
        self, jobs: Sequence[Job], trials: dict[int, Trial], journal: Journal | None, workers: int = MAX_WORKERS
    ) -> None:
        self.total, self.trials, self.journal, self._workers = len(jobs), trials, journal, workers
        self._waiting = deque(job for job in jobs if job.number not in trials)
        if journal and len(trials) < len(jobs):
            journal.claim()

    def next_job(self) -> Job | None:
        in_training = self.total - len(self.trials) - len(self._waiting)
        return self._waiting.popleft() if self._waiting and in_training < self._workers else None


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
    maximize: bool = False
    seconds: float | None = None
    """No trial starts after so long."""
    shared_start: bool = False
    """Whether an optimizer with a start of its own takes the shared initial design all the same."""

    def __post_init__(self) -> None:
        for name, low, high in [("budget", 1, MAX_BUDGET), ("seed", 0, 2**32 - 1), ("workers", 1, MAX_WORKERS)]:
            object.__setattr__(self, name, check_whole_number(name, getattr(self, name), low, high))
        check_seconds("seconds", self.seconds)
        if self.maximize not in (True, False):
            raise InputError(f"maximize must be True or False, not {self.maximize!r}.")
        if not all(isinstance(config, Mapping) for config in self.initial):
            raise InputError("initial must be a list of configurations, each a dict.")

    @property
    def name(self) -> str:
        return self.label or name_of(self.optimizer)

    @property
    def sign(self) -> int:
        """Trials keep the objective's own values. Optimizers minimise them times this."""
        return -1 if self.maximize else 1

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

    ``reused`` trials, of other studies, join those in the journal. They are told in their turn, and cost no budget.
    """

    def __init__(self, plan: Plan, space: Space, journal: Journal | None, reused: Sequence[Trial] = ()) -> None:
        if clashes := [name for name in space.by_name if name in COLUMNS]:
            raise InputError(f"A hyper-parameter cannot be called {clashes[0]!r}: that is a column of the trials.")
        self.plan, self.journal, self._space = plan, journal, space
        self._asked = self._told = 0
        self._began = time.monotonic()
        joining = self._restore(journal.contents().trials if journal else [], reused)
        if joining or not self._is_over():
            initial = [space.accept(config) for config in plan.initial]
            horizon = plan.budget + len(self.trials) - self._n_searched
            self._optimizer = Optimizer(
                plan.optimizer, space, horizon, plan.seed, initial, plan.options, plan.shared_start
            )
            if journal:
                joining = self._restore(journal.claim(), reused)
                journal.append(*joining)
        self._recorded = {key(trial.job.config) for trial in self.trials.values()}

    def _restore(self, stored: list[Trial], reused: Sequence[Trial]) -> list[Trial]:
        """Take up the stored trials, and return those of ``reused`` that are new."""
        if all(trial.outcome.value is None for trial in _searched(stored)):
            # The cause may have been mended since, so those trials are tried again.
            stored = [trial for trial in stored if trial.job.origin == REUSED]
        trials = {
            trial.job.number: replace(trial, job=replace(trial.job, config=self._space.accept(trial.job.config)))
            for trial in stored
        }
        present = {key(trial.job.config) for trial in trials.values()}
        new = {key(trial.job.config): trial for trial in reused if key(trial.job.config) not in present}
        joining = [
            Trial(Job(number, trial.job.config, self.plan.seed, REUSED), trial.outcome)
            for number, trial in enumerate(new.values(), max(trials, default=-1) + 1)
        ]
        trials |= {trial.job.number: trial for trial in joining}
        self.total = self.plan.budget
        for number in sorted(number for number, trial in trials.items() if trial.job.origin == REUSED):
            if number <= self.total:
                self.total += 1
        self.total = int(min(self.total, self._space.size))
        self.trials = {number: trial for number, trial in trials.items() if number < self.total}
        searched = _searched(self.trials.values())
        self._n_searched = len(searched)
        timed = [trial.elapsed for trial in searched if trial.elapsed is not None]
        worked = sum(trial.outcome.train_seconds + trial.job.suggest_seconds for trial in searched)
        self._earlier_seconds = max(timed, default=worked / self.plan.workers)
        return joining

    def elapsed(self) -> float:
        """The seconds that this study has had, over all its runs. Replaying its journal does not count."""
        return self._earlier_seconds + time.monotonic() - self._began

    def is_out_of_time(self) -> bool:
        """Never before a trial has ended, so that there is a result."""
        return self._n_searched > 0 and self.elapsed() >= (self.plan.seconds or math.inf)

    def _is_over(self) -> bool:
        return len(self.trials) >= self.total or self.is_out_of_time()

    def next_job(self) -> Job | None:
        while self._asked < self.total and not self._is_over():
            turn_began = time.monotonic()
            if self._asked - self._told == self.plan.workers:
                if not (trial := self.trials.get(self._told)):
                    return None
                self._tell(trial)
                self._told += 1
            recorded, start = self.trials.get(self._asked), time.process_time()
            if recorded and recorded.job.origin == REUSED:
                self._optimizer.take(recorded.job.config)
                self._asked += 1
            elif not (suggestion := self._optimizer.ask()):
                self.total = self._asked
            elif recorded:
                self._optimizer.substitute(suggestion.config, recorded.job.config)
                self._asked += 1
                self._began += time.monotonic() - turn_began
            elif key(suggestion.config) not in self._recorded:
                self._asked += 1
                seconds = time.process_time() - start
                cutoffs = Cutoffs(suggestion.cutoffs, self.plan.sign) if suggestion.cutoffs else None
                return Job(self._asked - 1, suggestion.config, self.plan.seed, suggestion.origin, seconds, cutoffs)
        return None

    def _tell(self, trial: Trial) -> None:
        outcome, sign = trial.outcome, self.plan.sign
        curve = Curve([sign * value for value in outcome.step_values], outcome.step_seconds, outcome.stopped)
        value = None if outcome.value is None else sign * outcome.value
        self._optimizer.tell(trial.job.config, value, outcome.train_seconds, curve)

    def finish(self, trial: Trial) -> None:
        trial = replace(trial, job=replace(trial.job, cutoffs=None))  # As a journal gives it back.
        super().finish(replace(trial, elapsed=self.elapsed()) if self.plan.seconds else trial)
        self._n_searched += 1
        if self._n_searched == HOPELESS_AFTER and failures.are_alike(first := _searched(self.ordered())):
            raise failures.hopeless(first)

    def best(self) -> Trial:
        return best_of(self.ordered(), self.plan.maximize)


def _searched(trials: Iterable[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial.job.origin != REUSED]


def best_of(trials: Sequence[Trial], maximize: bool) -> Trial:
    """The earliest of those that tie."""
    if not (succeeded := [trial for trial in trials if trial.status == "ok"]):
        raise failures.all_failed(trials)
    return (max if maximize else min)(succeeded, key=lambda trial: trial.outcome.value or 0.0)


def table_of_searches(searches: Sequence[Search]) -> pd.DataFrame:
    """A row per trial of every search, with ``optimizer``, ``seed`` and ``trial`` columns."""
    names = ["optimizer", "seed", "trial"]
    tables = [table(search.ordered(), reserved=names) for search in searches]
    return pd.concat(
        tables, keys=[(search.plan.name, search.plan.seed) for search in searches], names=names
    ).reset_index()

"""Check the records: train some of their trials again, and replay some of their searches."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hpolab.errors import SearchError
from hpolab.lab.context import Context
from hpolab.lab.progress import Tally
from hpolab.lab.replay import replay
from hpolab.lab.store import Store
from hpolab.optimizers.space import Space
from hpolab.study.outcome import Outcome
from hpolab.study.queues import Search
from hpolab.study.trial import Trial

SAME_MACHINE_TOLERANCE = 1e-6
OTHER_SEEDS = 10
SAMPLE_SECONDS, SAMPLE_SIZE, REPLAY_SECONDS = 20.0, 10, 30.0
SHARE_IN_A_CHECK = 0.15
"""The check that ``make reproduce`` makes has this share of a whole audit's seconds."""
SECONDS_PER_WORKER = 10.0


class Audit:
    """``tolerance`` is relative, and holds for a trial recorded on another kind of machine."""

    def __init__(self, store: Store, tolerance: float, context: Context) -> None:
        self._store, self._tolerance, self._adopt = store, tolerance, context.adopt
        self._rng = np.random.default_rng(context.audit_seed)
        self._is_whole = context.mode == "audit"
        self._share = 1.0 if self._is_whole else SHARE_IN_A_CHECK
        self._recorded_as: dict[str, str] = {}
        self._seconds_left: dict[str, float] = {}

    def recorded_as(self, stage: str, objective: str) -> str:
        """The fingerprint that this objective's records have. It differs if the objective has changed since."""
        earlier = self._store.fingerprints(stage)
        if (
            self._is_whole
            and objective not in self._recorded_as
            and len(earlier) == 1
            and not self._store.contents(objective)
        ):
            if not self._adopt:
                raise SearchError(
                    f"The objective of stage {stage!r} has changed since it was recorded. If it still computes "
                    "the same, `make audit ADOPT=1` checks that, and files the records under the new code."
                )
            self._recorded_as[objective] = earlier.pop()
        return self._recorded_as.get(objective, objective)

    def of_searches(self, stage: str, searches: Sequence[Search]) -> list[Trial]:
        """The trials to train again: a sample that is never empty, and in a whole audit each winner."""
        trials = [trial for search in searches for trial in search.ordered()]
        sample = self.choose(stage, trials) or [self.cheap(trials)]
        return [search.best() for search in searches if self._is_whole] + sample

    def choose(self, stage: str, trials: Sequence[Trial]) -> list[Trial]:
        """Random trials, for as long as the stage's allowance of training time lasts.

        In a whole audit the first may overdraw it, by lot, so that no trial is too long ever to be checked.
        """
        sample: list[Trial] = []
        left = self._seconds_left.get(stage, self._share * SAMPLE_SECONDS)
        for place, index in enumerate(self._rng.permutation(len(trials)).tolist()):
            outcome = trials[index].outcome
            charged = outcome.train_seconds * (self._rng.random() if self._is_whole and not place else 1)
            if outcome.value is not None and charged <= left and len(sample) < SAMPLE_SIZE:
                sample.append(trials[index])
                left -= outcome.train_seconds
        self._seconds_left[stage] = left
        return sample

    def cheap(self, trials: Sequence[Trial]) -> Trial:
        """A random one of those that took at most twice as long as the cheapest."""
        scored = [trial for trial in trials if trial.outcome.value is not None] or trials
        least = min(trial.outcome.train_seconds for trial in scored)
        cheap = [trial for trial in scored if trial.outcome.train_seconds <= 2 * least]
        return cheap[self._rng.integers(len(cheap))]

    def replay(self, stage: str, space: Space, searches: Sequence[Search]) -> Tally:
        """One search of each optimizer, drawn at random. In a check, they share one allowance of time."""
        order = self._rng.permutation(len(searches)).tolist()
        drawn = {searches[index].plan.name: searches[index] for index in order}
        seconds = self._share * REPLAY_SECONDS / (1 if self._is_whole else max(len(drawn), 1))
        return sum((replay(stage, one.plan, space, one.ordered(), seconds) for one in drawn.values()), Tally())

    def compare(self, stage: str, recorded: Trial, fresh: Outcome, train: Callable[[int], Outcome]) -> Tally:
        """``train`` trains the recorded configuration with a seed.

        On another kind of machine, rounding can send a training another way altogether, as another seed would.
        There a record also stands if it fits the scores of other seeds. That is too weak a test for adopting.
        """
        old, job = recorded.outcome, recorded.job
        elsewhere = old.machine != fresh.machine
        tolerance = self._tolerance if elsewhere else SAME_MACHINE_TOLERANCE
        other_seeds = OTHER_SEEDS if elsewhere and not self._adopt else 0
        outcomes = [fresh]
        while (name := _unmatched(old, outcomes, tolerance)) and len(outcomes) <= other_seeds:
            outcomes.append(train(job.seed + len(outcomes)))
        if name:
            raise SearchError(
                f"Audit failed in stage {stage!r}, trial {job.number}, {job.config}, seed {job.seed}: {name} is "
                f"recorded as {_scores(old)[name]!r:.60} and now comes out as "
                f"{fresh.reason or _scores(fresh).get(name)!r:.60} (relative tolerance {tolerance:g})."
                + (f" Nor does it fit the scores of {other_seeds} other seeds." if other_seeds else "")
            )
        return Tally(unstable=int(len(outcomes) > 1))

    def conclude(self) -> None:
        """Everything has matched, so records of changed code are that code's now."""
        for objective, earlier in self._recorded_as.items():
            self._store.refile(earlier, objective, records_too=True)


def workers_for(sample: Sequence[Trial]) -> int:
    """A worker takes seconds to start and holds its own copy of the data, which a short sample is not worth."""
    return 1 + int(sum(trial.outcome.train_seconds for trial in sample) // SECONDS_PER_WORKER)


def _scores(outcome: Outcome) -> dict[str, Any]:
    """A timing is no score."""
    named = {"value": outcome.value, **outcome.metrics}
    return {name: score for name, score in named.items() if not name.endswith("_seconds")}


def _unmatched(recorded: Outcome, outcomes: Sequence[Outcome], tolerance: float) -> str | None:
    """The name of a recorded score that lies outside the range of the outcomes' by more than the tolerance.

    Unstable training has a long tail of poor scores, so the range reaches upward by its own width again.
    """
    for name, score in _scores(recorded).items():
        here = [_size(now) for outcome in outcomes if (now := _scores(outcome).get(name)) is not None]
        if not here:
            return name
        nearest = np.clip(_size(score), min(here), max(here) + (max(here) - min(here)))
        if not math.isclose(_size(score), nearest, rel_tol=tolerance):
            return name
    return None


def _size(score: float | list[float]) -> float:
    """Errors per run are compared by their mean square."""
    return float(np.mean(np.square(score))) if isinstance(score, list) else score

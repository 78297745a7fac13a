"""Make a search end in time for the work that follows it."""

import time
from concurrent.futures import Future
from statistics import median_low

import numpy as np

from hpolab.optimizers.space import Config, key
from hpolab.study.outcome import Cutoffs, Objective, Outcome
from hpolab.study.pools import Pool
from hpolab.study.trial import Trial
from hpolab.tuning import blending, candidates, choice
from hpolab.tuning.choice import Choice
from hpolab.tuning.job import CHECK_SHARE
from hpolab.tuning.steps import Tuning

REPORT_SECONDS, CLOSING_SECONDS = 2.2, 0.6
MARGIN = 1.15
"""Threads wait for each other, at the end of each stage and wherever they run Python."""
NO_TIME = "it was not started, as it would not have ended in time"
PRIOR_SECONDS, SLOWEST_PACE = 0.3, 10.0
MAX_REFUSALS = 5
"""In a row. Then the time that is left is of no more use."""
TUNING_SHARE = 0.15
"""Of the whole time: the most that one trial may take, unless it is a default."""


class Clock:
    """A pool that passes on only the trials for which there is time. ``deadline`` is by ``time.monotonic``.

    Foreseen costs are corrected by the pace of this machine, as each family's trials show it.
    """

    def __init__(self, tuning: Tuning, pool: Pool, deadline: float, cores: int) -> None:
        self._tuning, self._job, self._pool, self._deadline, self._cores = tuning, tuning.job, pool, deadline, cores
        self._models: list[blending.Scored] = []
        self._paces: dict[str, float] = {}
        self._totals: dict[str, tuple[float, float]] = {}
        self._started: list[Future[Outcome]] = []
        self._reserve, self._reckoned_at, self._refusals = REPORT_SECONDS, 0.0, 0
        self._has_refused = False

    def size(self) -> int:
        """Once time is short, the first model is waited for: a search that begins with many failures gives up."""
        return 1 if self._has_refused and not self._models else self._pool.size()

    def close(self) -> None:
        """The pool is its owner's to close."""

    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def submit(
        self, objective: Objective, config: Config, seed: int, cutoffs: Cutoffs | None = None
    ) -> Future[Outcome]:
        is_default, is_training = config in self._tuning.defaults, any(not one.done() for one in self._started)
        seconds = self._pace(config) * self._job.cost(config, self._job.split.folds)
        if not self._has_features(config):
            seconds += self._overall_pace() * self._job.candidates.features_cost([config], self._job.shape.n_runs)
        finishing = self._pace(config) * self._job.finishing_cost(config)
        # One model's last fits follow each other, however many cores there are.
        reserve = max(self._reserve + finishing / self._cores, MARGIN * finishing + CLOSING_SECONDS)
        fits = seconds + reserve < self.seconds_left()
        if (fits and (is_default or seconds < TUNING_SHARE * self._job.seconds)) or not (self._models or is_training):
            self._refusals = 0
            self._started = [
                *(one for one in self._started if not one.done()),
                self._pool.submit(objective, config, seed, cutoffs),
            ]
            return self._started[-1]
        self._refusals += not (is_default or fits)
        self._has_refused = True
        refused: Future[Outcome] = Future()
        refused.set_result(Outcome(None, 0.0, reason=NO_TIME))
        return refused

    def record(self, trial: Trial) -> None:
        if trial.outcome.value is None:
            return
        config, metrics = trial.job.config, trial.outcome.metrics
        spent, foreseen = metrics["fit_seconds"], self._job.cost(config, self._job.split.folds)
        self._paces[key(config)] = spent / foreseen
        before = self._totals.get(config["model"], (0.0, 0.0))
        self._totals[config["model"]] = before[0] + spent, before[1] + foreseen
        self._models.append(choice.scored(self._job.problem, config, metrics, self._tuning.defaults))
        if time.monotonic() - self._reckoned_at > self._job.seconds / 100 or spent > 0.3:
            self._reserve, self._reckoned_at = self._reckon(), time.monotonic()

    def is_over(self) -> bool:
        is_stuck = self._refusals >= MAX_REFUSALS and all(one.done() for one in self._started)
        is_late = self.seconds_left() < self._reserve
        return bool(self._models) and (is_late or is_stuck)

    def final_seconds(self, configs: list[Config]) -> float:
        """What each final fit may cost. If the assessment has run late, they get fewer trees, down to a trial's."""
        job, left = self._job, self.seconds_left() - CLOSING_SECONDS
        for seconds in np.geomspace(job.final_seconds, job.fit_seconds, 6):
            costs = [self._pace(one) * job.candidates.fit_cost(one, job.shape.n_runs, seconds) for one in configs]
            if MARGIN * max((sum(costs) + REPORT_SECONDS) / self._cores, *costs) < left:
                break
        return float(seconds)

    def _has_features(self, config: Config) -> bool:
        """In this process. It lacks those of stored trials, and of trials that a cluster trained."""
        return candidates.kind_of(config) in self._job.features.extractors

    def _pace(self, config: Config) -> float:
        """A family's first trials count together with the pace of all trials."""
        spent, foreseen = self._totals.get(config["model"], (0.0, 0.0))
        return self._paces.get(key(config), (spent + PRIOR_SECONDS * self._overall_pace()) / (foreseen + PRIOR_SECONDS))

    def _overall_pace(self) -> float:
        """The median family's, so that one whose cost was misjudged does not pass for a slow machine."""
        paces = [(spent + PRIOR_SECONDS) / (foreseen + PRIOR_SECONDS) for spent, foreseen in self._totals.values()]
        return min(median_low(paces or [1.0]), SLOWEST_PACE)

    def _reckon(self) -> float:
        """The seconds from the end of the search to the end of the command, if the blend stays as it is."""
        job, truth = self._job, self._tuning.truth
        chosen = Choice.among(blending.shortlist(self._models, truth), truth)
        finalists, timely = job.finalists(chosen), [model.config for model in job.timely(chosen)]
        held_out = [self._pace(model.config) * job.held_out_cost(model.config) for model in finalists.models]
        members = [model.config for model in finalists.members().models]
        members += [config for config in timely if config not in members]
        final = [self._pace(config) * job.final_cost(config) for config in members]
        amid = [0.0, *(self._pace(config) * job.cost(config, job.folds_amid) for config in timely)]
        unseen = job.shape.n_runs - len(job.split.folds[0].fitted) - len(job.split.folds[0].scored)
        n_checks = sum(
            map(bool, [job.shape.n_channels > 1, job.shape.chronological, job.problem.suspects, job.lots, timely])
        )
        checks = n_checks * min(CHECK_SHARE * job.seconds, sum(held_out))
        lacking = [model.config for model in finalists.models if not self._has_features(model.config)]
        features = job.candidates.features_cost(members, unseen) + job.candidates.features_cost(
            lacking, job.shape.n_runs - unseen
        )
        slowness = max(self._overall_pace(), 1)
        others = (slowness * features + checks) / min(self._cores, 1.5)
        drawing = [*final, slowness * REPORT_SECONDS]
        return (
            CLOSING_SECONDS + others + sum(max(sum(costs) / self._cores, *costs) for costs in (held_out, amid, drawing))
        )

"""Make a search end in time for the work that follows it."""

import time

from hpolab.study.queues import Search
from hpolab.study.trial import Trial
from hpolab.tuning.splits import Split

REPORT_SECONDS, LEAST_TRIAL_SECONDS, MOST_TRIAL_SECONDS = 3.0, 15.0, 1800.0
BASELINES = 2
"""The first trials are the untuned models that are fitted again at the end."""


class Clock:
    """``seconds`` count from ``began``, by ``time.monotonic``. The time of the stored trials is spent already."""

    def __init__(self, search: Search, split: Split, began: float, seconds: float, cores: int) -> None:
        self._search, self._seconds, self._cores = search, seconds, min(cores, 2)
        self._deadline = began + seconds - sum(trial.outcome.train_seconds for trial in search.ordered()) / cores
        self._playoff = bool(split.playoff)
        self._growth = len(split.development) / sum(len(fitted) for fitted, _ in split.folds)
        """The runs of a final fit over those of a trial."""

    def trial_limit(self) -> float:
        """No trial may take so long that there would be no time to fit it to all runs."""
        return min(max(self._seconds / (4 + 2 * self._growth), LEAST_TRIAL_SECONDS), MOST_TRIAL_SECONDS)

    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def is_over(self) -> bool:
        trials = self._search.ordered()
        if not (succeeded := [trial for trial in trials if trial.outcome.value is not None]):
            return len(trials) > BASELINES and not self.seconds_left()
        baselines = sum(self._fit_seconds(trial) for trial in succeeded if trial.job.number < BASELINES)
        fits = [self._fit_seconds(trial) for trial in self.finalists()]
        final = 2.5 * max(fits) + baselines + sum(fits) * (len(fits) > 1)
        return self.seconds_left() < final / self._cores + REPORT_SECONDS

    def finalists(self) -> list[Trial]:
        """The best trial; for a playoff, also each other model's best that there is time to fit to all runs."""
        succeeded = [trial for trial in self._search.ordered() if trial.outcome.value is not None]
        best = {self._search.best().job.config["model"]: self._search.best()}
        for trial in sorted(succeeded, key=lambda trial: trial.outcome.value or 0.0) if self._playoff else ():
            if self._fit_seconds(trial) < self._seconds / 12:
                best.setdefault(trial.job.config["model"], trial)
        return list(best.values())

    def _fit_seconds(self, trial: Trial) -> float:
        """The drift model learns from a bounded number of runs, so more of them cost it little."""
        growth = min(self._growth, 1.5 + self._growth / 3) if trial.job.config["model"] == "drift" else self._growth
        return trial.outcome.train_seconds * growth

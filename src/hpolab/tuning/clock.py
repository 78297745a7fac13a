"""Make a search end in time for the work that follows it."""

import math
import time
from typing import Any

from hpolab.study.agendas import Search
from hpolab.study.trial import Job
from hpolab.tuning.splits import Split

REPORT_SECONDS = 3.0


def final_factor(split: Split) -> float:
    """The runs of the two final fits over those of a trial."""
    return (2 * len(split.development) + len(split.held_out)) / sum(len(fitted) for fitted, _ in split.folds)


class TimedSearch(Search):
    """Stops when the best configuration so far could only just be fitted twice more by ``deadline``.

    The time of the trials in the journal counts as spent. ``deadline`` is in ``time.monotonic``'s terms.
    """

    def __init__(self, *arguments: Any, deadline: float, split: Split, cores: int) -> None:
        super().__init__(*arguments)
        self.deadline = deadline - sum(trial.outcome.train_seconds for trial in self.trials.values()) / cores
        self._factor, self._cores = final_factor(split), min(cores, 2)
        self._stopped = False

    def seconds_to_search(self) -> float:
        succeeded = [trial for trial in self.ordered() if trial.outcome.value is not None]
        if not succeeded:
            return math.inf
        untuned = [trial for trial in succeeded if trial.job.number < 2]
        seconds = self._final_seconds(self.best()) + sum(map(self._final_seconds, untuned)) * 0.45
        return self.deadline - time.monotonic() - seconds / self._cores - REPORT_SECONDS

    def _final_seconds(self, trial: Any) -> float:
        """The drift model learns from a bounded number of runs, so more of them cost it little."""
        factor = min(self._factor, 4 + self._factor / 6) if trial.job.config["model"] == "drift" else self._factor
        return float(trial.outcome.train_seconds * factor)

    def next_job(self) -> Job | None:
        self._stopped = self._stopped or self.seconds_to_search() <= 0
        return None if self._stopped else super().next_job()

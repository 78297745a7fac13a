"""All that a model needs in order to predict, as plain names and arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pydantic import ConfigDict, NonNegativeFloat

from hpolab.datasets.runs import Runs
from hpolab.datasets.sensor_files.reader import Schema
from hpolab.tuning.familiarity import Familiarity
from hpolab.tuning.features import Extractor, Features
from hpolab.tuning.members import BATCH_RUNS, Member, blend
from hpolab.tuning.shape import Array
from hpolab.tuning.targets import AnyTarget

VERSION = 2


@dataclass(frozen=True)
class Amid:
    """The blend for runs that are as near in time to a training run as those were to each other."""

    times: Array
    reach: float
    weights: list[float]
    target: AnyTarget

    @classmethod
    def of(cls, runs: Runs, weights: list[float], target: AnyTarget) -> Self:
        times = np.sort(runs.start_times)
        gaps = np.diff(times)
        return cls(times, float(np.quantile(np.minimum(gaps[1:], gaps[:-1]), 0.995)), weights, target)

    def covers(self, runs: Runs) -> Array:
        starts, times = runs.start_times, self.times
        after = np.searchsorted(times, starts).clip(1, len(times) - 1)
        nearest = np.minimum(starts - times[after - 1], times[after] - starts)  # It is negative outside the period.
        return np.asarray((nearest >= 0) & (nearest <= self.reach))


class SavedModel(Schema):
    model_config = ConfigDict(arbitrary_types_allowed=True, frozen=True)

    target: AnyTarget
    extractors: dict[str, Extractor]
    members: list[Member]
    weights: list[NonNegativeFloat]
    familiarity: Familiarity
    amid: Amid | None = None

    def columns(self, runs: Runs) -> pd.DataFrame:
        """What ``predict`` prints after the run columns. No run's row depends on the other runs."""
        batches = [runs[start : start + BATCH_RUNS] for start in range(0, len(runs), BATCH_RUNS)]
        return pd.concat(map(self._columns, batches), ignore_index=True)

    def _columns(self, runs: Runs) -> pd.DataFrame:
        features, rows, target = Features(runs, self.extractors), np.arange(len(runs)), self.target
        outputs = [
            target.sharpened(member.outputs(target, features, rows), member.sharpness) for member in self.members
        ]
        widening, warnings = target.cautious(runs, *self.familiarity.judge(runs))
        columns = target.columns(blend(outputs, self.weights), widening)
        if self.amid:
            covered = self.amid.covers(runs)
            columns[covered] = self.amid.target.columns(blend(outputs, self.amid.weights), widening)[covered]
        return columns.assign(warning=warnings)

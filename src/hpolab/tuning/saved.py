"""All that a model needs in order to predict, as plain names and arrays."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import ConfigDict, Field

from hpolab.datasets.runs import Runs
from hpolab.datasets.sensor_files.reader import Schema
from hpolab.tuning.familiarity import Familiarity
from hpolab.tuning.features import Extractor, Features
from hpolab.tuning.members import BATCH_RUNS, Member, blend
from hpolab.tuning.targets import AnyTarget

VERSION = 2


class SavedModel(Schema):
    model_config = ConfigDict(arbitrary_types_allowed=True, frozen=True)

    target: AnyTarget
    extractors: dict[str, Extractor]
    members: Annotated[list[Member], Field(min_length=1)]
    familiarity: Familiarity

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
        blended = blend(outputs, [member.weight for member in self.members])
        return target.columns(blended, widening).assign(warning=warnings)

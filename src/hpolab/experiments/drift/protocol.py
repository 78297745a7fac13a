"""Score the drift model on PHM 2016: on the held-out runs, and as a stream."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from hpolab.datasets.phm import WILD_LABEL, Phm
from hpolab.models.drift import DriftRegressor
from hpolab.models.drift.streaming import stream
from hpolab.versions import versioned

HOUR, DAY = 3600.0, 86400.0
DELAYS = {"no_delay": 0.0, "one_hour": HOUR}
HELD_OUT = ("validation", "test")
WEAR = {"USAGE_OF_DRESSER": "Dresser usage", "USAGE_OF_POLISHING_TABLE": "Pad usage"}


@versioned("held-out predictions", 1)
def held_out(model: DriftRegressor, phm: Phm) -> dict[str, Any]:
    """Fit to the training runs. The other labels are only ever compared with the predictions."""
    model.fit(*phm.split("training"))
    scores: dict[str, Any] = {}
    for split in HELD_OUT:
        runs, labels = phm.split(split)
        mean, deviation = model.predict(runs, return_std=True)
        found = {"predictions": mean, "errors": np.abs(mean - labels), "half_widths": stats.norm.ppf(0.95) * deviation}
        scores |= {f"{split}_{name}": values.round(4) for name, values in found.items()}
    return scores | {"value": np.mean(scores["validation_errors"] ** 2)}


def predictions(phm: Phm, scores: Mapping[str, Any]) -> pd.DataFrame:
    return pd.concat(
        phm.split(split).runs.keys.assign(split=split, prediction=scores[f"{split}_predictions"]) for split in HELD_OUT
    )


@versioned("streamed errors", 1)
def streamed(
    model: DriftRegressor, phm: Phm, first_day: float, last_day: float, refit_days: float, per_run: bool
) -> dict[str, Any]:
    """All splits as one stream. The runs that end between the two days are scored, and later ones are never read."""
    origin = phm.runs.end_times.min()
    kept = (phm.labels <= WILD_LABEL) & (phm.runs.end_times <= origin + last_day * DAY)
    runs, labels = phm.runs[kept], phm.labels[kept]
    predicted = stream(model, runs, labels, origin + first_day * DAY, list(DELAYS.values()), refit_days * DAY)
    scored = runs.end_times > origin + first_day * DAY
    errors = np.abs(predicted - labels)[:, scored]
    details = dict(zip(DELAYS, errors.round(4), strict=True)) | {"days": (runs.end_times[scored] - origin) // DAY}
    return {"value": np.mean(errors**2)} | (details if per_run else {})


def wear_effects(phm: Phm) -> pd.DataFrame:
    """From a model without sensors: polishing time makes up for wear, and would hide what wear does."""
    runs, labels = phm.split("training")
    drift = DriftRegressor(moments=False, totals=False).fit(runs, labels).drift_
    recipes = np.where(runs.first("CHAMBER") <= 3, "Chambers 1–3, stage ", "Chambers 4–6, stage ") + runs.keys["STAGE"]
    return pd.concat(
        drift.effect(channel, runs[(recipes == recipe).to_numpy()]).assign(counter=title, recipe=recipe)
        for channel, title in WEAR.items()
        for recipe in sorted(set(recipes))
    )

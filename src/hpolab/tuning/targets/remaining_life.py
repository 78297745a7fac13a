"""The time that a unit has left at its last reading, with a 90% interval. See docs/remaining-life.md.

Its examples are snapshots of the training units, and its labels are their lives left, capped at the horizon.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import special

from hpolab.datasets.runs import Runs
from hpolab.models.life.lives import SAME_START, birth_time, whole_lives
from hpolab.tuning.features import evenly
from hpolab.tuning.shape import Array
from hpolab.tuning.targets.target import Blended, Target, Widening

TAILS = 0.05, 0.95
N_KNOTS, NEIGHBOURHOOD, FEWEST_NEIGHBOURS = 21, 0.08, 60
"""An interval is sized from the errors of the nearest predictions: this share of all, but at least so many."""
LATE_FACTOR = 2.0
"""On the interval of a unit whose record starts in mid-life. Its errors are about that much larger."""
N_BANDS = 5
MAX_TYPICAL, FEWEST_TYPICAL, MAX_TYPICAL_VALUES = 1000, 50, 3e7


@dataclass(frozen=True)
class RemainingLife(Target):
    time_unit: str
    horizon: float | None
    deviation: float
    """Of the labels. Answers are labels in this unit."""
    latest_start: float | None
    """A record that starts after this time lacks its unit's youth. It is unknown if the units share a clock."""
    margins: Array
    """Three rows: predictions, and how far the interval of each reaches below it and above it."""
    kind: Literal["remaining life"] = "remaining life"

    metric = search_metric = "RMSE"
    families = "life_forest_share", "life_forest_time", "life_boosting_share", "life_boosting_time"
    noun, of_whole_runs = "units", False

    @classmethod
    def of(cls, lives: Runs, labels: Array, horizon: float | None, time_unit: str) -> Self:
        birth, life = birth_time(lives), float(np.median(lives.end_times - lives.start_times))
        latest_start = None if birth is None else birth + SAME_START * life
        return cls("remaining life", time_unit, horizon, float(labels.std()), latest_start, np.zeros((3, 1)))

    def describe(self, labels: Array) -> str:
        return f"up to {labels.max():,.4g} {self.time_unit} left"

    def answers(self, labels: Array) -> Array:
        return np.asarray(labels[:, None] / self.deviation)

    def search_value(self, outputs: Array, labels: Array) -> float:
        return self.deviation * super().search_value(outputs, labels)

    def predictions(self, outputs: Array) -> Array:
        return np.asarray(np.clip(self.deviation * outputs[:, 0], 0, self.horizon))

    def calibrated(self, blended: Blended, labels: Array, groups: Array) -> Self:
        """Errors shrink towards failure and are lopsided, so each size of prediction gets margins of its own.

        The snapshots of a unit err alike. So the margins are widened as a normal prediction interval is for a sample
        that is as small as the number of units.
        """
        predictions = self.predictions(blended.outputs)
        knots = np.unique(np.quantile(np.unique(predictions), np.linspace(0, 1, N_KNOTS)))
        count = max(round(NEIGHBOURHOOD * len(labels)), FEWEST_NEIGHBOURS)
        nearest = np.argsort(np.abs(predictions - knots[:, None]), axis=1, kind="stable")[:, :count]
        low, high = np.quantile((labels - predictions)[nearest], TAILS, axis=1)
        n_units = max(len(np.unique(groups)), 3)
        factor = special.stdtrit(n_units - 1, TAILS[1]) / special.ndtri(TAILS[1]) * np.sqrt(1 + 1 / n_units)
        middle, half = (high + low) / 2, factor * (high - low) / 2
        return replace(self, margins=np.array([knots, np.maximum(half - middle, 0), np.maximum(half + middle, 0)]))

    def columns(self, blended: Blended, widening: Widening) -> pd.DataFrame:
        predictions, (knots, *margins) = self.predictions(blended.outputs), self.margins
        # Past the longest prediction of training, the margins grow in proportion.
        factor = widening.factor * np.maximum(predictions / max(knots[-1], 1e-9 * self.deviation), 1)
        below, above = (factor * np.interp(predictions, knots, margin) for margin in margins)
        bounds = {"lower_90": predictions - below, "upper_90": predictions + above}
        return pd.DataFrame({"prediction": predictions, **bounds}).clip(0, self.horizon)

    def cautious(self, runs: Runs, widening: Widening, warnings: list[str]) -> tuple[Widening, list[str]]:
        if self.latest_start is None:
            return widening, warnings
        late = runs.start_times > self.latest_start
        advice = "Its record starts in mid-life. With its earlier readings too, the prediction would be more precise."
        factor = np.maximum(widening.factor, np.where(late, LATE_FACTOR, 1))
        told = [f"{advice} {text}".strip() if is_late else text for is_late, text in zip(late, warnings, strict=True)]
        return widening._replace(factor=factor), told

    def losses(self, predictions: Array, labels: Array) -> Array:
        return np.asarray(np.square(predictions - labels))

    def of_mean_loss(self, loss: Any) -> Any:
        return np.sqrt(loss)

    def baselines(self, runs: Runs, labels: Array, known: Array, asked: Array) -> dict[str, Array]:
        lives = whole_lives(runs[known])[0]
        ages = (runs.end_times - runs.start_times)[asked, None]
        left = np.quantile(lives.end_times - lives.start_times, np.linspace(0, 1, min(len(lives), 500))) - ages
        by_age = np.clip(left, 0, self.horizon).sum(axis=1) / np.maximum((left >= 0).sum(axis=1), 1)
        return {
            "The mean life left of units that reached the same age": by_age,
            "Predict the mean": np.full(len(asked), labels[known].mean()),
        }

    def typical(self, runs: Runs) -> Array:
        affordable = MAX_TYPICAL_VALUES / (runs.lengths.mean() * len(runs.channels))
        return evenly(np.arange(len(runs)), int(np.clip(affordable, FEWEST_TYPICAL, MAX_TYPICAL)))

    def findings(self, columns: pd.DataFrame, labels: Array) -> list[str]:
        cap = f", and a life left above {self.horizon:,g} counts as {self.horizon:,g}" if self.horizon else ""
        return [
            f"That error is in {self.time_unit}. It is taken at {len(labels):,} moments through those units' lives, "
            f"each predicted from the readings up to it{cap}. The 90% intervals, which were sized without the "
            f"held-out units, hold the truth at {_holds(columns, labels).mean():.0%} of the moments."
        ]

    def tables(self, columns: pd.DataFrame, labels: Array, runs: Runs) -> Iterator[tuple[str, pd.DataFrame, str]]:
        yield (
            "by_life_left",
            self.by_life_left(columns, labels),
            f"Error by the true life left, in {self.time_unit}, on the held-out units. A positive mean error promises "
            "more life than there was. The intervals are meant to hold the truth 90% of the time over all rows.",
        )

    def by_life_left(self, columns: pd.DataFrame, labels: Array) -> pd.DataFrame:
        edges = np.linspace(0, min(self.horizon or np.inf, labels.max() * (1 + 1e-9)), N_BANDS + 1)
        names = [f"{low:,.4g} to {high:,.4g}" for low, high in pairwise(edges)]
        names.append(f"{edges[-1]:,.4g} or more")
        errors = columns["prediction"] - labels
        parts = {
            "RMSE": errors**2,
            "Mean error": errors,
            "Width of the interval": columns["upper_90"] - columns["lower_90"],
            "Interval holds": _holds(columns, labels),
        }
        bands = pd.DataFrame(parts).groupby(np.searchsorted(edges[1:], labels, side="right"))
        table = bands.mean()
        table.insert(0, "Moments", bands.size())
        table["RMSE"], table["Interval holds"] = np.sqrt(table["RMSE"]), table["Interval holds"].map("{:.0%}".format)
        return table.rename(index=dict(enumerate(names))).rename_axis("Life left")

    def figures(self, columns: pd.DataFrame, labels: Array, runs: Runs) -> Iterator[tuple[str, Any, str]]:
        from hpolab.reporting import life_figures  # Predicting needs no Matplotlib.

        lives, units = whole_lives(runs)
        names = np.array([f"{lives.keys.columns[0]} {' '.join(ids)}" for ids in lives.keys.to_numpy()])[units]
        paths = columns.assign(unit=names, life_left=lives.end_times[units] - runs.end_times, truth=labels)
        yield (
            "predicted",
            life_figures.all_paths(paths, self.time_unit),
            "Each held-out unit's path. A line follows the predictions for one unit as it nears its failure, at the "
            "right. The dashed line is the truth.",
        )
        yield (
            "paths",
            life_figures.paths_with_intervals(paths, self.time_unit),
            f"Paths with their 90% intervals, from the unit with the least error to that with the most. Of more than "
            f"{life_figures.MAX_PANELS} units, an even choice is shown. The dashed line is the truth.",
        )


def _holds(columns: pd.DataFrame, labels: Array) -> "pd.Series[bool]":
    return (columns["lower_90"] <= labels) & (columns["upper_90"] >= labels)

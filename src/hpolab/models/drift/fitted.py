"""A fitted drift model: plain numbers and names, from which it predicts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular

from hpolab.datasets.runs import Runs
from hpolab.models.drift.process import Array, Points, Process
from hpolab.models.drift.recipes import Recipes
from hpolab.models.drift.roles import Roles
from hpolab.models.drift.scaling import Scaling
from hpolab.models.drift.summaries import summarise

WINDOW = 3000
"""A prediction rests on this many runs, the nearest in time, so that its cost does not grow with their cube."""


class Described(NamedTuple):
    context: Array
    """The columns: start time, each wear counter, each tag."""
    summaries: pd.DataFrame
    tags: Array


@dataclass(frozen=True)
class Description:
    roles: Roles
    families: list[str]
    products: list[list[str]]

    def of(self, runs: Runs) -> Described:
        tags = self.roles.tags_of(runs)
        context = np.column_stack([runs.start_times, *map(runs.first, self.roles.wear), tags])
        return Described(context, summarise(runs, self.roles, self.families, self.products), tags)


@dataclass(frozen=True)
class Member:
    """One process, on one scaling of the summaries, with the training runs in time order."""

    scaling: Scaling
    process: Process
    known: Points
    extra_variance: Array


@dataclass(frozen=True)
class Drift:
    description: Description
    recipes: Recipes
    spread: float
    labels: Array
    """Less their recipe's mean, over ``spread``."""
    members: list[Member]

    def _points(self, described: Described) -> Iterator[tuple[Member, Points]]:
        for member in self.members:
            inputs = np.hstack([described.context, member.scaling.apply(described.summaries)])
            yield member, Points(inputs, self.recipes.numbers(described.tags))

    def predict(self, runs: Runs) -> tuple[Array, Array]:
        """The mean and the standard deviation. No run's prediction depends on which others are asked for."""
        described, count = self.description.of(runs), len(self.labels)
        starts = np.linspace(0, max(count - WINDOW, 0), -(-2 * max(count - WINDOW, 0) // WINDOW) + 1).astype(int)
        places = np.searchsorted(self.members[0].known.inputs[:, 0], runs.start_times)
        nearest = starts[np.abs(places[:, None] - starts - WINDOW / 2).argmin(axis=1)]
        means, variances = np.empty((2, len(self.members), len(runs)))
        for number, (member, asked) in enumerate(self._points(described)):
            for start in np.unique(nearest):
                window, chosen = slice(start, start + WINDOW), nearest == start
                means[number, chosen], variances[number, chosen] = member.process.predict(
                    member.known.take(window), self.labels[window], member.extra_variance[window], asked.take(chosen)
                )
        deviation = np.sqrt(variances.mean(axis=0) + means.var(axis=0))
        return self.recipes.means(described.tags) + self.spread * means.mean(axis=0), self.spread * deviation

    def predict_in_turn(self, runs: Runs, labels: Array, arrived: Array) -> Array:
        """Predict run ``i`` from the training runs and the first ``arrived[..., i]`` of ``labels``.

        A Cholesky factor conditions each label on those before it, so one factor serves every prediction.
        """
        described, recent = self.description.of(runs), slice(-WINDOW, None)
        means, count = self.recipes.means(described.tags), len(self.labels[recent])
        all_labels = np.append(self.labels[recent], (labels - means) / self.spread)
        usable = np.arange(len(all_labels)) < count + arrived[..., None]
        predictions = []
        for member, asked in self._points(described):
            points = Points(*map(np.concatenate, zip(member.known.take(recent), asked, strict=True)))
            factor = member.process.factor(points, np.append(member.extra_variance[recent], np.zeros(len(runs))))
            predictions.append((factor[count:] * usable) @ solve_triangular(factor, all_labels, lower=True))
        return np.asarray(means + self.spread * np.mean(predictions, axis=0))

    def effect(self, channel: str, runs: Runs) -> pd.DataFrame:
        """What a wear counter adds to the label of runs like ``runs``, over their range of it, less its average."""
        member, alike = next(self._points(self.description.of(runs)))
        (term,) = [term for term in member.process.terms if term.name == channel]
        values = runs.first(channel)
        grid = Points(np.zeros((60, alike.inputs.shape[1])), np.full(60, np.bincount(alike.recipes).argmax()))
        grid.inputs[:, term.columns[0]] = np.linspace(values.min(), values.max(), 60)
        recent, centring = slice(-WINDOW, None), np.eye(60) - 1 / 60
        factor = member.process.factor(member.known.take(recent), member.extra_variance[recent])
        loadings = solve_triangular(factor, term.covariance(member.known.take(recent), grid) @ centring, lower=True)
        variance = np.diag(centring @ term.covariance(grid, grid) @ centring) - np.square(loadings).sum(axis=0)
        effect = solve_triangular(factor, self.labels[recent], lower=True) @ loadings
        columns = {"effect": self.spread * effect, "deviation": self.spread * np.sqrt(np.maximum(variance, 0))}
        return pd.DataFrame({"usage": grid.inputs[:, term.columns[0]], **columns})

"""The estimator, which chooses the terms of the process and fits them."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from hpolab.datasets.runs import Runs
from hpolab.errors import InputError, unknown
from hpolab.models.drift.fitted import Description, Drift, Member
from hpolab.models.drift.learning import extra_variances, learn
from hpolab.models.drift.process import Array, Points, Process, Term
from hpolab.models.drift.recipes import Recipes
from hpolab.models.drift.roles import Roles
from hpolab.models.drift.scaling import Kind, Scaling
from hpolab.models.drift.summaries import FAMILIES
from hpolab.versions import versioned

BLOCK, MAX_BLOCKS = 500, 4
"""The weights are learnt from at most this many stretches of this many consecutive runs."""
MAX_TAG_TERMS = 6
SCALINGS: dict[str, list[Kind]] = {
    "ranks": ["ranks"],
    "clipped": ["clipped"],
    "whole": ["whole"],
    "both": ["ranks", "clipped"],
}


@versioned("drift model", 1)
class DriftRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Predicts a run's label from when it ran, how worn the machine was, and what its sensors read.

    Which channel is a phase, a wear counter, a tag or a sensor is told from the readings. See docs/drift.md.

    :param moments, levels, totals, timing, ramps, extremes: whether each family of summaries is used.
    :param products: pairs of channels whose product is integrated over time, as in Preston's law.
    :param scaling: ``ranks``, ``clipped`` or ``whole``; ``both`` averages a process on each of the first two.
    :param time_scales: the number of kernels in time, from the gap between runs to an eighth of the whole span.
    :param wear, tags: whether each wear counter, and each tag, gets a kernel.
    :param radial: whether a radial kernel on the summaries joins the linear one.
    :param relevance: whether the linear kernel learns a length for each summary.
    :param sharing: whether recipes learn from each other.
    :param heavy_tails: whether labels that the others contradict count for less.
    """

    def __init__(
        self,
        moments: bool = True,
        levels: bool = False,
        totals: bool = True,
        timing: bool = False,
        ramps: bool = False,
        extremes: bool = False,
        products: Sequence[Sequence[str]] = (),
        scaling: str = "clipped",
        time_scales: int = 4,
        wear: bool = True,
        tags: bool = True,
        radial: bool = True,
        relevance: bool = True,
        sharing: bool = True,
        heavy_tails: bool = False,
    ) -> None:
        self.moments = moments
        self.levels = levels
        self.totals = totals
        self.timing = timing
        self.ramps = ramps
        self.extremes = extremes
        self.products = products
        self.scaling = scaling
        self.time_scales = time_scales
        self.wear = wear
        self.tags = tags
        self.radial = radial
        self.relevance = relevance
        self.sharing = sharing
        self.heavy_tails = heavy_tails

    def fit(self, X: Runs, y: ArrayLike) -> Self:
        labels = np.asarray(y, dtype=float)
        self._check(X, labels)
        order = np.argsort(X.start_times, kind="stable")
        runs, labels = X[order], labels[order]
        families = [family for family in FAMILIES if getattr(self, family)]
        description = Description(Roles.infer(runs), families, list(map(list, self.products)))
        context, summaries, tags = description.of(runs)
        recipes = Recipes.fit(tags, labels)
        labels = labels - recipes.means(tags)
        spread = float(labels.std()) or 1.0
        labels, members = labels / spread, []
        for kind in SCALINGS[self.scaling]:
            scaling = Scaling.fit(summaries, labels, kind)
            known = Points(np.hstack([context, scaling.apply(summaries)]), recipes.numbers(tags))
            blocks = [
                (known.take(rows), labels[rows])
                for rows in np.array_split(np.arange(len(runs)), -(-len(runs) // BLOCK))
            ]
            guess, free = self._guess(description.roles, known, recipes)
            chosen = np.unique(np.linspace(0, len(blocks) - 1, MAX_BLOCKS).round().astype(int))
            process = learn(guess, free, [blocks[number] for number in chosen])
            extra = [
                extra_variances(process, *block) if self.heavy_tails else np.zeros(len(block[1])) for block in blocks
            ]
            members.append(Member(scaling, process, known, np.concatenate(extra)))
        self.channels_, self.drift_ = X.channels, Drift(description, recipes, spread, labels, members)
        return self

    def predict(self, X: Runs, return_std: bool = False) -> Any:
        check_is_fitted(self)
        if X.channels != self.channels_:
            raise InputError(f"The model was fitted to the channels {self.channels_}, not to {X.channels}.")
        mean, deviation = self.drift_.predict(X)
        return (mean, deviation) if return_std else mean

    def _check(self, runs: Runs, labels: Array) -> None:
        if self.scaling not in SCALINGS:
            raise unknown("scaling", self.scaling, SCALINGS)
        for name in (name for pair in self.products for name in pair if name not in runs.channels):
            raise unknown("channel", name, runs.channels)
        if labels.shape != runs.shape or len(runs) < 2 or not np.isfinite(labels).all():
            raise InputError(f"Each of two or more runs needs one finite label: {len(runs)} runs have {labels.size}.")

    def _guess(self, roles: Roles, known: Points, recipes: Recipes) -> tuple[Process, list[int]]:
        """All terms start with equal weight. With them comes the number of each one's lengths to learn."""
        layouts = list(self._layouts(roles, recipes, known.inputs))
        weight = np.full(len(recipes.combinations) + 1, 0.5 / np.sqrt(len(layouts)))
        terms = [
            Term(name, shape, columns, np.full(len(columns), length), weight * self.sharing, weight)
            for name, shape, columns, length, _ in layouts
        ]
        return Process(terms, np.full(len(weight), 0.4)), [layout[-1] for layout in layouts]

    def _layouts(
        self, roles: Roles, recipes: Recipes, inputs: Array
    ) -> Iterator[tuple[str, Any, list[int], float, int]]:
        yield "offset", "same", [0], np.inf, 0
        if span := np.ptp(inputs[:, 0]):
            for length in np.geomspace(span / 8, 0.4 * span / len(inputs), self.time_scales):
                yield "time", "exponential", [0], length, 1
        first_tag = 1 + len(roles.wear)
        for column, name in enumerate(roles.wear if self.wear else [], 1):
            yield name, "radial", [column], inputs[:, column].std() / 2, 1
        others = [(place, name) for place, name in enumerate(roles.tags) if place not in recipes.columns]
        for place, name in others[:MAX_TAG_TERMS] if self.tags else []:
            yield name, "same", [first_tag + place], 1.0, 0
        if features := list(range(first_tag + len(roles.tags), inputs.shape[1])):
            size = np.sqrt(np.square(inputs[:, features]).sum(axis=1).mean())
            yield "linear", "linear", features, size, len(features) if self.relevance else 1
            if self.radial:
                yield "radial", "radial", features, 1.5 * size, 1

"""Operating regimes, such as an engine's altitudes or a tool's speeds, found from the readings alone.

A *setting* is a channel that keeps to a few separate levels, moves other channels, and tells nothing of a unit's age.
A *regime* is a combination of the settings' levels. A change of regime can move a sensor far more than wear does, so
each reading is compared with what is usual in its regime.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from hpolab.datasets.runs import Runs
from hpolab.models.life.lives import Array, group_means, life_used

MAX_PAIRS, MAX_SAMPLE_VALUES = 6000, 1_000_000
MAX_REGIMES = 24
MIN_READINGS = 20
MIN_UNITS = 3
"""A regime that fewer units have visited cannot be told from the peculiarities of those units."""
MIN_EXPLAINED = 0.1
"""The share of some other channel's remaining variance that a new setting must explain."""
MAX_AGE_EXPLAINED = 0.03
LINEAR_RANGE = 3.0
"""In standard deviations. Readings further out are compressed, so that a spike or a final surge does not dominate."""


@dataclass(frozen=True)
class Regimes:
    settings: Array
    """The numbers of the channels that tell the regime. There are none if there is only one regime."""
    setting_scales: Array
    centres: Array
    """Regimes × channels: the median reading."""
    inverse_spreads: Array
    """Regimes × channels. It is zero where a channel was constant."""

    @classmethod
    def fit(cls, lives: Runs) -> Self:
        """From a sample of the readings, in pairs that follow one another."""
        rows, units = lives.rows(), lives.run_of_rows()
        firsts = np.flatnonzero(np.diff(units) == 0)
        size = min(len(firsts), MAX_PAIRS, MAX_SAMPLE_VALUES // (2 * len(lives.channels)))
        sample = (np.random.default_rng(0).choice(firsts, (size, 1), replace=False) + np.arange(2)).ravel()
        values = lives.values[rows[sample]].astype(float)
        settings, regimes = _find_settings(values, units[sample], life_used(lives)[sample])
        members = [values[regimes == regime] for regime in np.unique(regimes[regimes >= 0])]
        centres = np.array([np.median(readings, axis=0) for readings in members])
        spreads = np.array([_spread(readings) for readings in members])
        inverse_spreads = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 0)
        return cls(settings, _spread(values[:, settings]), centres, inverse_spreads)

    def __len__(self) -> int:
        return len(self.centres)

    def of(self, values: Array) -> Array:
        """The nearest regime to each reading."""
        if not len(self.settings):
            return np.zeros(len(values), int)
        readings, centres = (table[:, self.settings] / self.setting_scales for table in (values, self.centres))
        return np.asarray(cdist(readings, centres, "sqeuclidean").argmin(axis=1))

    def standardised(self, values: Array, regimes: Array) -> Array:
        standard = (values - self.centres[regimes]) * self.inverse_spreads[regimes]
        return np.asarray(LINEAR_RANGE * np.arcsinh(standard / LINEAR_RANGE))


def _spread(values: Array) -> Array:
    """The standard deviation of each column, as its 10th and 90th percentiles imply unless those are equal."""
    low, high = np.quantile(values, [0.1, 0.9], axis=0)
    return np.asarray(np.where(high > low, (high - low) / 2.56, (values - values[0]).std(axis=0)))


def _find_settings(values: Array, units: Array, ages: Array) -> tuple[Array, Array]:
    """Add the setting that explains most, while one qualifies. Returns them, and each reading's regime or −1."""
    candidates = {channel: levels for channel, levels in enumerate(map(_levels, values.T)) if levels.any()}
    tamed = np.clip(values, *np.quantile(values, [0.005, 0.995], axis=0))
    settings: list[int] = []
    regimes = np.zeros(len(values), int)
    while True:
        kept = regimes >= 0
        residuals = tamed - group_means(tamed, regimes)
        best, best_gain = None, 0.0
        for channel, levels in candidates.items():
            finer = _well_visited(np.where(kept, regimes * (levels.max() + 1) + levels, -1), units)
            known = finer >= 0
            if not regimes.max() < finer.max() < MAX_REGIMES or known.mean() < 0.95:
                continue
            if _tells_age(ages, finer):
                continue
            shares = _explained(residuals[known], finer[known])
            gain = shares.sum() + shares[channel]  # Of channels that tell the same regimes, the clearest wins.
            moved = np.setdiff1d(np.flatnonzero(shares > MIN_EXPLAINED), [*settings, channel])
            if gain > best_gain and len(moved) and _acts_at_once(residuals[:, moved], finer):
                best, best_gain = (channel, finer), gain
        if best is None:
            return np.array(settings, int), regimes
        settings.append(best[0])
        regimes = best[1]


def _tells_age(ages: Array, regimes: Array) -> bool:
    """A regime lasts a while each time it comes, so in a small sample it goes with age a little by chance."""
    known, n_switches = regimes >= 0, np.sum(regimes[::2] != regimes[1::2])
    chance = 4 * regimes.max() / n_switches if n_switches >= MIN_READINGS else 0
    return bool(_explained(ages[known], regimes[known]) > MAX_AGE_EXPLAINED + min(chance, 0.2))


def _acts_at_once(residuals: Array, regimes: Array) -> bool:
    """Whether some channel jumps as the regimes say when they switch, or they switch too seldom to tell.

    A coarse sensor that flickers between two values can go with a kind of wear, but nothing follows its flickers.
    """
    switches = regimes[::2] != regimes[1::2]
    if switches.sum() < MIN_READINGS:
        return True
    jumps, unexplained = (
        np.abs(values[::2] - values[1::2])[switches].mean(axis=0)
        for values in (residuals, residuals - group_means(residuals, regimes))
    )
    return bool((unexplained < (1 - MIN_EXPLAINED) * jumps).any())


def _levels(column: Array) -> Array:
    """Number the clumps of a channel's values, which empty stretches separate. Most channels are one clump."""
    low, high = np.quantile(column, [0.005, 0.995])
    distinct = np.unique(np.clip(column, low, high))
    gaps = np.flatnonzero(np.diff(distinct) > (high - low) / (2 * MAX_REGIMES))
    levels = np.searchsorted((distinct[gaps] + distinct[gaps + 1]) / 2, column)
    is_tight = _explained(np.clip(column, low, high), levels) > 0.95
    return np.asarray(levels if is_tight else np.zeros_like(levels))


def _well_visited(groups: Array, units: Array) -> Array:
    """The groups numbered from 0, with −1 for those that have too few readings or units."""
    names, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    visited = np.zeros((len(names), units.max() + 1), bool)
    visited[groups, units] = True
    enough = (names >= 0) & (sizes >= MIN_READINGS) & (visited.sum(axis=1) >= min(MIN_UNITS, visited.any(axis=0).sum()))
    return np.asarray(np.where(enough, np.cumsum(enough) - 1, -1)[groups])


def _explained(values: Array, groups: Array) -> Array:
    """The share of each column's variance that lies between the groups, less what chance would give."""
    values = values - values[0]
    total = values.var(axis=0)
    between = group_means(values, groups).var(axis=0) / np.where(total > 0, total, np.inf)
    return np.asarray(between - (1 - between) * (len(np.unique(groups)) - 1) / len(groups))

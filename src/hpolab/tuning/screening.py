"""Find what could make a reported error untrue: wild labels, channels that give the target away, and lots."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import euclidean_distances
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from hpolab.datasets.runs import Runs
from hpolab.datasets.sensor_files.header import plain
from hpolab.tuning import profiles
from hpolab.tuning.features import evenly
from hpolab.tuning.profiles import correlations, is_steady, profile, share_explained
from hpolab.tuning.shape import Array

WILD_GAP, WILD_SHARE, COPY_DISTANCE = 3.0, 0.02, 0.05
SAMPLED_RUNS, N_STRETCHES = 3000, 8
SUSPECT, COPY = 0.99, 0.99999
"""Correlations with the target."""
MIN_LOTS, MIN_RUNS_OF_LOT, LOT_EFFECT = 5, 2, 0.2


def same_name(first: str, second: str | None) -> bool:
    return second is not None and plain(first) == plain(second)


def far_out(labels: Array) -> Array:
    """The few labels beyond a gap three times as wide as the range of the rest. A long tail has no such gap."""
    far = np.zeros(len(labels), bool)
    for signed in (labels, -labels):
        known, few = np.sort(signed), len(labels) // 10
        inside, gaps = known[:-1] - known[few], np.diff(known)
        for last in np.flatnonzero((inside > 0) & (WILD_GAP * inside < gaps)):
            rare = len(np.unique(known[last + 1 :])) <= max(2, WILD_SHARE * len(known))
            if rare and last + 1 >= len(known) - few:
                far |= signed > known[last]
    return far


def unaccounted(runs: Runs, far: Array) -> Array:
    """Those of the runs ``far`` whose readings do not set them apart from the ordinary runs.

    A run is set apart if one of its statistics lies further outside the ordinary runs' range than almost any of those
    does outside that of the others. So is a run that trees tell from ordinary runs, having learnt from other far ones.
    """
    if not far.any():
        return far
    ordinary = evenly(np.flatnonzero(~far), SAMPLED_RUNS // 3)
    usual, odd = (np.c_[profile(part).reshape(len(part), -1), part.lengths] for part in (runs[ordinary], runs[far]))
    ordered = np.sort(usual, axis=0)
    among_usual = np.maximum(_beyond(usual, ordered[1], ordered[-1]), _beyond(usual, ordered[0], ordered[-2]))
    apart = _beyond(odd, ordered[0], ordered[-1]) > max(np.quantile(among_usual, 0.99), 0.5)
    places = np.append(ordinary, np.flatnonzero(far)[_first_copies(usual, odd)])
    apart |= _recognised(usual, odd, places * N_STRETCHES // len(runs))
    wild = far.copy()
    wild[far] = ~apart
    return wild


def _first_copies(usual: Array, odd: Array) -> Array:
    """For each odd row, the first that is all but equal to it. A run that is there twice must not vouch for itself."""
    usual, odd = np.split(StandardScaler().fit_transform(np.vstack([usual, odd])), [len(usual)])
    nearest = NearestNeighbors(n_neighbors=1).fit(usual).kneighbors()[0]
    return np.asarray((euclidean_distances(odd) <= COPY_DISTANCE * np.quantile(nearest, 0.9)).argmax(axis=1))


def _beyond(table: Array, low: Array, high: Array) -> Array:
    """For each row, how far its furthest column lies outside a range, in widths of that range."""
    widths = np.maximum(high - low, 1e-6 * np.abs(high) + 1e-30)
    return np.asarray((np.maximum(table - high, low - table) / widths).max(axis=1))


def _recognised(usual: Array, odd: Array, stretches: Array) -> Array:
    """For each odd row, whether trees find it odder than all but 3% of the usual rows, as they do most odd rows.

    The trees never see the stretch of time that they judge. Neighbouring runs are alike in wear, and would be
    recognised by that, as when someone mistyped several labels in a row.
    """
    table, is_odd = np.vstack([usual, odd]), np.arange(len(stretches)) >= len(usual)
    if len(np.unique(stretches[is_odd])) < 3:
        return np.zeros(len(odd), bool)
    oddness = np.full(len(table), np.nan)
    for stretch in np.unique(stretches[is_odd]):
        trees = ExtraTreesClassifier(30, max_features=0.5, class_weight="balanced", random_state=0)
        trees.fit(table[stretches != stretch], is_odd[stretches != stretch])
        oddness[stretches == stretch] = trees.predict_proba(table[stretches == stretch])[:, 1]
    recognised = oddness[is_odd] > max(np.nanquantile(oddness[~is_odd], 0.97), 0.2)
    return np.asarray(recognised & (recognised.mean() > 0.5))


def giveaways(runs: Runs, labels: Array, target: str, keep: Collection[str]) -> tuple[list[str], list[str]]:
    """The channels that are copies of the target, and the *suspects*: those that only follow it very closely.

    With a copy a model scores well, and is useless until the target is known.
    """
    rows = evenly(np.flatnonzero(~far_out(labels)) if labels.dtype.kind == "f" else np.arange(len(runs)), SAMPLED_RUNS)
    found, labels = profile(runs[rows]), labels[rows]
    copies, suspects = [], []
    for name, statistics, steady in zip(runs.channels, found.transpose(1, 0, 2), is_steady(found), strict=True):
        by_level = labels.dtype.kind != "f" or name in runs.text_channels
        is_copy, is_suspect = _by_level(statistics, labels) if by_level else _by_number(statistics, labels, steady)
        if name not in keep and is_copy:
            copies.append(name)
        elif name not in keep and (is_suspect or same_name(name, target)):
            suspects.append(name)
    return copies, suspects


def _by_number(statistics: Array, labels: Array, steady: bool) -> tuple[bool, bool]:
    """A copy holds the labels, perhaps rounded or with gaps, or is steady and holds them in another unit or scale."""
    ranks, label_ranks = pd.DataFrame(statistics).rank().to_numpy(), pd.Series(labels).rank().to_numpy()
    by_rank, by_value = np.abs(correlations(ranks, label_ranks)), np.abs(correlations(statistics, labels))
    converted = by_value[profiles.LAST] > COPY or (by_rank[profiles.LAST] > 1 - 1e-9 and len(np.unique(labels)) > 10)
    logged = [profiles.FIRST, profiles.LAST, profiles.LEAST, profiles.GREATEST]
    is_copy = (steady and converted) or any(_equal_but_for_rounding(column, labels) for column in statistics.T[logged])
    return bool(is_copy), bool(max(by_rank.max(), by_value.max()) > SUSPECT)


def _equal_but_for_rounding(values: Array, labels: Array) -> bool:
    """On most runs. The commonest value is not counted, since it may be that of a gap, or of a machine at rest."""
    levels, counts = np.unique(values, return_counts=True)
    counted, differences = values != levels[counts.argmax()], np.abs(values - labels) - 2e-7 * np.abs(labels)
    if counted.sum() < 10 or np.quantile(differences[counted], 0.9) > 0.2 * labels.std():
        return False
    steps = 10.0 ** -np.arange(7)
    coarsest = max(
        next((step for step in steps if np.allclose(part / step, np.round(part / step), 2e-7, 1e-6)), 0.0)
        for part in (values[counted], labels)
    )
    return bool(np.quantile(differences[counted], 0.9) <= 0.501 * coarsest)


def _by_level(statistics: Array, labels: Array) -> tuple[bool, bool]:
    """A copy ends each run on a level that stands for its label, one level for each label."""
    levels, kinds = (pd.factorize(values)[0] for values in (statistics[:, profiles.LAST], labels))
    if levels.max() >= len(labels) / 2:
        return False, False
    counts = np.zeros((levels.max() + 1, kinds.max() + 1))
    np.add.at(counts, (levels, kinds), 1)
    # The share of each label's runs that the commonest label at their level gets right.
    told = np.bincount(counts.argmax(axis=1), counts.max(axis=1), counts.shape[1]) / counts.sum(axis=0)
    is_copy = np.count_nonzero(counts) == counts.shape[0] == counts.shape[1]
    return bool(is_copy), bool(told.mean() > 0.95 and len(counts) <= len(labels) / 4)


def lots(runs: Runs, answers: Array) -> dict[str, Array]:
    """Columns that seem to name lots, with each run's level: many levels, each shared by runs with alike labels.

    The one that tells most about the labels comes first.
    """
    sample = profile(runs[evenly(np.arange(len(runs)), 300)])
    columns: dict[str, Array] = {str(name): pd.factorize(ids)[0] for name, ids in runs.keys.items()}
    for name, steady in zip(runs.channels, is_steady(sample), strict=True):
        if steady and (name in runs.text_channels or not (runs.first(name) % 1).any()):
            columns[name] = runs.first(name)
    effects = {}
    for name, levels in columns.items():
        if MIN_LOTS <= len(np.unique(levels)) <= len(runs) / MIN_RUNS_OF_LOT:
            is_word = name in runs.text_channels or name in runs.keys
            # A number, such as a set temperature, is a lot only in so far as no trend accounts for its effect.
            trend = 0.0 if is_word else float(np.square(correlations(answers, levels)).mean())
            effects[name] = share_explained(answers, levels) - trend
    return {
        name: columns[name] for name in sorted(effects, key=lambda name: -effects[name]) if effects[name] > LOT_EFFECT
    }

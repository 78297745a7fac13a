"""Which runs are held out for the reported error, and which the search learns from and is scored on.

Every run has a *place* from 0 to 1: how far it lies through the runs of its class, in time order or at random. The runs
of a group share one place. Each split cuts the places into stretches, so it keeps groups whole and classes in balance.
"""

from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from hpolab.datasets.runs import Runs
from hpolab.errors import InputError
from hpolab.tuning.problem import MIN_RUNS, Problem
from hpolab.tuning.shape import Array, Fold

Kind = Literal["latest", "random", "machine"]
HELD_OUT_SHARE, MIN_HELD_OUT, MIN_DEVELOPMENT, MIN_GROUPS = 0.2, 10, 14, 3
N_FOLDS, FIRST_FORWARD_PLACE, MIN_FORWARD = 5, 0.4, 60
WANTED_SCORED, MAX_REPEATS, ENOUGH_SCORED = 400, 4, 1000
MIN_STRETCHES, MAX_BLOCKS, MAX_LONE_GROUPS = 6, 40, 8
FOLDS_AMID, MIN_COPIED_VALUES = 3, 20
WANTED_UNITS = 3
"""Held out, for remaining life. An error on fewer has no interval."""


class Split(NamedTuple):
    description: str
    """Of the held-out runs."""
    development: Array
    held_out: Array
    folds: list[Fold]
    """The search's. They lie within the development runs; within the latest of them, if there are very many."""
    groups: Array
    """A number for each run. Runs that share one stay on one side of every split."""
    is_grouped: bool
    """Whether any runs share one that are not mere copies of each other."""
    strays: Array
    """Copies of runs of other groups. No side can take one and keep its group whole, so they are in no split."""

    @property
    def scored(self) -> Array:
        """The rows of the search's out-of-fold predictions, fold after fold."""
        return np.concatenate([fold.scored for fold in self.folds])

    def blocks(self, rows: Array) -> Array:
        """Number stretches of neighbouring groups. Neighbours often err alike, so whole blocks are resampled."""
        groups = np.unique(self.groups[rows], return_inverse=True)[1]
        return np.asarray(groups * min(MAX_BLOCKS, int(groups.max()) + 1) // (groups.max() + 1))


def split(problem: Problem, kind: Kind, seed: int = 0, max_searched: int = 8000) -> Split:
    strata, count = problem.target.strata(problem.labels), len(problem.labels)
    originals = _originals(problem.runs)
    groups, whole = _groups(problem, kind, originals)
    # The snapshots of one unit start on the same row, and go where the last and longest of them goes.
    is_stray = pd.Series(groups != groups[originals]).groupby(problem.runs.starts).transform("last").to_numpy()
    kept = np.flatnonzero(~is_stray)
    shuffled = kind != "latest" or _is_sorted_by_label(problem)
    order = np.random.default_rng(seed).permutation(count)[groups] if shuffled else groups
    held = _held_out(order[kept], strata[kept], 0 if problem.target.of_whole_runs else WANTED_UNITS)
    if held is None:
        raise InputError(_nothing_to_hold_out(kind, strata, is_stray))
    development = kept[~held]
    too_early = _places(order[development], strata[development]) < 1 - max_searched / len(development)
    searched = development[~_learnable(too_early, order, strata, development)]
    forward = problem.chronological and not shuffled and len(np.unique(groups[searched])) >= MIN_FORWARD
    if len(np.unique(order[searched])) == 1:  # One machine is left, so its runs are split.
        order = originals
    elif whole and not forward:  # Neighbouring groups may share a condition, which no fold should take away whole.
        order = np.random.default_rng(seed).permutation(count)[groups]
    chosen = folds(searched, order, strata, forward, enough=ENOUGH_SCORED if problem.target.of_whole_runs else count)
    if not chosen:
        raise InputError("No runs can be scored while others of their class are learnt from. Each class needs more.")
    which = f"{problem.target.noun} drawn at random" if shuffled else f"the latest {problem.target.noun}"
    which += " of each class" if strata.any() and not shuffled else ""
    description = "the runs of other machines" if kind == "machine" else which + whole
    is_grouped = (bool(whole) or problem.groups is not None) and groups.max() + 1 < count
    return Split(description, development, kept[held], chosen, groups, is_grouped, np.flatnonzero(is_stray))


def amid(problem: Problem, main: Split, kind: Kind, seed: int) -> list[Fold]:
    """Folds of single runs drawn at random, if the main split scores only runs that come after those learnt from."""
    count = len(problem.labels)
    if kind != "latest" or not problem.chronological or count < MIN_FORWARD or main.is_grouped:
        return []
    order, strata = np.random.default_rng(seed).permutation(count)[main.groups], problem.target.strata(problem.labels)
    found = folds(np.arange(count), order, strata, repeat=False)[:FOLDS_AMID]
    return [Fold(fitted, scored[-ENOUGH_SCORED:]) for fitted, scored in found]


def folds(
    rows: Array, order: Array, strata: Array, forward: bool = False, repeat: bool = True, enough: int = ENOUGH_SCORED
) -> list[Fold]:
    """Stretches of ``rows``. ``forward`` ones are predicted from earlier runs only, and the others from all the rest.

    With few runs they are cut again at other places, and with many only the last stretches are scored.
    Of few groups, each is a fold.
    """
    places, n_groups = _places(order[rows], strata[rows]), len(np.unique(order[rows]))
    if n_groups <= MAX_LONE_GROUPS:
        stretches = [(order[rows] != group, order[rows] == group) for group in np.unique(order[rows])[::-1]]
    elif forward:
        edges = np.linspace(1, FIRST_FORWARD_PLACE, N_FOLDS + 1)
        stretches = [(places < start, (start <= places) & (places < end)) for end, start in pairwise(edges)]
    else:
        repeats = min(-(-WANTED_SCORED // len(rows)), MAX_REPEATS) if repeat else 1
        numbers = [((1 - places) * N_FOLDS + shift / repeats).astype(int) % N_FOLDS for shift in range(repeats)]
        stretches = [(number != fold, number == fold) for number in numbers for fold in range(N_FOLDS)]
    found: dict[bytes, Fold] = {}
    for fitted, scored in stretches:
        fitted = ~_learnable(~fitted, order, strata, rows)
        scored = scored & ~fitted
        if scored.any() and sum(len(fold.scored) for fold in found.values()) < enough:
            found[scored.tobytes()] = Fold(rows[fitted], rows[scored])
    return list(found.values())


def _places(order: Array, strata: Array) -> Array:
    """Runs of equal ``order`` are a group, which counts with the rarest of its classes."""
    groups, sizes = np.unique(order, return_inverse=True, return_counts=True)[1:]
    rarity = np.bincount(strata)[strata] * (strata.max() + 1) + strata
    by_class = pd.Series(sizes).groupby(pd.Series(rarity).groupby(groups).min())
    return np.asarray(((by_class.cumsum() - sizes / 2) / by_class.transform("sum")).to_numpy()[groups])


def _learnable(withheld: Array, order: Array, strata: Array, rows: Array | slice = slice(None)) -> Array:
    """``withheld``, less the first group of each class of which it would leave nothing to learn from."""
    order, strata = order[rows], strata[rows]
    for stratum in np.unique(strata):
        if withheld[strata == stratum].all():
            withheld = withheld & (order != order[strata == stratum].min())
    return withheld


def _held_out(order: Array, strata: Array, wanted_groups: int) -> Array | None:
    """The last places, as near to a fifth of the runs as whole groups allow; failing that, any one group.

    They are at least ``wanted_groups``, as long as most groups are left.
    """
    places, count = _places(order, strata), len(order)
    sizes = np.unique(order, return_counts=True)[1][::-1]
    in_wanted_groups = int(sizes[: min(wanted_groups, (len(sizes) - 1) // 2)].sum())
    size = max(round(HELD_OUT_SHARE * count), MIN_HELD_OUT, in_wanted_groups)
    ranked = np.sort(places)[::-1]
    starts = np.unique(ranked[np.clip(np.linspace(0, 2 * size, 41).astype(int) - 1, 0, count - 1)])
    largest = pd.Series(order).value_counts().index[:50]
    for choices in ([places >= start for start in starts], [order == group for group in largest]):
        learnable = [_learnable(held, order, strata) for held in choices]
        if possible := [held for held in learnable if MIN_HELD_OUT <= held.sum() <= count - MIN_DEVELOPMENT]:
            return min(possible, key=lambda held: abs(held.sum() - size))
    return None


def _nothing_to_hold_out(kind: Kind, strata: Array, is_stray: Array) -> str:
    what = "machines" if kind == "machine" else "groups of runs"
    classes = ", with every class among them" if strata.any() else ""
    copies = f" Exact copies of the runs of others do not count: {is_stray.sum():,}." if is_stray.any() else ""
    return (
        f"No {what} have {MIN_HELD_OUT} runs to hold out, while the others have {MIN_DEVELOPMENT} to learn from"
        f"{classes}.{copies}"
    )


def _groups(problem: Problem, kind: Kind, originals: Array) -> tuple[Array, str]:
    """Numbered in the order of their first runs; and words for what is kept whole."""
    if kind == "machine" and (problem.machines is None or len(np.unique(problem.machines)) < 2):
        raise InputError("--split machine needs --machine to name a column with at least two machines in it.")
    if problem.groups is not None and len(np.unique(problem.groups)) < MIN_GROUPS:
        raise InputError(
            f"--group needs a column with at least {MIN_GROUPS} groups: to learn, to choose, and to score."
        )
    named = [names for names in (problem.groups, problem.machines if kind == "machine" else None) if names is not None]
    if named:
        first, last = pd.factorize(named[0])[0], pd.factorize(named[-1])[0]
        sharing = coo_array((np.ones(len(first)), (first, last))).tocsr()
        joined = connected_components(sharing @ sharing.T)[1][first]  # A lot may pass through several machines.
        return pd.factorize(joined)[0], ", in whole groups" if problem.target.noun == "runs" else ""
    if kind == "latest" and (stretches := _stretches(problem)) is not None:
        return stretches, ", in whole stretches of equal labels"
    return pd.factorize(originals)[0], ""


def _originals(runs: Runs) -> Array:
    """For each run, the first with the very same readings. No model may be scored on what it has learnt by heart.

    Runs that have only a few distinct values, as those of an idle machine do, may be equal by chance.
    """
    readings = [runs.values[start : start + length] for start, length in zip(runs.starts, runs.lengths, strict=True)]
    first, numbers = np.unique([hash(one.tobytes()) for one in readings], return_index=True, return_inverse=True)[1:]
    is_copied = np.bincount(numbers) > 1
    is_copied[is_copied] = [len(np.unique(readings[run])) >= MIN_COPIED_VALUES for run in first[is_copied]]
    originals = np.where(is_copied[numbers], first[numbers], np.arange(len(runs)))
    return originals if len(np.unique(originals)) >= MIN_RUNS else np.arange(len(runs))


def _stretches(problem: Problem) -> Array | None:
    """A test rig records one condition after another. Cutting such a stretch would score a model on what it learnt."""
    labels = pd.factorize(problem.labels)[0]
    stretches = np.append(0, np.cumsum(np.diff(labels) != 0))
    by_chance = len(labels) * (1 - np.square(np.bincount(labels) / len(labels)).sum())
    sizes, per_class = (
        np.bincount(stretches),
        pd.Series(stretches).groupby(problem.target.strata(problem.labels)).nunique(),
    )
    enough = len(sizes) >= MIN_STRETCHES and per_class.min() >= MIN_GROUPS and sizes.max() < len(labels) / 3
    return stretches if enough and len(sizes) < by_chance / 4 else None


def _is_sorted_by_label(problem: Problem) -> bool:
    """Then the order of the files is no order in time, and their last runs would be only the most extreme."""
    if problem.chronological or problem.labels.dtype.kind != "f":
        return False
    return bool(abs(pd.Series(problem.labels).rank().corr(pd.Series(range(len(problem.labels)), dtype=float))) > 0.9)

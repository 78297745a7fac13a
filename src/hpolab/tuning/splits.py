"""Which runs are held out for the reported error, and which the search learns from and is scored on."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit

from hpolab.errors import InputError
from hpolab.tuning.problem import Problem

Kind = Literal["latest", "random", "machine"]
Index = NDArray[np.int64]
Folds = list[tuple[Index, Index]]
HELD_OUT_SHARE, MIN_HELD_OUT, MAX_SEARCHED, ENOUGH_SCORED = 0.2, 10, 2000, 150
DESCRIPTIONS = {"latest": "the latest runs", "random": "runs drawn at random", "machine": "the runs of other machines"}


class Split(NamedTuple):
    kind: Kind
    development: Index
    held_out: Index
    searched: Index
    """The development runs that the search uses: the latest of them, if there are very many."""
    folds: Folds
    """Places in ``searched``, to fit to and to score on. They are split as the held-out runs are."""
    playoff: Folds
    """The same in ``development``, if the search sees only a part of it: more runs may favour another model."""


def split(problem: Problem, kind: Kind, seed: int = 0) -> Split:
    count, rng = len(problem.runs), np.random.default_rng(seed)
    size, machines = max(round(HELD_OUT_SHARE * count), MIN_HELD_OUT), problem.machines
    held = np.arange(count) >= count - size
    if kind == "random":
        held = rng.permutation(held)
    elif kind == "machine":
        if machines is None or len(np.unique(machines)) < 2:
            raise InputError("--split machine needs --machine to name a column with at least two machines in it.")
        order = rng.permutation(np.unique(machines))
        choices = [np.isin(machines, order[:taken]) for taken in range(1, len(order))] + [
            machines == one for one in order
        ]
        if not (possible := [held for held in choices if MIN_HELD_OUT <= held.sum() <= count - 14]):
            raise InputError(
                f"No machines have {MIN_HELD_OUT} runs to hold out, while the others have 14 to learn from."
            )
        held = min(possible, key=lambda held: abs(held.sum() - size))
    development = np.flatnonzero(~held)
    searched = development[-MAX_SEARCHED:]
    playoff = _folds(problem, development, kind, seed) if len(development) > 1.5 * MAX_SEARCHED else []
    return Split(kind, development, np.flatnonzero(held), searched, _folds(problem, searched, kind, seed), playoff)


def _folds(problem: Problem, runs: Index, kind: Kind, seed: int) -> Folds:
    """As many as it takes to score enough runs."""
    groups = problem.machines[runs] if kind == "machine" and problem.machines is not None else None
    if groups is not None and len(np.unique(groups)) > 1:
        folds = GroupKFold(min(len(np.unique(groups)), 4)).split(runs, groups=groups)
    elif kind == "latest" and len(runs) >= 60:
        folds = list(TimeSeriesSplit(3, test_size=len(runs) // 6).split(runs))[::-1]
    else:
        folds = KFold(4, shuffle=True, random_state=seed).split(runs)
    enough: Folds = []
    for fold in folds:
        if sum(len(scored) for _, scored in enough) < ENOUGH_SCORED:
            enough.append(fold)
    return enough

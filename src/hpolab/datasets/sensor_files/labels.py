"""Give each run its one label, and tell what stood in the way."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hpolab.datasets.sensor_files.readings import Layout, read_table
from hpolab.errors import InputError

WILD_GAP, WILD_SHARE = 3.0, 0.02


def examples(keys: pd.DataFrame) -> str:
    names = [" / ".join(map(str, row)) for row in keys[:3].itertuples(index=False)]
    return ", ".join(names) + ", …" * (len(keys) > 3)


def read(
    path: Path, layout: Layout, target: str, runs: pd.DataFrame, keep_wild: bool
) -> tuple[NDArray[np.float64], list[str]]:
    """A label for each row of ``runs``; NaN where there is none to trust."""
    keys, columns, _ = read_table([path], layout, target, only_exact=True)
    values = pd.Series(columns[target].numbers)
    filled = keys.notna().any(axis=1) | values.notna()
    keys, values = keys[filled].fillna(""), values[filled]
    if values.isna().all():
        words = columns[target].words.drop_null()
        raise InputError(
            f"In {path}, {target} holds no numbers" + (f", but {words[0].as_py()!r}." if len(words) else ".")
        )
    run = _match(keys, runs)
    if (run < 0).all():
        raise InputError(f"No label belongs to a run: {path} has {examples(keys)}, and the readings {examples(runs)}.")
    own = values[run >= 0].groupby(run[run >= 0])
    distinct = own.nunique().reindex(range(len(runs)), fill_value=0)
    labels = own.first().reindex(range(len(runs))).where(distinct == 1).to_numpy(copy=True)
    wild = np.zeros(len(runs), bool) if keep_wild else is_wild(labels)
    faults = [
        (keys[values.isna()], f"Rows of the labels without a number for {target}"),
        (keys[(run < 0) & values.notna()], "Labels without readings"),
        (runs[distinct == 0], "Runs without a label"),
        (runs[distinct > 1], "Runs with conflicting labels"),
        (
            runs[wild],
            f"Runs with a wild label such as {labels[wild.argmax()]:g} (see --keep-wild)",
        ),
    ]
    labels[wild] = np.nan
    return labels, [f"{fault}, left out: {len(which):,} ({examples(which)})." for which, fault in faults if len(which)]


def _match(keys: pd.DataFrame, runs: pd.DataFrame) -> NDArray[np.int64]:
    """Each label's run, or −1. A spreadsheet may have saved ``007`` as ``7``: that matches, if nothing else could."""

    def loose(names: pd.DataFrame) -> pd.MultiIndex:
        return pd.MultiIndex.from_frame(
            names.apply(lambda own: own.str.lower().str.replace(r"^(-?)0*(\d+?)(?:[.,]0+)?$", r"\1\2", regex=True))
        )

    exact = pd.MultiIndex.from_frame(runs).get_indexer(pd.MultiIndex.from_frame(keys))
    places = pd.Series(range(len(runs)), loose(runs))
    free = places[~places.index.duplicated(keep=False) & ~places.isin(exact)]
    return np.where(exact >= 0, exact, free.reindex(loose(keys), fill_value=-1))


def is_wild(labels: NDArray[np.float64]) -> NDArray[np.bool_]:
    """The few labels beyond a gap three times as wide as the range of the rest. A long tail has no such gap."""
    wild = np.zeros(len(labels), bool)
    for signed in (labels, -labels):
        known = np.sort(signed[np.isfinite(signed)])
        few = len(known) // 10
        for first in range(len(known) - few, len(known)):
            inside = known[first - 1] - known[few]
            rare = len(np.unique(known[first:])) <= max(2, WILD_SHARE * len(known))
            if 0 < WILD_GAP * inside < known[first] - known[first - 1] and rare:
                wild |= signed >= known[first]
    return wild

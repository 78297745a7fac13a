"""Give each run its one label, and tell what stood in the way."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hpolab.datasets.sensor_files.layout import Layout
from hpolab.datasets.sensor_files.readings import read_table
from hpolab.errors import InputError


def examples(keys: pd.DataFrame) -> str:
    names = [" / ".join(map(str, row)) for row in keys[:3].itertuples(index=False)]
    return ", ".join([*names, "…"] if len(keys) > 3 else names)


def read(path: Path, layout: Layout, target: str, runs: pd.DataFrame) -> tuple[NDArray[np.float64], list[str]]:
    """A label for each row of ``runs``; NaN where there is none to trust."""
    keys, columns, _ = read_table([path], layout, target)
    values = pd.Series(columns[target].numbers)
    filled = keys.notna().any(axis=1) | values.notna()
    keys, values = keys[filled].fillna(""), values[filled]
    if values.isna().all():
        words = columns[target].words.drop_null()
        instead = f", but {words[0].as_py()!r}" if len(words) else ""
        raise InputError(f"In {path}, {target} holds no numbers{instead}.")
    run = _match(keys, runs)
    if (run < 0).all():
        raise InputError(f"No label belongs to a run: {path} has {examples(keys)}, and the readings {examples(runs)}.")
    by_run = values[run >= 0].groupby(run[run >= 0])
    distinct = by_run.nunique().reindex(range(len(runs)), fill_value=0)
    labels = by_run.first().reindex(range(len(runs))).where(distinct == 1).to_numpy(copy=True)
    faults = [
        (keys[values.isna()], f"Rows of the labels without a number for {target}"),
        (keys[(run < 0) & values.notna()], "Labels without readings"),
        (runs[distinct == 0], "Runs without a label"),
        (runs[distinct > 1], "Runs with conflicting labels"),
    ]
    return labels, [f"{fault}, left out: {len(which):,} ({examples(which)})." for which, fault in faults if len(which)]


def _match(keys: pd.DataFrame, runs: pd.DataFrame) -> NDArray[np.int64]:
    """Each label's run, or −1. A spreadsheet may have saved ``007`` as ``7``: that matches, if nothing else could."""

    def loose(names: pd.DataFrame) -> pd.MultiIndex:
        bare = names.apply(lambda ids: ids.str.lower().str.replace(r"^(-?)0*(\d+?)(?:[.,]0+)?$", r"\1\2", regex=True))
        return pd.MultiIndex.from_frame(bare)

    exact = pd.MultiIndex.from_frame(runs).get_indexer(pd.MultiIndex.from_frame(keys))
    places = pd.Series(range(len(runs)), loose(runs))
    free = places[~places.index.duplicated(keep=False) & ~places.isin(exact)]
    return np.where(exact >= 0, exact, free.reindex(loose(keys), fill_value=-1))

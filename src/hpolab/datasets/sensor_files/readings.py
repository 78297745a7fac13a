"""Readings in long form, from any number of files, as one table."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from hpolab.datasets.sensor_files import cells, files, times
from hpolab.datasets.sensor_files.cells import Column
from hpolab.datasets.sensor_files.layout import Layout
from hpolab.errors import InputError

MOST_ROWS_LEFT_OUT = 0.2


class Readings(NamedTuple):
    layout: Layout
    keys: pd.DataFrame
    times: NDArray[np.float64]
    dated: bool
    channels: dict[str, Column]
    absent: dict[str, Path]
    """For a column that some files lack, one of them."""
    notes: list[str]


def read_table(paths: Sequence[Path], layout: Layout, exact: str) -> tuple[pd.DataFrame, dict[str, Column], Any]:
    """The run columns stay text, and ``exact`` keeps double precision. Files may order their columns as they like."""
    sizes: list[tuple[Path, int]] = []
    keys, names = [], {files.plain(exact): exact}
    pieces: dict[str, dict[int, Column]] = defaultdict(dict)
    for path, table in files.tables(paths, [*layout.run, exact]):
        if table.num_rows:
            keys.append(pa.table({name: cells.text(table[name]) for name in layout.run}))
            rest = table.drop_columns(layout.run)
            named = {names.setdefault(files.plain(name), name): rest[name] for name in rest.column_names}
            dtypes = dict.fromkeys(named, np.float32) | {exact: np.float64}
            for name, column in cells.columns(path, named, layout.decimal, dtypes).items():
                pieces[name][len(sizes)] = column
            sizes.append((path, table.num_rows))
    if not sizes:
        raise InputError(f"{paths[0]} has no rows{', nor has any other file' if len(paths) > 1 else ''}.")
    absent = {name: path for name in pieces for place, (path, _) in enumerate(sizes) if place not in pieces[name]}
    columns = {name: _joined(pieces.pop(name), [size for _, size in sizes]) for name in list(pieces)}
    return pa.concat_tables(keys).to_pandas(), columns, absent


def _joined(pieces: dict[int, Column], sizes: list[int]) -> Column:
    whole = [
        pieces.get(place) or Column(np.full(size, np.nan, np.float32), pa.nulls(size, pa.string()))
        for place, size in enumerate(sizes)
    ]
    numbers, words = zip(*whole, strict=True)
    return Column(np.concatenate(numbers), pa.chunked_array(words))


def read(paths: Sequence[Path], layout: Layout) -> Readings:
    """A row without a run or a time is no reading: a blank line, a line of units, a repeated header, a total."""
    keys, channels, absent = read_table(paths, layout, layout.time)
    time = channels.pop(layout.time)
    dated = len(time.words) - time.words.null_count > np.isfinite(time.numbers).sum()
    seconds: NDArray[Any] = time.numbers
    if dated:
        seconds, order = times.seconds(time.words.to_pandas(), layout.dates)
        layout = replace(layout, dates=order)
    named, timed = keys.notna().all(axis=1).to_numpy(), np.isfinite(seconds)
    blank = keys.isna().all(axis=1).to_numpy() & np.isnan(time.numbers) & time.words.is_null().to_numpy()
    for column in channels.values() if blank.any() else ():
        blank &= np.isnan(column.numbers)
    notes = []
    for faulty, lack in [
        (~named, " or ".join(layout.run)),
        (named & ~timed, f"{layout.time} that is a number or a date"),
    ]:
        if count := int((faulty & ~blank).sum()):
            row = int(np.argmax(faulty & ~blank))
            example = ", ".join(map(repr, [*keys.iloc[row].fillna(""), time.words[row].as_py() or ""]))
            notes.append(f"Rows with no {lack}, left out: {count:,} (the first has {example}).")
            if count > max(MOST_ROWS_LEFT_OUT * len(keys), 3) or not (named & timed).any():
                raise InputError(f"{count:,} of {len(keys):,} rows have no {lack}. The first has {example}.")
    if not (kept := named & timed).any():
        raise InputError(f"{paths[0]} has only blank rows.")
    if not kept.all():
        channels = {name: Column(numbers[kept], words.filter(kept)) for name, (numbers, words) in channels.items()}
    return Readings(layout, keys[kept], seconds[kept], bool(dated), channels, absent, notes)

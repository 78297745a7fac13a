"""Give each run its one label, and tell what stood in the way."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hpolab.datasets.sensor_files import files
from hpolab.datasets.sensor_files.cells import GAPS, Column
from hpolab.datasets.sensor_files.header import Wanted, plain
from hpolab.datasets.sensor_files.layout import Layout, listed
from hpolab.datasets.sensor_files.table import Joined
from hpolab.errors import InputError


class Matched(NamedTuple):
    labels: NDArray[Any]
    is_labelled: NDArray[np.bool_]
    identifiers: dict[str, NDArray[np.str_]]
    notes: list[str]


def examples(keys: pd.DataFrame) -> str:
    names = [" / ".join(map(str, row)) for row in keys[:3].itertuples(index=False)]
    return ", ".join([*names, "…"] if len(keys) > 3 else names)


class Labels:
    """A table with the run columns and the target. Without run columns, its first column names the files."""

    def __init__(self, source: files.Source, layout: Layout, target: str, identify: Sequence[str]) -> None:
        source = Path(source) if isinstance(source, str) else source
        if isinstance(source, Path) and not source.is_file():
            raise InputError(f"The labels {source} are not a file.")
        self._target, self._by_file, run = target, not layout.run, listed(layout.run)
        if self._by_file:
            first = files.Reader(Wanted([target], are_readings=False)).read(source)
            run = first.cells.column_names[:1] if first else []
            if run == [target]:
                raise InputError("Without --run, the labels' first column must have a name, and hold the files' names.")
        self.key_names, ids = run, list(dict.fromkeys([*run, *identify]))
        columns = [*run, target] if layout.columns and layout.run else None
        wanted = Wanted([*run, target], [*ids, target], columns, unlikely=listed(layout.time), are_readings=False)
        self._table = Joined([source], wanted, Layout(run, decimal=layout.decimal))
        self._ids = {name: np.append(names, "")[codes] for name in ids for codes, names in [self._table.ids(name)]}
        self._origin = self._table.tables[0].origin

    def has(self, name: str) -> bool:
        return name in self._ids and bool((self._ids[name] != "").any())

    def tell_apart(self, name: str) -> bool:
        """Whether one id has a label for each of several machines, which this column names."""
        keys = pd.DataFrame(self._ids)[[*self.key_names, name]].replace("", None).dropna().drop_duplicates()
        return bool(keys.duplicated(self.key_names).any())

    def match(self, runs: pd.DataFrame, classes: bool, marks: Mapping[str, set[str]]) -> Matched:
        """``marks`` are the decimal marks of the readings, by their separator."""
        for name in (str(name) for name in runs if not self.has(str(name))):
            shared = runs[self.key_names][runs.duplicated(self.key_names)].drop_duplicates()
            raise InputError(
                f"The id {examples(shared)} is used on more than one {name}, but {self._origin} does not say which "
                f"{name} a label belongs to. Add that column to the labels."
            )
        values = self._values(self._table.columns[plain(self._target)], classes, marks)
        keys = pd.DataFrame({name: self._ids[str(name)] for name in runs}, dtype=str)
        filled = (keys != "").any(axis=1) | values.notna()
        keys, values = keys[filled], values[filled]
        run = _match(keys, runs, self._by_file)
        if (run < 0).all():
            raise InputError(
                f"No label belongs to a run: {self._origin} has {examples(keys)}, and the readings {examples(runs)}."
                + (" Without --run, each file is one run." if self._by_file else "")
            )
        by_run = values[run >= 0].groupby(run[run >= 0])
        distinct = by_run.nunique().reindex(range(len(runs)), fill_value=0).to_numpy()
        faults = [
            (keys[values.isna()], f"Rows of the labels without a value for {self._target}"),
            (keys[(run < 0) & values.notna()], "Labels without readings"),
            (runs[distinct == 0], "Runs without a label"),
            (runs[distinct > 1], "Runs with conflicting labels"),
        ]
        notes = [f"{fault}, left out: {len(which):,} ({examples(which)})." for which, fault in faults if len(which)]
        identifiers = {}
        for name in filter(self.has, self._ids):
            names = pd.Series(self._ids[name])[filled].replace("", None).groupby(run).first()
            identifiers[name] = names.reindex(range(len(runs))).fillna("").to_numpy().astype(str)
        labels = by_run.first().reindex(range(len(runs))).to_numpy().astype(float if values.dtype == float else str)
        return Matched(labels, distinct == 1, identifiers, [*self._table.notes, *notes])

    def _values(self, column: Column, classes: bool, marks: Mapping[str, set[str]]) -> "pd.Series[Any]":
        size = self._table.n_rows
        if classes or column.is_text:  # Words that differ only in case are one class, spelt as it first is.
            codes, words = column.words(np.arange(size), size)
            spelling = {word.lower(): word for word in reversed(words) if word.lower() not in set(GAPS) - {"none"}}
            values = pd.Series(np.array([*(spelling.get(word.lower()) for word in words), None], object)[codes])
            codes, names = self._table.ids(self._target)
            written = pd.Series(np.append(names, "")[codes])
            # As names, 1.1 and 1.10 are two. A whole number is one class with or without a fraction of zero.
            are_two = written.str.fullmatch(r"\d+\.0*[1-9]\d*") & (written.groupby(values).transform("nunique") > 1)
            values = values.mask(are_two, written)
        else:
            self._table.marks(None, marks).settle(column)
            values = pd.Series(column.numbers(np.arange(size), size))
        if values.isna().all():
            raise InputError(f"In {self._origin}, {self._target} is empty.")
        return values


def _match(keys: pd.DataFrame, runs: pd.DataFrame, by_file: bool) -> NDArray[np.int64]:
    """Each label's run, or −1. A spreadsheet may have saved ``007`` as ``7``: that matches, if nothing else could."""
    ways = [(keys, runs), (_loose(keys), _loose(runs))]
    if by_file:
        stems = keys.map(lambda name: files.SUFFIX.sub("", name).replace("\\", "/"))
        ways += [(_loose(stems), _loose(runs)), (_loose(stems.map(os.path.basename)), _loose(runs))]
        ways.append((_loose(keys), _loose(runs.apply(_numbers_in))))
    found = np.full(len(keys), -1)
    for given, names in ways:
        places = pd.Series(range(len(runs)), pd.MultiIndex.from_frame(names))
        free = places[~places.index.duplicated(keep=False) & ~places.isin(found)]
        found = np.where(found >= 0, found, free.reindex(pd.MultiIndex.from_frame(given), fill_value=-1))
    return found


def _loose(names: pd.DataFrame) -> pd.DataFrame:
    """Without letter case, leading zeros, a fraction of zero, or a date's midnight."""
    bare: pd.DataFrame = names.apply(lambda ids: ids.str.lower().str.replace(r"[ t]00:00:00(\.0+)?$", "", regex=True))
    return bare.replace(r"^(-?)0*(\d+?)(?:[.,]0+)?$", r"\1\2", regex=True)


def _numbers_in(stems: "pd.Series[str]") -> "pd.Series[str]":
    """``experiment_04`` is 4, where the files' names differ in one number and in nothing else."""
    if len({re.sub(r"\d+", "0", stem) for stem in stems}) > 1:
        return stems
    numbers = pd.DataFrame([re.findall(r"\d+", stem) for stem in stems], stems.index)
    varying = [column for _, column in numbers.items() if column.nunique() > 1 or numbers.shape[1] == 1]
    return varying[0] if len(varying) == 1 else stems

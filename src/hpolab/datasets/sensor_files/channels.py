"""Turn readings into runs of numbers without gaps, the same way for training and for prediction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hpolab.datasets.runs import Runs
from hpolab.datasets.sensor_files.cells import Column
from hpolab.datasets.sensor_files.files import plain
from hpolab.datasets.sensor_files.readings import Readings
from hpolab.errors import InputError

MAX_RUNS = 100_000


@dataclass(frozen=True)
class Channel:
    name: str
    usual: float
    """It stands in where a run has no reading at all."""
    words: list[str] | None = None
    """Of a text channel. A word's number is its place here, and that of an unknown word is −1."""


def words_of(column: Column) -> Any:
    """Every cell of a text channel as a word, in lower case."""
    numbers = pc.cast(pa.array(column.numbers, from_pandas=True), pa.string())
    return pc.coalesce(pc.utf8_lower(column.words), numbers)


def columns_of(readings: Readings) -> dict[str, Column]:
    """With the run columns, since a part of a run's name, such as its stage, can matter too."""
    nothing = np.full(len(readings.keys), np.nan, np.float32)
    return readings.channels | {
        str(name): Column(nothing, pa.chunked_array(pa.table({"key": own})["key"]).cast(pa.string()))
        for name, own in readings.keys.items()
    }


def encode(readings: Readings, channels: Sequence[Channel]) -> tuple[Runs, list[str]]:
    """The runs in time order, and a note on each thing that had to be mended."""
    columns = {plain(name): column for name, column in columns_of(readings).items()}
    if missing := [channel.name for channel in channels if plain(channel.name) not in columns]:
        raise InputError(f"The readings lack the channel{'s' * (len(missing) > 1)} {', '.join(map(repr, missing))}.")
    distinct = readings.keys.drop_duplicates()
    if len(distinct) > MAX_RUNS:
        raise InputError(f"The readings have {len(distinct):,} runs, which is past the limit of {MAX_RUNS:,}.")
    notes: list[str] = []
    table = pd.DataFrame({own.name: _numbers(own, columns[plain(own.name)], notes) for own in channels}, copy=False)
    runs = Runs.from_table(readings.keys, readings.times, table)
    for channel, values in zip(channels, runs.values.T, strict=True):
        if gaps := int(np.isnan(values).sum()):
            empty = _fill(values, runs, channel.usual)
            whole = f" Runs with no reading of it, given its usual value: {empty:,}." * bool(empty)
            notes.append(f"Gaps in {channel.name}, filled from the run's reading before: {gaps:,}.{whole}")
    runs = replace(runs, text_channels=tuple(own.name for own in channels if own.words is not None))
    if np.ptp(runs.start_times) > np.median(runs.end_times - runs.start_times) or len(runs) == 1:
        return runs[np.argsort(runs.start_times, kind="stable")], notes
    notes.append(f"{readings.layout.time} starts afresh in each run, so the runs keep the order of the files.")
    first_seen = pd.MultiIndex.from_frame(distinct)
    return runs[pd.MultiIndex.from_frame(runs.keys).get_indexer(first_seen)], notes


def _numbers(channel: Channel, column: Column, notes: list[str]) -> NDArray[np.float32]:
    if channel.words is None:
        if len(stray := column.words.drop_null()):
            if len(stray) > np.isfinite(column.numbers).sum():
                raise InputError(f"{channel.name} should hold numbers, but holds words such as {stray[0].as_py()!r}.")
            notes.append(f"Words in {channel.name}, taken as gaps: {len(stray):,} (such as {stray[0].as_py()!r}).")
        return column.numbers
    words = words_of(column)
    places = pc.index_in(words, pa.array(channel.words, pa.string()))
    if len(new := words.filter(pc.and_(words.is_valid(), places.is_null()))):
        notes.append(f"Words in {channel.name} that are new to the model: {len(new):,} (such as {new[0].as_py()!r}).")
    return np.where(words.is_valid(), places.fill_null(-1), np.nan).astype(np.float32)


def _fill(values: NDArray[np.float32], runs: Runs, usual: float) -> int:
    """A gap at a run's start takes its first reading. Returns the number of runs without any."""
    run = runs.run_of_rows()
    filled = pd.Series(values).groupby(run).ffill().groupby(run).bfill()
    values[:] = filled.fillna(usual)
    return int(filled.iloc[runs.starts].isna().sum())

"""The two ways in: files to train on, and new files for a trained model. Each tells what it found and mended."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import BaseModel

from hpolab.datasets.runs import Runs
from hpolab.datasets.sensor_files import files, labels, readings
from hpolab.datasets.sensor_files.cells import Column
from hpolab.datasets.sensor_files.files import plain
from hpolab.datasets.sensor_files.layout import Layout
from hpolab.datasets.sensor_files.readings import Readings
from hpolab.errors import InputError, unknown

MAX_RUNS, MAX_WORDS, MAX_KEY_WORDS, LONG_PAUSE = 100_000, 1000, 12, 10


@dataclass(frozen=True)
class Channel:
    name: str
    usual: float
    """It stands in where a run has no reading at all."""
    words: list[str] | None = None
    """Of a text channel. A word's number is its place here, and that of an unknown word is −1."""


class Schema(BaseModel):
    """What a model remembers of its training files, so that it reads new ones in the same way."""

    layout: Layout
    dated: bool
    channels: list[Channel]

    def without(self, names: Collection[str]) -> Self:
        return self.model_copy(update={"channels": [kept for kept in self.channels if kept.name not in names]})


class Training(NamedTuple):
    """The labelled runs in time order. ``identifiers`` has each run's machine or lot, under the name asked for."""

    runs: Runs
    labels: NDArray[Any]
    identifiers: dict[str, NDArray[Any]]
    schema: Schema
    notes: list[str]
    label_notes: list[str]


def column_called(name: str, columns: Collection[str]) -> str:
    for column in (column for column in columns if plain(column) == plain(name)):
        return column
    raise unknown("column", name, columns)


def read_training(
    sources: Sequence[Path], layout: Layout, answers: Path, target: str, ignore: Sequence[str], identify: Sequence[str]
) -> Training:
    if len({plain(name) for name in (*layout.run, layout.time, target)}) < len(layout.run) + 2:
        raise InputError("The run columns, the time column and the target must all be different.")
    if not answers.is_file():
        raise InputError(f"The labels {answers} are not a file.")
    found = files.find(sources, but=answers)
    read = readings.read(found, layout)
    ignored = {column_called(name, columns_of(read)) for name in ignore}
    identifying = {name: column_called(name, columns_of(read)) for name in identify}
    chosen, left_out = choose(read, ignored, set(identifying.values()))
    runs, mended = encode(read, chosen)
    notes = [
        f"Read {len(read.times):,} rows from {len(found):,} file{'s' if len(found) > 1 else ''}: {len(runs):,} runs, "
        f"of {runs.lengths.min():,} to {runs.lengths.max():,} rows (median {np.median(runs.lengths):,.0f}).",
        *(f"{name} is missing from some files, such as {path}." for name, path in read.absent.items()),
    ]
    notes += [*read.notes, *left_out, *mended, *_pauses(runs, layout.time)]
    schema = Schema(layout=read.layout, dated=read.dated, channels=chosen).without(ignored)
    values, faults = labels.read(answers, read.layout, target, runs.keys)
    runs, values = runs[np.isfinite(values)], values[np.isfinite(values)]
    identifiers = {name: runs.first(column) for name, column in identifying.items()}
    return Training(runs.without(ignored), values, identifiers, schema, notes, faults)


def read_new(sources: Sequence[Path], schema: Schema, **options: Any) -> tuple[Runs, list[str]]:
    """The runs in time order, and notes. ``options`` replace fields of the schema's layout."""
    read = readings.read(files.find(sources), replace(schema.layout, **options))
    if (then := "dates" if schema.dated else "numbers") != (now := "dates" if read.dated else "numbers"):
        raise InputError(f"{schema.layout.time} held {then} in training, but holds {now} here.")
    for name, path in read.absent.items():
        if plain(name) in (plain(channel.name) for channel in schema.channels):
            raise InputError(f"{path} lacks the channel {name!r}.")
    runs, notes = encode(read, schema.channels)
    return runs, [*read.notes, *notes]


def _pauses(runs: Runs, time: str) -> list[str]:
    steps = np.delete(np.diff(runs.times), runs.starts[runs.starts > 0] - 1)
    usual = np.median(steps[steps > 0]) if steps.any() else 0
    counts = {
        f"Rows with the same {time} as another of their run": (steps == 0).sum(),
        f"Pauses within a run of over {LONG_PAUSE} times the usual step": (steps > LONG_PAUSE * usual).sum(),
    }
    return [f"{what}, kept as they are: {count:,}." for what, count in counts.items() if count]


def words_of(column: Column) -> Any:
    """Every cell of a text channel as a word, in lower case."""
    numbers = pc.cast(pa.array(column.numbers, from_pandas=True), pa.string())
    return pc.coalesce(pc.utf8_lower(column.words), numbers)


def columns_of(readings: Readings) -> dict[str, Column]:
    """With the run columns, since a part of a run's name, such as its stage, can matter too."""
    nothing = np.full(len(readings.keys), np.nan, np.float32)
    return readings.channels | {
        str(name): Column(nothing, pa.chunked_array(pa.table({"key": ids})["key"]).cast(pa.string()))
        for name, ids in readings.keys.items()
    }


def choose(read: Readings, ignore: set[str], identifiers: set[str]) -> tuple[list[Channel], list[str]]:
    """A channel is text if most of its cells are words."""
    chosen: list[Channel] = []
    left_out: dict[str, list[str]] = {}
    for name, column in columns_of(read).items():
        numbers = column.numbers[np.isfinite(column.numbers)]
        if len(column.words) - column.words.null_count > len(numbers):
            counts = pc.value_counts(words_of(column).drop_null())
            words = sorted(counts.field("values").to_pylist())
            commonest = counts.field("values")[int(np.argmax(counts.field("counts")))].as_py()
            channel, varies = Channel(name, words.index(commonest), words), len(words) > 1
        else:
            channel = Channel(name, float(np.median(numbers[:: len(numbers) // 100_000 + 1])) if len(numbers) else 0.0)
            varies = bool(len(numbers) and numbers.min() < numbers.max())
        many = len(channel.words or ()) > (MAX_KEY_WORDS if name in read.keys else MAX_WORDS)
        reasons = {"as asked": name in ignore, "as constant or empty": not varies, "as free text": many}
        if name in identifiers or not any(reasons.values()):
            chosen.append(channel)
        elif name not in read.keys:
            left_out.setdefault(max(reasons, key=reasons.__getitem__), []).append(name)
    notes = [f"Left out {reason}: {', '.join(names)}." for reason, names in left_out.items()]
    if not chosen:
        raise InputError(" ".join(["The readings have no channel to learn from.", *notes]))
    return chosen, notes


def encode(readings: Readings, channels: Sequence[Channel]) -> tuple[Runs, list[str]]:
    """The runs in time order, and a note on each thing that had to be mended."""
    columns = {plain(name): column for name, column in columns_of(readings).items()}
    if missing := [channel.name for channel in channels if plain(channel.name) not in columns]:
        raise InputError(f"The readings lack a channel: {', '.join(map(repr, missing))}.")
    distinct = readings.keys.drop_duplicates()
    if len(distinct) > MAX_RUNS:
        raise InputError(f"The readings have {len(distinct):,} runs, which is past the limit of {MAX_RUNS:,}.")
    notes: list[str] = []
    table = {channel.name: _numbers(channel, columns[plain(channel.name)], notes) for channel in channels}
    runs = Runs.from_table(readings.keys, readings.times, pd.DataFrame(table, copy=False))
    for channel, values in zip(channels, runs.values.T, strict=True):
        if gaps := int(np.isnan(values).sum()):
            empty = _fill(values, runs, channel.usual)
            whole = f" Runs with no reading of it, given its usual value: {empty:,}." if empty else ""
            notes.append(f"Gaps in {channel.name}, filled from the run's reading before: {gaps:,}.{whole}")
    runs = replace(runs, text_channels=tuple(channel.name for channel in channels if channel.words is not None))
    if np.ptp(runs.start_times) > np.median(runs.end_times - runs.start_times) or len(runs) == 1:
        return runs[np.argsort(runs.start_times, kind="stable")], notes
    notes.append(f"{readings.layout.time} starts afresh in each run, so the runs keep the order of the files.")
    return runs[pd.MultiIndex.from_frame(runs.keys).get_indexer(pd.MultiIndex.from_frame(distinct))], notes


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

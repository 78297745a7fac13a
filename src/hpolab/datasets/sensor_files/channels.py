"""Turn columns into channels of numbers without gaps, the same way for training and for prediction."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hpolab.datasets.runs import Runs
from hpolab.datasets.sensor_files import codes, units
from hpolab.datasets.sensor_files.cells import GAPS, Column
from hpolab.datasets.sensor_files.header import plain
from hpolab.datasets.sensor_files.readings import Readings
from hpolab.errors import InputError

MAX_WORDS, MAX_KEY_WORDS = 1000, 12
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}|\d\d?:\d\d:\d\d")


@dataclass(frozen=True)
class Channel:
    name: str
    usual: float
    """It stands in where a run has no reading at all."""
    words: list[str] | None = None
    """Of a text channel. A word's number is its place here, and that of an unknown word is −1."""
    span: tuple[float, float] | None = None
    """The least and the greatest reading in training. Models of format version 1 lack this and all below it."""
    codes: list[float] = field(default_factory=list)
    """What the instrument wrote in training for a reading that it could not take."""
    offset: float = 0.0
    """It is subtracted from a large counter, so that single precision can tell its readings apart."""
    rise_of: str | None = None
    """This channel is that counter's rise since the start of the run, where an offset is not enough."""
    steady: bool = False
    """Whether a text channel had one word in each training run."""
    optional: bool = False
    """Whether some training run had no reading of it."""


class Encoder:
    """Collects the channels' values in the order of the runs, and a note on each thing that had to be mended."""

    def __init__(self, readings: Readings) -> None:
        self.readings, self._size, self._starts = readings, int(readings.lengths.sum()), readings.starts
        self.channels: list[Channel] = []
        self.notes: list[str] = []
        self._room = np.empty(self._size + 1)
        self._values: list[NDArray[np.float32]] = []

    def learn(self, ignore: Collection[str]) -> None:
        """Make a channel of each column that can be one. The run columns count too: a run's stage can matter."""
        table, left_out = self.readings.table, dict[str, list[str]]()
        for key in list(table.columns):
            column = table.columns.pop(key)
            if column.name in self.readings.keys:
                continue
            if origin := table.absent_from(column):
                self.notes.append(f"{column.name} is missing from some files, such as {origin}.")
            beside = bool(table.sensors) and key not in table.sensors
            if column.name in ignore:
                reason: str | None = "as asked"
            elif column.is_text and column.n_words > 10 * MAX_WORDS:  # Too many to go through one by one.
                reason = "as free text"
            elif column.is_text:
                reason = self._learn_words(column.name, *self._words(column), MAX_WORDS, beside)
            else:
                reason = self._learn_numbers(column, beside)
            if reason:
                left_out.setdefault(reason, []).append(column.name)
        for name in self.readings.key_names if self.readings.layout.run else ():
            if name not in ignore:
                self._learn_words(name, *self._key_words(name), MAX_KEY_WORDS, False)
        self.notes[:0] = [f"Left out {reason}: {', '.join(names)}." for reason, names in left_out.items()]
        if not self.channels:
            raise InputError(" ".join(["The readings have no channel to learn from.", *self.notes]))

    def _learn_words(self, name: str, places: NDArray[Any], words: list[str], most: int, beside: bool) -> str | None:
        """A sign for a gap is a word if it is ``none``, or if it fills whole runs, as ``NA`` for a region would."""
        counts = np.bincount(places + 1, minlength=len(words) + 1)[1:]
        is_word = np.array([word not in GAPS for word in words] + [False])
        in_runs_of_words = np.repeat(np.logical_or.reduceat(is_word[places], self._starts), self.readings.lengths)
        among_words = np.bincount(places[in_runs_of_words] + 1, minlength=len(words) + 1)[1:]
        kept = {
            word: count
            for word, count, among in zip(words, counts, among_words, strict=True)
            if count and (word not in GAPS or word == "none" or not among)
        }
        if len(kept) < 2:
            return "as constant or empty"
        if name not in self.readings.keys and all(_DATE.match(word) for word in kept if word not in GAPS):
            return "as dates or times"
        if len(kept) > most:
            return "as free text"
        ordered = sorted(kept)
        channel = Channel(name, ordered.index(max(ordered, key=kept.__getitem__)), ordered, (0, len(kept) - 1))
        values = self._numbered(channel, places, words)
        low, high = (extreme.reduceat(values, self._starts) for extreme in (np.fmin, np.fmax))
        if beside and (low < high).any():
            return "as neither a sensor nor steady within runs"
        self._keep(replace(channel, steady=not (low < high).any(), optional=bool(np.isnan(low).any())), values)
        return None

    def _learn_numbers(self, column: Column, beside: bool) -> str | None:
        if beside:
            values = column.numbers(self.readings.places, self._size)
            if (np.fmin.reduceat(values, self._starts) < np.fmax.reduceat(values, self._starts)).any():
                return "as neither a sensor nor steady within runs"
        marks = self.readings.marks
        marks.settle(column)
        values = self._numbers(column)
        gaps = np.isnan(values)
        known = values[~gaps] if gaps.any() else values
        if found := codes.find(known):
            self._drop_codes(column.name, values, np.isin(values, found))
            known = values[~np.isnan(values)]
        if not len(known) or (low := float(known.min())) == (high := float(known.max())):
            return "as constant or empty"
        size, usual = max(-low, high), float(np.median(known[:: len(known) // 100_000 + 1]))
        marks.written[plain(column.name)] = replace(marks.written[plain(column.name)], size=size)
        steps = np.diff(known[:50_000])
        step = np.median(np.abs(steps[steps != 0])) if steps.any() else high - low
        is_counter = min((steps > 0).sum(), (steps < 0).sum()) <= 0.05 * np.count_nonzero(steps) + len(self._starts)
        precision = float(np.finfo(np.float32).eps)
        is_coarse = size * precision > 0.02 * step
        optional = len(known) < len(values) and bool(np.isnan(np.fmax.reduceat(values, self._starts)).any())
        offset = usual if is_coarse and high - low < size / 2 else 0.0
        channel = Channel(column.name, usual, None, (low, high), found, offset, optional=optional)
        self._keep(channel, values)
        if is_counter and (high - low) * precision > 0.02 * step:
            self.notes.append(f"{column.name} is too large to show its small steps, so its rise in each run is added.")
            self._keep(replace(channel, name=f"{column.name} (rise)", usual=0, offset=0, rise_of=column.name), values)
        return None

    def follow(self, channels: Sequence[Channel]) -> None:
        """Encode the channels of a trained model."""
        table, keys = self.readings.table, {plain(name): name for name in self.readings.key_names}
        names = {channel.rise_of or channel.name: channel for channel in channels}
        absent = [name for name in names if plain(name) not in table.columns.keys() | keys.keys()]
        if missing := [name for name in absent if not (table.sensors and names[name].optional)]:
            raise InputError(f"The readings lack a channel: {', '.join(map(self._with_namesake, missing))}.")
        for channel in channels:
            name = channel.rise_of or channel.name
            column = table.columns.get(plain(name), Column(name))
            if column.pieces and not channel.optional and (origin := table.absent_from(column)):
                raise InputError(f"{origin} lacks the channel {name!r}.")
            if channel.words is not None:
                words = self._key_words(keys[plain(name)]) if plain(name) in keys else self._words(column)
                self._keep(channel, self._numbered(channel, *words))
                continue
            if column.is_text and not channel.optional:
                raise InputError(f"{name} should hold numbers, but holds words such as {column.strays()[1]!r}.")
            self.readings.marks.settle(column)
            values = self._numbers(column)
            self._drop_codes(name, values, self._codes(channel, values))
            self._keep(channel, values)

    def _with_namesake(self, name: str) -> str:
        bare = plain(units.split_name(name)[0])
        others = [column.name for column in self.readings.table.columns.values()]
        namesakes = [other for other in others if plain(units.split_name(other)[0]) == bare]
        return f"{name!r} (they have {namesakes[0]!r}: check the unit)" if namesakes else repr(name)

    def _codes(self, channel: Channel, values: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Judged by the training runs and the run itself, so that other runs in the file make no difference.

        A model of format version 1 has no span, so for it the readings at hand must serve.
        """
        if channel.span is None:
            found = np.array(codes.find(np.append(values[~np.isnan(values)], channel.usual)))
            return np.isin(values, found[codes.is_customary(found)])
        low, high = channel.span
        is_code, outside = np.zeros(len(values), bool), np.flatnonzero((values < low) | (values > high))
        is_code[outside] = np.isin(values[outside], channel.codes) | codes.far_from(values[outside], low, high)
        if (absurd := np.abs(values) > max(1000 * max(-low, high), 1e4)).any():
            rare = np.add.reduceat(absurd, self._starts, dtype=int) < self.readings.lengths / 2
            is_code |= absurd & np.repeat(rare, self.readings.lengths)
        return is_code

    def _drop_codes(self, name: str, values: NDArray[np.float64], is_code: NDArray[np.bool_]) -> None:
        if is_code.any():
            shown = ", ".join(f"{code:.10g}" for code in np.unique(values[is_code])[:3])
            self.notes.append(f"An instrument's codes in {name}, taken as gaps: {is_code.sum():,} ({shown}).")
            values[is_code] = np.nan

    def _numbers(self, column: Column) -> NDArray[np.float64]:
        count, example = column.strays()
        if count:
            self.notes.append(f"Words in {column.name}, taken as gaps: {count:,} (such as {example!r}).")
        return column.numbers(self.readings.places, self._size, self._room)

    def _words(self, column: Column) -> tuple[NDArray[Any], list[str]]:
        return _lower(*column.words(self.readings.places, self._size))

    def _key_words(self, name: str) -> tuple[NDArray[Any], list[str]]:
        places, words = pd.factorize(self.readings.keys[name])
        return _lower(np.repeat(places, self.readings.lengths), list(words))

    def _numbered(self, channel: Channel, places: NDArray[Any], words: list[str]) -> NDArray[np.float32]:
        gaps = set(GAPS) - {"none"} if channel.span else set(GAPS)
        known = {word: place for place, word in enumerate(channel.words or ())}
        numbers = np.array([*(known.get(word, np.nan if word in gaps else -1) for word in words), np.nan], np.float32)
        values = numbers[places]
        if (new := values == -1).any():
            example = words[places[new.argmax()]]
            self.notes.append(
                f"Words in {channel.name} that are new to the model: {new.sum():,} (such as {example!r})."
            )
        return np.asarray(values)

    def _keep(self, channel: Channel, values: NDArray[Any]) -> None:
        if channel.rise_of:
            values = values - np.repeat(self._filled(values)[self._starts], self.readings.lengths)
        self.channels.append(channel)
        with np.errstate(over="ignore"):
            values = (values - channel.offset if channel.offset else values).astype(np.float32)
        values[np.isinf(values)] = np.nan
        self._values.append(values)

    def _filled(self, values: NDArray[Any]) -> NDArray[Any]:
        """A gap takes the run's reading before it, or else the one after it."""
        run = np.repeat(np.arange(len(self._starts)), self.readings.lengths)
        return pd.Series(values).groupby(run).ffill().groupby(run).bfill().to_numpy()

    def runs(self) -> Runs:
        """With their gaps."""
        values = np.empty((self._size, len(self._values)), np.float32)
        for start in range(0, self._size, 8192):  # A block at a time stays in the processor's cache.
            values[start : start + 8192] = np.array([column[start : start + 8192] for column in self._values]).T
        self._gapped = [bool(np.isnan(column).any()) for column in self._values]
        self._values.clear()
        read, names = self.readings, tuple(channel.name for channel in self.channels)
        text = tuple(channel.name for channel in self.channels if channel.words is not None)
        return Runs(values, read.times, self._starts, read.lengths, names, read.keys, text)

    def fill(self, runs: Runs) -> None:
        for channel, values, gapped in zip(self.channels, runs.values.T, self._gapped, strict=True):
            if gapped:
                gaps, filled = np.isnan(values).sum(), self._filled(values)
                values[:] = np.where(np.isnan(filled), channel.usual - channel.offset, filled)
                if plain(channel.name) not in self.readings.table.sensors and not channel.rise_of:
                    self.notes.append(f"Gaps in {channel.name}, filled from the run's reading before: {gaps:,}.")
                if empty := np.isnan(filled[self._starts]).sum():
                    self.notes.append(f"Runs with no reading of {channel.name}, given its usual value: {empty:,}.")


def _lower(places: NDArray[Any], words: list[str]) -> tuple[NDArray[Any], list[str]]:
    merged, distinct = pd.factorize(np.array([word.lower() for word in words], object))
    return np.append(merged, -1)[places], list(distinct)

"""Read a user's files into a problem to learn, and tell all that was found and done on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from hpolab.datasets.dataset import digest_of
from hpolab.datasets.runs import Runs
from hpolab.datasets.sensor_files import channels, files, labels, readings
from hpolab.datasets.sensor_files.channels import Channel
from hpolab.datasets.sensor_files.readings import Layout, Readings
from hpolab.errors import InputError, unknown

MIN_RUNS, MAX_WORDS, MAX_KEY_WORDS, LONG_PAUSE = 24, 1000, 12, 10
GIVEAWAY = {"steady": 0.99, "moving": 0.999}
"""The rank correlation with the target from which a channel is taken to be a copy of it."""


@dataclass(frozen=True)
class Source:
    readings: Sequence[Path]
    labels: Path
    layout: Layout
    target: str
    machine: str | None = None
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    keep_wild: bool = False


@dataclass(frozen=True)
class Problem:
    """The labelled runs, in time order."""

    runs: Runs
    labels: NDArray[np.float64]
    machines: NDArray[np.float64] | None
    target: str
    layout: Layout
    dated: bool
    channels: list[Channel]
    notes: list[str]

    def arrays(self) -> dict[str, NDArray[Any]]:
        """All that a model could learn from, for a digest."""
        runs, names = self.runs.packed(), np.array([*self.runs.channels, "", *self.runs.text_channels])
        arrays: dict[str, NDArray[Any]] = {
            "values": runs.values,
            "times": runs.times,
            "lengths": runs.lengths,
            "labels": self.labels,
        }
        return arrays | {"names": names, "keys": np.array(runs.keys.to_numpy().tolist())}

    def __fingerprint__(self) -> str:
        return digest_of(self.arrays())


def read(source: Source) -> Problem:
    names = [files.plain(name) for name in (*source.layout.run, source.layout.time, source.target)]
    if len(set(names)) < len(names):
        raise InputError("The run columns, the time column and the target must all be different.")
    if not source.labels.is_file():
        raise InputError(f"The labels {source.labels} are not a file.")
    found = files.find(source.readings, but=source.labels)
    read = readings.read(found, source.layout)
    known = {files.plain(name): name for name in channels.columns_of(read)}
    for name in filter(None, [source.machine, *source.ignore, *source.keep]):
        if files.plain(name) not in known:
            raise unknown("column", name, known.values())
    ignore, keep = ({known[files.plain(name)] for name in own} for own in (source.ignore, source.keep))
    machine = source.machine and known[files.plain(source.machine)]
    chosen, left_out = _choose(read, ignore - {machine}, machine)
    runs, mended = channels.encode(read, chosen)
    notes = [
        f"Read {len(read.times):,} rows from {len(found):,} file{'s' * (len(found) > 1)}: {len(runs):,} runs, of "
        f"{runs.lengths.min():,} to {runs.lengths.max():,} rows (median {np.median(runs.lengths):,.0f}).",
        *read.notes,
        *(f"{name} is missing from some files, such as {path}." for name, path in read.absent.items()),
        *left_out,
        *mended,
        *_pauses(runs, source.layout.time),
    ]
    layout, dated = read.layout, read.dated
    del read
    values, faults = labels.read(source.labels, layout, source.target, runs.keys, source.keep_wild)
    runs, values = runs[np.isfinite(values)], values[np.isfinite(values)]
    if len(runs) < MIN_RUNS or not np.ptp(values):
        why = (
            f"Tuning needs {MIN_RUNS} labelled runs, to learn from some and be judged on others; there are {len(runs)}."
        )
        raise InputError(" ".join([why if len(runs) < MIN_RUNS else "All labels are equal.", *faults]))
    giveaways = _giveaways(runs, values, source.target, keep)
    usable = [own for own in chosen if own.name not in giveaways and own.name not in ignore]
    if not usable:
        raise InputError(" ".join(["No channel is left to learn from.", *left_out, *giveaways.values()]))
    machines = runs.first(machine) if machine else None
    if len(usable) < len(chosen):
        places = [chosen.index(own) for own in usable]
        runs = replace(runs, values=runs.values.take(places, axis=1), channels=tuple(own.name for own in usable))
    words = [own.name for own in usable if own.words is not None]
    summary = (
        f"{len(runs):,} runs are used, with {source.target} from {values.min():.4g} to {values.max():.4g}, and "
        f"{len(usable)} channels" + (f" (text: {', '.join(words)})." if words else ".")
    )
    notes += [*faults, *giveaways.values(), summary]
    return Problem(runs, values, machines, source.target, layout, dated, usable, notes)


def _pauses(runs: Runs, time: str) -> list[str]:
    steps = np.delete(np.diff(runs.times), runs.starts[runs.starts > 0] - 1)
    usual = np.median(steps[steps > 0]) if steps.any() else 0
    counts = {
        f"Rows with the same {time} as another of their run": (steps == 0).sum(),
        f"Pauses within a run of over {LONG_PAUSE} times the usual step": (steps > LONG_PAUSE * usual).sum(),
    }
    return [f"{what}, kept as they are: {count:,}." for what, count in counts.items() if count]


def _choose(read: Readings, ignore: set[str], machine: str | None) -> tuple[list[Channel], list[str]]:
    """A channel is text if most of its cells are words."""
    chosen: list[Channel] = []
    left_out: dict[str, list[str]] = {}
    for name, column in channels.columns_of(read).items():
        numbers = column.numbers[np.isfinite(column.numbers)]
        if len(column.words) - column.words.null_count > len(numbers):
            counts = pc.value_counts(channels.words_of(column).drop_null())
            words = sorted(counts.field("values").to_pylist())
            commonest = counts.field("values")[int(np.argmax(counts.field("counts")))].as_py()
            channel, varies = Channel(name, words.index(commonest), words), len(words) > 1
        else:
            channel = Channel(name, float(np.median(numbers[:: len(numbers) // 100_000 + 1])) if len(numbers) else 0.0)
            varies = bool(len(numbers) and numbers.min() < numbers.max())
        many = len(channel.words or ()) > (MAX_KEY_WORDS if name in read.keys else MAX_WORDS)
        reasons = {"as asked": name in ignore, "as constant or empty": not varies, "as free text": many}
        if name == machine or not any(reasons.values()):
            chosen.append(channel)
        elif name not in read.keys:
            left_out.setdefault(max(reasons, key=reasons.__getitem__), []).append(name)
    notes = [f"Left out {reason}: {', '.join(names)}." for reason, names in left_out.items()]
    if not chosen:
        raise InputError(" ".join(["The readings have no channel to learn from.", *notes]))
    return chosen, notes


def _giveaways(runs: Runs, values: NDArray[np.float64], target: str, keep: set[str]) -> dict[str, str]:
    """Channels that hold the target: with them a model scores well, and is useless until the target is known."""
    sample = slice(None, None, len(runs) // 3000 + 1)
    runs, ranks = runs[sample], pd.Series(values[sample]).rank()
    rows, run, found = runs.rows(), runs.run_of_rows(), {}
    for name, column in zip(runs.channels, runs.values.T, strict=True):
        summaries = pd.Series(column[rows]).groupby(run).agg(["first", "last", "mean", "min", "max"])
        with np.errstate(invalid="ignore", divide="ignore"):
            correlation = summaries.rank().corrwith(ranks).abs().max()
        steady = (summaries["min"] == summaries["max"]).mean() > 0.95
        copies = correlation >= GIVEAWAY["steady" if steady else "moving"] or files.plain(name) == files.plain(target)
        if copies and name not in keep:
            found[name] = (
                f"{name} gives {target} away (rank correlation {correlation:.4f}), and is left out. If it is truly "
                "known before the target is, name it with --keep."
            )
    return found

"""Read a user's data into a problem to learn, and tell all that was found and done on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hpolab.datasets.dataset import digest_of
from hpolab.datasets.runs import Runs
from hpolab.datasets.sensor_files import reader
from hpolab.datasets.sensor_files.labels import examples
from hpolab.datasets.sensor_files.layout import Layout
from hpolab.errors import InputError
from hpolab.tuning import screening
from hpolab.tuning.shape import Array
from hpolab.tuning.targets import AnyTarget, Classes, Number

MIN_RUNS = 24


@dataclass(frozen=True)
class Source:
    """``readings`` and ``labels`` are paths or DataFrames. The other fields are the options of ``hpolab tune``."""

    readings: Any
    labels: Any
    layout: Layout
    target: str
    machine: str | None = None
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    keep_wild: bool = False
    group: str | None = None
    classes: bool = False


class Labelled(NamedTuple):
    runs: Runs
    labels: Array


@dataclass(frozen=True)
class Problem:
    """The labelled runs, in time order. ``machines`` and ``groups`` have a name for each run."""

    runs: Runs
    labels: Array
    target: AnyTarget
    schema: reader.Schema
    chronological: bool
    """Whether all runs share a clock. If not, their order is that of the files."""
    notes: list[str]
    machines: Array | None = None
    groups: Array | None = None
    wild: Labelled | None = None
    """Runs that were left out, as the readings cannot account for their labels."""
    suspects: list[str] = field(default_factory=list)
    """Channels that are used, although they follow the target so closely that they might be measured after it."""

    def arrays(self) -> dict[str, Array]:
        """All that a model could learn from or be scored on, for a digest."""
        runs, names = self.runs, [*self.runs.channels, "", *self.runs.text_channels, "", *self.suspects]
        arrays: dict[str, Array] = {
            "values": runs.values,
            "times": runs.times,
            "starts": runs.starts,
            "lengths": runs.lengths,
        }
        arrays |= {"labels": self.labels, "names": np.array(names), "keys": np.array(runs.keys.to_numpy().tolist())}
        others = {"machines": self.machines, "groups": self.groups, "wild": self.wild.labels if self.wild else None}
        return arrays | {name: np.array(values.tolist()) for name, values in others.items() if values is not None}

    @cached_property
    def digest(self) -> str:
        return digest_of(self.arrays())

    def __fingerprint__(self) -> str:
        return self.digest


def read(source: Source) -> Problem:
    """A group's name is no channel, since every new group would be unknown to the model."""
    named = [name for name in (source.machine, source.group) if name]
    training = reader.read_training(
        source.readings, source.layout, source.labels, source.target, source.ignore, named, classes=source.classes
    )
    runs, labels, notes = training.runs, training.labels, list(training.label_notes)
    assert labels is not None
    _require_enough(labels, notes)
    keep = {reader.column_called(name, runs.channels) for name in source.keep}
    copies, suspects = screening.giveaways(runs, labels, source.target, keep)
    notes += [
        f"{name} is a copy of {source.target}, and is left out. If it is truly known before the target is, name it "
        "with --keep."
        for name in copies
    ]
    unused = [
        *copies,
        *(name for name in runs.channels if screening.same_name(name, source.group) and name not in keep),
    ]
    runs = runs.without(unused)
    if not runs.channels:
        raise InputError(" ".join(["No channel is left to learn from.", *training.notes[1:], *notes]))

    is_number = labels.dtype.kind == "f"
    far = screening.far_out(labels) if is_number and not source.keep_wild else np.zeros(len(labels), bool)
    wild = screening.unaccounted(runs, far)
    for which, words in [
        (wild, "that the readings cannot account for (see --keep-wild), left out"),
        (far & ~wild, "that the readings account for, kept"),
    ]:
        if which.any():
            notes.append(
                f"Runs with a wild label such as {labels[which][0]:g} {words}: {which.sum():,} "
                f"({examples(runs.keys[which])})."
            )
    left_out = Labelled(runs[wild], labels[wild]) if wild.any() else None
    runs, labels = runs[~wild], labels[~wild]
    _require_enough(labels, notes)

    target = Number.of(source.target, labels) if is_number else Classes.of(source.target, labels)
    texts = [name for name in runs.channels if name in runs.text_channels]
    text = f" (text: {', '.join(texts)})" if texts else ""
    channels = f"{len(runs.channels)} channels" if len(runs.channels) > 1 else "1 channel"
    notes.append(f"{len(runs):,} runs are used, with {target.describe(labels)}, and {channels}{text}.")
    machines, groups = (training.identifiers[name][~wild] if name else None for name in (source.machine, source.group))
    schema, notes = training.schema.without(unused), [*training.notes, *notes]
    return Problem(runs, labels, target, schema, training.chronological, notes, machines, groups, left_out, suspects)


def _require_enough(labels: Array, notes: list[str]) -> None:
    if len(labels) < MIN_RUNS:
        few = (
            f"Tuning needs {MIN_RUNS} labelled runs, to learn from some and be judged on others. It has {len(labels)}."
        )
        raise InputError(" ".join([few, *notes]))
    if pd.Series(labels).nunique() == 1:
        raise InputError(" ".join(["All labels are equal.", *notes]))

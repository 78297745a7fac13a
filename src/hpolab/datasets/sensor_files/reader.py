"""The two ways in: files to train on, and new files for a trained model. Each tells what it found and mended."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from hpolab.datasets.runs import Runs
from hpolab.datasets.sensor_files import files, header, reuse
from hpolab.datasets.sensor_files.channels import MAX_WORDS, Channel, Encoder
from hpolab.datasets.sensor_files.files import Source
from hpolab.datasets.sensor_files.habits import Habits
from hpolab.datasets.sensor_files.header import Wanted, plain
from hpolab.datasets.sensor_files.labels import Labels, examples
from hpolab.datasets.sensor_files.layout import Layout, listed
from hpolab.datasets.sensor_files.readings import Readings
from hpolab.errors import InputError, unknown

LONG_PAUSE, MOST_RUNS_MIXED = 10, 0.01
_TELL_APART = (
    "Give each run an id of its own, or add a --run column that tells them apart. "
    "If each id is truly one run, leave out --time: the rows then keep their order."
)


class Schema(BaseModel):
    """What a model remembers of its training files, so that it reads new ones in the same way."""

    layout: Layout
    dated: bool
    channels: list[Channel]
    habits: Habits | None = None
    """Models of format version 1 have none."""

    @property
    def time_unit(self) -> str:
        """What the runs' times count."""
        if self.dated or not self.layout.time:
            return "seconds" if self.dated else "rows"
        name = listed(self.layout.time)[0]
        written = self.habits and self.habits.written.get(plain(name))
        return (written and written.unit) or f"units of {name}"

    def without(self, names: Collection[str]) -> Self:
        return self.model_copy(update={"channels": [kept for kept in self.channels if kept.name not in names]})


class Training(NamedTuple):
    """The labelled runs in time order; all runs, if there are no labels."""

    runs: Runs
    labels: NDArray[Any] | None
    """Numbers, or words for classes."""
    identifiers: dict[str, NDArray[np.str_]]
    """Each run's machine or lot, under the name that was asked for."""
    schema: Schema
    notes: list[str]
    label_notes: list[str]

    @property
    def chronological(self) -> bool:
        """Whether one clock goes on from run to run. If not, the runs' start times say nothing about their order."""
        return bool(self.schema.habits and self.schema.habits.chronological)


def column_called(name: str, columns: Collection[str]) -> str:
    if (place := header.place_of(name, columns)) is None:
        raise unknown("column", name, columns)
    return list(columns)[place]


def read_training(
    sources: Source | Sequence[Source],
    layout: Layout,
    answers: Source | None = None,
    target: str | None = None,
    ignore: Sequence[str] = (),
    identify: Sequence[str] = (),
    classes: bool = False,
) -> Training:
    """``identify`` names columns such as the machine or the lot, which stand in the readings or in the labels."""
    run, time = listed(layout.run), listed(layout.time)
    names = [plain(name) for name in [*layout.named, *listed(target)] if len(time) < 2 or name not in run]
    if len(set(names)) < len(names):
        raise InputError("The run columns, the time column and the target must all be different.")
    spelt = {name: run[place] if (place := header.place_of(name, run)) is not None else name for name in identify}
    extra = [name for name in dict.fromkeys(spelt.values()) if name not in run]
    labels = Labels(answers, layout, target, extra) if answers is not None and target else None
    found, skipped = files.find(sources, but=answers)
    wanted = Wanted(layout.named, [*run, *extra], layout.columns, layout.sheet, unlikely=listed(target))
    file_column = labels.key_names[0] if labels and not run else "file"
    part_of_name = [name for name in extra if labels and labels.tell_apart(name)]
    read = Readings(found, layout, wanted, None, file_column, part_of_name, ignore)
    columns = [*(column.name for column in read.table.columns.values()), *run]
    in_readings = [name for name in extra if header.has_all(columns, [name])]
    for name in (name for name in extra if name not in in_readings and not (labels and labels.has(name))):
        raise unknown("column", name, columns)
    ignored = [column_called(name, columns) for name in ignore]
    encoder, machines = Encoder(read), _possible_machines(read, ignored)
    encoder.learn(ignored)
    runs, usable, mixed = _distinct_runs(encoder, machines)
    notes = [_summary(read, len(found)), *skipped, *read.notes, *encoder.notes, *mixed, *_pauses(runs, read.clock.name)]
    schema = Schema(
        layout=replace(read.layout, run=read.key_names if run else None),
        dated=read.clock.kind in ("dates", "times of day"),
        channels=encoder.channels,
        habits=Habits(
            read.clock.kind, read.marks.written, read.chronological, read.breaks, in_readings, file_column, ignored
        ),
    )
    runs, identifiers = runs[usable], {name: read.identifiers[name][usable] for name in [*run, *in_readings]}
    if labels is None:
        return Training(runs, None, {name: identifiers[spelt[name]] for name in identify}, schema, notes, [])
    values, kept, in_labels, faults = labels.match(runs.keys, classes, read.marks.by_separator)
    identifiers = {name: (in_labels | identifiers)[spelt[name]][kept] for name in identify}
    return Training(runs[kept], values[kept], identifiers, schema, notes, faults)


def _summary(read: Readings, n_files: int) -> str:
    lengths = read.lengths
    return (
        f"Read {(read.places >= 0).sum():,} rows from {n_files:,} file{'s' if n_files > 1 else ''}: "
        f"{len(lengths):,} run{'s' if len(lengths) > 1 else ''}, of {lengths.min():,} to {lengths.max():,} rows "
        f"(median {np.median(lengths):,.0f})."
    )


def _possible_machines(read: Readings, ignored: Collection[str]) -> dict[str, NDArray[Any]]:
    """The columns that might name a machine, as numbered words."""
    return {
        column.name: column.words(read.places, len(read.times))[0]
        for name, column in read.table.columns.items()
        if not read.table.sensors
        and name not in map(plain, ignored)
        and (reuse.is_machine(name) or (column.is_text and column.n_words <= MAX_WORDS))
    }


def _distinct_runs(encoder: Encoder, machines: Mapping[str, NDArray[Any]]) -> tuple[Runs, NDArray[np.bool_], list[str]]:
    """The runs, and which can be trained on. An id that stands for several runs cannot be given its label."""
    read, runs = encoder.readings, encoder.runs()
    faults = {"that was used again after a long pause": runs.keys.duplicated(keep=False).to_numpy()}
    if not read.table.sensors:
        reuse.check_not_stacked(runs)
        faults |= reuse.mixed_runs(runs, read.source_rows, machines, ())
    encoder.fill(runs)
    way_on = _TELL_APART if read.layout.run else "Without --run, each file is one run."
    notes, usable = [], np.ones(len(runs), bool)
    for sign, shown in faults.items():
        if shown.any():
            ids = runs.keys[shown].drop_duplicates()
            if len(ids) > MOST_RUNS_MIXED * len(runs):
                raise InputError(f"Several runs share an id {sign}: {examples(ids)}. {way_on}")
            notes.append(f"Runs that share an id {sign}, left out: {shown.sum():,} ({examples(ids)}).")
            usable &= ~shown
    return runs, usable, notes


def read_new(sources: Source | Sequence[Source], schema: Schema, **options: Any) -> tuple[Runs, list[str]]:
    """The runs in time order, and notes. ``options`` replace fields of the schema's layout."""
    layout = replace(schema.layout, **{name: value for name, value in options.items() if value})
    habits = schema.habits or Habits("dates" if schema.dated else "numbers", version_1=True)
    ids = [*listed(layout.run), *habits.identifiers]
    likely = [channel.rise_of or channel.name for channel in schema.channels]
    wanted = Wanted(layout.named, list(dict.fromkeys(ids)), layout.columns, options.get("sheet"), layout.sheet, likely)
    found, skipped = files.find(sources)
    read = Readings(found, layout, wanted, habits, habits.file_column)
    encoder = Encoder(read)
    encoder.follow(schema.channels)
    runs = encoder.runs()
    steady = [channel.name for channel in schema.channels if channel.steady]
    for sign, shown in (
        {}
        if read.table.sensors
        else reuse.mixed_runs(runs, read.source_rows, _possible_machines(read, habits.ignored), steady)
    ).items():
        raise InputError(f"Several runs share an id {sign}: {examples(runs.keys[shown])}. Give each an id of its own.")
    encoder.fill(runs)
    notes = [*skipped, *read.notes, *dict.fromkeys(encoder.notes)]
    if len(reused := runs.keys[runs.keys.duplicated()].drop_duplicates()):
        notes.append(f"Ids that were used again after a long pause, with a row for each use: {examples(reused)}.")
    return runs, notes


def _pauses(runs: Runs, time: str) -> list[str]:
    steps = np.delete(np.diff(runs.times), runs.starts[runs.starts > 0] - 1)
    usual = np.median(steps[steps > 0][:1_000_000]) if steps.any() else 0
    counts = {
        f"Rows with the same {time} as another of their run": (steps == 0).sum(),
        f"Pauses within a run of over {LONG_PAUSE} times the usual step": (steps > LONG_PAUSE * usual).sum(),
    }
    return [f"{what}, kept as they are: {count:,}." for what, count in counts.items() if count]

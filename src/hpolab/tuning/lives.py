"""Read the records of units that ran until they failed into a problem to learn."""

import math
from dataclasses import replace

import numpy as np

from hpolab.datasets.sensor_files import reader
from hpolab.datasets.sensor_files.labels import examples
from hpolab.errors import InputError
from hpolab.models.life.lives import snapshots
from hpolab.models.life.regimes import Regimes
from hpolab.tuning import screening
from hpolab.tuning.problem import Problem, Source
from hpolab.tuning.splits import MIN_DEVELOPMENT, MIN_GROUPS, MIN_HELD_OUT
from hpolab.tuning.targets.remaining_life import RemainingLife


def read(source: Source, horizon: float | None) -> Problem:
    """Neither a unit's name nor its group's is a channel, since those of new units would be unknown to the model."""
    if horizon is not None and not (isinstance(horizon, int | float | np.number) and 0 < horizon < math.inf):
        raise InputError(f"The horizon must be a time above 0, in the time column's units, not {horizon!r}.")
    horizon = horizon and float(horizon)
    named = [name for name in (source.machine, source.group) if name]
    training = reader.read_training(source.readings, source.layout, None, None, source.ignore, named)
    lives, notes, unit = training.runs, list(training.notes), training.schema.time_unit
    lasts = lives.end_times > lives.start_times
    if not lasts.all():
        notes.append(
            f"Units with readings at only one time, left out: {(~lasts).sum():,} ({examples(lives.keys[~lasts])})."
        )
    lives = lives[lasts]
    if len(lives) < MIN_GROUPS:
        raise InputError(
            f"Remaining life needs at least {MIN_GROUPS} units that ran until they failed: to learn, to choose, and to "
            f"score. The readings have {len(lives)}. Is --run the column that names the unit?"
        )

    taken = snapshots(lives, horizon)
    if len(taken.runs) < MIN_HELD_OUT + MIN_DEVELOPMENT:
        raise InputError(f"Remaining life needs more readings than the {lives.lengths.sum()} that these units have.")
    labels = np.minimum(taken.life_left, horizon or np.inf)
    target = RemainingLife.of(lives, labels, horizon, unit)
    if horizon and np.mean((labels > 0) & (labels < horizon)) < 0.01:
        raise InputError(
            f"Hardly any reading lies within the horizon of {horizon:,g} {unit} before its unit's last. "
            f"Give a longer --horizon, in {unit}."
        )

    keep, sample = {reader.column_called(name, lives.channels) for name in source.keep}, target.typical(taken.runs)
    copies, suspects = screening.giveaways(taken.runs[sample], taken.life_left[sample], target.name, keep)
    notes += [f"{name} is a copy of the life left, and is left out. To use it, name it with --keep." for name in copies]
    names = [name for name in lives.channels if name in lives.keys or screening.same_name(name, source.group)]
    unused = [*copies, *(name for name in names if name not in keep)]
    runs = taken.runs.without(unused)
    lives = replace(runs, starts=lives.starts, lengths=lives.lengths, keys=lives.keys)
    if set(lives.channels) <= set(lives.text_channels):
        raise InputError(" ".join(["No channel of numbers is left to learn from.", *notes[1:]]))

    durations, regimes = lives.end_times - lives.start_times, Regimes.fit(lives)
    notes.append(
        f"{len(lives):,} units are used, each taken to fail at its last reading. They lived from "
        f"{durations.min():,.6g} to {durations.max():,.6g} {unit} (median {np.median(durations):,.6g})."
    )
    settings = ", ".join(lives.channels[channel] for channel in regimes.settings)
    notes.append(
        f"{len(regimes)} operating regimes, told apart by {settings}." if settings else "One operating regime."
    )
    machines, groups = (
        training.identifiers[name][lasts][taken.units] if name else None for name in (source.machine, source.group)
    )
    schema, groups = training.schema.without(unused), taken.units if groups is None else groups
    suspects = [name for name in suspects if name not in unused]
    return Problem(runs, labels, target, schema, False, notes, machines, groups, suspects=suspects)

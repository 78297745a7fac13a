"""Read a user's files into a problem to learn, and tell all that was found and done on the way."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hpolab.datasets.dataset import digest_of
from hpolab.datasets.runs import Runs
from hpolab.datasets.sensor_files import reader
from hpolab.datasets.sensor_files.header import plain
from hpolab.datasets.sensor_files.labels import examples
from hpolab.datasets.sensor_files.layout import Layout
from hpolab.errors import InputError

MIN_RUNS, WILD_GAP, WILD_SHARE = 24, 3.0, 0.02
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
    machines: NDArray[Any] | None
    target: str
    schema: reader.Schema
    notes: list[str]

    def arrays(self) -> dict[str, NDArray[Any]]:
        """All that a model could learn from, for a digest."""
        runs, names = self.runs.packed(), np.array([*self.runs.channels, "", *self.runs.text_channels])
        arrays: dict[str, NDArray[Any]] = {"values": runs.values, "times": runs.times, "lengths": runs.lengths}
        return arrays | {"labels": self.labels, "names": names, "keys": np.array(runs.keys.to_numpy().tolist())}

    def __fingerprint__(self) -> str:
        return digest_of(self.arrays())


def read(source: Source) -> Problem:
    runs, values, identifiers, schema, notes, faults = reader.read_training(
        source.readings, source.layout, source.labels, source.target, source.ignore, [*filter(None, [source.machine])]
    )
    if values is None or values.dtype != float:
        raise InputError(f"{source.target} holds no numbers.")
    if (wild := is_wild(values) & (not source.keep_wild)).any():
        fault = f"Runs with a wild label such as {values[wild][0]:g} (see --keep-wild)"
        faults.append(f"{fault}, left out: {wild.sum():,} ({examples(runs.keys[wild])}).")
    runs, values = runs[~wild], values[~wild]
    if len(runs) < MIN_RUNS or not np.ptp(values):
        few = f"Tuning needs {MIN_RUNS} labelled runs, to learn from some and be judged on others. It has {len(runs)}."
        raise InputError(" ".join([few if len(runs) < MIN_RUNS else "All labels are equal.", *faults]))
    keep = {reader.column_called(name, runs.channels) for name in source.keep}
    giveaways = _giveaways(runs, values, source.target, keep)
    runs, schema = runs.without(giveaways), schema.without(giveaways)
    if not runs.channels:
        raise InputError(" ".join(["No channel is left to learn from.", *notes[1:], *giveaways.values()]))
    words = [name for name in runs.text_channels if name in runs.channels]
    used = f"{len(runs):,} runs are used, with {source.target} from {values.min():.4g} to {values.max():.4g}"
    summary = f"{used}, and {len(runs.channels)} channels" + (f" (text: {', '.join(words)})." if words else ".")
    machines = identifiers[source.machine][~wild] if source.machine else None
    return Problem(runs, values, machines, source.target, schema, [*notes, *faults, *giveaways.values(), summary])


def is_wild(labels: NDArray[np.float64]) -> NDArray[np.bool_]:
    """The few labels beyond a gap three times as wide as the range of the rest. A long tail has no such gap."""
    wild = np.zeros(len(labels), bool)
    for signed in (labels, -labels):
        known = np.sort(signed[np.isfinite(signed)])
        few = len(known) // 10
        for first in range(len(known) - few, len(known)):
            inside = known[first - 1] - known[few]
            rare = len(np.unique(known[first:])) <= max(2, WILD_SHARE * len(known))
            if 0 < WILD_GAP * inside < known[first] - known[first - 1] and rare:
                wild |= signed >= known[first]
    return wild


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
        copies = correlation >= GIVEAWAY["steady" if steady else "moving"] or plain(name) == plain(target)
        if copies and name not in keep:
            found[name] = (
                f"{name} gives {target} away (rank correlation {correlation:.4f}), and is left out. If it is truly "
                "known before the target is, name it with --keep."
            )
    return found

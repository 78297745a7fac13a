"""Which channels a model rests on: how its error rises when each run takes one channel from another run."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hpolab.datasets.runs import Runs
from hpolab.tuning.features import Extractor, Features
from hpolab.tuning.members import Member
from hpolab.tuning.shape import Array
from hpolab.tuning.targets.target import Target

FEWEST_RUNS, BATCH_VALUES = 8, 1e7


def sample(held_out: Array, n_channels: int, total: int) -> Array:
    """The places among the held-out runs that are shuffled. With all channels they make about ``total`` runs."""
    count = int(np.clip(total // n_channels, FEWEST_RUNS, 5 * len(held_out)))
    return np.resize(np.random.default_rng(0).permutation(len(held_out)), count)


def shuffled_outputs(member: Member, target: Target, extractors: dict[str, Extractor], runs: Runs) -> Array:
    """For all of ``runs`` with their first channel shuffled, then with their second, and so on."""
    batches = _shuffled(runs.packed(), runs[np.roll(np.arange(len(runs)), 1)])
    return np.concatenate([member.outputs(target, Features(one, extractors), np.arange(len(one))) for one in batches])


def _shuffled(runs: Runs, donors: Runs) -> Iterator[Runs]:
    """A copy of ``runs`` per channel, with that channel stretched from the donors; many copies to a batch."""
    run = runs.run_of_rows()
    rows = donors.starts[run] + (np.arange(len(run)) - runs.starts[run]) * donors.lengths[run] // runs.lengths[run]
    size = max(int(BATCH_VALUES / runs.values.size), 1)
    for first in range(0, len(runs.channels), size):
        channels = range(len(runs.channels))[first : first + size]
        batch = runs[np.tile(np.arange(len(runs)), len(channels))].packed()
        keys = batch.keys.copy()
        for place, channel in enumerate(channels):
            batch.values[place * len(run) :][: len(run), channel] = donors.values[rows.astype(int), channel]
            if (name := runs.channels[channel]) in keys:  # The drift model reads a run column from the keys.
                keys.loc[keys.index // len(runs) == place, name] = donors.keys[name].to_numpy()
        yield replace(batch, keys=keys)

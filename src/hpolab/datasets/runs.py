"""Runs of a machine: multichannel time series of unequal length."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from hpolab.errors import InputError


@dataclass(frozen=True, eq=False)
class Runs:
    """Run ``i`` is the ``lengths[i]`` rows of ``values`` from ``starts[i]`` on, in time order.

    Indexing selects runs and shares the rows, so scikit-learn's splitters copy no readings.
    """

    values: NDArray[np.float32]
    times: NDArray[np.float64]
    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]
    channels: tuple[str, ...]
    keys: pd.DataFrame
    text_channels: tuple[str, ...] = ()
    """Those whose values are the numbers of words."""

    @classmethod
    def from_table(cls, keys: pd.DataFrame, times: ArrayLike, channels: pd.DataFrame) -> Self:
        """Group readings in long form into runs, sorted by key. Rows of equal time keep their order."""
        times = np.asarray(times)
        if times.dtype.kind in "mM":
            times = (times - np.zeros((), times.dtype)) / np.timedelta64(1, "s")
        times = times.astype(float, copy=False)
        if not len(keys) == len(times) == len(channels) or np.isnan(times).any() or keys.isna().any(axis=None):
            raise InputError("Each row of the channels needs its keys and its time, and none of these may be missing.")
        run = keys.groupby(list(keys.columns), sort=True, observed=True).ngroup().to_numpy()
        order = np.lexsort((times, run))
        lengths = np.bincount(run)
        starts = np.cumsum(lengths) - lengths
        return cls(
            values=np.ascontiguousarray(channels.to_numpy(np.float32)[order]),
            times=times[order],
            starts=starts,
            lengths=lengths,
            channels=tuple(channels.columns),
            keys=keys.iloc[order[starts]].astype(str).reset_index(drop=True),
        )

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    def __getitem__(self, index: Any) -> Self:
        chosen = np.atleast_1d(np.arange(len(self))[index])
        keys = self.keys.iloc[chosen].reset_index(drop=True)
        return replace(self, starts=self.starts[chosen], lengths=self.lengths[chosen], keys=keys)

    @property
    def start_times(self) -> NDArray[np.float64]:
        return self.times[self.starts]

    @property
    def end_times(self) -> NDArray[np.float64]:
        return self.times[self.starts + self.lengths - 1]

    def first(self, channel: str) -> NDArray[np.float64]:
        """Each run's first reading."""
        return np.asarray(self.values[self.starts, self.channels.index(channel)], dtype=float)

    def rows(self) -> NDArray[np.int64]:
        """The rows of ``values`` that belong to these runs, run after run."""
        packed_starts = np.cumsum(self.lengths) - self.lengths
        return np.asarray(np.repeat(self.starts - packed_starts, self.lengths) + np.arange(self.lengths.sum()))

    def run_of_rows(self) -> NDArray[np.int64]:
        """For each of :meth:`rows`, the number of the run that it belongs to."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def without(self, channels: Collection[str]) -> Self:
        kept = [place for place, name in enumerate(self.channels) if name not in channels]
        values = self.values.take(kept, axis=1) if len(kept) < len(self.channels) else self.values
        return replace(self, values=values, channels=tuple(self.channels[place] for place in kept))

    def packed(self) -> Self:
        """These runs with a copy of their own rows, and of no others."""
        rows, starts = self.rows(), np.cumsum(self.lengths) - self.lengths
        return replace(self, values=self.values[rows], times=self.times[rows], starts=starts)

    def readings(self, run: int, channels: Sequence[str] | None = None) -> pd.DataFrame:
        """One run as a table, a row per time step."""
        table = pd.DataFrame(self.values[self[run].rows()], columns=list(self.channels))
        return table if channels is None else table[list(channels)]

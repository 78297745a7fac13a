"""What the transforms share: the check of their input, and its division into batches that bound their memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpolab.errors import InputError

Array = NDArray[Any]


def checked(series: Array, shape: tuple[int, int] | None = None) -> Array:
    """The series in single precision. ``shape`` is the number of channels and of steps that a transform expects."""
    series = np.asarray(series, np.float32)
    if series.ndim != 3 or 0 in series.shape[1:]:
        raise InputError(f"Series must be an array of runs × channels × steps, but their shape is {series.shape}.")
    if shape is None and not len(series):
        raise InputError("A transform needs at least one run to be fitted to.")
    if shape is not None and series.shape[1:] != shape:
        raise InputError(f"The transform was fitted to (channels, steps) = {shape}, but is given {series.shape[1:]}.")
    if not np.isfinite(series).all():
        raise InputError("Series must be finite, but these hold a gap or an infinite value.")
    return series


def varying_channels(series: Array) -> Array:
    """The channels that are worth a feature. If all are constant, the first stands for them."""
    varying = np.flatnonzero(series.max(axis=(0, 2)) > series.min(axis=(0, 2)))
    return varying if len(varying) else np.array([0])


def batches(count: int, size_of_each: int, budget: int) -> Iterator[slice]:
    """Divide ``count`` items evenly into the fewest batches that each fit the budget or hold a single item."""
    n_batches = -(-count // max(1, budget // size_of_each))
    for batch in range(n_batches):
        yield slice(batch * count // n_batches, (batch + 1) * count // n_batches)

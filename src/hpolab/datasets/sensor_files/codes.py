"""The numbers that instruments write for a reading which they could not take."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_NINES = [(10**digits - 1) / 10**decimals for digits in range(3, 11) for decimals in range(min(digits - 1, 5))]
_REPEATED = [digit * (10**digits - 1) // 9 for digit in range(1, 9) for digits in range(4, 8)]
_FULL = [(2**bits - less) / scale for bits in (15, 16, 23, 24, 31, 32) for less in (0, 1, 2) for scale in (1, 10, 100)]
_EITHER_SIGN = [
    *_NINES,
    *_REPEATED,
    *_FULL,
    999.25,
    4095,
    6999,
    7999,
    9997,
    9998,
    99998,
    *(10.0**power for power in range(9, 20)),
]
_NEGATIVE = [99, 127, 128, 273, 273.15, 459.67, 777, 888, 997, 998, *(10**power for power in range(3, 9))]
CUSTOMARY = np.array([*_EITHER_SIGN, *np.negative([*_EITHER_SIGN, *_NEGATIVE])], np.float32)
HUGE = 1e20
"""From here on, every number is customary, such as SCPI's 9.9e37."""


@np.errstate(over="ignore")
def is_customary(values: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray(np.isin(values.astype(np.float32), CUSTOMARY) | (np.abs(values) >= HUGE))


def far_from(values: NDArray[Any], low: float, high: float) -> NDArray[np.bool_]:
    """Which values are customary codes, far from the true readings between ``low`` and ``high``."""
    gap = np.maximum(low - values, values - high)
    is_plain_code = ((values < 0) & (low >= 0)) | np.isin(np.abs(values), [999, 9999, 99_999, 999_999, 32767, 32768])
    far = gap > np.maximum(np.where(is_plain_code, 0, high - low), 0.3 * np.abs(values))
    switch = (low == high == 0) & (values > 0) & (values < HUGE)  # Off is 0, and on is 65535.
    return np.asarray(is_customary(values) & far & ~switch)


def find(values: NDArray[np.float64]) -> list[float]:
    """The codes among a channel's readings, of which none is NaN."""
    sample = values[:: len(values) // 20_000 + 1]
    if not len(usual := sample[~is_customary(sample)]):
        return [value for value in np.unique(values).tolist() if value < -999 or value >= HUGE]
    low, high = np.quantile(usual, [0.001, 0.999], method="nearest")
    outside = values[(values < low) | (values > high)]
    distinct, counts = np.unique(np.r_[sample[(sample >= low) & (sample <= high)], outside], return_counts=True)
    rest = distinct[~is_customary(distinct)]
    unusual = _unusual(rest, counts[~is_customary(distinct)])
    rest = rest[~np.isin(rest, unusual)]
    low, high = max(low, rest[0]), min(high, rest[-1])
    customary = distinct[far_from(distinct, low, high)]
    alone = [code for code in customary if np.abs(rest - code).min() > 0.1 * abs(code)]
    return sorted(map(float, [*alone, *unusual]))


def _unusual(distinct: NDArray[Any], counts: NDArray[Any]) -> list[float]:
    """Codes that are not customary: absurdly large values, and one value that is repeated far from a real signal."""
    sizes = np.sort(np.abs(distinct[distinct != 0]))
    for place in np.flatnonzero((sizes[1:] > 1e4 * sizes[:-1]) & (sizes[1:] >= 1e6)):
        absurd = np.abs(distinct) > sizes[place]
        if place >= 10 and counts[absurd].sum() < 0.05 * counts.sum():
            return list(distinct[absurd])
    if len(distinct) < 30:
        return []
    found = []
    for end, neighbour, other_end in [(0, 1, -2), (-1, -2, 1)]:
        value, (gap, spread) = distinct[end], np.abs(distinct[neighbour] - distinct[[end, other_end]])
        wrong_sign = value < 0 <= distinct[1] and value % 1 == 0 and gap > (0.2 if distinct[1] else 2) * spread
        stands_out = (
            gap > 20 * spread and abs(value) > 10 * abs(distinct[neighbour]) and counts[end] < 0.05 * counts.sum()
        )
        if counts[end] >= 3 and (wrong_sign or (stands_out and abs(value) >= 500)):
            found.append(value)
    return found

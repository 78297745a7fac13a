"""Dates, times of day and durations, as seconds."""

import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from hpolab.datasets.sensor_files import cells
from hpolab.errors import InputError

MAX_SPELLINGS, HOUR, DAY = 12, 3600, 86_400
_ZONES_AT = {
    -10: "HST", -9: "AKST", -8: "PST AKDT", -7: "MST PDT", -6: "CST MDT", -5: "EST CDT", -4: "AST EDT", -3: "ADT",
    0: "UTC GMT WET", 1: "CET MEZ BST WEST", 2: "CEST MESZ EET", 3: "EEST MSK", 9: "JST KST", 9.5: "ACST",
    10: "AEST", 10.5: "ACDT", 11: "AEDT", 12: "NZST", 13: "NZDT",
}  # fmt: skip
ZONES = {zone: hours for hours, zones in _ZONES_AT.items() for zone in zones.split()}
"""Hours ahead of UTC. Any other zone counts as UTC, which keeps the order of its readings."""
_TIME_OF_DAY = r"^(?P<hours>\d+)[:.](?P<minutes>\d\d)(?::(?P<seconds>\d\d(?:\.\d+)?))? ?(?P<half>[AP]M)?Z?$"
_REWRITES = [
    (r"\[.*\]$| \(.*\)$", ""),
    (r"\s+", " "),
    (r"(\d)[年년] ?(\d+)[月월] ?(\d+)[日일]", r"\1-\2-\3"),
    (r"(\pL/?\d{4}):(\d\d:)", r"\1 \2"),
    (r"(^| )(\d\d?)h(\d\d)$", r"\1\2:\3"),
    (r"(?i) ?a\.?m\b\.?", " AM"),
    (r"(?i) ?p\.?m\b\.?", " PM"),
    (r"(:\d\d:\d\d)[,:](\d+)", r"\1.\2"),
    (r"(\d)[ T_-](\d\d)[.-](\d\d)[.-](\d\d(\.\d+)?)$", r"\1 \2:\3:\4"),
    (r"^(\d{8})[ _-](\d{4})", r"\1T\2"),
    (r" ?(?:UTC|GMT)([-+])(\d)$", r"\10\2:00"),
    (r" ?(?:UTC|GMT)([-+]\d\d)", r"\1"),
]


class Times(NamedTuple):
    seconds: NDArray[np.float64]
    """NaN for what is no time."""
    has_dates: bool
    order: str | None
    """``day-first`` or ``month-first``, if given or shown by the dates."""


def read(pieces: Sequence[Any], order: str | None, zones: Mapping[str, float] = ZONES) -> Times:
    """A column of Arrow's times or of text, from each file. All text is read together, since it shares an order."""
    words = [chunk for piece in pieces if not pa.types.is_temporal(piece.type) for chunk in cells.text(piece).chunks]
    encoded = pa.chunked_array(words, pa.string()).combine_chunks().dictionary_encode()
    distinct, has_dates, order = _from_text(encoded.dictionary, order, zones)
    spelt, found = np.append(distinct, np.nan)[encoded.indices.fill_null(-1)], []
    for piece in pieces:
        if pa.types.is_temporal(piece.type):
            has_dates |= pa.types.is_timestamp(piece.type) or pa.types.is_date(piece.type)
            found.append(_from_arrow(piece))
        else:
            found.append(spelt[: len(piece)])
            spelt = spelt[len(piece) :]
    return Times(np.concatenate(found), has_dates, order)


def _from_arrow(values: Any) -> NDArray[np.float64]:
    if pa.types.is_date(values.type) or pa.types.is_time(values.type):
        values = values.cast(pa.timestamp("ms") if pa.types.is_date(values.type) else pa.time64("ns"))
    per_second = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[values.type.unit]
    whole, part = np.divmod(cells.as_array(values.cast(pa.int64()).fill_null(0)), per_second)
    return np.asarray(np.where(cells.as_array(values.is_valid()), whole + part / per_second, np.nan))


def _from_text(words: Any, order: str | None, zones: Mapping[str, float]) -> Times:
    found = pd.Series(np.nan, range(len(words)))
    is_iso = pc.match_substring_regex(words, r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d:?\d\d)?)?$")
    found[cells.as_array(is_iso)] = _parse(words.filter(is_iso).to_pandas(), "ISO8601").to_numpy()
    left = words.to_pandas()[found.isna()]
    is_tidy = left.str.fullmatch(r"\d+[-./]\d+[-./]\d+( ([01]?\d|2[0-3]):\d\d(:\d\d)?( [AP]M)?)?")
    tidied, shift = _tidied(left[~is_tidy & left.str.contains(r"\d")], zones)
    elapsed = _times_of_day(tidied)
    left, spellings = pd.concat([left[is_tidy], tidied[elapsed.isna()]]), 0
    while len(left) and (spellings := spellings + 1) <= MAX_SPELLINGS:
        parsed, order = _like_the_first(left, order)
        found[parsed.index] = parsed
        left = left[parsed.isna() & (left.index != left.index[0])]
    has_dates = found.count() > elapsed.count()
    found = found if has_dates else elapsed.reindex(found.index)
    return Times(np.asarray(found + shift.reindex(found.index, fill_value=0), float), bool(has_dates), order)


def _tidied(words: "pd.Series[str]", zones: Mapping[str, float]) -> tuple["pd.Series[str]", "pd.Series[float]"]:
    """In spellings that pandas reads, and the seconds to add for a zone's name or for ``24:00``."""
    plain = pc.utf8_normalize(pa.array(words, pa.string()), "NFKC")
    for pattern, replacement in _REWRITES:
        plain = pc.replace_substring_regex(plain, pattern, replacement)
    zoned = r"(?P<time>:\d\d\S*(?: [AP]M)?) (?P<zone>[A-Z]{3,5})(?P<year>(?: \d{4})?)$"
    hours = pc.extract_regex(plain, zoned).flatten()[1].to_pandas().map(zones).fillna(0).to_numpy(float)
    shift = DAY * cells.as_array(pc.match_substring_regex(plain, r"[ T]24:00")) - HOUR * hours
    plain = pc.replace_substring_regex(pc.replace_substring_regex(plain, zoned, r"\1\3"), r"([ T])24:00", r"\100:00")
    return plain.to_pandas().set_axis(words.index), pd.Series(shift, words.index)


def _times_of_day(words: "pd.Series[str]") -> "pd.Series[float]":
    """``14:30``, ``2:30:15 PM``, ``130:00:00``, ``59:58.5`` (minutes and seconds), ``1 days 02:00:00``, ``PT5S``."""
    whole = pa.array(words.str.replace(r"^(\d+:\d\d\.\d+)$", r"0:\1", regex=True), pa.string())
    whole = pc.replace_substring_regex(whole, r"^0:(\d):", r"0:0\1:")
    *parts, half = pc.extract_regex(whole, _TIME_OF_DAY).flatten()
    hours, minutes, seconds = (cells.as_array(pc.utf8_lpad(part, 1, "0").cast(pa.float64())) for part in parts)
    morning, afternoon = (cells.as_array(pc.equal(half, name).fill_null(False)) for name in ("AM", "PM"))
    hours = np.where(morning | afternoon, hours % 12 + 12 * afternoon, hours)
    found = pd.Series(HOUR * hours + 60 * minutes + seconds, words.index)
    durations = words[words.str.match(r"-?\d+ days?|P[T\d]")]
    return found.fillna(pd.to_timedelta(durations, errors="coerce").dt.total_seconds())


def _like_the_first(words: "pd.Series[str]", order: str | None) -> tuple["pd.Series[float]", str | None]:
    first = words.iloc[0]
    if re.match(r"\d{4}-\d\d-\d\d|\d{8}T", first) and pd.notna(_parse(words[:1], "ISO8601").iloc[0]):
        return _parse(words, "ISO8601"), order
    spelling = _spelling(first)
    if not re.match(r"%[dm]\W%[dm]\W%[yY]", spelling):
        return _parse(words, spelling), order
    rest = spelling[5:]
    readings = {"day-first": f"%d{spelling[2]}%m{rest}", "month-first": f"%m{spelling[2]}%d{rest}"}
    parsed = {name: _parse(words, pattern) for name, pattern in readings.items()}
    day, month = parsed.values()
    if rest[2] == "y":
        year = _parse(words, f"%y{spelling[2]}%m{rest[0]}%d{rest[3:]}")
        if order == "year-first":
            return year, order
        usual = day if day.count() >= month.count() else month
        if not order and year.count() >= usual.count() and 20 * year.std() < usual.std():
            raise InputError(
                f"In dates such as {first!r}, the year may come first. Give --dates year-first or day-first."
            )
    order = None if order == "year-first" else order
    shown = [name for name, found in parsed.items() if (found.notna() & (day.isna() | month.isna())).any()]
    if len(shown) == 2 or not (shown or order or day.equals(month)):
        raise InputError(
            f"Dates such as {first!r} have the day first in some rows and the month first in others."
            if shown
            else f"In dates such as {first!r}, the day or the month may come first. "
            "Give --dates day-first or --dates month-first."
        )
    order = shown[0] if shown else order
    return parsed[order or "day-first"], order


def _spelling(word: str) -> str:
    """pandas knows neither two-digit years nor every AM and PM, so the date and the time are spelt apart."""
    if re.fullmatch(r"\w{3} \w{3} \d+ \d\d:\d\d:\d\d \d{4}", word):
        return "%a %b %d %H:%M:%S %Y"
    parts = re.fullmatch(r"(.*?)([T\s,]+\d{1,2}:\d\d.*)?", word, re.DOTALL)
    assert parts
    date, clock = parts[1], parts[2] or ""
    short = re.fullmatch(r"(\d{1,2}[-./ ]\w{1,9}[-./ ])(\d\d)", date)
    with warnings.catch_warnings(action="ignore"):
        spelling = guess_datetime_format(f"{short[1]}20{short[2]}" if short else date)
    clock = clock.replace("%", "%%")
    hour = "%I" if re.search("[AP]M", clock) else "%H"
    for pattern, code in [
        (r"\d{1,2}:\d\d", f"{hour}:%M"),
        (r"(?<=%M:)\d\d", "%S"),
        (r"(?<=%S\.)\d+", "%f"),
        ("[AP]M", "%p"),
        (r"Z$|[-+]\d\d:?\d\d$", "%z"),
    ]:
        clock = re.sub(pattern, code, clock, count=1)
    return (spelling or "%Y-%m-%d").replace("%Y", "%y" if short else "%Y") + clock


def _parse(words: "pd.Series[str]", spelling: str) -> "pd.Series[float]":
    dates = pd.to_datetime(words, format=spelling, errors="coerce", utc=True)
    return pd.Series(_from_arrow(pa.array(dates)), words.index)


def from_digits(numbers: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """Seconds, if all numbers are dates run together, such as 20240301 or 20240301143000."""
    known = np.isfinite(numbers)
    low, high = np.min(numbers, where=known, initial=np.inf), np.max(numbers, where=known, initial=0)
    for digits, spelling in [(8, "%Y%m%d"), (12, "%Y%m%d%H%M"), (14, "%Y%m%d%H%M%S")]:
        if 1990 <= low / 10 ** (digits - 4) <= high / 10 ** (digits - 4) < 2100:
            found = np.array(_parse(cells.text(pa.array(numbers)).to_pandas(), spelling), float)
            return found if np.isfinite(found[known]).all() else None
    return None


def time_from_digits(numbers: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """Seconds, if all numbers are times of day run together, such as 143000 or 1430."""
    known = numbers[np.isfinite(numbers)]
    scale = 100 if known.max(initial=0) < 2400 else 1
    if known.max(initial=0) < 100 or not all((scale * known % unit < 0.6 * unit).all() for unit in (100, 10_000)):
        return None
    hours, rest = np.divmod(scale * numbers, 10_000)
    return np.asarray(HOUR * hours + 60 * (rest // 100) + rest % 100) if np.nanmax(hours) < 24 else None

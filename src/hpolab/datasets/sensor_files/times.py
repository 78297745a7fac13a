"""Dates and times of day, as seconds."""

import re
import warnings

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from hpolab.errors import InputError

MAX_SPELLINGS = 12


def seconds(words: "pd.Series[str]", order: str | None) -> tuple[NDArray[np.float64], str | None]:
    """NaN for what is no time. With them comes ``day-first`` or ``month-first``, if given or shown by the dates."""
    found = pd.Series(np.nan, words.index)
    left, spellings = words.dropna(), 0
    while len(left) and (spellings := spellings + 1) <= MAX_SPELLINGS:
        parsed, order = _like_the_first(left, order)
        found[parsed.index] = parsed
        left = left[parsed.isna() & (left != left.iloc[0])]
    return np.asarray(found, dtype=float), order


def _like_the_first(words: "pd.Series[str]", order: str | None) -> tuple["pd.Series[float]", str | None]:
    first = words.iloc[0]
    if re.fullmatch(r"\d+:\d\d:\d\d(\.\d+)?", first):
        return pd.to_timedelta(words, errors="coerce").dt.total_seconds(), order
    if re.match(r"\d{4}-\d\d-\d\d", first) and pd.notna(_parse(words[:1], "ISO8601").iloc[0]):
        return _parse(words, "ISO8601"), order
    spelling = _spelling(first)
    if not re.match(r"%[dm]\W%[dm]\W%[yY]", spelling):
        return _parse(words, spelling), order
    rest = spelling[5:]
    readings = {"day-first": f"%d{spelling[2]}%m{rest}", "month-first": f"%m{spelling[2]}%d{rest}"}
    parsed = {name: _parse(words, pattern) for name, pattern in readings.items()}
    day, month = parsed.values()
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
    parts = re.fullmatch(r"(.*?)([T\s,]+\d{1,2}:\d\d.*)?", word, re.DOTALL)
    assert parts
    date, clock = parts[1], parts[2] or ""
    short = re.fullmatch(r"(\d{1,2}[-./ ]\w{1,9}[-./ ])(\d\d)", date)
    with warnings.catch_warnings(action="ignore"):
        spelling = guess_datetime_format(f"{short[1]}20{short[2]}" if short else date)
    hour = "%I" if re.search("[ap]m", clock, re.IGNORECASE) else "%H"
    for pattern, code in [
        (r"\d{1,2}:\d\d", f"{hour}:%M"),
        (r"(?<=%M:)\d\d", "%S"),
        (r"(?<=%S[.,])\d+", "%f"),
        ("[AaPp][Mm]", "%p"),
        (r"Z$|[-+]\d\d:?\d\d$", "%z"),
    ]:
        clock = re.sub(pattern, code, clock, count=1)
    return (spelling or "%Y").replace("%Y", "%y" if short else "%Y") + clock


def _parse(words: "pd.Series[str]", spelling: str) -> "pd.Series[float]":
    dates = pd.to_datetime(words, format=spelling, errors="coerce", utc=True)
    return (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds()

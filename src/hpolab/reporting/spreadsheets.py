"""CSV in which text stays text."""

import re
from typing import Any

import pandas as pd

_FORMULA = re.compile(r"[=@\t\r]|[-+](?![\d.]+( \([-+\d.e]+ to [-+\d.e]+\))?$)")


def _guarded(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def as_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front. A signed number is none."""
    return table.map(_guarded).rename(columns=_guarded).to_csv(index=False, float_format="%.8g", lineterminator="\n")

"""Tell numbers, words and gaps apart in a table's cells."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hpolab.errors import InputError

GAPS = ["", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", "\\n", "-", "--", "–", "—", "?", "."]
_SPELLINGS = {
    mark: rf"^[-+]?((\d+|[1-9]\d{{0,2}}([{group} ']\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"
    for mark, group in [(".", ","), (",", ".")]
}
_REWRITES = [("[−–]", "-"), ("’", "'"), ("[$€£] ?", ""), (r"^\((.*\d)\)$", r"-\1"), (r"^(.*\d)-$", r"-\1")]
_WITH_UNIT = r"^(?P<number>[-−–+\d.,' ]*\d)(?P<unit> ?[%°]\pL?| \pL[\pL/]*)$"


class Column(NamedTuple):
    """A cell is a number, a word, or neither: a gap."""

    numbers: NDArray[Any]
    words: Any
    """An Arrow array of text, null where there is no word."""


def text(cells: Any) -> Any:
    """Trimmed, and null where empty."""
    trimmed = pc.utf8_trim_whitespace(pc.cast(cells, pa.string()))
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed)


def columns(path: Path, cells: Mapping[str, Any], decimal: str | None, dtypes: Mapping[str, Any]) -> dict[str, Column]:
    """One file's columns share a decimal mark, which any cell that fits only one of them gives away."""
    found, spelt = {}, {}
    for name, column in cells.items():
        try:
            if pa.types.is_temporal(column.type) or pa.types.is_boolean(column.type):
                raise pa.ArrowInvalid
            found[name] = Column(_numbers(column, dtypes[name]), pa.nulls(len(column), pa.string()))
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            spelt[name] = _Spelt(column)
    if any(pc.any(column.comma).as_py() for column in spelt.values()) or decimal == ",":
        spelt |= {name: _Spelt(cells[name]) for name in found if pa.types.is_string(cells[name].type)}
    mark = decimal or _mark(path, spelt)
    found |= {name: column.read(mark, dtypes[name]) for name, column in spelt.items()}
    return {name: found[name] for name in cells}


def _numbers(cells: Any, dtype: Any) -> NDArray[Any]:
    with np.errstate(over="ignore"):
        numbers = pc.cast(cells, pa.float64(), safe=False).to_numpy(zero_copy_only=False).astype(dtype)
    return np.where(np.isfinite(numbers), numbers, np.nan)


class _Spelt:
    """A column that holds more than plain numbers. Each distinct cell is looked at once."""

    def __init__(self, cells: Any) -> None:
        encoded = text(cells).combine_chunks().dictionary_encode()
        self.distinct, self._places = pc.utf8_normalize(encoded.dictionary, "NFKC"), encoded.indices
        self._bare = self.distinct
        units = pc.extract_regex(self._bare, _WITH_UNIT).drop_null().field("unit").unique()
        for pattern, plain in _REWRITES + ([(_WITH_UNIT, r"\1")] if len(units) == 1 else []):
            self._bare = pc.replace_substring_regex(self._bare, pattern, plain)
        self.fits = {mark: pc.match_substring_regex(self._bare, pattern) for mark, pattern in _SPELLINGS.items()}
        self.comma = pc.and_(pc.match_substring(self._bare, ","), pc.or_(*self.fits.values()))

    def only(self, mark: str) -> bool:
        return bool(pc.any(pc.and_not(self.fits[mark], self.fits[".,".replace(mark, "")])).as_py())

    def read(self, mark: str, dtype: Any) -> Column:
        """A cell that only the other mark makes a number is still that number."""
        numbers = np.full(len(self.distinct) + 1, np.nan, dtype)
        for tried in (".,".replace(mark, ""), mark):
            bare = pc.replace_substring_regex(self._bare.filter(self.fits[tried]), f"[^-+0-9eE{tried}]|^[+]", "")
            numbers[np.flatnonzero(self.fits[tried])] = _numbers(pc.replace_substring(bare, ",", "."), dtype)
        no_word = pc.or_(pc.or_(*self.fits.values()), pc.is_in(pc.utf8_lower(self.distinct), pa.array(GAPS)))
        places = self._places.fill_null(-1).to_numpy()
        return Column(numbers[places], pc.if_else(no_word, None, self.distinct).take(self._places))


def _mark(path: Path, spelt: Mapping[str, _Spelt]) -> str:
    shown = [mark for mark in ".," if any(column.only(mark) for column in spelt.values())]
    for name, column in spelt.items() if len(shown) != 1 else ():
        if len(doubtful := column.distinct.filter(pc.and_(column.comma, pc.and_(*column.fits.values())))):
            raise InputError(
                f"In {path}, {name} has the value {doubtful[0].as_py()!r}, whose comma may be a decimal mark or may "
                "group thousands. Give the decimal mark: --decimal , or --decimal ."
            )
    return shown[0] if shown else "."

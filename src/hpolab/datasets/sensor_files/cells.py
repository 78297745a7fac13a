"""Tell numbers, words and gaps apart in a column, which may come in pieces from many files."""

import re
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hpolab.datasets.sensor_files import units
from hpolab.errors import InputError

GAPS = ["", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", "\\n", "-", "--", "–", "—", "?", "."]
OTHER_MARK = {".": ",", ",": "."}
_SPELLINGS = {
    mark: rf"^[-+]?((\d+|[1-9]\d{{0,2}}([{group} ']\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"
    for mark, group in OTHER_MARK.items()
}
_AMBIGUOUS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_REWRITES = [
    ("[−–]", "-"),
    ("’", "'"),
    (r"^\((.*\d)\)$", r"-\1"),
    (r"^(.*\d)-$", r"-\1"),
    (r"(\d)[dD]([-+]\d)", r"\1e\2"),
]
_WITH_UNIT = (
    r"^(?P<sign>-?)(?P<currency>[$€£¥]?) ?(?P<number>[-+\d.,' ]*\d(?:[eE][-+]?\d+)?)"
    r"(?P<unit> ?(?:[%‰°$€£¥\pL][\pL/%·^23]*)?)$"
)
Rows = slice | NDArray[np.intp]


class Piece(NamedTuple):
    """One file's part of a column."""

    file: int
    rows: Rows
    """Counted through all files."""
    cells: Any
    """NumPy numbers, if all are plain ones; otherwise Arrow text, as places in a dictionary."""
    mark: str = ""
    """The decimal mark of those plain numbers, if they show one."""


def text(cells: Any) -> Any:
    """Trimmed, and null where empty. A whole number is written out in full."""
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
        whole = pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), 2.0**62))
        cells = pc.coalesce(pc.if_else(whole, cells, None).cast(pa.int64()).cast(pa.string()), cells.cast(pa.string()))
    trimmed = pc.utf8_trim_whitespace(cells.cast(pa.string()))
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed)


def as_array(cells: Any) -> NDArray[Any]:
    return np.asarray(cells.to_numpy(zero_copy_only=False))


def _floats(cells: Any) -> NDArray[np.float64]:
    return as_array(cells.cast(pa.float64(), safe=False))


def _plain(cells: Any) -> tuple[NDArray[Any], str] | None:
    """The quick way, for cells that are all numbers and leave no doubt about their decimal mark."""
    if pa.types.is_duration(cells.type):
        return _floats(cells.cast(pa.int64())) / {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[cells.type.unit], ""
    if not pa.types.is_string(cells.type):
        typed = (
            as_array(cells)
            if cells.type == pa.float32()
            else None
            if pa.types.is_temporal(cells.type)
            else _floats(cells)
        )
        return None if typed is None else (typed, "")
    if (numbers := _cast(cells)) is None:
        cells = pc.utf8_trim_whitespace(cells)
        has_both = all(pc.any(pc.match_substring(cells, mark)).as_py() for mark in ".,")
        if has_both or (numbers := _cast(pc.replace_substring(cells, ",", "."))) is None:
            return None
    some = numbers[:: (stride := len(numbers) // 500 + 1)]
    sample = cells[stride * int(np.argmax(np.abs(some - np.rint(some)) > 0))].as_py() or ""
    mark = next((mark for mark in ".," if mark in sample), "")
    if mark and not re.match(_AMBIGUOUS, sample):
        return numbers, mark
    if not (np.abs(numbers) < 1000).any() or (pc.max(pc.binary_length(cells)).as_py() or 0) < 5:
        return numbers, mark
    ambiguous = pc.sum(pc.match_substring_regex(cells, _AMBIGUOUS)).as_py()
    return (
        (numbers, mark)
        if not ambiguous or (mark and pc.sum(pc.match_substring(cells, mark)).as_py() > ambiguous)
        else None
    )


def _cast(cells: Any) -> NDArray[np.float64] | None:
    with suppress(pa.ArrowInvalid):
        if len(cells) > 20_000:
            _floats(cells[:100])  # A cast that fails is slow, so let it fail early.
        return _floats(cells)
    return None


def _compact(numbers: NDArray[Any]) -> NDArray[Any]:
    """In single precision, if that loses nothing."""
    single = numbers.astype(np.float32)
    return single if (single == numbers).all() else numbers


class Column:
    """A cell is a number, a word, or neither: a gap."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.pieces: list[Piece] = []
        self.declared: dict[str, str] = {}
        """The units that the files give it, each with a file that does."""
        self.marks: dict[int, str] = {}
        """The decimal mark in each file whose cells leave it open."""

    @np.errstate(invalid="ignore", over="ignore")
    def add(self, file: int, rows: Rows, cells: Any) -> None:
        if plain := _plain(cells):
            numbers, mark = plain
            self.pieces.append(Piece(file, rows, _compact(numbers), mark))
        else:
            self.pieces.append(Piece(file, rows, pa.chunked_array(text(cells)).combine_chunks().dictionary_encode()))

    @cached_property
    def spelt(self) -> "Spelt":
        return Spelt([piece for piece in self.pieces if not isinstance(piece.cells, np.ndarray)])

    @cached_property
    def _plain_pieces(self) -> list[Piece]:
        return [piece for piece in self.pieces if isinstance(piece.cells, np.ndarray)]

    @cached_property
    def is_text(self) -> bool:
        """If most cells are words; but a few words among many different numbers are a sensor's complaints."""
        spelt = self.spelt
        if not spelt.is_word.any():
            return False
        plain = np.concatenate([[], *(piece.cells for piece in self._plain_pieces)])
        if spelt.counts[spelt.is_word].sum() <= spelt.counts[spelt.is_number].sum() + np.isfinite(plain).sum():
            return False
        n_numbers = len(pd.unique(plain)) + len(spelt.distinct.filter(spelt.is_number).unique())
        return n_numbers <= 20 * self.n_words

    @cached_property
    def n_words(self) -> int:
        """Different ones."""
        return len(self.spelt.distinct.filter(self.spelt.is_word).unique())

    def shown_marks(self) -> dict[int, set[str]]:
        """For each file, the decimal marks that some cell cannot be read without."""
        shown = {piece.file: {piece.mark} for piece in self._plain_pieces if piece.mark}
        for mark in ".," if self.spelt.pieces else "":
            only = np.isfinite(self.spelt.numbers[mark]) & np.isnan(self.spelt.numbers[OTHER_MARK[mark]])
            for file in np.unique(self.spelt.files[only]).tolist():
                shown.setdefault(file, set()).add(mark)
        return shown

    def unit(self, remembered: str | None = None) -> str | None:
        """Its one unit, if any is written."""
        found = self.declared | dict.fromkeys(self.spelt.units, "its cells")
        found |= {remembered: "the training files"} if remembered else {}
        distinct = {units.canonical(unit): unit for unit in found if unit.lower() not in GAPS}
        if len(distinct) > 1:
            first, second = list(distinct.values())[:2]
            raise InputError(
                f"{self.name} is in {first} in {found[first]}, and in {second} in {found[second]}. "
                "Convert it to one unit."
            )
        return next(iter(distinct.values()), None)

    def numbers(
        self, places: NDArray[np.intp], size: int, room: NDArray[np.float64] | None = None
    ) -> NDArray[np.float64]:
        """The number of row ``i`` goes to ``places[i]``, or nowhere if that is −1. All else is NaN.

        ``room`` for ``size + 1`` numbers is overwritten, which is quicker than fresh memory.
        """
        numbers = np.empty(size + 1) if room is None else room
        numbers.fill(np.nan)
        for piece in self._plain_pieces:
            numbers[places[piece.rows]] = piece.cells
        for piece, (start, end) in zip(self.spelt.pieces, self.spelt.spans, strict=True):
            mark = self.marks.get(piece.file, ".")
            first, second = (self.spelt.numbers[tried][start:end] for tried in (mark, OTHER_MARK[mark]))
            numbers[places[piece.rows]] = np.append(np.where(np.isnan(first), second, first), np.nan)[_indices(piece)]
        numbers[np.isinf(numbers)] = np.nan
        return numbers[:size]

    def strays(self) -> tuple[int, str]:
        """The number of words, and one of them."""
        words = self.spelt.distinct.filter(self.spelt.is_word)
        return int(self.spelt.counts[self.spelt.is_word].sum()), words[0].as_py() if len(words) else ""

    def words(self, places: NDArray[np.intp], size: int) -> tuple[NDArray[np.int32], list[str]]:
        """Every cell as a word, placed as by :meth:`numbers`: its place in a list of words, or −1 if it is empty."""
        codes, spelt = np.full(size + 1, -1, np.int32), self.spelt
        plain = [pa.array(piece.cells, from_pandas=True).dictionary_encode() for piece in self._plain_pieces]
        as_number = pa.array(np.fmin(*spelt.numbers.values()), from_pandas=True).cast(pa.string())
        is_bare = pc.match_substring_regex(spelt.distinct, r"^[-+]?\d{0,15}([.,]\d*)?([eE]-\d+)?$")
        spellings = [pc.if_else(pc.and_(is_bare, as_number.is_valid()), as_number, spelt.distinct)]
        spellings += [cells.dictionary.cast(pa.float64()).cast(pa.string()) for cells in plain]
        vocabulary, start = pa.concat_arrays(spellings).dictionary_encode(), 0
        encoded = [piece._replace(cells=cells) for piece, cells in zip(self._plain_pieces, plain, strict=True)]
        for piece in [*spelt.pieces, *encoded]:
            end = start + len(piece.cells.dictionary)
            codes[places[piece.rows]] = np.append(vocabulary.indices[start:end], np.int32(-1))[_indices(piece)]
            start = end
        return codes[:size], vocabulary.dictionary.to_pylist()


def _indices(piece: Piece) -> NDArray[np.int32]:
    return as_array(piece.cells.indices.fill_null(-1))


class Spelt:
    """The distinct cells of the pieces that hold more than plain numbers, one piece after another."""

    def __init__(self, pieces: list[Piece]) -> None:
        sizes = [len(piece.cells.dictionary) for piece in pieces]
        self.pieces, ends = pieces, np.cumsum(sizes, dtype=int)
        self.spans = list(zip(ends - sizes, ends, strict=True))
        self.files = np.repeat([piece.file for piece in pieces], sizes)
        counts = [
            np.bincount(_indices(piece) + 1, minlength=size + 1)[1:] for piece, size in zip(pieces, sizes, strict=True)
        ]
        self.counts = np.concatenate([np.zeros(0, int), *counts])
        distinct = pa.concat_arrays([pa.array([], pa.string()), *(piece.cells.dictionary for piece in pieces)])
        self.distinct = pc.utf8_normalize(distinct, "NFKC")
        bare = self.distinct
        for pattern, plain in _REWRITES:
            bare = pc.replace_substring_regex(bare, pattern, plain)
        self.units: list[str] = []
        bare = self._without_units(bare)
        self.numbers = {mark: _read(bare, mark) for mark in ".,"}
        """What each cell is with each decimal mark; NaN where that makes no number of it."""
        self.is_number = ~np.isnan(np.fmin(*self.numbers.values()))
        self.is_ambiguous = (self.numbers["."] < self.numbers[","]) | (self.numbers["."] > self.numbers[","])
        self.is_word = ~self.is_number & ~as_array(pc.is_in(pc.utf8_lower(self.distinct), pa.array(GAPS)))

    def _without_units(self, cells: Any) -> Any:
        """``5 bar`` is a number, but ``1A`` and ``1B`` are words, and so is a rare ``2 errors``."""
        parts = pc.extract_regex(cells, _WITH_UNIT)
        sign, currency, number, unit = parts.flatten()
        suffixes = pc.utf8_trim_whitespace(pc.binary_join_element_wise(currency, unit, ""))
        found = [suffix for suffix in suffixes.unique().to_pylist() if suffix]
        if not found:
            return cells
        self.units = list(filter(units.is_known, found))
        with_unit = pc.not_equal(suffixes, "").fill_null(False)
        are_most = 2 * pc.sum(with_unit).as_py() > len(cells)
        stands_apart = pc.any(pc.match_substring_regex(cells.filter(with_unit), r"[., %°$€£¥]")).as_py()
        is_measured = len(number.unique()) > 12 and len(found) <= 4
        if are_most and stands_apart and (len(found) == 1 or is_measured):
            self.units = found
        elif not stands_apart and (self.units != found or (max(map(len, found)) == 1 and not is_measured)):
            self.units = []
        bare = pc.binary_join_element_wise(sign, number, "")
        return pc.if_else(pc.is_in(suffixes, pa.array(self.units, pa.string())), bare, cells)


def _read(cells: Any, mark: str) -> NDArray[np.float64]:
    fits, numbers = pc.match_substring_regex(cells, _SPELLINGS[mark]), np.full(len(cells), np.nan)
    digits = cells.filter(fits)
    for sign in (OTHER_MARK[mark], " ", "'"):
        digits = pc.replace_substring(digits, sign, "")
    numbers[as_array(fits)] = _floats(pc.replace_substring(digits, ",", "."))
    return numbers

"""Settle whether ``1.234`` and ``1,234`` are a little over one, or over a thousand."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from hpolab.datasets.sensor_files.cells import OTHER_MARK, Column
from hpolab.datasets.sensor_files.habits import Written
from hpolab.datasets.sensor_files.header import Table, plain
from hpolab.errors import InputError


def _single(marks: Iterable[str]) -> str | None:
    distinct = set(marks)
    return distinct.pop() if len(distinct) == 1 else None


class Marks:
    """The decimal marks that the files show. ``earlier`` has those of other files, by their separator."""

    def __init__(
        self,
        columns: Iterable[Column],
        tables: Sequence[Table],
        given: str | None,
        remembered: Mapping[str, Written] | None,
        earlier: Mapping[str, set[str]],
    ) -> None:
        self._tables, self._given, self._remembered = tables, given, remembered
        self._shown = {column.name: column.shown_marks() for column in columns if not column.is_text}
        self.written: dict[str, Written] = {}
        self._in_file: dict[int, set[str]] = defaultdict(set)
        self._changed: dict[int, set[str]] = defaultdict(set)
        self.by_separator: dict[str, set[str]] = defaultdict(set, {sign: set(earlier[sign]) for sign in earlier})
        for name, shown in self._shown.items():
            before = self._before(name).mark
            for file, marks in shown.items():
                self._in_file[file] |= marks
                self.by_separator[tables[file].separator] |= marks
                self._changed[file] |= marks - {before} if before else set()

    def _before(self, name: str) -> Written:
        return (self._remembered or {}).get(plain(name), Written())

    def settle(self, column: Column) -> None:
        """Fill in the column's marks and note how it is written, or refuse it."""
        spelt, before = column.spelt, self._before(column.name)
        shown = self._shown.get(column.name) or column.shown_marks()
        in_column = {(self._tables[file].separator, mark) for file, marks in shown.items() for mark in marks}
        for piece, (start, end) in zip(spelt.pieces, spelt.spans, strict=True):
            if not (ambiguous := spelt.is_ambiguous[start:end]).any():
                continue
            table, here, in_file = (
                self._tables[piece.file],
                _single(shown.get(piece.file, ())),
                _single(self._in_file[piece.file]),
            )
            example = spelt.distinct[start + int(ambiguous.argmax())].as_py()
            if self._given:  # A file that plainly has the other mark throughout keeps it.
                mark: str | None = here if here and here == in_file else self._given
            elif not (mark := here):
                mark = self._likeliest(piece.file, before, in_column, example)
                readings = {tried: spelt.numbers[tried][start:end] for tried in ".,"}
                is_plain = in_file and self._remembered is None
                if (
                    mark
                    and not is_plain
                    and _is_doubtful(readings[mark], readings[OTHER_MARK[mark]], ambiguous, before.size)
                ):
                    mark = None
            if not mark:
                raise InputError(
                    f"In {table.origin}, {column.name} has the value {example!r}, whose "
                    f"{'point' if '.' in example else 'comma'} may be a decimal mark or may group thousands. "
                    "Give the decimal mark: --decimal , or --decimal ."
                )
            column.marks[piece.file] = mark
        _check_percent(column, before)
        used = [*column.marks.values(), *(mark for marks in shown.values() for mark in marks)]
        usual = _single(used or (mark for marks in self._in_file.values() for mark in marks))
        self.written[plain(column.name)] = Written(usual, column.unit(before.unit))

    def _likeliest(self, file: int, before: Written, in_column: set[tuple[str, str]], example: str) -> str | None:
        """The mark of a column that shows none in this file. Files with the same separator are taken to agree."""
        separator = self._tables[file].separator
        if before.mark:
            return _single(self._changed[file]) or before.mark
        return (
            _single(self._in_file[file])
            or _single(mark for other, mark in in_column if other == separator)
            or (separator != "," and _single(self.by_separator[separator]))
            or ("." if "." in example and (self._remembered is not None or separator != ";") else None)
        )


def _check_percent(column: Column, before: Written) -> None:
    """A spreadsheet saves one and the same cell as 45% or as 0.45."""
    spelt, size = column.spelt, before.size or 0
    if "%" not in (*spelt.units, before.unit):
        return
    plain = [
        np.nanmax(np.abs(piece.cells), initial=0) for piece in column.pieces if isinstance(piece.cells, np.ndarray)
    ]
    in_percent = np.nanmax(spelt.numbers["."], initial=0) if "%" in spelt.units else size if before.unit == "%" else 0
    as_fractions = any(0 < largest <= 1 for largest in plain) or (not before.unit and 0 < size <= 1)
    if in_percent > 2 and as_fractions and not column.declared:
        raise InputError(f"{column.name} is written both in per cent and as fractions of 1. Convert it to one unit.")


def _is_doubtful(chosen: np.ndarray, other: np.ndarray, ambiguous: np.ndarray, size: float | None) -> bool:
    """Whether the other reading fits far better: with the training files, or else with the cells around it."""
    largest, alternative = np.abs(chosen[ambiguous]).max(), np.abs(other[ambiguous]).max()
    if size:
        return bool(abs(np.log10(largest / size)) > 2 and abs(np.log10(alternative / size)) < 0.7)
    clear = np.abs(chosen[~ambiguous & np.isfinite(chosen)])
    return bool(
        largest < alternative and len(clear) and np.median(clear) > max(100, 10 * np.median(np.abs(chosen[ambiguous])))
    )

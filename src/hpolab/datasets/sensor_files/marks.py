"""Settle whether ``1.234`` and ``1,234`` are a little over one, or over a thousand."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hpolab.datasets.sensor_files.cells import OTHER_MARK, Column
from hpolab.datasets.sensor_files.header import Table, plain
from hpolab.errors import InputError


@dataclass(frozen=True)
class Written:
    """How a column of numbers was written in the training files."""

    mark: str | None = None
    unit: str | None = None
    size: float | None = None
    """Its largest magnitude."""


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

    def settle(self, column: Column) -> Written:
        """Fill in the column's marks, or refuse it. Returns its usual mark and its unit."""
        spelt, before = column.spelt, self._before(column.name)
        shown = self._shown.get(column.name) or column.shown_marks()
        elsewhere = {(self._tables[file].separator, mark) for file, marks in shown.items() for mark in marks}
        for piece, (start, end) in zip(spelt.pieces, spelt.spans, strict=True):
            if not (ambiguous := spelt.is_ambiguous[start:end]).any():
                continue
            file, separator = piece.file, self._tables[piece.file].separator
            here, in_file = _single(shown.get(file, ())), _single(self._in_file[file])
            if self._given:
                column.marks[file] = here if here and here == in_file else self._given
                continue
            example = spelt.distinct[start + int(ambiguous.argmax())].as_py()
            sign, readings = "." if "." in example else ",", {mark: spelt.numbers[mark][start:end] for mark in ".,"}
            mark = here or (before.mark and (_single(self._changed[file]) or before.mark)) or in_file
            mark = mark or _single(mark for other, mark in elsewhere if other == separator)
            if not mark and separator != ",":
                mark = _single(self.by_separator[separator])
            if not mark and sign == "." and (self._remembered is not None or separator != ";"):
                mark = "."
            if mark and not here and _is_doubtful(readings[mark], readings[OTHER_MARK[mark]], ambiguous, before.size):
                mark = mark if self._remembered is None and in_file else None
            if not mark:
                raise InputError(
                    f"In {self._tables[file].origin}, {column.name} has the value {example!r}, whose "
                    f"{'point' if sign == '.' else 'comma'} may be a decimal mark or may group thousands. "
                    "Give the decimal mark: --decimal , or --decimal ."
                )
            column.marks[file] = mark
        used = [*column.marks.values(), *(mark for marks in shown.values() for mark in marks)]
        usual = _single(used or (mark for marks in self._in_file.values() for mark in marks))
        return Written(usual, column.unit(before.unit))


def _is_doubtful(chosen: np.ndarray, other: np.ndarray, ambiguous: np.ndarray, size: float | None) -> bool:
    """Whether the other reading fits far better: with the training files, or else with the cells around it."""
    largest, alternative = np.abs(chosen[ambiguous]).max(), np.abs(other[ambiguous]).max()
    if size:
        return bool(abs(np.log10(largest / size)) > 2 and abs(np.log10(alternative / size)) < 0.7)
    clear = np.abs(chosen[~ambiguous & np.isfinite(chosen)])
    return bool(
        largest < alternative and len(clear) and np.median(clear) > max(100, 10 * np.median(np.abs(chosen[ambiguous])))
    )

"""What a model remembers of how its training files were written, beyond their layout."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

TimeKind = Literal["numbers", "dates", "times of day", "rows"]
"""Durations count as times of day, and ``rows`` stands for no time column."""


@dataclass(frozen=True)
class Written:
    """How a column of numbers was written."""

    mark: str | None = None
    unit: str | None = None
    size: float | None = None
    """Its largest magnitude."""


class Break(NamedTuple):
    """A pause longer than this ends a run, if so many rows stand on each side of it."""

    pause: float
    rows: float


@dataclass(frozen=True)
class Habits:
    time_kind: TimeKind
    written: dict[str, Written] = field(default_factory=dict)
    """By each column's plain name."""
    chronological: bool = True
    """Whether one clock goes on from run to run."""
    breaks: list[Break] = field(default_factory=list)
    identifiers: list[str] = field(default_factory=list)
    """The columns of the readings that name a machine or a lot."""
    file_column: str = "file"
    """What the names of the runs are called, where each file is one."""
    ignored: list[str] = field(default_factory=list)
    version_1: bool = False
    """A model of format version 1 remembers only whether its times were numbers."""

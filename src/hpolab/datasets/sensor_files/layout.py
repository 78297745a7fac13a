"""How the files are laid out, and the options that say so. This imports nothing heavy, so ``--help`` is quick."""

from argparse import ArgumentParser
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal


@dataclass(frozen=True)
class Layout:
    """``decimal`` and ``dates`` are needed only where a file is ambiguous."""

    run: list[str]
    time: str
    decimal: Literal[".", ","] | None = None
    dates: str | None = None


def add_options(command: ArgumentParser, training: bool) -> None:
    """The argument ``readings``, and the options that :func:`take_options` collects."""
    add = command.add_argument
    add("readings", nargs="+", type=Path, metavar="READINGS", help="CSV, TSV or Parquet; or folders")
    if training:
        add("--run", dest="keys", action="append", required=True, metavar="COLUMN", help="names a run; may be repeated")
        add("--time", required=True, metavar="COLUMN", help="numbers or dates")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, if 1,234 is ambiguous")
    add("--dates", choices=["day-first", "month-first"], help="if 01/02/2024 is ambiguous")


def take_options(given: dict[str, Any]) -> dict[str, Any]:
    """Remove the layout's options from parsed arguments, and return them as keywords for :class:`Layout`."""
    options = {field.name: given.pop(field.name, None) for field in fields(Layout)} | {"run": given.pop("keys", None)}
    return {name: value for name, value in options.items() if value}

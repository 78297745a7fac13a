"""How the files are laid out, and the options that say so. This imports nothing heavy, so ``--help`` is quick."""

from argparse import ArgumentParser
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal

from hpolab.errors import InputError

DATE_ORDERS = ("day-first", "month-first", "year-first")
Names = str | list[str] | None
"""One column, several, or none."""


def listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


@dataclass(frozen=True)
class Layout:
    """Each field is the option of the same name, which docs/sensor-files.md describes."""

    run: Names = None
    time: Names = None
    decimal: Literal[".", ","] | None = None
    dates: str | None = None
    channel: Names = None
    value: str | None = None
    columns: list[str] | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if bool(self.channel) != bool(self.value):
            raise InputError("Stacked rows need both --channel, which names the sensor, and --value, its reading.")
        if len(listed(self.time)) > 2:
            raise InputError("--time may be given twice at most: for a date and for a time of day.")
        if self.decimal not in (None, ".", ",") or self.dates not in (None, *DATE_ORDERS):
            raise InputError("The decimal mark is '.' or ',', and dates are day-first, month-first or year-first.")

    @property
    def named(self) -> list[str]:
        """The columns that every file of readings must have."""
        return [name for names in (self.run, self.time, self.channel, self.value) for name in listed(names)]


def add_options(command: ArgumentParser, training: bool) -> None:
    """The argument ``readings``, and the options that :func:`take_options` collects."""
    command.add_argument("readings", nargs="+", type=Path, metavar="READINGS", help="text, Excel, Parquet; or folders")
    add = command.add_argument_group("how the files are laid out").add_argument
    column: dict[str, Any] = {"action": "append", "metavar": "COLUMN"}
    if training:
        add("--run", dest="keys", **column, help="names a run; may be repeated (default: each file is a run)")
        add("--time", **column, help="numbers or dates; twice for a date and a time of day (default: the rows' order)")
    add("--channel", **column, help="names the sensor, where rows are stacked with one reading each; may be repeated")
    add("--value", metavar="COLUMN", help="holds the reading of such a row")
    add("--columns", type=_comma_separated, metavar="A,B,...", help="the columns' names, for files without a header")
    add("--sheet", metavar="NAME", help="a workbook's sheet (default: the one that has the named columns)")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, if 1,234 is ambiguous")
    add("--dates", choices=DATE_ORDERS, help="if 01/02/2024 is ambiguous")


def _comma_separated(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def take_options(given: dict[str, Any]) -> dict[str, Any]:
    """Remove the layout's options from parsed arguments, and return them as keywords for :class:`Layout`."""
    options = {field.name: given.pop(field.name, None) for field in fields(Layout)} | {"run": given.pop("keys", None)}
    return {name: value for name, value in options.items() if value}

"""How optimizers and published configurations are called in prose, tables and figures."""

from collections.abc import Collection

NAMES = {
    "gp": "GP",
    "gp-lcb": "GP",
    "gp-lcb-ard": "GP (a length each)",
    "gp-ei": "GP-EI",
    "gp-pi": "GP-PI",
    "smac": "SMAC",
    "smac-today": "SMAC (today's)",
    "mars": "MARS",
    "tpe": "TPE",
    "frugal": "Frugal",
    "random": "Random",
    "optimum": "Optimum",
    "human": "Human",
    "human-unclipped": "Human (unclipped)",
}
DEFAULTS = "-defaults"
"""Ends the label of a backend that runs at its library's defaults."""


def name(label: str) -> str:
    plain = label.removesuffix(DEFAULTS)
    return NAMES.get(plain, plain) + (" (defaults)" if label != plain else "")


def listing(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def span(values: Collection[float], spec: str, unit: str = "") -> str:
    """Such as "from 1.5 to 2.0", or "1.5" if there is no more to say."""
    low, high = (f"{end:{spec}}{unit}" for end in (min(values), max(values)))
    return low if low == high else f"from {low} to {high}"


def duration(seconds: float) -> str:
    if seconds >= 3600:
        return f"{seconds / 3600:.1f} h"
    return f"{seconds / 60:.1f} min" if seconds >= 60 else f"{seconds:.0f} s"

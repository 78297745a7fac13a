"""Errors whose message is written for the user: the command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class HpolabError(Exception):
    """Something the user can put right."""


class InputError(HpolabError, ValueError):
    """An argument, parameter or file is not acceptable."""


class DataUnavailableError(HpolabError):
    """A data set can be neither found nor downloaded."""


class JournalError(HpolabError):
    """A journal cannot be read, written or continued."""


class SearchError(HpolabError, RuntimeError):
    """A search or an evaluation gave no result."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    names = list(known)
    close = get_close_matches(str(name), names, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(names)}."
    return InputError(f"Unknown {kind} {name!r}. {hint}")

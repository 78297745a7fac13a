"""Keep what a backend does from the rest of the process: its random draws, its warnings and its log.

Python and NumPy hold all three for the whole process, while the caller may be at work in another thread.
"""

import logging
import random
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any

import numpy as np

TURN = threading.RLock()
"""Backends work one at a time, so that each puts back the settings that the caller had."""
_thread = threading.local()


def random_state() -> np.random.RandomState | None:
    """What :data:`generator` now draws from, as the ``random_state`` of SciPy and scikit-learn."""
    return getattr(_thread, "generator", None)


class _ThreadGenerator:
    def __getattr__(self, name: str) -> Any:
        return getattr(random_state() or np.random, name)


generator: Any = _ThreadGenerator()
"""Use it like ``np.random``. In a backend it is seeded for each trial, and no other thread draws from it."""


def divert_draws(*modules: ModuleType) -> None:
    """Make a library's modules draw from :data:`generator`. Outside a search, that is still ``np.random``."""
    numpy = ModuleType("numpy")
    vars(numpy).update(vars(np), random=generator)
    for module in modules:
        vars(module)["np"] = numpy


@contextmanager
def seeded(seed: int, global_generators: bool) -> Iterator[None]:
    """Seed :data:`generator`, or else the global generators of NumPy and Python, which are put back afterwards."""
    if global_generators:
        states = np.random.get_state(), random.getstate()
        np.random.seed(seed)
        random.seed(seed)
    else:
        _thread.generator = np.random.RandomState(seed)
    try:
        yield
    finally:
        if global_generators:
            np.random.set_state(states[0])
            random.setstate(states[1])
        else:
            del _thread.generator


class _ByThread(type):
    def __subclasscheck__(cls, subclass: type) -> bool:
        return getattr(_thread, "is_quiet", False)


class _QuietThreadWarning(Warning, metaclass=_ByThread):
    """Every warning of a quiet thread is of this category, and no other warning is."""


def keep_quiet() -> None:
    """Drop this thread's warnings for good, wherever :func:`quiet_filter` holds."""
    _thread.is_quiet = True


@contextmanager
def quiet_filter() -> Iterator[None]:
    """Whoever starts threads that swap the warnings' filters, as scikit-learn does, enters this first."""
    ignore = ("ignore", None, _QuietThreadWarning, None, 0)
    filters: Any = warnings.filters
    filters.insert(0, ignore)
    try:
        yield
    finally:
        with suppress(ValueError):  # Another thread may have reset the filters.
            filters.remove(ignore)


@contextmanager
def quiet(loggers: Iterable[str] = ()) -> Iterator[None]:
    """Drop this thread's warnings, and all but the errors of the named loggers.

    ``warnings.catch_warnings`` would silence every thread, and for good if two of them overlapped.
    """
    with TURN, quiet_filter():
        levels = {logger: logger.level for logger in map(logging.getLogger, loggers)}
        was_quiet, _thread.is_quiet = getattr(_thread, "is_quiet", False), True
        for logger in levels:
            logger.setLevel(logging.ERROR)
        try:
            yield
        finally:
            _thread.is_quiet = was_quiet
            for logger, level in levels.items():
                logger.setLevel(level)

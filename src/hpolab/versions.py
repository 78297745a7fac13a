"""Our own models and scorers count in a fingerprint by a version that they declare, and not by their source."""

from collections.abc import Callable
from typing import Any

DECLARED: dict[Any, tuple[str, int]] = {}


def versioned[T](name: str, version: int) -> Callable[[T], T]:
    """Raise ``version`` whenever results change; ``tests/test_canaries.py`` fails until you do. ``name`` must stay."""

    def declare(code: T) -> T:
        DECLARED[code] = name, version
        return code

    return declare

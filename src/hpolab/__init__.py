"""Reproducible hyper-parameter optimisation. Start with :func:`hpolab.search`."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hpolab.study.search import Study, search

__all__ = ["Study", "search"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that ``import hpolab`` and ``hpolab --help`` are instant."""
    if name in __all__:
        from hpolab.study import search

        return getattr(search, name)
    raise AttributeError(f"module 'hpolab' has no attribute {name!r}")

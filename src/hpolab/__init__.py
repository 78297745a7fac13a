"""Reproducible hyper-parameter optimisation. Start with :func:`hpolab.search`."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hpolab.study.comparison import Comparison, compare
    from hpolab.study.results import Study, load
    from hpolab.study.search import search
    from hpolab.study.search_cv import SearchCV
    from hpolab.tuning.model import Model
    from hpolab.tuning.tune import tune

__all__ = ["Comparison", "Model", "SearchCV", "Study", "compare", "load", "search", "tune"]

_MODULES = {
    "Comparison": "study.comparison",
    "Model": "tuning.model",
    "SearchCV": "study.search_cv",
    "Study": "study.results",
    "compare": "study.comparison",
    "load": "study.results",
    "search": "study.search",
    "tune": "tuning.tune",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that ``import hpolab`` and ``hpolab --help`` are instant."""
    if name in _MODULES:
        return getattr(importlib.import_module(f"hpolab.{_MODULES[name]}"), name)
    raise AttributeError(f"module 'hpolab' has no attribute {name!r}")

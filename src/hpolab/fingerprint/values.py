"""Walk everything that a value refers to, down to the edge of the installed libraries."""

import ast
import dis
import hashlib
import importlib
import importlib.util
import inspect
import os
import random
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from hpolab.fingerprint import code as source


def fingerprint(value: Any) -> str:
    """Equal for two values that compute the same; an object's ``__fingerprint__()`` can speak for it.

    Installed libraries count by name alone, and what a function reads from a file, the environment
    or a random generator does not count.
    """
    return _Walk().digest(value)[:16]


def _is_library(name: str | None) -> bool:
    top = (name or "__main__").partition(".")[0]
    if top in ("hpolab", "__main__"):
        return False
    spec = getattr(sys.modules.get(top), "__spec__", None) if top in sys.modules else importlib.util.find_spec(top)
    if spec is None or spec.origin is None:
        return False
    origin = Path(spec.origin)
    installed = {"site-packages", "dist-packages"} & set(origin.parts)
    return not spec.has_location or bool(installed) or origin.is_relative_to(sysconfig.get_path("stdlib"))


class _Walk:
    def __init__(self) -> None:
        self._seen: dict[int, tuple[Any, str]] = {}  # Holds each value, so that its id is not used again.

    def digest(self, value: Any) -> str:
        if value is None or type(value) in (bool, int, float, complex, str):
            return hashlib.sha256(repr(value).encode()).hexdigest()
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "cycle"
            self._seen[id(value)] = value, hashlib.sha256(repr(self._parts(value)).encode()).hexdigest()
        return self._seen[id(value)][1]

    def _each(self, *values: Any) -> list[str]:
        return [self.digest(value) for value in values]

    def _parts(self, value: Any) -> Any:
        if hasattr(type(value), "__fingerprint__"):
            return self.digest(value.__fingerprint__())
        if type(value) in (list, tuple):
            return type(value).__name__, self._each(*value)
        if type(value) is dict:
            return "dict", [self._each(*item) for item in value.items()]
        match value:
            case bytes() | bytearray():
                return hashlib.sha256(value).hexdigest()
            case set() | frozenset():
                return "set", sorted(self._each(*value))
            case np.ndarray() | np.generic() if not np.ma.isMaskedArray(value):
                contents = value.tolist() if value.dtype.hasobject else value.tobytes()
                return str(value.dtype), value.shape, self.digest(contents)
            case pd.DataFrame():
                return self._each(value.index.to_numpy(), [(name, column.to_numpy()) for name, column in value.items()])
            case pd.Series():
                return "series", self.digest(value.to_frame())
            case ModuleType():
                return self._module(value)
            case type():
                return self._class(value)
            case MethodType():
                return self.digest(value.__func__), self._instance(value.__self__, value.__func__)
            case FunctionType():
                return self._function(value)
            case CodeType():
                return value.co_code, value.co_names, self._each(*value.co_consts)
            case partial():
                return self._each(value.func, value.args, sorted(value.keywords.items()))
            case property():
                return self.digest(value.fget)
            case cached_property():
                return self.digest(value.func)
            case Iterator():
                return "iterator"
            case random.Random() | np.random.RandomState() | np.random.Generator() | os._Environ():
                return type(value).__name__  # Their state differs from one process, or call, to the next.
        if callable(value) and hasattr(value, "__wrapped__"):
            return type(value).__name__, self.digest(value.__wrapped__)
        return self._instance(value, type(value).__call__)

    def _module(self, module: ModuleType) -> Any:
        if _is_library(module.__name__):
            return module.__name__
        return self.digest({name: value for name, value in vars(module).items() if not name.startswith("_")})

    def _class(self, cls: type) -> Any:
        if _is_library(cls.__module__):
            return cls.__module__.partition(".")[0], cls.__qualname__
        members = {}
        for name, member in sorted(vars(cls).items()):
            function = inspect.unwrap(member)
            if isinstance(function, FunctionType):
                generated = function.__code__.co_filename.startswith("<string>") and hasattr(cls, "__match_args__")
                if not generated and not _is_library(function.__globals__.get("__name__")):
                    members[name] = function
            elif not name.startswith(("__", "_abc_", "_sklearn_")) and not name.endswith("_request"):
                members[name] = member
        return self._each(cls.__bases__, members)

    def _function(self, function: FunctionType) -> Any:
        code, scope = function.__code__, {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # A cell that is not yet filled.
                scope[name] = cell.cell_contents
        if _is_library(function.__globals__.get("__name__")):
            wrapped = getattr(function, "__wrapped__", None)
            return function.__qualname__, self.digest(scope if wrapped is None else wrapped)
        for part in source.nested(code):
            for step in dis.get_instructions(part):
                if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in function.__globals__:
                    scope[step.argval] = function.__globals__[step.argval]
        defaults = self._each(function.__defaults__, function.__kwdefaults__)
        if node := source.definition(code):
            return source.canonical(node, {**scope, **_own_imports(node, function)}, self.digest), defaults
        return self._each(code, scope), defaults

    def _instance(self, value: Any, method: Any) -> Any:
        if isinstance(value, type):
            return self.digest(value)
        try:
            reduced = value.__reduce_ex__(4)
        except Exception:  # A lock, a connection, an open file: nothing that pickle could describe.
            return self._each(type(value), getattr(value, "__dict__", None))
        if isinstance(reduced, str):
            return reduced
        _, arguments, state, items, pairs = (*reduced, None, None, None)[:5]
        if isinstance(state, dict) and isinstance(method, FunctionType):
            tallied = source.tallies(node) if (node := source.definition(method.__code__)) else set()
            state = {name: item for name, item in state.items() if f"self.{name}" not in tallied}
        return self._each(type(value), arguments, state, list(items or ()), list(pairs or ()))


def _own_imports(node: source.Definition, function: FunctionType) -> dict[str, Any]:
    """What the function's body imports from outside the installed libraries, by the name it gets there."""
    imported: dict[str, Any] = {}
    for part in ast.walk(node):
        with suppress(ImportError):
            if isinstance(part, ast.Import):
                for alias in part.names:
                    if not _is_library(alias.name):
                        importlib.import_module(alias.name)
                        name = alias.name if alias.asname else alias.name.partition(".")[0]
                        imported[alias.asname or name] = sys.modules[name]
            elif isinstance(part, ast.ImportFrom) and (part.level or not _is_library(part.module)):
                names = [alias.name for alias in part.names]
                module = __import__(part.module or "", function.__globals__, None, names, part.level)
                imported |= {alias.asname or alias.name: getattr(module, alias.name, None) for alias in part.names}
    return imported

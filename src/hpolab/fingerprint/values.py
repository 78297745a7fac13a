"""Walk everything that a value refers to, down to the edge of the installed libraries."""

import hashlib
import inspect
import os
import random
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hpolab.fingerprint import code as source
from hpolab.fingerprint import scope
from hpolab.fingerprint.files import digest_file, named_files
from hpolab.versions import DECLARED

MAX_ENTRIES = 50
"""Each entry of a smaller dict or object is an input by itself, so that a counter in it does not hide a setting."""


class Input(NamedTuple):
    """A variable, attribute or file that a result depends on. ``name`` is for messages, and does not count."""

    name: str
    digest: str
    sequence: list[Any] | Path | None = None
    """A list or a file, whose digest begins with its length."""

    def extends(self, earlier: str) -> bool:
        """Whether it has only grown since its digest was ``earlier``. An empty one is that of a file not yet made."""
        length = earlier.partition(":")[0]
        if self.sequence is None or ":" not in earlier:
            return isinstance(self.sequence, Path)
        if isinstance(self.sequence, Path):
            return digest_file(self.sequence, int(length)) == earlier
        return f"{length}:{_Walk().digest(self.sequence[: int(length)])}" == earlier


def inputs_of(value: Any) -> dict[str, Input]:
    """By their places, which stay the same when a variable or a function is renamed or moved.

    An object's ``__fingerprint__()`` can speak for it. Libraries count by name, and hpolab by its declared versions.
    """
    walk = _Walk()
    walk.track("objective", "the objective", value)
    files = {
        f"file {path}": Input(f"the file {path}", digest_file(path), path)
        for path in named_files(walk.texts, walk.sources)
    }
    return walk.inputs | files


def fingerprint(value: Any) -> str:
    """Equal for two values that compute the same."""
    return _hash(sorted((place, found.digest) for place, found in inputs_of(value).items()))


def _hash(parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


class _Walk:
    def __init__(self) -> None:
        self.inputs: dict[str, Input] = {}
        self.texts: set[str] = set()
        self.sources: set[str] = set()
        self._seen: dict[int, tuple[Any, str]] = {}  # Holds each value, so that its id is not used again.
        self._shapes: Counter[str] = Counter()

    def track(self, place: str, name: str, value: Any) -> None:
        digest = self.digest(value, name)
        if isinstance(value, FunctionType | type):
            name = f"the code of {name}"
        self.inputs[place] = (
            Input(name, f"{len(value)}:{digest}", value) if type(value) is list else Input(name, digest)
        )

    def digest(self, value: Any, name: str = "") -> str:
        """A value with a ``name`` has its entries tracked one by one."""
        if isinstance(value, str | PurePath) and len(str(value)) < 1000:
            self.texts.add(str(value))
        if value is None or type(value) in (bool, int, float, complex, str) or isinstance(value, PurePath):
            return _hash(value)
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "cycle"
            self._seen[id(value)] = value, _hash(self._parts(value, name))
        return self._seen[id(value)][1]

    def _each(self, *values: Any) -> list[str]:
        return [self.digest(value) for value in values]

    def _track_all(self, shape: Any, entries: Mapping[str, Any]) -> str:
        """The entries become inputs, and the place where they are kept stands for them."""
        self._shapes[digest := _hash(shape)] += 1
        place = f"{digest}.{self._shapes[digest]}"
        for number, (name, value) in enumerate(entries.items()):
            self.track(f"{place}.{number}", name, value)
        return place

    def _parts(self, value: Any, name: str) -> Any:
        if hasattr(type(value), "__fingerprint__"):
            return self.digest(value.__fingerprint__())
        if type(value) in (list, tuple):
            return type(value).__name__, self._each(*value)
        if type(value) is dict:
            if name and len(value) <= MAX_ENTRIES:
                return self._track_all(self._each(*value), {f"{name}[{key!r}]": item for key, item in value.items()})
            return "dict", [self._each(*item) for item in value.items()]
        match value:
            case bytes() | bytearray():
                return hashlib.sha256(value).hexdigest()
            case set() | frozenset():
                return "set", sorted(self._each(*value))
            case np.ndarray() | np.generic() if not np.ma.isMaskedArray(value):
                contents = value.tolist() if value.dtype.hasobject else value.tobytes()
                return (
                    str(value.dtype),
                    value.shape,
                    _Walk().digest(contents) if value.size > 1e4 else self.digest(contents),
                )
            case pd.DataFrame():
                return self._each(value.index.to_numpy(), [(name, column.to_numpy()) for name, column in value.items()])
            case pd.Series():
                return "series", self.digest(value.to_frame())
            case ModuleType() if scope.is_library(value.__name__):
                return value.__name__
            case ModuleType():
                return self.digest({key: item for key, item in vars(value).items() if not key.startswith("__")}, name)
            case type() | FunctionType() if value in DECLARED:
                return DECLARED[value]
            case type():
                return self._class(value)
            case FunctionType():
                return self._function(value)
            case MethodType():
                return self.digest(value.__func__), self.digest(value.__self__, name)
            case CodeType():
                return value.co_code, value.co_names, self._each(*value.co_consts)
            case partial():
                arguments = dict(enumerate(value.args)) | dict(sorted(value.keywords.items()))
                return self.digest(value.func), self.digest(arguments, f"{name}'s arguments")
            case property():
                return self.digest(value.fget)
            case cached_property():
                return self.digest(value.func)
            case Iterator():
                return "iterator"
            case random.Random() | np.random.RandomState() | np.random.Generator() | os._Environ():
                return type(value).__name__  # Their state differs from one process, or call, to the next.
        if callable(value) and hasattr(value, "__wrapped__") and scope.is_library(type(value).__module__):
            return type(value).__name__, self.digest(value.__wrapped__)
        return self._instance(value, name)

    def _class(self, cls: type) -> Any:
        if scope.is_library(cls.__module__):
            return _by_name(cls.__module__, cls.__qualname__)
        members = {}
        for name, member in sorted(vars(cls).items()):
            if isinstance(member, FunctionType):
                if not _is_generated(cls, name, member) and not name.endswith("_request"):
                    members[name] = member
            elif not name.startswith(("__", "_abc_", "_sklearn_")) and not name.endswith("_request"):
                members[name] = member
        shape = self._each(*cls.__bases__), list(members)
        return self._track_all(shape, {f"{cls.__name__}.{name}": member for name, member in members.items()})

    def _function(self, function: FunctionType) -> Any:
        if scope.is_library(module := function.__globals__.get("__name__")):
            held = scope.closure(function)
            if hasattr(function, "__wrapped__"):  # A decorator: its settings count, and not its caches.
                settings = [item for item in held.values() if isinstance(item, int | float | str)]
                held = {
                    "wraps": function.__wrapped__,
                    "with": settings,
                    "cases": dict(getattr(function, "registry", {})),
                }
            return _by_name(str(module), function.__code__.co_qualname), self.digest(held)
        variables, texts = scope.variables(function), scope.constants(function)
        self.texts.update(texts)
        self.sources.add(str(Path(function.__code__.co_filename).absolute()))
        if node := source.definition(function.__code__):
            shape, variables = source.canonical(node, variables | scope.imports(node, function))
        else:
            shape = _Walk().digest(function.__code__)
        variables |= scope.named_in_text(
            function, [*texts, *(text for text in variables.values() if type(text) is str)]
        )
        variables |= {name: item for name, item in vars(function).items() if not name.startswith("__")}
        defaults = dict(enumerate(function.__defaults__ or ())) | (function.__kwdefaults__ or {})
        return self._track_all((shape, len(variables)), variables | {f"{function.__name__}'s defaults": defaults})

    def _instance(self, value: Any, name: str) -> Any:
        try:
            reduced = value.__reduce_ex__(4)
        except Exception:  # A lock, a connection, an open file: nothing that pickle could describe.
            return self.digest(type(value)), self.digest(getattr(value, "__dict__", None), name)
        if isinstance(reduced, str):
            return reduced
        _, arguments, state, items, pairs = (*reduced, None, None, None)[:5]
        return (
            self._each(type(value), arguments, list(items or ())),
            self.digest([*(pairs or ())]),
            self.digest(state, name),
        )


def _is_generated(cls: type, name: str, method: FunctionType) -> bool:
    """What Python adds to a class. The function that computes its annotations holds even its line and docstring."""
    if name == "__replace__":
        return scope.is_library(method.__globals__.get("__name__"))
    from_text = inspect.unwrap(method).__code__.co_filename.startswith("<string>")
    return name == "__annotate_func__" or (from_text and hasattr(cls, "__match_args__"))


def _by_name(module: str, name: str) -> tuple[str, ...]:
    """What hpolab has without a declared version counts as changed by each release."""
    package = module.partition(".")[0]
    return package, name, version("hpolab") if package == "hpolab" else ""

"""What a function can reach by name: its closure, its globals, and what it imports from outside the libraries."""

import ast
import dis
import importlib.util
import re
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any

from hpolab.fingerprint.code import Definition, nested


def is_library(name: str | None) -> bool:
    top = (name or "__main__").partition(".")[0]
    if top in ("hpolab", "__main__"):
        return top == "hpolab"
    spec = getattr(sys.modules.get(top), "__spec__", None) if top in sys.modules else importlib.util.find_spec(top)
    if spec is None or spec.origin is None:
        return False
    origin = Path(spec.origin)
    installed = {"site-packages", "dist-packages"} & set(origin.parts)
    return not spec.has_location or bool(installed) or origin.is_relative_to(sysconfig.get_path("stdlib"))


def closure(function: FunctionType) -> dict[str, Any]:
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # A cell that is not yet filled.
            found[name] = cell.cell_contents
    return found


def variables(function: FunctionType) -> dict[str, Any]:
    steps = [step for code in nested(function.__code__) for step in dis.get_instructions(code)]
    names = [step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    return {name: function.__globals__[name] for name in names if name in function.__globals__} | closure(function)


def constants(function: FunctionType) -> list[str]:
    flat = (c if isinstance(c, tuple) else [c] for code in nested(function.__code__) for c in code.co_consts)
    return [text for group in flat for text in group if isinstance(text, str) and text != function.__doc__]


def named_in_text(function: FunctionType, texts: list[str]) -> dict[str, Any]:
    """Globals that are reached through text: ``query("a > @limit")``, ``eval("limit")`` or ``globals()[name]``."""
    used = {name for code in nested(function.__code__) for name in code.co_names}
    names = set(re.findall(r"\w+" if used & {"eval", "exec", "evaluate", "globals"} else r"(?<=@)\w+", " ".join(texts)))
    if "globals" in used:
        names |= {name for name, value in function.__globals__.items() if isinstance(value, FunctionType | type)}
    return {name: function.__globals__[name] for name in sorted(names) if name in function.__globals__}


def imports(node: Definition, function: FunctionType) -> dict[str, Any]:
    """What the function's body imports from hpolab or from the user's own modules, by the name it gets there."""
    imported: dict[str, Any] = {}
    for part in ast.walk(node):
        with suppress(ImportError):
            if isinstance(part, ast.Import):
                for alias in part.names:
                    if not is_library(alias.name) or alias.name.startswith("hpolab"):
                        importlib.import_module(alias.name)
                        name = alias.name if alias.asname else alias.name.partition(".")[0]
                        imported[alias.asname or name] = sys.modules[name]
            elif isinstance(part, ast.ImportFrom) and (
                part.level or not is_library(part.module) or str(part.module).startswith("hpolab")
            ):
                names = [alias.name for alias in part.names]
                module = __import__(part.module or "", function.__globals__, None, names, part.level)
                imported |= {alias.asname or alias.name: getattr(module, alias.name, None) for alias in part.names}
    return imported

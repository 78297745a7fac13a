"""A function's code in a form that ignores its name, place, layout, comments and Python version."""

import ast
import copy
import linecache
import warnings
from collections.abc import Iterator, Mapping
from functools import lru_cache
from types import CodeType, ModuleType
from typing import Any

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_IGNORED_FIELDS = {"annotation", "returns", "type_comment", "type_params", "ctx", "kind"}


def nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


@lru_cache(maxsize=128)
def _parse(source: str) -> tuple[list[Definition], set[CodeType]]:
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(source)
        compiled = compile(tree, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    return [node for node in ast.walk(tree) if isinstance(node, Definition)], set(nested(compiled))


def definition(code: CodeType) -> Definition | None:
    """The source of ``code``; ``None`` where there is none, or its file has changed since it was run."""
    linecache.checkcache(code.co_filename)
    source = "".join(linecache.getlines(code.co_filename))
    try:
        definitions, compiled = _parse(source)
    except SyntaxError:
        return None
    is_cell = linecache.cache.get(code.co_filename, (0, 0))[1:2] == (None,)  # A cell has no modification time.
    if not is_cell and code not in compiled:
        return None
    starts = [(line, column) for line, _, column, end in code.co_positions() if end]

    def matches(node: Definition) -> bool:
        if isinstance(node, ast.Lambda):  # Several may share a line.
            body = node.body
            first, last = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
            return code.co_name == "<lambda>" and bool(starts) and first <= max(starts) < last
        line = min(part.lineno for part in [node, *node.decorator_list])
        return node.name == code.co_name and line == code.co_firstlineno

    return next(filter(matches, definitions), None)


def canonical(node: Definition, scope: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """``node`` as nested lists with a number in place of each name found in ``scope``, and the values of those names.

    ``settings.epochs`` is one such name, so that no other setting counts. Defaults and decorators
    are left out: they are values by now, which the caller digests.
    """
    missing = object()
    used: dict[str, Any] = {}

    def resolve(part: ast.AST) -> Any:
        if isinstance(part, ast.Name):
            return scope.get(part.id, missing)
        if isinstance(part, ast.Attribute):
            owner = resolve(part.value)
            if isinstance(owner, ModuleType):
                return getattr(owner, part.attr, missing)
            if not isinstance(owner, type):
                return getattr(owner, "__dict__", {}).get(part.attr, missing)
        return missing

    def visit(part: Any) -> Any:
        match part:
            case list():
                return [visit(item) for item in part if not _is_docstring(item)]
            case ast.Constant(value):
                return repr(value)
            case ast.Name() | ast.Attribute() if (value := resolve(part)) is not missing:
                used[name := ast.unparse(part)] = value
                return ["variable", list(used).index(name)]
            case ast.AST():
                fields = [(name, item) for name, item in ast.iter_fields(part) if name not in _IGNORED_FIELDS]
                return [type(part).__name__, *([name, visit(item)] for name, item in fields if item not in (None, []))]
        return part

    arguments = copy.copy(node.args)
    arguments.defaults, arguments.kw_defaults = [], []
    return [visit(arguments), visit(node.body)], used


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)

"""What can be learnt from a notebook's file without running it."""

import importlib
import json
import os
import re
from pathlib import Path
from typing import Any

from hpolab.errors import InputError

PATH_VARIABLE = "JPY_SESSION_NAME"
"""Jupyter tells a kernel the path of its notebook by this, and so do we."""


class NotebookFile:
    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.stem
        try:
            cells = [cell for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == "code"]
        except ValueError, KeyError, TypeError:
            raise InputError(f"{path} is not a Jupyter notebook.") from None
        tagged = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", ())]
        self._parameters = "".join(tagged[0]["source"]) if tagged else None
        self._code = "\n".join("".join(cell["source"]) for cell in cells if cell not in tagged)

    def defaults(self) -> dict[str, Any]:
        if self._parameters is None:
            raise InputError(f"{self.name} has no cell tagged 'parameters'.")
        values: dict[str, Any] = {}
        try:
            exec(self._parameters, {}, values)
        except Exception as error:
            raise InputError(f"The parameters cell of {self.name} fails: {type(error).__name__}: {error}") from None
        return values

    def uses(self, name: str) -> bool:
        """Whether a cell other than that of the parameters has this variable."""
        return bool(re.search(rf"(?<![\w.]){re.escape(name)}\b", self._code))

    def settings_class(self) -> Any:
        """The one whose ``from_notebook`` the notebook calls."""
        called = re.search(r"(\w+)\.from_notebook\(", self._code)
        imported = called and re.search(rf"from (hpolab[\w.]*) import (\([^)]*|.*)\b{called[1]}\b", self._code)
        try:
            assert called and imported
            return getattr(importlib.import_module(imported[1]), called[1])
        except AssertionError, ImportError, AttributeError:
            raise InputError(
                f"{self.name} must import a class of settings from hpolab, and call its from_notebook. "
                "Copy the set-up cell of one of the notebooks that come with hpolab."
            ) from None


def running() -> NotebookFile | None:
    """The notebook that this kernel runs, as it was last saved."""
    path = Path(os.environ.get(PATH_VARIABLE, ""))
    return NotebookFile(path) if path.suffix == ".ipynb" and path.is_file() else None

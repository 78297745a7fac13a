"""A tuned model as its user holds it: it predicts, is saved, and has a report."""

import logging
import os
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from hpolab import paths
from hpolab.datasets.runs import Runs
from hpolab.datasets.sensor_files.layout import listed
from hpolab.datasets.sensor_files.reader import read_new
from hpolab.errors import InputError
from hpolab.tuning import archive
from hpolab.tuning.saved import VERSION, SavedModel
from hpolab.tuning.targets import Classes
from hpolab.tuning.version1 import Version1

FILE, REPORT, JOURNALS = "model.npz", "report.html", "journals"
LOG = logging.getLogger("hpolab")
FAULTS = (ArithmeticError, AttributeError, EOFError, LookupError, MemoryError, RuntimeError, TypeError, ValueError)
"""What a file that is no sound model can make the reading of it, or a prediction with it, raise."""


def check_free(folder: Path, overwrite: bool = False) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, where the model needs a folder.")
    foreign_report = (folder / REPORT).exists() and not (folder / JOURNALS).is_dir()
    if ((folder / FILE).exists() or foreign_report) and not overwrite:
        raise InputError(f"{folder} already holds a model or a report. Choose another folder, or give --overwrite.")


@dataclass(frozen=True, eq=False)
class Model:
    """``hpolab.tune`` makes one, and :meth:`load` opens one that was saved."""

    saved: SavedModel | Version1 = field(repr=False)
    page: str | None = field(default=None, repr=False)
    findings: list[str] = field(default_factory=list)
    """The report's opening sentences, with the held-out error. A loaded model has them only in its report."""

    def predict(self, readings: Any, *, say: Callable[[str], None] = LOG.warning, **layout: Any) -> pd.DataFrame:
        """A row per run, in time order, as ``hpolab predict`` prints it. ``say`` is told what had to be mended."""
        runs, notes = read_new(readings, self.saved, **layout)
        for note in notes:
            say(note)
        keys, columns = runs.keys, self.saved.columns(runs)
        if isinstance(readings, pd.DataFrame):
            keys = keys.apply(lambda ids: _as_given(ids, readings))
        if isinstance(self.saved, SavedModel) and isinstance(self.saved.target, Classes):
            columns["prediction"] = self.saved.target.as_given(columns["prediction"])
        return pd.concat([keys, columns], axis=1)

    def save(self, folder: str | os.PathLike[str], overwrite: bool = False) -> None:
        """``model.npz`` and ``report.html``. An old model stays until the new one is whole."""
        folder = Path(folder).expanduser()
        check_free(folder, overwrite)
        if isinstance(self.saved, Version1):
            raise InputError("A model of format version 1 cannot be saved anew. Copy its folder instead.")
        archive.write(folder / FILE, VERSION, self.saved.model_dump())
        if self.page:
            self.report(folder / REPORT)
        else:
            (folder / REPORT).unlink(missing_ok=True)  # It tells of the model that has just been replaced.

    def report(self, path: str | os.PathLike[str] = REPORT) -> Path:
        """Write the report as one page of HTML, and return its path."""
        if self.page is None:
            raise InputError(f"The model was loaded without the {REPORT} that was saved beside it.")
        with paths.replacing(file := Path(path).expanduser()) as scratch:
            scratch.write_text(self.page, encoding="utf-8")
        return file

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """From the model's folder, or from its file."""
        path = Path(path).expanduser()
        file = path / FILE if path.is_dir() else path
        if not file.is_file():
            raise InputError(f"There is no model at {path}. `hpolab tune` makes one, or finishes one that was stopped.")
        try:
            version, stored = archive.read(file, VERSION)
            if version <= VERSION:
                saved = Version1.migrated(stored) if version == 1 else SavedModel.model_validate(stored)
                _try_out(saved)
        except (*FAULTS, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"{file} is damaged, or is not a model of hpolab's.") from error
        if version > VERSION:
            raise InputError(f"{file} has format version {version}: upgrade hpolab.")
        return cls(saved, (path / REPORT).read_text("utf-8", "replace") if (path / REPORT).is_file() else None)


def _as_given(ids: "pd.Series[str]", readings: pd.DataFrame) -> "pd.Series[Any]":
    """Run ids are read as text. A DataFrame's numbers or dates come back as they were, so that tables can be joined."""
    given = readings[ids.name].drop_duplicates() if ids.name in readings else ids[:0]
    given.index = pd.Index(given.astype(str).str.removesuffix(".0"))
    return given.loc[ids].set_axis(ids.index) if given.index.is_unique and ids.isin(given.index).all() else ids


def _try_out(saved: SavedModel | Version1) -> None:
    """Predict a made-up run. That fails if the parts' shapes do not fit together."""
    names = tuple(channel.name for channel in saved.channels)
    values = np.tile(np.array([channel.usual for channel in saved.channels], np.float32), (2, 1))
    keys = pd.DataFrame(dict.fromkeys(listed(saved.layout.run), ("",)), index=[0])
    if saved.habits and not saved.layout.run:
        keys[saved.habits.file_column] = ""
    text = tuple(channel.name for channel in saved.channels if channel.words is not None)
    with np.errstate(all="ignore"):
        found = saved.columns(Runs(values, np.arange(2.0), np.array([0]), np.array([2]), names, keys, text))
    numbers = found.select_dtypes("number")
    if (
        not np.isfinite(numbers.to_numpy(float)).all()
        or (numbers.get("lower_90", 0) > numbers.get("upper_90", np.zeros(1))).any()
    ):
        raise ValueError("its prediction is no number, or its interval is upside down")

"""A saved model: names as JSON and numbers as arrays, so that loading it runs no code. See docs/your-data.md."""

import json
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import ConfigDict

from hpolab import paths
from hpolab.datasets.sensor_files.reader import Schema, read_new
from hpolab.errors import InputError
from hpolab.tuning.assessment import interval_factor
from hpolab.tuning.predictors import Predictor
from hpolab.tuning.problem import Problem
from hpolab.tuning.splits import Split

FORMAT, VERSION = "hpolab-model", 1
FILE, REPORT, JOURNALS = "model.npz", "report.html", "journals"


def check_free(folder: Path, overwrite: bool = False) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, where the model needs a folder.")
    foreign_report = (folder / REPORT).exists() and not (folder / JOURNALS).is_dir()
    if ((folder / FILE).exists() or foreign_report) and not overwrite:
        raise InputError(f"{folder} already holds a model or a report. Choose another folder, or give --overwrite.")


class SavedModel(Schema):
    model_config = ConfigDict(arbitrary_types_allowed=True, frozen=True)

    target: str
    config: dict[str, Any]
    predictor: Predictor
    interval_factor: float

    @classmethod
    def of(cls, problem: Problem, split: Split, config: dict[str, Any], scores: Any, predictor: Predictor) -> Self:
        """``scores`` are those of ``config`` on the held-out runs, and ``predictor`` is fitted to all runs."""
        factor = interval_factor(scores, problem.labels[split.held_out])
        fitted = {"target": problem.target, "config": config, "predictor": predictor, "interval_factor": factor}
        return cls.model_validate(dict(problem.schema) | fitted)

    def save(self, folder: Path) -> None:
        arrays: dict[str, Any] = {}

        def set_aside(array: Any) -> dict[str, str]:
            arrays[name := f"array{len(arrays)}"] = array
            return {"array": name}

        text = json.dumps({"format": FORMAT, "version": VERSION, "model": self.model_dump()}, default=set_aside)
        with paths.replacing(folder / FILE) as scratch:
            np.savez(scratch, allow_pickle=False, json=np.frombuffer(text.encode(), np.uint8), **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        file = path / FILE if path.is_dir() else path
        if not file.is_file():
            raise InputError(f"There is no model at {path}. `hpolab tune` makes one, or finishes one that was stopped.")
        try:
            with file.open("rb") as opened, np.lib.npyio.NpzFile(opened, allow_pickle=False) as arrays:
                stored = json.loads(
                    arrays["json"].tobytes(),
                    object_hook=lambda own: arrays[own["array"]] if list(own) == ["array"] else own,
                )
            if (stored["format"], stored["version"]) == (FORMAT, VERSION):
                return cls.model_validate(stored["model"])
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"{file} is damaged, or is not a model of hpolab's.") from error
        raise InputError(f"{file} has format version {stored['version']}: upgrade hpolab.")

    def predict(self, sources: Sequence[Path], **layout: Any) -> tuple[pd.DataFrame, list[str]]:
        """A row per run, in time order, and notes on what was mended. ``layout`` may give ``decimal`` and ``dates``."""
        runs, notes = read_new(sources, self, **layout)
        predictions, scales = self.predictor.predict(runs)
        half = self.interval_factor * scales
        columns = {"prediction": predictions, "lower_90": predictions - half, "upper_90": predictions + half}
        return pd.concat([runs.keys, pd.DataFrame(columns)], axis=1), notes

"""The landscape: the scores of every forest in Cheung et al.'s Table 1, and the Parquet file that holds them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute, parquet

from hpolab import paths
from hpolab.datasets.dataset import Dataset, digest_of
from hpolab.errors import InputError

AXES: dict[str, tuple[Any, ...]] = {
    "num_blocks": (2, 3, 4, 5, 6, 8, 10),
    "block_length": (12, 24, 36, 48, 60),
    "max_features": ("auto", "sqrt", "log2", 0.3, 0.4, 0.5, 0.6, 0.7, 0.8),
    "n_trees": tuple(range(10, 61)),
    "max_depth": (2, 3, 4, 5, 6, 7, 8, 9, 10, None),
    "min_split": tuple(range(2, 11)),
}
"""The forests that agree in the first three are a family, and are all pruned from one."""
DIGITS = {"validation_mse": 5, "test_mse": 5, "test_mae": 4, "train_seconds": 3}
"""The significant digits that the file keeps of each score."""
FILE = "forest_landscape.parquet"
STORED_AS = {"max_features": "str", "max_depth": "Int64"}


class Landscape:
    """``scores[name]`` has an axis per hyper-parameter, and NaN for a forest that is not scored yet."""

    def __init__(self) -> None:
        self.axes = AXES
        shape = [len(levels) for levels in self.axes.values()]
        self.scores: dict[str, NDArray[np.float64]] = {name: np.full(shape, np.nan) for name in DIGITS}

    def place(self, config: Mapping[str, Any]) -> tuple[int, ...]:
        """The index of a forest, or of a family."""
        for name, value in config.items():
            if value not in self.axes.get(name, ()):
                raise InputError(f"The landscape has no forest with {name} = {value!r}.")
        return tuple(levels.index(config[name]) for name, levels in self.axes.items() if name in config)

    def config(self, place: tuple[Any, ...]) -> dict[str, Any]:
        return {name: levels[index] for (name, levels), index in zip(self.axes.items(), place, strict=False)}

    def look_up(self, config: Mapping[str, Any]) -> dict[str, float]:
        """What training this forest would give an optimizer."""
        place = self.place(config)
        scores = {name: float(values[place]) for name, values in self.scores.items()}
        return {"value": scores.pop("validation_mse"), **scores}

    def optimum(self) -> dict[str, Any]:
        """By validation MSE."""
        values = self.scores["validation_mse"]
        return self.config(np.unravel_index(np.nanargmin(values), values.shape))

    def sample(self, count: int, seed: int) -> list[dict[str, Any]]:
        shape = self.scores["validation_mse"].shape
        places = np.random.default_rng(seed).integers(shape, size=(count, len(shape)))
        return [self.config(tuple(place)) for place in places]

    def rank(self, config: Mapping[str, Any], score: str = "validation_mse") -> int:
        values = self.scores[score]
        return 1 + int((values < values[self.place(config)]).sum())

    def missing(self) -> list[dict[str, Any]]:
        """The families that are not scored yet."""
        gaps = np.isnan(self.scores["validation_mse"]).any(axis=(3, 4, 5))
        return [self.config(tuple(place)) for place in np.argwhere(gaps)]

    def _levels(self, name: str) -> Any:
        return pd.Index(self.axes[name], dtype=object).astype(STORED_AS.get(name, "int64"))

    def save(self, path: Path) -> None:
        scored = ~np.isnan(self.scores["validation_mse"])
        places = zip(self.axes, np.nonzero(scored), strict=True)
        columns: dict[str, Any] = {name: self._levels(name)[indices] for name, indices in places}
        columns |= {name: _rounded(values[scored], DIGITS[name]) for name, values in self.scores.items()}
        with paths.replacing(path) as scratch:
            pd.DataFrame(columns).to_parquet(scratch, compression="zstd", compression_level=9, index=False)

    @classmethod
    def load(cls, path: Path) -> "Landscape":
        landscape = cls()
        try:
            table = parquet.read_table(path, columns=[*landscape.axes, *DIGITS])
            found = [compute.index_in(table[name], pa.array(landscape._levels(name))) for name in landscape.axes]
        except pa.ArrowException as error:
            raise InputError(f"{path} is not a landscape: {error}") from None
        if any(indices.null_count for indices in found):
            raise InputError(f"{path} holds forests outside the paper's space.")
        places = tuple(indices.to_numpy() for indices in found)
        for name, values in landscape.scores.items():
            values[places] = table[name].to_numpy()
        return landscape


def _rounded(values: NDArray[np.float64], digits: int) -> NDArray[np.float64]:
    scale = 10.0 ** (digits - 1 - np.floor(np.log10(values)))
    return np.asarray(np.round(values * scale) / scale)


def open_landscape() -> Dataset[Landscape]:
    path = paths.records(FILE)
    if not path.exists():
        raise InputError(f"{path} is missing. `make landscape` builds it.")
    landscape = Landscape.load(path)
    if missing := landscape.missing():
        raise InputError(f"{path} lacks {len(missing)} families of forests. `make landscape` goes on with them.")
    return Dataset("the landscape of PHM 2016's forests", digest_of(landscape.scores), lambda: landscape)

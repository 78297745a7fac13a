"""PHM 2016: runs of a wafer-polishing tool, each labelled with its average removal rate."""

import io
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hpolab.datasets import phm_files, polisher
from hpolab.datasets.dataset import Arrays, Dataset, digest_of, parse_once, real_or_stand_in
from hpolab.datasets.runs import Runs

DIGEST = "294f1ed1bc65bad2af68dc404d6668caaed8805605313975b47d84e226b1a87a"
"""Of the parsed arrays. It names the data in every record, and no change of the parser gets past it."""

SPLITS = ("training", "validation", "test")
KEYS = ["WAFER_ID", "STAGE"]
WILD_LABEL = 4000.0


class Labelled(NamedTuple):
    runs: Runs
    labels: NDArray[np.float64]


class Phm(NamedTuple):
    """All runs in the order of their keys, with the split that each belongs to."""

    runs: Runs
    labels: NDArray[np.float64]
    splits: NDArray[np.str_]
    file_columns: int

    def split(self, name: str, wild_label: float = WILD_LABEL) -> Labelled:
        chosen = (self.splits == name) & (self.labels <= wild_label)
        return Labelled(self.runs[chosen], self.labels[chosen])


def open_phm(*, allow_stand_in: bool = False) -> Dataset[Phm]:
    return real_or_stand_in(Dataset("PHM 2016", DIGEST, _read_real), _stand_in, allow_stand_in)


def _read_real() -> Phm:
    sources = phm_files.locate()
    return assemble(parse_once("phm2016", DIGEST, sources, lambda: parse(phm_files.read_verified(sources))))


def _stand_in() -> Dataset[Phm]:
    arrays = parse(polisher.simulate())
    return Dataset("a simulated polishing tool, not PHM 2016", digest_of(arrays), lambda: assemble(arrays))


def parse(files: dict[str, bytes]) -> Arrays:
    """The challenge's files, by name, as plain arrays."""
    tables = {name: pd.read_csv(io.BytesIO(files[name]), engine="pyarrow") for name in sorted(files)}
    answers = pd.concat(tables.pop(f"CMP-{split}-removalrate.csv").assign(split=split) for split in SPLITS)
    readings = pd.concat(table for table in tables.values() if len(table))
    channels = readings.drop(columns=["MACHINE_ID", "WAFER_ID", "TIMESTAMP"])
    channels["STAGE"] = channels["STAGE"] == "B"
    runs = Runs.from_table(readings[KEYS], readings["TIMESTAMP"].to_numpy(float), channels)
    answers = runs.keys.merge(answers.astype(dict.fromkeys(KEYS, str)), how="left", validate="1:1")
    return {
        "values": runs.values,
        "times": runs.times,
        "lengths": runs.lengths,
        "channels": np.array(runs.channels),
        "keys": np.array(runs.keys.to_numpy().tolist()),
        "labels": answers["AVG_REMOVAL_RATE"].to_numpy(float),
        "splits": np.array(answers["split"].tolist()),
        "file_columns": np.array(readings.shape[1]),
    }


def assemble(arrays: Arrays) -> Phm:
    lengths, channels = arrays["lengths"], tuple(arrays["channels"].tolist())
    keys = pd.DataFrame(arrays["keys"], columns=KEYS)
    runs = Runs(arrays["values"], arrays["times"], np.cumsum(lengths) - lengths, lengths, channels, keys)
    return Phm(runs, arrays["labels"], arrays["splits"], int(arrays["file_columns"]))

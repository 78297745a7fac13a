"""What Cheung et al. say about the data and the size of their space, beside what we count."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from hpolab.analysis import verdicts
from hpolab.analysis.statistics import Estimate
from hpolab.analysis.verdicts import Claim
from hpolab.datasets.phm import Phm
from hpolab.experiments.cheung.paper import FOREST_SPACE_SIZE, RUNS, SENSORS


def data_facts(phm: Phm, wild_label: float) -> dict[str, Any]:
    splits = {split: phm.split(split, wild_label) for split in RUNS}
    labels = np.concatenate([part.labels for part in splits.values()])
    return {
        "runs": {split: len(part.runs) for split, part in splits.items()},
        "columns": phm.file_columns,
        "median_length": float(np.median(phm.runs.lengths)),
        "labels": [labels.min(), labels.max()],
    }


def about_data(facts: Mapping[str, Any], space_size: float) -> Iterator[Claim]:
    for split, count in RUNS.items():
        yield verdicts.number(
            f"data.{split}_runs", f"Runs in the {split} set", count, Estimate(facts["runs"][split]), 0, ".0f"
        )
    yield verdicts.number("data.sensors", "Readings per time step", SENSORS, Estimate(facts["columns"]), 0, ".0f")
    length = facts["median_length"]
    yield Claim(
        "data.run_length",
        "A run typically has about 300 time steps",
        "300",
        f"{length:.0f}",
        verdicts.SUPPORTED if round(length, -2) == 300 else verdicts.NOT_SUPPORTED,
        basis="The median length; must be 300 to the nearest hundred.",
    )
    low, high = facts["labels"]
    verdict = verdicts.SUPPORTED if low >= 40 and high <= 200 else verdicts.NOT_SUPPORTED
    basis = "Lowest and highest label, without the wild ones."
    yield Claim(
        "data.labels",
        "Labels typically lie in [40, 200]",
        "40 to 200",
        f"{low:.0f} to {high:.0f}",
        verdict,
        "",
        basis,
    )
    size = Estimate(space_size)
    yield verdicts.number("table1.size", "Configurations in the space", FOREST_SPACE_SIZE, size, 0.05, ".0f")

"""A simulated heat-treatment furnace: example files of a machine that is nothing like the polishing tool.

Its runs are short, its log has dates, words and gaps, and its heating element ages.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from hpolab import paths

NOISE = 2.0


def simulate(runs: int = 240, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The readings and the labels."""
    rng = np.random.default_rng(seed)
    tables, labels = [], []
    for number in range(runs):
        ramp, soak, cool = rng.integers([4, 6, 5], [9, 30, 16])
        heat, quench = rng.normal(850, 15), rng.uniform(15, 40)
        alloy, furnace = rng.choice(["plain", "chrome"]), rng.choice(["north", "south", "west"])
        profile = np.r_[np.linspace(200, heat, ramp), np.full(soak, heat), heat - quench * np.arange(1, cool + 1)]
        table = pd.DataFrame(
            {
                "batch": f"{number:03d}",
                "logged": pd.date_range("2024-01-08", periods=len(profile), freq="2min")
                + pd.Timedelta(hours=5 * number),
                "furnace": furnace,
                "alloy": alloy,
                "step": np.repeat(["ramp", "soak", "cool"], [ramp, soak, cool]),
                "temperature": (profile + rng.normal(0, 2, len(profile))).round(1),
                "oxygen": np.where(rng.random(len(profile)) < 0.1, np.nan, rng.normal(3, 0.4, len(profile)).round(2)),
                "element_hours": 3 * number % 200,
                "voltage": 400,
            }
        )
        hardness = 300 + 0.3 * (heat - 850) + 12 * np.log(soak) + 0.7 * quench + 20 * (alloy == "chrome")
        tables.append(table)
        labels.append((f"{number:03d}", round(hardness - 0.05 * (3 * number % 200) + rng.normal(0, NOISE), 1)))
    return pd.concat(tables, ignore_index=True), pd.DataFrame(labels, columns=["batch", "hardness"])


def write(folder: Path, runs: int = 240, seed: int = 0) -> tuple[Path, Path]:
    """``readings.csv`` and ``labels.csv``."""
    files = folder / "readings.csv", folder / "labels.csv"
    for table, file in zip(simulate(runs, seed), files, strict=True):
        with paths.replacing(file) as scratch:
            table.to_csv(scratch, index=False)
    return files

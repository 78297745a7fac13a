"""What one suggestion by ``frugal`` costs, early and late in a search."""

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace

from benchmarks.spaces import space_of
from hpolab import search
from hpolab.optimizers.space import Space

TRIALS = (200, 2000)
WINDOW = 100
"""The mean is over so many trials, so that it includes the refits of the kernel."""


def objectives(space):
    """A bowl whose cost grows along the first dimension, without steps and with 60."""
    spans = np.array([dimension.size - 1 if dimension.choices else 1 for dimension in space.dimensions])

    def plain(config):
        unit = space.vector(config) / spans
        return {"value": ((unit - 0.3) ** 2).sum(), "train_seconds": 10 ** unit[0]}

    def stepped(config):
        end = plain(config)
        for step in range(1, 61):
            yield end | {"value": end["value"] + end["train_seconds"] / step}

    return {"plain": plain, "60 steps": stepped}


def compare():
    """In milliseconds of CPU time."""
    spaces = {"7 reals": ConfigurationSpace(dict.fromkeys("abcdefg", (0.0, 1.0))), "the MLP's 13": space_of("mlp")}
    rows = {}
    for name, space in spaces.items():
        for kind, objective in objectives(Space(space)).items():
            spent = 1000 * search(objective, space, "frugal", TRIALS[-1], progress=False).trials["suggest_seconds"]
            rows[name, kind] = {f"at {count}": spent.iloc[count - WINDOW : count].mean() for count in TRIALS}
            rows[name, kind]["longest"] = spent.iloc[TRIALS[0] - WINDOW :].max()
    return pd.DataFrame(rows).T

"""Search the landscape in place of training forests."""

from functools import partial
from typing import Any

from ConfigSpace import Categorical, ConfigurationSpace, Integer, OrdinalHyperparameter

from hpolab.datasets.dataset import Dataset
from hpolab.experiments.cheung import ForestSettings
from hpolab.experiments.landscape.table import AXES, Landscape, open_landscape
from hpolab.fingerprint import fingerprint
from hpolab.optimizers.space import Config, Space
from hpolab.reporting.names import duration
from hpolab.study.outcome import Objective
from hpolab.versions import versioned

TABULATED = "973f337c2b585e9a"
"""The fingerprint of notebook 01's objective on all of the real data, whose values the landscape holds."""


def whole_space() -> ConfigurationSpace:
    space = ConfigurationSpace()
    space.add(
        *(OrdinalHyperparameter(name, AXES[name]) for name in ["num_blocks", "block_length", "max_depth"]),
        *(Integer(name, (min(AXES[name]), max(AXES[name]))) for name in ["n_trees", "min_split"]),
        Categorical("max_features", AXES["max_features"]),
    )
    return space


@versioned("look-up", 1)
def look_up(config: Config, seed: int, landscape: Dataset[Landscape]) -> dict[str, float]:
    return landscape.load().look_up(config)


def in_place_of(
    objective: Objective, space: ConfigurationSpace, data: Dataset[Any], settings: ForestSettings
) -> tuple[Objective | None, str]:
    """An objective that looks the trials up, if the landscape holds them all; and what to tell the reader."""
    if settings.from_landscape is None or data.stand_in_notice:
        return None, "Each trial of these searches is a trained forest, and not an entry in the table of all forests."
    landscape, dimensions = open_landscape(), Space(space).dimensions
    is_inside = set(space) == set(AXES) and all(
        d.size < 99 and set(d.levels()) <= set(AXES[d.name]) for d in dimensions
    )
    if settings.from_landscape and is_inside and fingerprint([objective, data]) == TABULATED:
        return partial(look_up, landscape=landscape), (
            "These searches look their trials up in the landscape: the committed table of all forests, whose training "
            "times are modelled. Their winners are then trained."
        )
    count = settings.budget * settings.repeats * len(settings.optimizers)
    seconds = count * settings.training_share * landscape.load().scores["train_seconds"].mean()
    return None, (
        f"These searches cannot use the table of all forests, so they train up to {count:,} forests, in about "
        f"{duration(seconds)} of CPU time. A smaller budget or training_share costs less."
    )

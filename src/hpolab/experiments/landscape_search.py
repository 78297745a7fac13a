"""Search the landscape in place of training forests."""

from typing import Any

from ConfigSpace import Categorical, ConfigurationSpace, Integer, OrdinalHyperparameter

from hpolab.datasets.dataset import Dataset
from hpolab.datasets.landscape import AXES, Landscape
from hpolab.experiments.settings import ForestSettings
from hpolab.fingerprint import fingerprint
from hpolab.lab.settings import FULL_PROFILE, Profile
from hpolab.study.outcome import Objective

TABULATED = "fdd22ff8fd6b0a43"
"""The fingerprint of notebook 01's objective on all of the real data, whose values the landscape holds."""
SIZES = ("budget", "n_initial", "training_share", "smac_facade")


def whole_space() -> ConfigurationSpace:
    space = ConfigurationSpace()
    space.add(
        *(OrdinalHyperparameter(name, AXES[name]) for name in ["num_blocks", "block_length", "max_depth"]),
        *(Integer(name, (min(AXES[name]), max(AXES[name]))) for name in ["n_trees", "min_split"]),
        Categorical("max_features", AXES["max_features"]),
    )
    return space


def looking_up(landscape: Dataset[Landscape]) -> Objective:
    return lambda config, seed: landscape.load().look_up(config)


def at_full_size(
    settings: ForestSettings, space: ConfigurationSpace, objective: Objective, data: Dataset[Any]
) -> ForestSettings | None:
    """The settings of the paper's searches, if the landscape can stand in for them.

    It cannot once a reader has changed a size, the space, the objective or the data: those trials must be trained.
    """
    own, full = (Profile.load(name).parameters(settings.notebook) for name in (settings.profile, FULL_PROFILE))
    unchanged = all(getattr(settings, size) == own.get(size) for size in SIZES) and space == whole_space()
    if not (settings.from_landscape and unchanged and fingerprint([objective, data]) == TABULATED):
        return None
    return settings.model_copy(update={size: full[size] for size in SIZES})

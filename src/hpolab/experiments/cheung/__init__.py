"""Cheung et al.: forests and networks for wafer polishing. Notebooks 01 and 02."""

from hpolab.experiments.cheung.paper import FORESTS, MLPS
from hpolab.experiments.cheung.settings import ForestSettings, MlpSettings

__all__ = ["FORESTS", "MLPS", "ForestSettings", "MlpSettings"]

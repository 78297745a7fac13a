"""Every forest of Cheung et al.'s space, and the optimizers ranked on them. Notebook 05."""

from hpolab.experiments.landscape.settings import LandscapeSettings

__all__ = ["LandscapeSettings"]

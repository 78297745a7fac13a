"""The remaining life of NASA's simulated turbofans, by the pipeline of ``hpolab tune``. Notebook 08."""

from hpolab.experiments.turbofans.settings import TurbofanSettings

__all__ = ["TurbofanSettings"]

"""The drift model on the wafer-polishing data. Notebook 06."""

from hpolab.experiments.drift.settings import DriftSettings

__all__ = ["DriftSettings"]

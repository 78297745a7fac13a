"""Shan: MARS against Gaussian processes. Notebooks 03 and 04."""

from hpolab.experiments.shan.settings import MnistSettings, SvmSettings

__all__ = ["MnistSettings", "SvmSettings"]

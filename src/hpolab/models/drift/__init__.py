"""A Gaussian process for runs on a machine that wears and drifts."""

from hpolab.models.drift.regressor import DriftRegressor

__all__ = ["DriftRegressor"]

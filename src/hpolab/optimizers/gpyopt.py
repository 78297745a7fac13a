"""GPyOpt: a Gaussian process with the lower confidence bound, or expected or probable improvement."""

import contextlib
import io
from functools import cache, partial
from importlib.metadata import distribution
from typing import Any

import numpy as np
from pydantic import NonNegativeFloat

from hpolab.optimizers.backend import Backend, Options, Suggestion, placeholder_module
from hpolab.optimizers.climbing import climb
from hpolab.optimizers.isolation import divert_draws
from hpolab.optimizers.space import Config, Dimension, Vector

with placeholder_module("pkg_resources", get_distribution=distribution, DistributionNotFound=ImportError):
    import GPy.core
    import GPy.util.linalg
    from GPyOpt.core.errors import FullyExploredOptimizationDomainError
    from GPyOpt.experiment_design import random_design
    from GPyOpt.methods import BayesianOptimization
    from GPyOpt.util.general import normalize
    from paramz.core import parameter_core

divert_draws(GPy.core, parameter_core, random_design)
# GPy's own does the same, but prints a complaint each time that a kernel matrix has needed jitter.
GPy.util.linalg.force_F_ordered = np.asfortranarray

ACQUISITIONS = {"gp-lcb": "LCB", "gp-ei": "EI", "gp-pi": "MPI"}
MAX_LEVELS = 1000
REFIT_GROWTH = 1.15


class GaussianProcessOptions(Options):
    library_defaults: bool = False
    """Leave GPyOpt as it comes: five fits of the kernel and five gradient searches for each suggestion."""
    acquisition_weight: NonNegativeFloat = 2.0
    acquisition_jitter: NonNegativeFloat = 0.01
    ARD: bool = False


class GaussianProcess(Backend):
    options_type = GaussianProcessOptions
    uses_global_generator = False
    loggers = ("GP",)

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        dimensions = self.space.dimensions
        # The kernel is isotropic, so ordinals are scaled to [0, 1] like numbers.
        self._scale = np.array([max(d.size - 1, 1) if d.choices and not d.categorical else 1 for d in dimensions])
        self._domain = [_variable(d, scale) for d, scale in zip(dimensions, self._scale, strict=True)]
        self._vectors: list[Vector] = []
        self._values: list[float] = []
        self._library: Any = None
        self._fitted_at = 0

    def observe(self, config: Config, value: float) -> None:
        self._vectors.append(self.space.vector(config))
        self._values.append(value)

    def suggest(self, pending: list[Config]) -> Suggestion | None:
        values = np.array(self._values) / (np.abs(self._values).max() or 1.0)  # Squares must not overflow.
        # A trial in training is taken to be mediocre, which keeps parallel suggestions apart.
        Y = np.append(values, [np.median(values)] * len(pending))[:, None]
        vectors = np.array(self._vectors + [self.space.vector(config) for config in pending])
        try:
            vector = self._at_defaults(vectors, Y) if self.options.library_defaults else self._tuned(vectors, Y)
        except FullyExploredOptimizationDomainError:
            vector, self._fitted_at = None, 0
        return None if vector is None else Suggestion(self.space.config(vector), "model")

    def _build(self, vectors: Vector, Y: Vector, **changes: Any) -> Any:
        settings = self.options.model_dump(exclude={"n_initial", "library_defaults"}) | changes
        kind = ACQUISITIONS[self.name]
        return BayesianOptimization(
            None,
            self._domain,
            X=vectors / self._scale,
            Y=Y,
            acquisition_type=kind,
            de_duplication=True,
            **settings,
        )

    def _at_defaults(self, vectors: Vector, Y: Vector) -> Vector:
        with contextlib.redirect_stdout(io.StringIO()):  # It prints when few points are left.
            return np.asarray(self._build(vectors, Y).suggest_next_locations()[0] * self._scale)

    def _tuned(self, vectors: Vector, Y: Vector) -> Vector | None:
        """GPyOpt's model and acquisition, with the kernel refitted as the trials grow by 15%.

        GPyOpt maximises the acquisition point by point, between the valid configurations, and rounds.
        Batches of valid configurations are faster, and lose nothing to rounding.
        """
        if len(self._values) >= REFIT_GROWTH * self._fitted_at:
            self._library, self._fitted_at = self._build(vectors, Y, optimize_restarts=2), len(self._values)
        model = self._library.model
        model.updateModel(self._inputs(vectors), normalize(Y), None, None)
        model.max_iters = 0
        model.get_fmin = cache(partial(type(model).get_fmin, model))  # EI and PI ask for it at every call.
        starts = vectors[np.argsort(Y[:, 0], kind="stable")[:3]]
        acquisition = self._library.acquisition._compute_acq
        return climb(self.space, lambda points: -acquisition(self._inputs(points))[:, 0], starts, vectors)

    def _inputs(self, vectors: Vector) -> Vector:
        """GPyOpt's ``unzip_inputs``, without its loop over the rows: a categorical is one-hot."""
        columns = zip(self.space.dimensions, (vectors / self._scale).T, strict=True)
        return np.column_stack([np.eye(int(d.size))[x.astype(int)] if d.categorical else x for d, x in columns])


def _variable(dimension: Dimension, scale: float) -> dict[str, Any]:
    if dimension.size > MAX_LEVELS and not dimension.choices:
        return {"name": dimension.name, "type": "continuous", "domain": (0, 1)}
    levels = tuple(dimension.coordinate(level) / scale for level in dimension.levels())
    return {
        "name": dimension.name,
        "type": "categorical" if dimension.categorical else "discrete",
        "domain": levels,
    }

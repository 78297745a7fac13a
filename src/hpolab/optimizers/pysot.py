"""pySOT: dynamic coordinate search (DYCORS) over a surrogate of adaptive regression splines (MARS)."""

import sys
from collections import defaultdict
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.stats import qmc, truncnorm

from hpolab.optimizers.backend import Backend, Suggestion, placeholder_module
from hpolab.optimizers.isolation import divert_draws, generator, random_state
from hpolab.optimizers.space import Config, Vector, key

with placeholder_module("imp"):  # pyDOE2 imports it and never uses it; Python no longer has it.
    from poap.strategy import EvalRecord
    from pySOT.experimental_design import ExperimentalDesign
    from pySOT.optimization_problems import OptimizationProblem
    from pySOT.strategy import DYCORSStrategy
    from pySOT.surrogate import MARSInterpolant
    from pySOT.utils import round_vars


def _truncated_normal(**shape: Any) -> Any:
    return truncnorm.rvs(**shape, random_state=random_state())


# pySOT takes no generator. It draws its candidates from NumPy's global one, directly and through SciPy.
_candidates = sys.modules["pySOT.auxiliary_problems.candidate_dycors"]
divert_draws(_candidates)
vars(_candidates)["stats"] = SimpleNamespace(truncnorm=SimpleNamespace(rvs=_truncated_normal))


class Box(OptimizationProblem):  # type: ignore[misc]
    """pySOT has no categorical type, so a choice is an integer: its position."""

    def __init__(self, choices: list[int]) -> None:
        self.dim, self.lb = len(choices), np.zeros(len(choices))
        self.ub = np.maximum(np.array(choices) - 1.0, 1.0)
        self.int_var, self.cont_var = np.flatnonzero(choices), np.flatnonzero(np.equal(choices, 0))

    def eval(self, point: Vector) -> float:
        raise NotImplementedError("Results arrive through observe().")


class RestartDesign(ExperimentalDesign):  # type: ignore[misc]
    """A Latin hypercube. pySOT's own refuse to work in a space of few points."""

    def __init__(self, dim: int) -> None:
        self.dim, self.num_pts = dim, 2 * (dim + 1)

    def generate_points(self, lb: Vector, ub: Vector, int_var: Any) -> Vector:
        unit = qmc.LatinHypercube(self.dim, rng=generator.randint(2**31)).random(self.num_pts)
        return np.asarray(round_vars(qmc.scale(unit, lb, ub), int_var, lb, ub))


def surrogate(lower: Vector, upper: Vector) -> Any:
    """The MARS model that guides the search, with ``add_points`` and ``predict``."""
    return MARSInterpolant(len(lower), lower, upper)


class Mars(Backend):
    uses_global_generator = False
    needs_ordinary_values = True  # A step counts as progress if it gains a thousandth of the best value.
    loggers = ("pySOT",)

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._free = np.array([dimension.size > 1 for dimension in self.space.dimensions])
        self._box = Box([len(dimension.choices) for dimension in self.space.dimensions if dimension.size > 1])
        self._strategy: Any = None
        self._records: dict[str, list[Any]] = defaultdict(list)

    def _start(self) -> Any:
        box = self._box
        strategy = DYCORSStrategy(self.budget + 2, box, RestartDesign(box.dim), surrogate(box.lb, box.ub))
        strategy.batch_queue.clear()  # The initial design is the one that all optimizers share.
        strategy.num_exp = 0
        strategy.check_termination = lambda: None  # It counts repeats, which cost no budget here.
        return strategy

    def _accept(self, proposal: Any) -> Any:
        proposal.record = EvalRecord(proposal.args, status="pending")
        proposal.accept()
        return proposal.record

    def observe(self, config: Config, value: float) -> None:
        strategy = self._strategy = self._strategy or self._start()
        if not self._records[key(config)]:
            strategy.batch_queue.append(self.space.vector(config)[self._free])
            self._records[key(config)].append(self._accept(strategy.init_proposal()))
        self._records[key(config)].pop().complete(float(value))

    repeated = observe

    def suggest(self, pending: list[Config]) -> Suggestion | None:
        strategy = self._strategy
        strategy.num_exp = strategy.num_exp or min(len(strategy.X), self.budget)
        if not strategy.batch_queue and strategy.surrogate.num_pts < 2:
            return None  # After a restart, the new design is still in training.
        proposal = strategy.propose_action()
        vector = np.zeros(len(self._free))
        vector[self._free] = proposal.args[0]
        config = self.space.config(vector)
        self._records[key(config)].append(self._accept(proposal))
        return Suggestion(config, "model" if strategy.phase == 2 else "random")

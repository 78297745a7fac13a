"""scikit-learn's ``param_distributions`` as a space, and a configuration of that space as an estimator's parameters."""

import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from ConfigSpace import (
    CategoricalHyperparameter,
    ConfigurationSpace,
    EqualsCondition,
    Float,
    Integer,
    OrdinalHyperparameter,
)

from hpolab.errors import InputError
from hpolab.optimizers.space import Config

GROUP = "group"
"""The hyper-parameter that chooses among a list of dicts."""
TAIL = 0.001
"""The share of an unbounded distribution that is left out at its open end."""
LEVELS = 500
"""So many quantiles stand for a discrete distribution, and so many draws for one that has no quantiles."""

Decoder = Callable[[Any], Any]


class Distributions:
    def __init__(self, given: Mapping[str, Any] | Sequence[Mapping[str, Any]], seed: int) -> None:
        groups = [given] if isinstance(given, Mapping) else list(given)
        if not groups or not all(isinstance(group, Mapping) for group in groups):
            raise InputError(f"param_distributions must be a dict, or a list of dicts, not {given!r:.200}.")
        self.configspace = ConfigurationSpace()
        self._decoders: dict[str, tuple[str, Decoder]] = {}
        if len(groups) > 1 or not groups[0]:
            self.configspace.add(CategoricalHyperparameter(GROUP, list(range(len(groups)))))
        for number, group in enumerate(groups):
            for name, values in group.items():
                parameter, decoder = _encoded(f"{number}:{name}", values, seed)
                self._decoders[parameter.name] = name, decoder
                self.configspace.add(parameter)
                if len(groups) > 1:
                    self.configspace.add(EqualsCondition(parameter, self.configspace[GROUP], number))

    def parameters(self, config: Config) -> dict[str, Any]:
        return {name: decode(config[coded]) for coded, (name, decode) in self._decoders.items() if coded in config}


def _encoded(name: str, values: Any, seed: int) -> tuple[Any, Decoder]:
    """A continuous distribution is searched by its quantile, which keeps its shape whatever that is."""
    if hasattr(values, "ppf") and hasattr(values, "support"):
        low, high = values.support()
        if getattr(getattr(values, "dist", None), "name", "") == "randint" and high > low:
            return Integer(name, (int(low), int(high))), int
        if hasattr(values, "pmf"):
            return _listed(name, values.ppf(np.linspace(TAIL, 1 - TAIL, LEVELS)).astype(int).tolist())
        # Just inside a closed end too, which an estimator may refuse and which a draw never gives: uniform(0, 1).
        margins = [1e-6 if np.isfinite(end) else TAIL for end in (low, high)]
        return Float(name, (margins[0], 1 - margins[1])), lambda quantile: float(values.ppf(quantile))
    if hasattr(values, "rvs"):
        generator = np.random.RandomState(seed)
        return _listed(name, [values.rvs(random_state=generator) for _ in range(LEVELS)])
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable) or not (choices := list(values)):
        raise InputError(
            f"The parameter {name.partition(':')[2]!r} needs a distribution or a list of values, not {values!r}."
        )
    return _listed(name, choices)


def _listed(name: str, choices: list[Any]) -> tuple[Any, Decoder]:
    """Numbers are ordered, with ``None``, as in ``max_depth``, above them all. Anything else is a category."""
    if all(choice is None or (isinstance(choice, numbers.Real) and not isinstance(choice, bool)) for choice in choices):
        distinct = {(isinstance(choice, numbers.Integral), choice): choice for choice in choices}  # 1 is not 1.0.
        ordered = sorted(distinct.values(), key=lambda choice: np.inf if choice is None else choice)
        # frugal takes whole numbers for sizes, and starts them small.
        are_whole = all(isinstance(choice, numbers.Integral | None) for choice in ordered)
        positions = [position if are_whole else float(position) for position in range(len(ordered))]
        return OrdinalHyperparameter(name, positions), lambda position: ordered[int(position)]
    return CategoricalHyperparameter(name, list(range(len(choices)))), choices.__getitem__

"""Optuna: the tree-structured Parzen estimator (TPE), which samples where good trials are dense and bad ones sparse."""

from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from hpolab.optimizers.backend import Backend, Suggestion
from hpolab.optimizers.space import Config, Dimension, key


class Tpe(Backend):
    uses_global_generator = False
    loggers = ("optuna",)

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._distributions = {dimension.name: _distribution(dimension) for dimension in self.space.dimensions}
        # The initial design is the one that all optimizers share, so Optuna needs none of its own.
        self._study = optuna.create_study(sampler=optuna.samplers.TPESampler(n_startup_trials=0, seed=self.seed))
        self._asked: dict[str, list[optuna.Trial]] = {}

    def observe(self, config: Config, value: float) -> None:
        if asked := self._asked.get(key(config)):
            self._study.tell(asked.pop(), value)
            return
        params = {
            d.name: int(d.coordinate(config[d.name])) if d.choices else config[d.name] for d in self.space.dimensions
        }
        self._study.add_trial(optuna.create_trial(params=params, distributions=self._distributions, value=value))

    repeated = observe

    def suggest(self, pending: list[Config]) -> Suggestion:
        trial = self._study.ask(self._distributions)
        params = trial.params
        config = {d.name: d.value(params[d.name]) if d.choices else params[d.name] for d in self.space.dimensions}
        self._asked.setdefault(key(config), []).append(trial)
        return Suggestion(config, "model")


def _distribution(dimension: Dimension) -> BaseDistribution:
    """A choice is its position: Optuna has no ordinal type, and stores plain values only."""
    if dimension.categorical:
        return CategoricalDistribution(range(int(dimension.size)))
    if dimension.choices:
        return IntDistribution(0, int(dimension.size) - 1)
    parameter = dimension.parameter
    if dimension.integer:
        return IntDistribution(int(parameter.lower), int(parameter.upper), parameter.log)
    return FloatDistribution(float(parameter.lower), float(parameter.upper), parameter.log)

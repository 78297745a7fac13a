"""The models that a search chooses among: their space, their defaults, their cost, and how one is fitted.

A configuration names its family as ``model``, and has each of that family's settings as ``family.setting``.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from ConfigSpace import Categorical, ConfigurationSpace, EqualsCondition

from hpolab.optimizers.space import Config
from hpolab.tuning.families import FAMILIES
from hpolab.tuning.families.family import Lesson
from hpolab.tuning.features import KINDS
from hpolab.tuning.members import Member
from hpolab.tuning.shape import Fold, Shape

LOGARITHM_RANK = 3
"""How many ranks a model of the labels' logarithm comes after the same model of the labels."""


def settings_of(config: Config) -> Config:
    return {name.partition(".")[2]: value for name, value in config.items() if name.startswith(f"{config['model']}.")}


def kind_of(config: Config) -> str | None:
    """Of features."""
    return settings_of(config).get("features")


def title(config: Config) -> str:
    kind, family = kind_of(config), FAMILIES[config["model"]].title
    chosen = "selected " if settings_of(config).get("focus") else ""
    words = f"{family} on {chosen}{KINDS[kind].description}" if kind else family
    return f"{words}, for the logarithm" if config.get("logarithm") else words


def fit(config: Config, lesson: Lesson) -> Member:
    """Its outputs keep within half the answers' range of that range."""
    low, high, logarithm = lesson.answers.min(), lesson.answers.max(), bool(config.get("logarithm"))
    if logarithm:
        lesson = replace(lesson, answers=lesson.target.to_logarithm(lesson.answers))
    predictor = FAMILIES[config["model"]].fit(settings_of(config), lesson)
    return Member(title(config), predictor, logarithm, np.array([low, high]) + np.array([-0.5, 0.5]) * (high - low))


@dataclass(frozen=True)
class Candidates:
    shape: Shape
    names: Collection[str] | None = None
    """Of the families to choose among, if not all."""

    def _families(self) -> list[str]:
        names = self.names or [name for name, family in FAMILIES.items() if family.by_default]
        return [name for name in names if FAMILIES[name].defaults(self.shape)]

    def space(self) -> ConfigurationSpace:
        space = ConfigurationSpace()
        space.add(model := Categorical("model", self._families()))
        for name in self._families():
            for parameter in FAMILIES[name].parameters(self.shape):
                parameter.name = f"{name}.{parameter.name}"
                space.add(parameter, EqualsCondition(parameter, model, name))
        if self.shape.skewed:
            space.add(Categorical("logarithm", [False, True]))
        return space

    def defaults(self) -> list[Config]:
        """Those most likely to be of use come first."""
        ranked = [
            (rank, {"model": name} | {f"{name}.{setting}": value for setting, value in settings.items()})
            for name in self._families()
            for rank, settings in FAMILIES[name].defaults(self.shape)
        ]
        if self.shape.skewed:
            ranked = [
                (rank + LOGARITHM_RANK if logarithm else rank, config | {"logarithm": logarithm})
                for rank, config in ranked
                for logarithm in (False, True)
                if FAMILIES[config["model"]].tries_logarithm or not logarithm
            ]
        return [config for _, config in sorted(ranked, key=lambda pair: pair[0])]

    def fit_cost(self, config: Config, n_runs: int, seconds: float) -> float:
        return FAMILIES[config["model"]].cost(settings_of(config), self.shape, n_runs, seconds)

    def prediction_cost(self, config: Config, fold: Fold) -> float:
        return FAMILIES[config["model"]].prediction_cost(settings_of(config), self.shape, fold)

    def features_cost(self, configs: Collection[Config], n_runs: int) -> float:
        kinds = {kind for config in configs if (kind := kind_of(config))}
        return n_runs * sum(KINDS[kind].seconds_per_run(self.shape) for kind in kinds)

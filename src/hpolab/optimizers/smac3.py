"""SMAC3: a random forest, expected improvement and local search, with some random trials between."""

import copy
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
from ConfigSpace import Configuration, ConfigurationSpace, Float, Integer
from ConfigSpace.hyperparameters import IntegerHyperparameter, NumericalHyperparameter
from smac import AlgorithmConfigurationFacade, HyperparameterOptimizationFacade, Scenario
from smac.initial_design import RandomInitialDesign
from smac.main.exceptions import ConfigurationSpaceExhaustedException
from smac.runhistory.dataclasses import TrialInfo, TrialValue

from hpolab.optimizers.backend import Backend, Options, Suggestion
from hpolab.optimizers.space import Config, Space, Vector, key

FACADES: dict[str, Any] = {
    "hyperparameter": HyperparameterOptimizationFacade,
    "algorithm-configuration": AlgorithmConfigurationFacade,
}


class SmacOptions(Options):
    library_defaults: bool = False
    """Leave SMAC as it comes: slower, and it retrains only every eighth trial even at the start."""
    facade: Literal["hyperparameter", "algorithm-configuration"] = "hyperparameter"
    """The second is nearer to the SMAC of 2011: coarser trees, and every other trial at random."""


class UnsavedScenario(Scenario):
    def save(self) -> None:
        """SMAC would write the space as JSON, which not every choice fits."""
        self.output_directory.mkdir(parents=True)


class Smac(Backend):
    options_type = SmacOptions
    supports_rules = True
    uses_global_generator = False
    needs_ordinary_values = True  # It adds 1e-10 before it takes logarithms, and its trees have a least gain.
    loggers = ("smac",)

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._facade: Any = None
        self._asked: dict[str, TrialInfo] = {}

    def _start(self) -> Any:
        kind = FACADES[self.options.facade]
        with TemporaryDirectory() as scratch:  # SMAC writes files when it is built, and we need none of them.
            scenario = UnsavedScenario(
                _with_hashable_choices(self.space),
                name="hpolab",
                output_directory=Path(scratch),
                deterministic=True,
                n_trials=10**9,
                seed=self.seed,
            )
            design = RandomInitialDesign(scenario, n_configs=0)
            model = kind.get_model(replace(scenario, configspace=_with_uniform_numbers(scenario.configspace)))
            facade = kind(scenario, None, model=model, initial_design=design, overwrite=True, logging_level=False)
        facade.runhistory._check_json_serializable = lambda *_: None  # Nothing is saved, so any choice will do.
        _keep_costs_finite(facade._runhistory_encoder)
        _sort_start_points(facade._acquisition_maximizer._local_search)
        if not self.options.library_defaults:
            _speed_up(facade._model, facade._acquisition_maximizer, facade._config_selector)
        return facade

    def observe(self, config: Config, value: float) -> None:
        self._facade = self._facade or self._start()
        trial = self._asked.pop(key(config), None) or TrialInfo(
            Configuration(self._facade.scenario.configspace, vector=self.space.to_configspace(config)), seed=0
        )
        self._facade.tell(trial, TrialValue(cost=value), save=False)

    def suggest(self, pending: list[Config]) -> Suggestion | None:
        if not self.options.library_defaults:
            # Eight trials from one fit would waste a short search. This only ever grows, as SMAC needs.
            self._facade._config_selector._retrain_after = min(2 + self._facade.runhistory.finished // 12, 8)
        try:
            trial = self._facade.ask()
        except StopIteration, ConfigurationSpaceExhaustedException:
            return None
        config = self.space.from_configspace(trial.config)
        self._asked[key(config)] = trial
        return Suggestion(config, "model" if "Maximizer" in (trial.config.origin or "") else "random")


class HashableChoice:
    """Stands for a choice such as a list or a dict. SMAC keeps the values that it has tried in sets."""

    def __init__(self, choice: Any) -> None:
        self.choice = choice

    def __eq__(self, other: object) -> bool:
        return self is other or (not isinstance(other, HashableChoice) and bool(self.choice == other))

    def __hash__(self) -> int:
        return 0

    def __repr__(self) -> str:
        return repr(self.choice)

    def __deepcopy__(self, memo: Any) -> "HashableChoice":
        return self


def _with_hashable_choices(space: Space) -> ConfigurationSpace:
    stand_ins = {}
    for dimension in space.dimensions:
        for choice in dimension.all_choices:
            try:
                hash(choice)
            except TypeError:
                stand_ins[id(choice)] = HashableChoice(choice)
    return copy.deepcopy(space.configspace, stand_ins)  # deepcopy takes them for copies that it has made.


def _keep_costs_finite(encoder: Any) -> None:
    """Where large costs tie for the best, SMAC's 1e-10 rounds away, and it takes the logarithm of zero."""
    transform = encoder.transform_response_values
    encoder.transform_response_values = lambda values: np.nan_to_num(transform(values), neginf=np.log(1e-16))


def _with_uniform_numbers(configspace: ConfigurationSpace) -> ConfigurationSpace:
    """SMAC's forest refuses a normal or a beta under a condition, though it makes no use of the distribution."""
    stand_ins = {}
    for parameter in configspace.values():
        if isinstance(parameter, NumericalHyperparameter) and configspace.parents_of[parameter.name]:
            uniform: Any = Integer if isinstance(parameter, IntegerHyperparameter) else Float
            stand_ins[id(parameter)] = uniform(parameter.name, (parameter.lower, parameter.upper), log=parameter.log)
    return copy.deepcopy(configspace, stand_ins)


def _sort_start_points(local_search: Any) -> None:
    """SMAC passes the start points of its local search through a set, whose order is PYTHONHASHSEED's."""
    unsorted = local_search._get_init_points_from_previous_configs
    local_search._get_init_points_from_previous_configs = lambda *arguments: sorted(
        unsorted(*arguments), key=lambda config: config.get_array().tobytes()
    )


def _speed_up(model: Any, maximizer: Any, selector: Any) -> None:
    """The first three changes leave the model as it is, up to its ties; the last two shorten the local search."""

    def predict(vectors: Vector, covariance_type: str = "diagonal") -> tuple[Vector, Vector]:
        inputs = model._impute_inactive(vectors).astype(np.float32)
        by_tree = np.hstack([tree.tree_.predict(inputs) for tree in model._rf.estimators_])
        return by_tree.mean(axis=1, keepdims=True), by_tree.var(axis=1, keepdims=True)

    def best_predicted(vectors: Vector) -> tuple[Vector, float]:
        costs = model.predict_marginalized(vectors)[0][:, 0]
        return vectors[costs.argmin()], costs.min()

    model._rf_opts.update(n_jobs=1, max_leaf_nodes=None)  # Else each tree reserves 2**20 leaves.
    model._predict = predict  # Else each of thousands of calls checks its input and goes through joblib.
    selector._get_x_best = best_predicted  # Else it predicts the trials one by one.
    maximizer._challengers = 1000
    maximizer._local_search._n_steps_plateau_walk = 2

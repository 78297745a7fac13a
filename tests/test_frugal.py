"""What sets the cost-aware optimizer apart. The contract tests hold for it too."""

import json
import math

import numpy as np
import pytest
from ConfigSpace import (
    Configuration,
    ConfigurationSpace,
    EqualsCondition,
    ForbiddenAndConjunction,
    ForbiddenEqualsClause,
    GreaterThanCondition,
    OrdinalHyperparameter,
)
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from support import bowl, mixed_space, untimed

from hpolab import search
from hpolab.optimizers import surrogates
from hpolab.optimizers.space import Space


@pytest.mark.parametrize("direction", [1, -1])
def test_it_learns_which_end_is_cheap(direction):
    """``size`` changes the cost a thousandfold, and the value not at all."""

    def objective(config):
        return {"value": (config["x"] - 0.3) ** 2, "train_seconds": 1000 ** (0.5 + direction * config["size"] / 200)}

    trials = search(objective, ConfigurationSpace({"x": (0.0, 1.0), "size": (-100, 100)}), "frugal", 25).trials
    assert trials["value"].min() < 1e-3 and trials["train_seconds"][10:].median() < 3


def test_it_pays_where_paying_is_better():
    def objective(config):
        return {"value": abs(config["x"] - 0.3) + 3 / math.log(config["size"] + 1), "train_seconds": config["size"]}

    study = search(objective, ConfigurationSpace({"x": (0.0, 1.0), "size": (1, 100)}), "frugal", 40)
    assert study.best_config["size"] > 90


def test_only_the_order_of_the_values_matters():
    def path(transform):
        def objective(config):
            return bowl(config) | {"value": transform(bowl(config)["value"])}

        return untimed(search(objective, mixed_space(), "frugal", 14).trials.drop(columns="value"))

    assert path(float) == path(lambda value: 1e6 * math.exp(value))


def test_it_starts_small_unless_asked_for_the_shared_design():
    def first(optimizer, **options):
        return search(bowl, mixed_space(), optimizer, 4, options=options).trials

    small = first("frugal")
    assert small["count"].tolist() == pytest.approx([10.75, 10.75, 10.75, 20.5], abs=0.5)
    assert set(small["x"]) == {0.5} and set(small["kind"]) == {"auto", 0.5, None, 3}
    assert untimed(first("frugal", n_initial=4)) == untimed(first("random", n_initial=4))


@pytest.mark.parametrize(("levels", "first"), [([1, 2, 3, 4, None], 2), ([0.0001, 0.001, 0.01, 0.1, 1], 0.01)])
def test_only_levels_that_count_start_low(levels, first):
    space = ConfigurationSpace({"a": OrdinalHyperparameter("a", levels)})
    assert search(lambda config: 0, space, "frugal", 1).best_config == {"a": first}


@pytest.mark.parametrize("seed", range(3))
def test_nested_conditions_and_forbidden_pairs_are_obeyed(seed):
    space = ConfigurationSpace({"solver": ["sgd", "adam"], "layers": (1, 4), "drop": (0.0, 1.0), "norm": [True, False]})
    space.add(
        EqualsCondition(space["layers"], space["solver"], "sgd"),
        GreaterThanCondition(space["drop"], space["layers"], 2),
        ForbiddenAndConjunction(ForbiddenEqualsClause(space["norm"], True), ForbiddenEqualsClause(space["layers"], 4)),
    )

    def objective(config):
        Configuration(space, values=config)  # ConfigSpace's own check: a breach is a failed trial.
        return abs(config.get("drop", 1) - 0.4) - config.get("layers", 0) - config["norm"] / 2

    study = search(objective, space, "frugal", 25, seed)
    assert set(study.trials["status"]) == {"ok"} and study.best_config["layers"] == 4


def test_a_good_choice_is_tried_in_every_setting_that_has_it():
    """One of 390,625 configurations is best."""
    space = ConfigurationSpace({f"layer_{layer}": list("abcde") for layer in range(8)})

    def objective(config):
        return {"value": sum("dabec".index(choice) for choice in config.values()), "train_seconds": 1}

    assert search(objective, space, "frugal", 30).best_value == 0


def test_a_journal_of_other_suggestions_goes_on_from_its_own_trials(tmp_path):
    """As when an earlier ``frugal`` wrote it, in format version 1."""
    path = tmp_path / "journal"
    earlier = search(bowl, mixed_space(), "random", 9, journal=path).trials
    header, *trials = path.read_text().splitlines(keepends=True)
    header = json.loads(header) | {"version": 1}
    header["study"] |= {"optimizer": "frugal", "objective": "0123456789abcdef"}
    del header["study"]["direction"]
    path.write_text("".join([json.dumps(header) + "\n", *trials]))
    resumed = search(bowl, mixed_space(), "frugal", 16, journal=path).trials
    assert untimed(resumed[:9]) == untimed(earlier) and resumed["origin"][13:].tolist() == ["model"] * 3


def test_the_fitted_process_is_scikit_learns():
    rng, inputs = (
        np.random.default_rng(0),
        surrogates.Inputs(Space(ConfigurationSpace(dict.fromkeys("ab", (0.0, 1.0))))),
    )
    seen, unseen, errors = rng.uniform(-0.5, 0.5, (30, 2)), rng.uniform(-0.5, 0.5, (9, 2)), rng.uniform(0, 0.1, 30)
    scores, kernel = np.sin(9 * seen[:, 0]), surrogates.Kernel(inputs, prior_mean=1, noise=0.05, length_factor=1)
    kernel.fit(seen, scores, errors)
    variance, noise, *lengths = np.exp(kernel._settings)
    theirs = ConstantKernel(variance) * Matern(lengths, nu=2.5) + WhiteKernel(noise)
    process = GaussianProcessRegressor(theirs, alpha=errors**2, optimizer=None).fit(seen, scores - 1)
    mean, deviation = surrogates.ScoreModel(kernel, seen, scores, errors).predict(unseen)
    np.testing.assert_allclose([mean - 1, deviation], process.predict(unseen, return_std=True), atol=1e-7)
    assert lengths[1] > 5 * lengths[0]


def test_the_cost_model_extrapolates_a_product():
    rng = np.random.default_rng(0)
    seen, unseen = rng.uniform(-0.5, 0, (40, 3)), rng.uniform(0, 0.2, (20, 3))
    slopes = np.array([3.0, -2.0, 0.0])
    assert surrogates.cost_model(seen, 4 + seen @ slopes)(unseen) == pytest.approx(4 + unseen @ slopes, abs=0.3)

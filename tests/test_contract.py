"""What holds for every optimizer."""

import random
import warnings
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest
from ConfigSpace import (
    Categorical,
    ConfigurationSpace,
    EqualsCondition,
    Float,
    ForbiddenAndConjunction,
    ForbiddenEqualsClause,
    Normal,
)
from support import MODEL_BASED, OPTIMIZERS, bowl, descent, line, mixed_space, output_of, start, untimed

from hpolab import search
from hpolab.errors import InputError, SearchError
from hpolab.optimizers import backend_class

every_optimizer = pytest.mark.parametrize("optimizer", OPTIMIZERS)


@every_optimizer
def test_spends_the_budget_on_distinct_plain_configurations(optimizer):
    seen = []

    def objective(config):
        seen.append(config)
        return bowl(config)

    study = search(objective, mixed_space(), optimizer, budget=18)
    assert len(seen) == len(study.trials) == len({repr(config) for config in seen}) == 18
    for config in seen:
        assert [type(config[name]) for name in ("x", "rate", "count")] == [float, float, int]
        assert -2 <= config["x"] <= 3 and 1e-4 <= config["rate"] <= 1 and 1 <= config["count"] <= 40
        assert repr(config["depth"]) in ("2", "4", "8", "None")
        assert repr(config["kind"]) in ("'auto'", "0.5", "None", "3")
    assert study.best_value == bowl(study.best_config)["value"] == study.trials["value"].min()
    assert optimizer == "random" or (study.trials["origin"] == "model").sum() >= 8


@every_optimizer
def test_generators_are_closed_and_only_frugal_stops_them(optimizer):
    held, taken = [], []

    def steps(config):
        count = 0
        try:
            for step in descent(config):
                count += 1
                yield step
        finally:
            taken.append(count)

    def objective(config):
        assert len(taken) == len(held)  # The last one is closed by now, and not by the garbage collector.
        held.append(steps(config))
        return held[-1]

    study = search(objective, mixed_space(), optimizer, budget=14)
    trials = study.trials
    assert trials["steps"].tolist() == trials["train_seconds"].tolist() == taken
    assert trials["status"].tolist() == ["ok" if count == 8 else "stopped" for count in taken]
    assert study.best_value == bowl(study.best_config)["value"]
    if optimizer == "frugal":
        assert min(taken) < 8
    else:
        assert untimed(trials.drop(columns="steps")) == untimed(search(bowl, mixed_space(), optimizer, 14).trials)


@every_optimizer
def test_a_small_space_is_exhausted(optimizer):
    space = ConfigurationSpace({"a": (1, 3), "b": ["u", "v", "w"], "c": "constant"})
    study = search(lambda config: config["a"] + (config["b"] != "v"), space, optimizer, budget=30)
    assert len(study.trials) == len(study.trials.drop_duplicates(["a", "b"])) == 9
    assert study.best_config == {"a": 1, "b": "v", "c": "constant"}


@every_optimizer
def test_failures_are_trials(optimizer):
    faults = iter([1.0, "raise", np.nan, 2.0, np.inf, 3.0, -np.inf, 1e300, "raise", 0.5, 0.7, 0.9])

    def objective(config):
        if (fault := next(faults)) == "raise":
            raise OSError("no such pad")
        return fault

    study = search(objective, mixed_space(), optimizer, budget=12)
    failed = study.trials.query("status == 'failed'")
    assert list(failed.index) == [1, 2, 4, 6, 8]
    assert [reason.split()[-1] for reason in failed["reason"]] == ["pad", "nan", "inf", "-inf", "pad"]
    assert study.best_value == 0.5


@every_optimizer
def test_if_nothing_succeeds_the_first_cause_is_shown(optimizer):
    numbers = iter(range(9))
    with pytest.raises(SearchError, match="KeyError: 0"):
        search(lambda config: {}[next(numbers)], line(), optimizer, budget=6)


@every_optimizer
def test_maximizing_is_minimizing_the_negative(optimizer):
    lowest = search(bowl, mixed_space(), optimizer, 10)
    highest = search(lambda c: bowl(c) | {"value": -bowl(c)["value"]}, mixed_space(), optimizer, 10, maximize=True)
    assert highest.trials["value"].equals(-lowest.trials["value"])
    assert (highest.best_value, highest.best_config) == (-lowest.best_value, lowest.best_config)


@every_optimizer
def test_a_flat_objective_and_a_large_seed(optimizer):
    assert len(search(lambda config: 0, line(), optimizer, budget=9, seed=2**32 - 1).trials) == 9


@every_optimizer
def test_callers_random_state_and_metrics_do_not_matter(optimizer):
    def run(metric):
        np.random.seed(metric)
        random.seed(metric)
        trials = search(lambda config: bowl(config) | {"test": metric}, mixed_space(), optimizer, budget=9).trials
        assert np.random.random() == np.random.RandomState(metric).random()
        assert random.random() == random.Random(metric).random()
        return untimed(trials.drop(columns="test"))

    assert run(1) == run(2)


@every_optimizer
def test_initial_configurations_come_first(optimizer):
    best = {"x": 1, "rate": 0.01, "count": 12, "depth": None, "kind": 0.5}
    study = search(bowl, mixed_space(), optimizer, budget=7, initial=[best, best])
    assert study.trials["value"].eq(0).tolist() == [True] + [False] * 6


@every_optimizer
def test_conditions_are_honoured_or_refused_up_front(optimizer):
    space = ConfigurationSpace({"solver": ["sgd", "adam"], "momentum": (0.0, 1.0)})
    space.add(EqualsCondition(space["momentum"], space["solver"], "sgd"))
    seen = []
    try:
        search(lambda config: seen.append(config) or config.get("momentum", 0.5), space, optimizer, budget=9)
    except InputError as error:
        assert "conditions" in str(error) and not seen and optimizer not in ("random", "smac", "frugal")
    else:
        assert len(seen) == 9 and all(("momentum" in config) == (config["solver"] == "sgd") for config in seen)


@every_optimizer
def test_an_unknown_option_is_refused(optimizer):
    with pytest.raises(InputError, match=r"n_inital.*n_initial"):
        search(bowl, mixed_space(), optimizer, options={"n_inital": 3})


def test_one_seed_gives_the_same_trials_in_fresh_processes():
    script = (
        "from support import *; from hpolab import search\n"
        "for name in OPTIMIZERS: print(untimed(search(bowl, mixed_space(), name, 20, seed=3).trials))"
    )
    first, second = (output_of(start("-c", script, PYTHONHASHSEED=seed)) for seed in "12")
    assert first == second and len(set(first.splitlines())) == len(OPTIMIZERS)


@pytest.mark.parametrize("optimizer", MODEL_BASED)
def test_beats_random_search(optimizer):
    space = ConfigurationSpace(dict.fromkeys("abcd", (-1.0, 1.0)))

    def sphere(config):
        return {"value": sum((x - 0.3) ** 2 for x in config.values()), "train_seconds": 1}

    def regret(name):
        return np.mean([search(sphere, space, name, 40, seed).best_value for seed in range(4)])

    assert regret(optimizer) < 0.6 * regret("random")


def parabola(config):
    return (config["x"] - 0.3) ** 2 + (config["y"] - 0.6) ** 2


def square():
    return ConfigurationSpace({"x": (0.0, 1.0), "y": (0.0, 1.0)})


@pytest.mark.parametrize("optimizer", MODEL_BASED)
def test_the_scale_and_offset_of_the_values_do_not_matter(optimizer, caplog):
    for scale, offset in [(1e-200, 0), (1e200, 0), (1, -1e9)]:
        study = search(
            lambda config: {"value": scale * parabola(config) + offset, "train_seconds": 1},  # noqa: B023
            square(),
            optimizer,
            22,
        )
        assert parabola(study.best_config) < 0.005
    assert not caplog.records


@every_optimizer
@pytest.mark.parametrize(
    "values", [[2e6] * 12, [2e6, 2e6 + 1] * 6, [*range(10), *[-3e9] * 6], [1.7e308, -1.7e308, 5e-324, 0] * 3]
)
def test_ties_and_extremes_leave_the_model_working(optimizer, values, caplog):
    remaining = iter(values)
    assert search(lambda config: next(remaining), square(), optimizer, len(values)).best_value == min(values)
    assert not caplog.records


@every_optimizer
def test_lists_and_dicts_are_choices_that_the_objective_may_change(optimizer):
    def objective(config):
        config["layers"].append(1)
        return config["x"] + len(config["layers"]) + (config["weights"] is None)

    choices = {"layers": [[8], [8, 8], [16, 4, 2]], "weights": [None, "balanced", {0: 1, 1: 5}]}
    trials = search(objective, ConfigurationSpace(choices | {"x": (0.0, 1.0)}), optimizer, 12).trials
    assert set(trials["status"]) == {"ok"} and all(layers in choices["layers"] for layers in trials["layers"])


@every_optimizer
def test_a_choice_of_weight_zero_is_trained_only_if_given(optimizer):
    space = ConfigurationSpace({"kind": Categorical("kind", ["a", "b", "c"], weights=[1, 0, 1]), "n": (1, 6)})
    given = {"kind": "b", "n": 1}
    trials = search(lambda config: config["n"] + (config["kind"] != "b"), space, optimizer, 12, initial=[given]).trials
    assert trials["kind"].eq("b").tolist() == [True] + [False] * 11


@pytest.mark.parametrize("optimizer", [name for name in OPTIMIZERS if backend_class(name).supports_rules])
def test_rules_on_a_constant_hold_and_a_conditional_number_may_be_normal(optimizer, caplog):
    space = ConfigurationSpace({"mode": "on", "kind": ["a", "b", "c"], "x": (0.0, 1.0)})
    space.add(Float("y", (0, 1), distribution=Normal(0.5, 0.2)))
    space.add(EqualsCondition(space["x"], space["mode"], "on"), EqualsCondition(space["y"], space["kind"], "a"))
    space.add(
        ForbiddenAndConjunction(ForbiddenEqualsClause(space["mode"], "on"), ForbiddenEqualsClause(space["kind"], "b"))
    )
    trials = search(lambda config: config["x"], space, optimizer, 14).trials
    assert set(trials["kind"]) == {"a", "c"} and set(trials["status"]) == {"ok"} and not caplog.records
    assert trials["y"].notna().equals(trials["kind"] == "a")


@every_optimizer
def test_searches_in_threads_leave_each_other_and_the_caller_alone(optimizer):
    def run(seed):
        return untimed(search(bowl, mixed_space(), optimizer, 9, seed).trials)

    alone, filters, drawn = [run(0), run(1)], list(warnings.filters), []
    np.random.seed(5)
    with ThreadPoolExecutor(2) as threads:
        running = [threads.submit(run, seed) for seed in (0, 1)]
        while wait(running, 0.001).not_done and not backend_class(optimizer).uses_global_generator:
            drawn.append(np.random.random())
    assert [future.result() for future in running] == alone and warnings.filters == filters
    assert [*drawn, np.random.random()] == np.random.RandomState(5).random(len(drawn) + 1).tolist()

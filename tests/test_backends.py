"""The traps of each library."""

import itertools
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from ConfigSpace import ConfigurationSpace
from support import bowl, line, mixed_space, output_of, start, untimed

from hpolab import search
from hpolab.errors import InputError
from hpolab.optimizers import backend_class, isolation
from hpolab.optimizers.backend import Backend, Suggestion


def test_each_acquisition_and_its_weight_reach_gpyopt():
    settings = [("gp-lcb", {}), ("gp-lcb", {"acquisition_weight": 20}), ("gp-ei", {}), ("gp-pi", {})]
    paths = {str(untimed(search(bowl, mixed_space(), name, 10, options=given).trials)) for name, given in settings}
    assert len(paths) == 4


def test_gp_does_not_depend_on_units():
    def best(scale):
        space = ConfigurationSpace({"a": (0.0, scale), "b": (0.0, 1.0)})
        return search(lambda c: (c["a"] / scale - 0.4) ** 2 + (c["b"] - 0.6) ** 2, space, "gp-ei", 18).best_value

    assert best(1e6) < 0.005 and best(1e-3) < 0.005


def test_gpyopt_at_its_defaults_finds_a_minimum():
    study = search(lambda c: (c["x"] - 0.3) ** 2, line(), "gp-ei", 9, options={"library_defaults": True})
    assert study.best_config["x"] == pytest.approx(0.3, abs=0.03)


@pytest.mark.parametrize("facade", ["hyperparameter", "algorithm-configuration"])
def test_smac_leaves_no_files(facade, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "model" in set(search(bowl, mixed_space(), "smac", 12, options={"facade": facade}).trials["origin"])
    assert not list(tmp_path.iterdir())


def test_smacs_faster_prediction_is_its_own():
    from hpolab.optimizers.smac3 import Smac, SmacOptions
    from hpolab.optimizers.space import Space

    space = Space(mixed_space())
    configs = [next(space.candidates(seed)) for seed in range(30)]
    vectors = np.array([space.vector(config) for config in configs])
    model = Smac(space, "smac", 30, 0, SmacOptions())._start()._model
    model.train(vectors[:20], np.array([[bowl(config)["value"]] for config in configs[:20]]))
    np.testing.assert_allclose(model._predict(vectors[20:]), type(model)._predict(model, vectors[20:]), atol=1e-9)


def test_mars_fits_a_sum_of_hinges():
    """py-earth2 is a third party's rebuild of py-earth."""
    from hpolab.optimizers.pysot import surrogate

    def hinges(x):
        return 1 + 3 * np.maximum(x[:, 0] - 0.5, 0) - 2 * np.maximum(0.3 - x[:, 1], 0)

    seen, unseen = np.random.default_rng(0).random((2, 400, 3))
    model = surrogate(np.zeros(3), np.ones(3))
    model.add_points(seen, hinges(seen))
    np.testing.assert_allclose(model.predict(unseen).ravel(), hinges(unseen), atol=0.05)


def test_mars_goes_on_after_it_stalls():
    trials = search(lambda config: round(config["x"], 1), line(), "mars", 90).trials
    assert (trials["origin"][-30:] == "model").any() and trials["x"].is_unique


def test_imports_leave_no_placeholders_and_no_silenced_warnings():
    filters = list(warnings.filters)
    for name in ("gp-ei", "mars"):
        search(lambda config: config["x"], line(), name, 4)
    assert warnings.filters == filters
    assert all(sys.modules[name].__spec__ for name in ("imp", "pkg_resources") if name in sys.modules)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"optimizer": "smack"}, "Did you mean 'smac'"),
        ({"budget": 0}, "budget"),
        ({"budget": 10**9}, "budget"),
        ({"budget": 2.5}, "budget"),
        ({"seed": -1}, "seed"),
        ({"workers": 0}, "workers"),
        ({"time_limit": -1}, "time_limit"),
        ({"initial": [{"x": 7}]}, "x = 7 lies outside"),
        ({"initial": [{"y": 0}]}, "hyper-parameter 'y'"),
        ({"initial": {"x": 0}}, "list of configurations"),
        ({"space": {"x": (0, 1)}}, "ConfigurationSpace"),
        ({"space": ConfigurationSpace({"value": (0, 5)})}, "cannot be called 'value'"),
    ],
)
def test_bad_arguments_are_named(arguments, named):
    with pytest.raises(InputError, match=named):
        search(**{"objective": lambda config: 0, "space": line()} | arguments)


def test_the_callers_logging_stands_and_hears_nothing_of_the_libraries():
    script = (
        "import logging, optuna; from support import *; from hpolab import search\n"
        "logging.basicConfig(level=logging.INFO); optuna.logging.set_verbosity(logging.DEBUG)\n"
        "for name in OPTIMIZERS: search(bowl, mixed_space(), name, 6)\n"
        "print(optuna.logging.get_verbosity(), logging.getLogger('smac').level, logging.root.level)"
    )
    assert output_of(start("-c", script)) == "10 0 20\n"


def test_only_the_backends_thread_is_silenced():
    with warnings.catch_warnings(record=True, action="always") as caught, isolation.quiet():
        warnings.warn("from the backend", stacklevel=1)
        with ThreadPoolExecutor() as threads:
            threads.submit(warnings.warn, "from the caller")
    assert [str(warning.message) for warning in caught] == ["from the caller"]


@pytest.mark.parametrize(
    ("optimizer", "fit"),
    [
        ("gp-ei", "GPyOpt.models.GPModel.updateModel"),
        ("smac", "smac.model.abstract_model.AbstractModel.train"),
        ("mars", "pyearth.Earth.fit"),
    ],
)
def test_a_model_that_cannot_be_fitted_is_told_once_and_recovers(optimizer, fit, monkeypatch, caplog):
    def singular(*_, **__):
        raise np.linalg.LinAlgError("singular")

    def objective(config):
        if next(numbers) == 5:
            patch.undo()
        return config["x"]

    numbers = itertools.count()
    backend_class(optimizer)
    with monkeypatch.context() as patch:
        patch.setattr(fit, singular)
        origins = search(objective, line(), optimizer, 10).trials["origin"]
    assert set(origins[3:6]) == {"random"} and "model" in set(origins[6:])
    assert len(caplog.records) == 1 and "LinAlgError: singular" in caplog.text


def test_a_users_backend_sees_the_values_as_they_are_and_cannot_leave_the_space(caplog):
    seen = []

    class Stray(Backend):
        def observe(self, config, value):
            seen.append(value)

        def suggest(self, pending):
            return Suggestion({"x": 7.0}, "model")

    trials = search(lambda config: 1e9 + config["x"], line(), Stray, 6).trials
    assert trials["x"].max() <= 1 and "x = 7.0 lies outside" in caplog.text
    assert set(seen) == set(trials["value"][:5])


@pytest.mark.parametrize(("chosen", "said"), [("", "jax"), ("numpy", "not on 'numpy'"), ("absent", "not on 'absent'")])
def test_the_callers_keras_backend_stands(chosen, said):
    script = (
        "import os, numpy\n"
        "try:\n"
        "    from hpolab.models import mlp; mlp.BlockMLP().network(2, numpy.random.default_rng())\n"
        "    print(mlp.keras.backend.backend())\n"
        "except ValueError as error: print(error)\n"
        "print([os.environ.get('KERAS_BACKEND', '')])"
    )
    output = output_of(start("-c", script, KERAS_BACKEND=chosen))
    assert said in output and output.endswith(f"{[chosen]}\n")


def test_gpy_prints_nothing_when_a_kernel_matrix_needs_jitter(capsys):
    backend_class("gp-ei")
    from GPy.util.linalg import pdinv

    inverse, factor, *_ = pdinv(np.ones((3, 3)))
    assert factor @ factor.T @ inverse == pytest.approx(np.eye(3), abs=1e-6)
    assert capsys.readouterr().out == ""

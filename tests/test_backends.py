"""The traps of each library."""

import sys
import warnings

import numpy as np
import pytest
from ConfigSpace import ConfigurationSpace
from support import bowl, line, mixed_space, untimed

from hpolab import search
from hpolab.errors import InputError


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


def test_mars_fits_a_hinge():
    from hpolab.optimizers.pysot import surrogate

    x = np.linspace(0, 1, 60)[:, None]
    model = surrogate(np.zeros(1), np.ones(1))
    model.add_points(x, 3 * np.maximum(x - 0.5, 0))
    np.testing.assert_allclose(model.predict(np.array([[0.2], [0.9]])).ravel(), [0, 1.2], atol=0.08)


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

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, DotProduct, Matern, WhiteKernel

from hpolab.datasets import polisher
from hpolab.datasets.runs import Runs
from hpolab.experiments.drift import protocol
from hpolab.models.drift import DriftRegressor, fitted
from hpolab.models.drift.learning import Likelihood
from hpolab.models.drift.process import NOISE_FLOOR, Points, Process, Term
from hpolab.models.drift.roles import Roles
from hpolab.models.drift.streaming import stream
from hpolab.models.drift.summaries import FAMILIES, summarise


@pytest.fixture(scope="module")
def model(simulated):
    return DriftRegressor().fit(*simulated.split("training"))


def test_the_process_predicts_as_scikit_learns():
    rng = np.random.default_rng(0)
    x, y, one = rng.normal(size=(40, 1)), rng.normal(size=30), np.ones(1)
    terms = [Term("", shape, [0], 2 * one, 0.6 * one, 0.8 * one) for shape in ("radial", "exponential", "linear")]
    points = Points(x, np.zeros(40, int))
    mean, variance = Process(terms, 0.5 * one).predict(points.take(slice(30)), y, 0 * y, points.take(slice(30, 40)))
    kernel = RBF(2) + Matern(2, nu=0.5) + 0.25 * DotProduct(1e-9) + WhiteKernel(0.25 + NOISE_FLOOR)
    expected = GaussianProcessRegressor(kernel, optimizer=None).fit(x[:30], y).predict(x[30:], return_std=True)
    np.testing.assert_allclose([mean, np.sqrt(variance)], expected, atol=1e-7)


def test_the_gradient_is_the_likelihoods():
    rng, half = np.random.default_rng(0), np.full(2, 0.5)
    layouts = [
        ("radial", [0, 1], 1),
        ("exponential", [1], 1),
        ("linear", [0, 1], 2),
        ("linear", [1], 1),
        ("same", [2], 0),
    ]
    terms = [Term("", shape, columns, np.ones(len(columns)), half, half) for shape, columns, _ in layouts]
    points = Points(np.c_[rng.normal(size=(25, 2)), rng.integers(5, size=25)], rng.integers(2, size=25))
    likelihood = Likelihood(Process(terms, half), [free for *_, free in layouts], [(points, rng.normal(size=25))])
    vector = rng.normal(0, 0.3, likelihood.size)
    slopes = [approx_fprime(vector, lambda vector: likelihood(vector)[0], step) for step in (0.01, -0.01)]
    np.testing.assert_allclose(likelihood(vector)[1], np.mean(slopes, axis=0), atol=0.01)


def test_roles_are_told_from_the_readings_not_the_names(simulated):
    names = {f"c{number}": name for number, name in enumerate(simulated.runs.channels)}
    roles = Roles.infer(replace(simulated.runs, channels=tuple(names)))
    assert names[roles.phase] in ("CHAMBER", "MACHINE_DATA")
    assert [station for _, station in roles.stations] == [0, 0, 0, 1, 1, 1]
    assert {names[name] for name in roles.wear} >= {"USAGE_OF_DRESSER", "USAGE_OF_POLISHING_TABLE"}
    assert not any(names[name].startswith("USAGE") for name in roles.sensors)


def test_summaries_are_those_of_pandas(simulated):
    runs = simulated.runs[[5, 2]]
    found = summarise(runs, Roles.infer(simulated.runs), FAMILIES).iloc[1]
    table = runs.readings(1)
    chamber = table["CHAMBER"][0]
    x = table.query("CHAMBER == @chamber")["WAFER_ROTATION"].astype(float)
    expected = {"mean": x.mean(), "deviation": x.std(ddof=0), "level": x[x > 0].mean(), "integral": x.sum()}
    expected |= {"time on": (x > 0).sum(), "greatest": x.max(), "slope": np.polyfit(x.index, x, 1)[0]}
    assert {name: found[f"{name}|{chamber:g}|WAFER_ROTATION"] for name in expected} == pytest.approx(expected, rel=1e-4)


def test_it_comes_near_the_noise_and_finds_the_wear(model, simulated):
    runs, labels = simulated.runs[simulated.splits != "training"], simulated.labels[simulated.splits != "training"]
    mean, deviation = model.predict(runs, return_std=True)
    assert np.sqrt(np.mean((mean - labels) ** 2)) < 2.2 * polisher.NOISE
    assert np.mean(np.abs(mean - labels) < 1.645 * deviation) > 0.75
    effect = model.drift_.effect("USAGE_OF_DRESSER", runs)["effect"]
    assert effect.iloc[0] > effect.iloc[-1] + 5


def test_a_prediction_does_not_depend_on_the_others_even_in_windows(model, simulated, monkeypatch):
    monkeypatch.setattr(fitted, "WINDOW", 30)
    alone = [model.predict(simulated.runs[run])[0] for run in (0, 60, 119)]
    np.testing.assert_allclose(model.predict(simulated.runs)[[0, 60, 119]], alone)


def test_heavy_tails_discount_a_wrong_label(simulated):
    runs, labels = simulated.split("training")
    model = DriftRegressor(heavy_tails=True).fit(runs, labels + 25 * (np.arange(len(runs)) == 40))
    assert model.drift_.members[0].extra_variance.argmax() == 40


def test_held_out_labels_change_no_prediction(simulated):
    changed = simulated._replace(labels=np.where(simulated.splits == "training", simulated.labels, 1.0))
    first, second = (protocol.held_out(DriftRegressor(heavy_tails=True), phm) for phm in (simulated, changed))
    for name in ("validation_predictions", "test_predictions", "test_half_widths"):
        np.testing.assert_array_equal(first[name], second[name])
    assert first["value"] < second["value"]


@pytest.mark.parametrize("changed", [59, 70])
def test_a_label_counts_in_a_stream_from_its_arrival(simulated, changed):
    """Runs are 15,000 s apart, so the second delay holds a label back for three runs. Run 59 is just before a refit."""
    runs, labels = simulated.runs[:80], simulated.labels[:80]
    before, after = (
        stream(DriftRegressor(radial=False), runs, given, runs.end_times[59] + 1, [0, 50_000], 1e9)
        for given in (labels, labels + 30 * (np.arange(80) == changed))
    )
    assert np.isnan(before[:, :60]).all()
    assert (60 + (before != after)[:, 60:].argmax(axis=1)).tolist() == [changed + 1, changed + 4]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(24))
def test_odd_machines_give_finite_predictions(seed):
    """Runs of one row, clocks that stand still, constant and huge channels, and levels that training never saw."""
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, rng.choice([2, 4, 30]), rng.choice([5, 40]))
    run, size = np.repeat(np.arange(len(lengths)), lengths), lengths.sum()
    kinds = [np.zeros(size), run, run % 3, rng.normal(size=size) * 1e30, rng.integers(2, size=size), np.arange(size)]
    table = pd.DataFrame({f"c{number}": kinds[number] for number in rng.permutation(6)[: rng.integers(1, 5)]})
    runs = Runs.from_table(pd.DataFrame({"id": run}), np.arange(size) * float(rng.integers(2)), table)
    model = DriftRegressor(**{name: rng.random() < 0.6 for name in [*FAMILIES, "heavy_tails", "sharing"]})
    model.fit(runs[2:], rng.normal(size=len(runs) - 2) * rng.choice([0, 1, 1e9]))
    assert np.isfinite(model.predict(runs, return_std=True)).all()

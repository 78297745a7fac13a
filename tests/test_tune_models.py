"""Features, families, blending and intervals, against independent answers."""

import time
from concurrent.futures import Future
from dataclasses import replace

import numpy as np
import pytest
from scipy import signal, stats
from sklearn.gaussian_process.kernels import Matern
from sklearn.linear_model import Ridge
from tune_support import read, readings, rmse

from hpolab.study.outcome import Outcome
from hpolab.study.trial import Job, Trial, table
from hpolab.tuning import blending, threads, validation
from hpolab.tuning.clock import NO_TIME, Clock
from hpolab.tuning.familiarity import Familiarity
from hpolab.tuning.families import FAMILIES, kernels
from hpolab.tuning.families.family import Lesson
from hpolab.tuning.features import KINDS, curves, spectra, summaries
from hpolab.tuning.members import blend
from hpolab.tuning.model import Model
from hpolab.tuning.predictors import matern
from hpolab.tuning.saved import SavedModel
from hpolab.tuning.steps import Tuning
from hpolab.tuning.targets import Number
from hpolab.tuning.targets.number import conformal_quantile
from hpolab.tuning.targets.target import Blended, Widening

RNG = np.random.default_rng(0)
LEVEL = RNG.uniform(1, 3, 70)
WAVES = LEVEL[:, None] * (2 + np.sin(np.arange(64) * 0.7)) + RNG.normal(0, 0.1, (70, 64))


@pytest.fixture(scope="module")
def task():
    return read(readings(steps=64, wave=WAVES, idle=RNG.normal(size=70)), LEVEL + RNG.normal(0, 0.1, 70))


def test_summaries_are_the_usual_statistics(task):
    runs = replace(task.runs[:3], lengths=np.array([64, 21, 1]))
    found, wave = summaries.Summaries({}, None).transform(runs), WAVES[1, :21]
    expected = [21, 20, wave.mean(), wave.min(), wave.max(), wave[0], wave[-1], wave.std()]
    np.testing.assert_allclose(found[1, :8], expected, rtol=1e-5)
    np.testing.assert_allclose(found[1, [10, 11]], [stats.skew(wave), np.log(stats.kurtosis(wave) + 4)], atol=1e-4)
    np.testing.assert_allclose(found[1, 17:22], np.quantile(wave, summaries.QUANTILES), rtol=1e-5)
    assert np.isfinite(found).all()
    uneven = replace(runs, times=np.sqrt(np.arange(len(runs.times))))
    integral = np.trapezoid(wave, uneven.times[uneven.starts[1] :][:21])
    assert summaries.Summaries({}, None).transform(uneven)[1, 22] == pytest.approx(integral, rel=1e-5)


def test_spectra_and_derivatives_are_scipys(task):
    found = spectra.Spectra(16, np.full(2, 1e-30)).transform(task.runs).reshape(70, 2, 2, 9)[:, 0, 0]
    power = signal.welch(WAVES, window=np.hanning(18)[1:-1], nperseg=16)[1]
    assert np.ptp((found - np.log(power))[:, 1:-1]) < 1e-2  # Equal up to a factor.
    slopes = signal.savgol_filter(WAVES, 5, 2, deriv=1)[:, 2:-2]
    np.testing.assert_allclose(WAVES @ curves._differentiator(64, 1), slopes, atol=1e-9)


def test_the_kernel_solution_is_scikit_learns_weighted_ridge():
    x, y, weights = RNG.normal(size=(30, 50)), RNG.normal(size=(30, 2)), RNG.uniform(0.2, 2, 30)
    of_runs, offset = kernels.solve(x @ x.T, Lesson(None, np.arange(30), y, weights, None, 0, 1), 7.0)
    expected = Ridge(7.0).fit(x, y, weights)
    np.testing.assert_allclose(np.c_[of_runs.T @ x, offset], np.c_[expected.coef_, expected.intercept_], atol=1e-9)
    np.testing.assert_allclose(matern(np.square(x[:, :1] - x[:, 0])), Matern(nu=2.5)(x[:, :1]), atol=1e-9)


def test_the_likeliest_noise_is_near_the_true_one():
    x = RNG.normal(size=(300, 60))
    y = x @ RNG.normal(size=(60, 1)) + RNG.normal(5, 3, (300, 1))
    assert 9 / 2 < kernels.evidence(x @ x.T, y, np.ones(300)).noise < 9 * 2


@pytest.mark.parametrize("family", [name for name, family in FAMILIES.items() if family.by_default])
def test_each_family_learns_and_predicts_the_same_once_saved(task, family, tmp_path):
    job, learnt, asked = Tuning(task, seconds=5).job, np.arange(55), np.arange(55, 70)
    configs = [config for config in job.candidates.defaults() if config["model"] == family]
    members = [validation.fit(config, 0, task, job.features, learnt, 0.02) for config in configs]
    outputs = [member.outputs(task.target, job.features, asked) for member in members]
    assert all(rmse(task.target.predictions(one), LEVEL[55:]) < 0.7 * LEVEL.std() for one in outputs[:2])
    familiarity = Familiarity.fit(task.runs, task.target.answers(task.labels), [], None)
    fitted = {"target": task.target, "members": members, "extractors": job.features.extractors}
    Model(SavedModel(**dict(task.schema), **fitted, weights=[1] * len(members), familiarity=familiarity)).save(tmp_path)
    again = Model.load(tmp_path).saved.columns(task.runs[asked])["prediction"]
    np.testing.assert_allclose(again, task.target.predictions(blend(outputs, [1] * len(outputs)).outputs), rtol=1e-4)


def test_features_are_computed_once_and_whatever_the_other_runs(task, monkeypatch):
    features = Tuning(task, seconds=5).job.features
    tables = {kind: features.of(kind, np.arange(70)) for kind in KINDS}
    for kind, extractor in features.extractors.items():
        alone = extractor.scale(extractor.transform.transform(task.runs[3]))
        assert np.mean(np.abs(alone[0] - tables[kind][3]) > 1e-3) < 0.002
    monkeypatch.setattr("hpolab.tuning.features._raw", None)
    assert all(np.array_equal(features.of(kind, np.array([69, 3])), tables[kind][[69, 3]]) for kind in KINDS)


def truth_of(answers):
    return blending.Truth(answers, np.ones(len(answers)), np.arange(len(answers)) % 40)


def test_blend_weights_are_the_inverse_variances():
    answers = RNG.normal(size=(8000, 1))
    outputs = [answers + RNG.normal(0, deviation, answers.shape) for deviation in (1, 2**0.5, 30)]
    np.testing.assert_allclose(blending.weigh(outputs, truth_of(answers)), [2 / 3, 1 / 3, 0], atol=0.04)


def test_a_tuned_model_needs_clear_evidence():
    answers = np.zeros((80, 1))
    default = blending.Scored({"model": "a"}, RNG.normal(size=(80, 1)), 1.0, True)
    lucky = default._replace(outputs=0.97 * np.roll(default.outputs, 7), is_default=False)
    better = lucky._replace(outputs=0.7 * default.outputs)
    assert len(blending.shortlist([default, lucky], truth_of(answers))) == 1
    assert blending.shortlist([default, lucky, better], truth_of(answers))[-1] is better


@pytest.mark.parametrize("count", [9, 14, 30, 200])
def test_intervals_hold_nine_in_ten_however_few_the_errors(count):
    rng = np.random.default_rng(count)
    held = [2 * stats.norm.cdf(conformal_quantile(np.abs(rng.normal(size=count)), count)) - 1 for _ in range(600)]
    assert 0.89 < np.mean(held) < 0.94


def test_an_interval_is_wider_where_the_members_disagree():
    disagreement = RNG.choice([0.0, 4.0], 2000)
    labels, blended = RNG.normal(size=2000) * np.hypot(1, disagreement), Blended(np.zeros((2000, 1)), disagreement)
    columns = Number("y", 0.0, 1.0).calibrated(blended, labels, np.arange(2000)).columns(blended, Widening())
    halves = columns["upper_90"].groupby(disagreement).mean()
    assert halves[4.0] > 2 * halves[0.0] and np.mean(np.abs(labels) <= columns["upper_90"]) == pytest.approx(
        0.9, abs=0.01
    )


def first_trials(tuning, count):
    configs = [config for config in tuning.defaults if config["model"] == "ridge"][:count]
    found = [tuning.objective(config, 0) for config in configs]
    return [
        Trial(Job(n, c, 0), Outcome(f.pop("value"), 0.0, f))
        for n, (c, f) in enumerate(zip(configs, found, strict=True))
    ]


def test_importance_finds_the_channel_that_matters(task):
    tuning = Tuning(task)
    trials = table(first_trials(tuning, 2))
    with threads.opened(1, tuning.job.stop) as pool:
        rises = tuning.assess(trials, tuning.choose(trials), pool.evaluate).importance
    assert rises["wave"] > 0.4 and abs(rises["idle"]) < 0.05


def test_the_clock_starts_no_trial_and_ends_the_search_unless_there_is_time(task):
    class Idle:
        def submit(self, *job):
            return Future()

    def state(seconds):
        tuning = Tuning(task)
        clock, (trial,) = Clock(tuning, Idle(), time.monotonic() + seconds, cores=2), first_trials(tuning, 1)
        clock.record(
            replace(trial, outcome=replace(trial.outcome, metrics=trial.outcome.metrics | {"fit_seconds": 1e4}))
        )
        future = clock.submit(tuning.objective, trial.job.config, 0)
        return future.done() and future.result().reason == NO_TIME, clock.is_over()

    assert [state(seconds) for seconds in (500, 8000, 1e5)] == [(True, True), (True, False), (False, False)]

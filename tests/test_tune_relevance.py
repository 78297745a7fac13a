"""The Gaussian processes that weigh their features, and the blend that trims its members."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from sklearn.gaussian_process.kernels import Matern

from hpolab.datasets.sensor_files.layout import Layout
from hpolab.tuning import problem, validation
from hpolab.tuning.families import relevance
from hpolab.tuning.members import trimmed_mean
from hpolab.tuning.steps import Tuning


@pytest.mark.parametrize("n_outputs", [1, 3])
def test_surprise_is_that_of_a_normal_distribution_and_has_its_slopes(n_outputs):
    rng = np.random.default_rng(n_outputs)
    table, answers = rng.normal(size=(25, 4)), rng.normal(size=(25, n_outputs))

    def surprise(logarithms):
        covariance = Matern(np.exp(-logarithms[:4] / 2), nu=2.5)(table) + 1 + np.exp(logarithms[4]) * np.eye(25)
        variance = np.mean(answers * np.linalg.solve(covariance, answers))
        return -stats.multivariate_normal(cov=variance * covariance).logpdf(answers.T).sum()

    first, second = rng.normal(size=(2, 5))
    found = [relevance._surprise(table * np.exp(at[:4] / 2), answers, np.exp(at[4])) for at in (first, second)]
    assert found[0][0] - found[1][0] == pytest.approx(surprise(first) - surprise(second))
    np.testing.assert_allclose(np.append(*found[0][1:]), optimize.approx_fprime(first, surprise, 1e-6), atol=1e-4)


@pytest.fixture(scope="module")
def needle():
    """Of 30 channels and a column of words, only the level of one channel tells the label."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(80, 1, 30)) + 0.3 * rng.normal(size=(80, 16, 30))
    readings = pd.DataFrame(values.reshape(-1, 30)).add_prefix("c")
    readings.insert(0, "mode", rng.choice(["a", "b", "c"], len(readings)))
    labels = pd.DataFrame({"run": range(80), "y": np.tanh(values[:, :, 7].mean(axis=1)) + rng.normal(0, 0.1, 80)})
    source = problem.Source(readings.assign(run=np.arange(80).repeat(16)), labels, Layout("run"), "y")
    return Tuning(problem.read(source), seconds=20)


@pytest.mark.parametrize("kind", ["summaries", "readings"])
@pytest.mark.parametrize("family", ["gp_correlation", "gp_likelihood"])
def test_weights_find_the_one_channel_that_matters(needle, family, kind):
    def error(family):
        config = next(one for one in needle.defaults if one.get(f"{family}.features") == kind)
        config = config | {"gp.focus": 0}
        return needle.job.validation(needle.split.folds[:3])(config, 0)["value"]

    assert error(family) < 0.75 * error("gp")


def test_only_the_most_relevant_features_are_stored(needle):
    job, rows = needle.job, np.arange(80)
    config = next(one for one in needle.defaults if one.get("gp_correlation.features") == "quant")
    predictor = validation.fit(config, 0, job.problem, job.features, rows, 1).predictor
    assert len(predictor.scales) > predictor.centres.shape[1] == relevance.MAX_FEATURES
    assert np.corrcoef(predictor.predict(job.features, rows)[:, 0], job.problem.labels)[0, 1] > 0.95


@pytest.mark.parametrize("seed", range(5))
def test_a_weight_counts_as_so_many_copies_in_the_trimmed_mean(seed):
    rng = np.random.default_rng(seed)
    outputs, copies = rng.standard_cauchy((6, 9, 1)), rng.multinomial(10, np.full(6, 1 / 6))
    expected = stats.trim_mean(outputs.repeat(copies, axis=0), 0.2)
    np.testing.assert_allclose(trimmed_mean(outputs, copies / 10), expected, atol=1e-9)

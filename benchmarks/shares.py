"""Three classifiers of scikit-learn, fitted anew on growing shares of real data, through a surrogate of each.

A sample of configurations is trained once, and Gaussian processes interpolate their errors and their times.
"""

import json
import time
import warnings
from typing import Any, NamedTuple

import numpy as np
from ConfigSpace import ConfigurationSpace, Float, Integer
from scipy.stats import qmc
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from hpolab import paths
from hpolab.datasets.cmapss import open_cmapss
from hpolab.datasets.images import open_mnist
from hpolab.optimizers.space import Space

SAMPLE, TRAINING_ROWS, VALIDATION_ROWS = 128, 2700, 2000
SLOWER = 100
"""Each time counts so many times over, as with the larger data that makes tuning slow."""


class Family(NamedTuple):
    estimator: Any
    settings: list[Any]
    cheap: dict[str, Any]
    shares: list[float]


FAMILIES = {
    "svm": Family(
        SVC(max_iter=50_000),
        [Float("C", (1e-2, 1e4), log=True), Float("gamma", (1e-5, 1.0), log=True)],
        {},
        [1 / 27, 1 / 9, 1 / 3, 1],
    ),
    "boosting": Family(
        HistGradientBoostingClassifier(max_bins=63, random_state=0),
        [
            Integer("max_iter", (5, 150), log=True),
            Float("learning_rate", (0.005, 1.0), log=True),
            Integer("max_leaf_nodes", (2, 64), log=True),
            Integer("min_samples_leaf", (1, 100), log=True),
            Float("l2_regularization", (1e-3, 1e3), log=True),
            Float("max_features", (0.05, 1.0)),
        ],
        {"max_iter": 5, "max_leaf_nodes": 2},
        [1 / 16, 1 / 8, 1 / 4, 1 / 2, 1],
    ),
    "forest": Family(
        RandomForestClassifier(random_state=0),
        [
            Integer("n_estimators", (2, 60), log=True),
            Float("max_features", (0.03, 1.0), log=True),
            Integer("min_samples_leaf", (1, 100), log=True),
            Float("max_samples", (0.1, 1.0)),
            Integer("max_depth", (2, 30), log=True),
        ],
        {"n_estimators": 2, "max_depth": 2},
        [0.05, 0.1, 0.2, 0.4, 0.7, 1],
    ),
}


def _mnist():
    """Is the digit odd? Its pixels are averaged in squares of four by four."""
    images = open_mnist().load()
    return images.test_images.reshape(-1, 7, 4, 7, 4).mean(axis=(2, 4)).reshape(-1, 49) / 128, images.test_labels % 2


def _turbofans():
    """Will the engine fail within 75 cycles?"""
    readings = open_cmapss().load()["FD004"].training
    left = readings.groupby("unit")["cycle"].transform("max") - readings["cycle"]
    return scale(readings.drop(columns=["unit", "cycle"])), (left < 75).to_numpy()


DATA = {"mnist": _mnist, "turbofans": _turbofans}


def _train_sample(family, space, data):
    X, y = DATA[data]()
    rows = np.random.default_rng(0).permutation(len(y))
    validation, training = rows[:VALIDATION_ROWS], rows[VALIDATION_ROWS:]

    def fit(config, share):
        chosen, start = training[: round(share * TRAINING_ROWS)], time.process_time()
        model = family.estimator.set_params(**config).fit(X[chosen], y[chosen])
        seconds = time.process_time() - start
        return 1 - model.score(X[validation], y[validation]), seconds

    configs = [space.config(vector) for vector in qmc.Sobol(len(space.dimensions), seed=0).random(SAMPLE)]
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        return {"configs": configs, "results": [[fit(config, share) for share in family.shares] for config in configs]}


def curves(model, data):
    """The space, and a function that gives the validation error and the seconds of each step."""
    family, settings = FAMILIES[model], ConfigurationSpace()
    settings.add(family.settings)
    space, path = Space(settings), paths.home() / "runs" / "benchmarks" / "shares" / f"{model}-{data}.json"
    if not path.exists():
        sample = _train_sample(family, space, data)
        with paths.replacing(path) as scratch:
            scratch.write_text(json.dumps(sample))
    sample = json.loads(path.read_text())
    vectors = np.array([space.vector(config) for config in sample["configs"]])
    kernel = 1.0 * Matern(np.ones(vectors.shape[1])) + WhiteKernel(0.01)
    with warnings.catch_warnings(action="ignore"):  # A setting that does not matter has a length at its bound.
        errors, seconds = (
            GaussianProcessRegressor(kernel, normalize_y=True).fit(vectors, logs)
            for logs in np.log(sample["results"]).transpose(2, 0, 1)
        )

    def train(config, seed):
        vector = space.vector(config)[None]
        return np.exp(errors.predict(vector)[0]).tolist(), (SLOWER * np.exp(seconds.predict(vector)[0])).tolist()

    return space, train

"""``SearchCV`` against scikit-learn's two random searches: CPU seconds to reach the better one's score."""

import time
import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import loguniform, randint, uniform
from sklearn import datasets
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.metrics import get_scorer
from sklearn.model_selection import HalvingRandomSearchCV, KFold, RandomizedSearchCV, cross_val_score
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from hpolab import SearchCV
from hpolab.analysis import statistics

SEEDS, CANDIDATES, FOLDS = 7, 40, KFold(5, shuffle=True, random_state=0)
PEERS = ["randomized", "halving"]


class Task(NamedTuple):
    estimator: Any
    distributions: dict[str, Any]
    load: Any
    scoring: str


TASKS = {
    "SVM, digits": Task(
        SVC(), {"C": loguniform(1e-2, 1e3), "gamma": loguniform(1e-6, 1e-1)}, datasets.load_digits, "accuracy"
    ),
    "forest, diabetes": Task(
        RandomForestRegressor(random_state=0),
        {
            "n_estimators": randint(10, 100),
            "max_features": uniform(0.1, 0.9),
            "min_samples_leaf": randint(1, 30),
            "max_depth": [2, 4, 8, None],
        },
        datasets.load_diabetes,
        "r2",
    ),
    "boosting, breast cancer": Task(
        HistGradientBoostingClassifier(random_state=0),
        {
            "max_iter": randint(10, 100),
            "learning_rate": loguniform(0.01, 1),
            "max_leaf_nodes": randint(2, 32),
            "min_samples_leaf": randint(2, 60),
            "l2_regularization": loguniform(1e-3, 100),
        },
        datasets.load_breast_cancer,
        "neg_log_loss",
    ),
}


def run(task: Task, method: str, seed: int) -> pd.Series:
    """The score of each candidate on all folds, by the CPU seconds at which it was known."""
    (X, y), scorer, ends = task.load(return_X_y=True), get_scorer(task.scoring), []

    def timed(estimator: Any, X: Any, y: Any) -> float:
        score = scorer(estimator, X, y)
        ends.append(time.process_time() - start)
        return score

    shared = {"scoring": timed, "cv": FOLDS, "refit": False, "random_state": seed}
    if method == "halving":  # As many candidates, of which the last round has all rows.
        search = HalvingRandomSearchCV(
            task.estimator,
            task.distributions,
            n_candidates=CANDIDATES,
            min_resources="exhaust",
            return_train_score=False,
            **shared,
        )
    elif method == "randomized":
        search = RandomizedSearchCV(task.estimator, task.distributions, n_iter=CANDIDATES, **shared)
    else:
        search = SearchCV(task.estimator, task.distributions, budget=2 * CANDIDATES, **shared)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        start = time.process_time()
        results = search.fit(X, y).cv_results_
        if method == "halving":  # Its winner is scored on the others' folds, free of charge.
            winner = clone(task.estimator).set_params(**search.best_params_)
            return pd.Series([cross_val_score(winner, X, y, scoring=scorer, cv=FOLDS).mean()], [ends[-1]])
    folds = results.get("n_splits_scored", [FOLDS.n_splits] * CANDIDATES)
    return pd.Series(results["mean_test_score"], np.array(ends)[np.cumsum(folds) - 1])


def summary(runs: dict[str, list[pd.Series]]) -> dict[str, Any]:
    """The level is the better peer's median score. A search that never reaches it counts as infinitely slow."""
    finals = {method: np.median([scores.max() for scores in found]) for method, found in runs.items()}
    peer = max(PEERS, key=finals.__getitem__)
    seconds = {
        method: [min(scores.index[scores >= finals[peer] - 1e-12], default=np.inf) for scores in found]
        for method, found in runs.items()
    }
    whole = [scores.index[-1] for scores in runs[peer]]
    first = np.minimum(seconds[peer], whole)

    def ratio(theirs: Any, ours: Any, axis: int) -> Any:
        return np.median(theirs, axis=axis) / np.median(ours, axis=axis)

    return {
        "better peer": peer,
        **{f"score, {method}": final for method, final in finals.items()},
        **{f"seconds to level, {method}": np.median(times) for method, times in seconds.items()},
        "peer's whole search": np.median(whole),
        "sooner than it first has the level": f"{statistics.paired(ratio, first, seconds['hpolab']):.2f}",
        "sooner than it ends": f"{statistics.paired(ratio, whole, seconds['hpolab']):.2f}",
    }


def compare() -> pd.DataFrame:
    def repeated(task: Task) -> dict[str, list[pd.Series]]:
        """The methods take turns on two cores, so that all are timed under the same load."""
        methods = [*PEERS, "hpolab"]
        found = Parallel(2)(delayed(run)(task, method, seed) for seed in range(SEEDS) for method in methods)
        return {method: found[place :: len(methods)] for place, method in enumerate(methods)}

    return pd.DataFrame({name: summary(repeated(task)) for name, task in TASKS.items()})

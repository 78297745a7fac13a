"""``hpolab.SearchCV``, against plain scikit-learn."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import stats
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.datasets import load_diabetes, load_iris
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, RandomizedSearchCV, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from hpolab import SearchCV
from hpolab.errors import InputError
from hpolab.optimizers.space import Space
from hpolab.study.distributions import Distributions

X, y = load_iris(return_X_y=True)
SVM = {"C": stats.loguniform(1e-3, 1e3), "gamma": stats.loguniform(1e-4, 1e2)}


def failed_checks(search):
    return {check["check_name"] for check in check_estimator(search, on_fail=None) if check["status"] == "failed"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("estimator", "name"), [(Ridge(), "alpha"), (LogisticRegression(), "C")])
def test_scikit_learns_estimator_checks(estimator, name):
    assert not failed_checks(SearchCV(estimator, {name: [0.1, 1.0]}, budget=2, cv=2, random_state=0))


def test_poor_candidates_are_dropped_and_every_score_is_scikit_learns():
    search = SearchCV(SVC(), SVM, budget=25, random_state=0).fit(X, y)
    results = pd.DataFrame(search.cv_results_)
    scores = results.filter(regex=r"split\d_test").to_numpy()
    for parameters, count, found in zip(results["params"], results["n_splits_scored"], scores, strict=True):
        np.testing.assert_array_equal(found[:count], cross_val_score(SVC(**parameters), X, y)[:count])
        assert np.isnan(found[count:]).all()
    dropped = results[results["status"] == "stopped"]
    assert len(dropped) and dropped["n_splits_scored"].lt(5).all() and dropped["mean_fit_time"].gt(0).all()
    assert dropped["rank_test_score"].min() > results.query("status == 'ok'")["rank_test_score"].max()
    assert search.best_score_ == results["mean_test_score"].max() > 0.97
    np.testing.assert_array_equal(search.predict(X), SVC(**search.best_params_).fit(X, y).predict(X))
    assert set(RandomizedSearchCV(SVC(), SVM, n_iter=1).fit(X, y).cv_results_) < set(results)


def test_a_random_state_gives_the_same_candidates_and_the_search_can_be_pickled():
    search = SearchCV(SVC(), SVM, n_iter=12, random_state=3).fit(X, y)
    assert clone(search).fit(X, y).cv_results_["params"] == pickle.loads(pickle.dumps(search)).cv_results_["params"]


@pytest.mark.parametrize("routing", [False, True])
def test_groups_weights_and_several_scores_are_as_in_a_grid_search(routing):
    features, target = load_diabetes(return_X_y=True)
    given = {"groups": np.arange(len(target)) % 7, "sample_weight": 1 + np.arange(len(target)) % 3}
    with sklearn.config_context(enable_metadata_routing=routing):
        ridge, scoring = Ridge(), {name: sklearn.metrics.get_scorer(name) for name in ("neg_mean_absolute_error", "r2")}
        if routing:
            ridge.set_fit_request(sample_weight=True)
            scoring = {name: scorer.set_score_request(sample_weight=False) for name, scorer in scoring.items()}
        shared = {"cv": GroupKFold(3), "scoring": scoring, "refit": "r2", "return_train_score": True}
        ours = SearchCV(ridge, {"alpha": [0.01, 1, 9]}, optimizer="random", **shared).fit(features, target, **given)
        grid = GridSearchCV(ridge, {"alpha": [0.01, 1, 9]}, **shared).fit(features, target, **given)
    tables = [pd.DataFrame(s.cv_results_).set_index("param_alpha").filter(regex="test|train") for s in (ours, grid)]
    pd.testing.assert_frame_equal(tables[0].sort_index(), tables[1])
    np.testing.assert_array_equal(ours.best_estimator_.coef_, grid.best_estimator_.coef_)


def test_a_pipeline_with_a_list_of_dicts_in_two_workers():
    pipeline = Pipeline([("scale", StandardScaler()), ("model", SVC())])
    groups = [
        {"model__C": stats.loguniform(0.1, 10), "scale": [MinMaxScaler(), "passthrough"]},
        {"model": [tree := DecisionTreeClassifier(random_state=0)], "model__max_depth": [None, 1, 3]},
    ]
    search = SearchCV(pipeline, groups, budget=10, n_jobs=2, random_state=0).fit(X, y)
    assert {frozenset(found) for found in search.cv_results_["params"]} == set(map(frozenset, groups))
    assert search.best_score_ == cross_val_score(search.best_estimator_, X, y).mean() and not hasattr(tree, "tree_")


def test_it_nests_in_cross_validation_also_with_a_precomputed_kernel():
    inner = SearchCV(SVC(kernel="precomputed"), {"C": SVM["C"]}, budget=6, cv=3, random_state=0)
    assert cross_val_score(inner, X @ X.T, y, cv=3).min() > 0.9


def test_no_labels_no_refit_and_seconds():
    search = SearchCV(KMeans(random_state=0), {"n_clusters": [1, 6]}, seconds=600, refit=False, cv=KFold(2)).fit(X)
    assert search.best_params_ == {"n_clusters": 6} and not hasattr(search, "best_estimator_")


def test_failed_fits_follow_error_score():
    search = SearchCV(SVC(), {"C": [-1, 1, 2]}, error_score=0)
    with pytest.warns(FitFailedWarning, match=r"(?s)1 of 3.*'C' parameter"):
        results = pd.DataFrame(search.fit(X, y).cv_results_).set_index("param_C")
    assert results.loc[-1, ["status", "mean_test_score", "rank_test_score"]].tolist() == ["failed", 0, 3]
    with pytest.raises(ValueError, match=r"^The 'C' parameter"):
        search.set_params(error_score="raise").fit(X, y)
    with pytest.raises(ValueError, match=r"^Invalid parameter 'c'"):
        SearchCV(SVC(), {"c": SVM["C"]}).fit(X, y)


@pytest.mark.parametrize(
    "distribution",
    [stats.loguniform(1e-4, 10), stats.norm(5, 2), stats.expon(), stats.uniform(0, 1), stats.randint(3, 40)],
)
def test_random_candidates_follow_their_distribution(distribution):
    distributions = Distributions({"value": distribution}, 0)
    drawn = [distributions.parameters(next(Space(distributions.configspace).candidates(seed))) for seed in range(200)]
    values = [parameters["value"] for parameters in drawn]
    assert stats.ks_2samp(values, distribution.rvs(2000, random_state=0)).pvalue > 0.01
    assert type(values[0]) is (int if hasattr(distribution, "pmf") else float)


def test_lists_keep_their_values_and_types():
    listed = {"a": [1.0, None, 1, np.int64(5)], "b": [(8,), (8, 8)], "c": np.array([0.5]), "d": stats.bernoulli(0.5)}
    distributions = Distributions(listed, 0)
    drawn = list(map(distributions.parameters, Space(distributions.configspace).candidates(0)))
    for name, values in (listed | {"d": [0, 1]}).items():
        assert {repr(parameters[name]) for parameters in drawn} == set(map(repr, values))


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"param_distributions": {"C": 1.0}}, "'C' needs a distribution or a list"),
        ({"param_distributions": {"kernel": "rbf"}}, "'kernel' needs"),
        ({"budget": 5, "n_iter": 5}, "mean the same"),
        ({"budget": 0}, "budget"),
        ({"cv": []}, "no split"),
    ],
)
def test_bad_arguments_are_named(arguments, named):
    with pytest.raises(InputError, match=named):
        SearchCV(SVC(), **{"param_distributions": SVM} | arguments).fit(X, y)

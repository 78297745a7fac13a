"""A scikit-learn search that takes the place of ``RandomizedSearchCV``. See docs/search-cv.md.

``BaseSearchCV`` gives all but ``fit``, whose own would score every candidate on every fold.
"""

import time
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import sklearn
from joblib import effective_n_jobs
from sklearn.base import clone, is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import check_cv
from sklearn.model_selection._search import BaseSearchCV
from sklearn.model_selection._validation import _fit_and_score
from sklearn.utils import check_random_state, get_tags, indexable
from sklearn.utils.validation import _check_method_params

from hpolab.errors import InputError, SearchError
from hpolab.optimizers.space import Config, Space
from hpolab.study import failures
from hpolab.study.distributions import Distributions
from hpolab.study.queues import MAX_BUDGET, Plan
from hpolab.study.running import Runner
from hpolab.study.trial import Trial

DEFAULT_BUDGET = 30


class _Raised(BaseException):
    """Carries an estimator's error out of the search, where an ``Exception`` would be a failed trial."""


@dataclass
class _CrossValidation:
    """The objective. After each fold it yields the mean score so far, so that the search can drop the candidate."""

    estimator: Any
    distributions: Distributions
    splits: list[Any]
    arguments: dict[str, Any]
    """Of ``_fit_and_score``."""
    metric: Any
    """The score to maximise, if there are several and this names one. Otherwise it is the first."""
    raises: bool
    is_timed: bool
    """Measured times make the search prefer quick candidates. They also make it differ from run to run."""
    sklearn_config: dict[str, Any]

    def __call__(self, config: Config) -> Iterator[dict[str, Any]]:
        folds = []
        for split in self.splits:
            try:
                folds.append(self.fold(config, split))
            except Exception as error:
                if self.raises:
                    raise _Raised(error) from error
                raise
            cost = {} if self.is_timed else {"train_seconds": 1.0}
            yield {"value": np.mean([self._chosen(fold["test_scores"]) for fold in folds]), "folds": folds, **cost}

    def fold(self, config: Config, split: Any) -> dict[str, Any]:
        with sklearn.config_context(**self.sklearn_config):
            return dict(
                _fit_and_score(
                    clone(self.estimator),
                    parameters=self.distributions.parameters(config),
                    train=split[0],
                    test=split[1],
                    error_score="raise",
                    return_times=True,
                    **self.arguments,
                )
            )

    def _chosen(self, scores: Any) -> Any:
        return scores.get(self.metric, next(iter(scores.values()))) if isinstance(scores, dict) else scores


class SearchCV(BaseSearchCV):  # type: ignore[misc]
    """Search an estimator's parameters by cross-validation, and drop a poor candidate after its first folds.

    The other parameters, and the fitted attributes, are those of ``RandomizedSearchCV``.

    :param budget: the number of candidates: by default 30, or open if ``seconds`` is given. ``n_iter`` means the same.
    :param seconds: no candidate starts after so long.
    :param optimizer: as in :func:`hpolab.search`. Only ``frugal`` drops candidates.
    """

    def __init__(
        self,
        estimator: Any,
        param_distributions: Any,
        *,
        budget: int | None = None,
        n_iter: int | None = None,
        seconds: float | None = None,
        optimizer: Any = "frugal",
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        random_state: Any = None,
        error_score: Any = np.nan,
        return_train_score: bool = False,
    ) -> None:
        self.estimator = estimator
        self.param_distributions = param_distributions
        self.budget = budget
        self.n_iter = n_iter
        self.seconds = seconds
        self.optimizer = optimizer
        self.scoring = scoring
        self.n_jobs = n_jobs
        self.refit = refit
        self.cv = cv
        self.verbose = verbose
        self.random_state = random_state
        self.error_score = error_score
        self.return_train_score = return_train_score

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.array_api_support = False
        tags.target_tags.multi_output = get_tags(self.estimator).target_tags.multi_output
        return tags

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """``groups`` goes to the splitter, and the other ``params`` to the estimator's ``fit``."""
        self._validate_params()
        plan, (scorers, _) = self._plan(), self._get_scorers()
        X, y = indexable(X, y)
        routed = self._get_routed_params_for_fit(_check_method_params(X, params=params))
        splits = list(
            check_cv(self.cv, y, classifier=is_classifier(self.estimator)).split(X, y, **routed.splitter.split)
        )
        if not splits:
            raise InputError("cv gives no split. If it is a generator, it may have been used up.")
        objective = _CrossValidation(
            self.estimator,
            Distributions(self.param_distributions, plan.seed),
            splits,
            {
                "X": X,
                "y": y,
                "scorer": scorers,
                "fit_params": routed.estimator.fit,
                "score_params": routed.scorer.score,
                "return_train_score": self.return_train_score,
                "verbose": self.verbose,
            },
            metric=self.refit if isinstance(self.refit, str) else None,
            raises=self.error_score == "raise",
            is_timed=self.random_state is None or self.seconds is not None,
            sklearn_config=sklearn.get_config(),
        )
        trials = self._search(objective, plan)
        self.n_splits_, self.scorer_ = len(splits), getattr(scorers, "_scorers", scorers)
        self._keep_results(trials, objective.distributions)
        if self.refit:
            self.best_estimator_ = clone(self.estimator).set_params(**clone(self.best_params_, safe=False))
            start = time.perf_counter()
            self.best_estimator_.fit(*([X] if y is None else [X, y]), **routed.estimator.fit)
            self.refit_time_ = time.perf_counter() - start
            if hasattr(self.best_estimator_, "feature_names_in_"):
                self.feature_names_in_ = self.best_estimator_.feature_names_in_
        return self

    def _plan(self) -> Plan:
        if self.budget is not None and self.n_iter is not None:
            raise InputError("budget and n_iter mean the same: give one of them.")
        budget = self.n_iter if self.budget is None else self.budget
        if budget is None:
            budget = DEFAULT_BUDGET if self.seconds is None else MAX_BUDGET
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        return Plan(
            self.optimizer, budget, seed, workers=effective_n_jobs(self.n_jobs), maximize=True, seconds=self.seconds
        )

    def _search(self, objective: _CrossValidation, plan: Plan) -> list[Trial]:
        with Runner(objective, Space(objective.distributions.configspace), plan.workers, None, None, None) as runner:
            search = runner.add(plan, None)
            try:
                runner.run(progress=bool(self.verbose))
            except _Raised as raised:
                raise raised.args[0] from None
            except SearchError:
                if search.trials:  # Nothing succeeded. If the estimator has an error of its own, that says most.
                    for split in objective.splits:
                        objective.fold(search.ordered()[0].job.config, split)
                raise
        if summary := failures.summary(search.ordered()):
            warnings.warn(f"{summary}\nTheir scores are set to {self.error_score}.", FitFailedWarning, stacklevel=3)
        return search.ordered()

    def _keep_results(self, trials: Sequence[Trial], distributions: Distributions) -> None:
        """A fold that was not scored is NaN, and so is its candidate's mean, which then ranks last."""
        example = next(trial.outcome.metrics["folds"][0] for trial in trials if trial.status == "ok")
        folds: list[dict[str, Any]] = []
        counts = []
        for trial in trials:
            scored = trial.outcome.metrics["folds"] if trial.status != "failed" else []
            times = {name: np.mean([fold[name] for fold in scored] or 0.0) for name in ("fit_time", "score_time")}
            missing = _filled(example, self.error_score if trial.status == "failed" else np.nan) | times
            folds += scored + [missing] * (self.n_splits_ - len(scored))
            counts.append(len(scored))
        candidates = [distributions.parameters(trial.job.config) for trial in trials]
        more = {"status": [trial.status for trial in trials], "n_splits_scored": counts}
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # It warns of each NaN.
            self.cv_results_ = self._format_results(candidates, self.n_splits_, folds, more)
        self.multimetric_ = isinstance(example["test_scores"], dict)
        if self.multimetric_:
            self._check_refit_for_multimetric(example["test_scores"])
        if self.refit or not self.multimetric_:
            metric = self.refit if self.multimetric_ else "score"
            self.best_index_ = self._select_best_index(self.refit, metric, self.cv_results_)
            self.best_params_ = candidates[self.best_index_]
            if not callable(self.refit):
                self.best_score_ = self.cv_results_[f"mean_test_{metric}"][self.best_index_]


def _filled(example: Any, score: Any) -> Any:
    """A fold's results in the shape of ``example``, with ``score`` for each number."""
    return {name: _filled(part, score) for name, part in example.items()} if isinstance(example, dict) else score

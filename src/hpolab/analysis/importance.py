"""Which hyper-parameters matter: forward selection and functional ANOVA (Shan, section 2.1)."""

import warnings
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import train_test_split

from hpolab.optimizers.space import Space

MAX_ANOVA_TRIALS = 1000


def _encode(trials: pd.DataFrame, space: Space) -> tuple[pd.DataFrame, pd.Series]:
    """Each distinct configuration that succeeded, as a vector, with its mean value."""
    succeeded = trials[trials["value"].notna()]
    vectors = pd.DataFrame({d.name: [d.coordinate(value) for value in succeeded[d.name]] for d in space.dimensions})
    means = (
        vectors.assign(value=succeeded["value"].to_numpy()).groupby(list(vectors.columns), sort=False)["value"].mean()
    )
    return means.index.to_frame(index=False), means.reset_index(drop=True)


def forward_selection(trials: pd.DataFrame, space: ConfigurationSpace, seed: int = 0) -> pd.DataFrame:
    """Add the hyper-parameter that most lowers a forest's RMSE on a held-out third of the trials, and repeat."""
    vectors, values = _encode(trials, Space(space))
    fit_x, held_x, fit_y, held_y = train_test_split(vectors, values, test_size=1 / 3, random_state=seed)

    def error(names: list[str]) -> float:
        forest = RandomForestRegressor(24, random_state=seed).fit(fit_x[names].to_numpy(), fit_y)
        return float(root_mean_squared_error(held_y, forest.predict(held_x[names].to_numpy())))

    chosen: list[str] = []
    errors = [float(root_mean_squared_error(held_y, np.full(len(held_y), fit_y.mean())))]
    while remaining := [name for name in vectors.columns if name not in chosen]:
        lowest, name = min((error([*chosen, name]), name) for name in remaining)
        chosen.append(name)
        errors.append(lowest)
    return pd.DataFrame({"parameter": ["(none)", *chosen], "rmse": errors}).rename_axis("step")


def functional_anova(trials: pd.DataFrame, space: ConfigurationSpace, seed: int = 0) -> pd.DataFrame:
    """Optuna's fANOVA: each hyper-parameter's share of the variance that single hyper-parameters explain."""
    with warnings.catch_warnings(action="ignore"):  # In a notebook, its import asks for widgets that we do not use.
        import optuna
    checked = Space(space)
    vectors, values = _encode(trials, checked)
    kept = values.sample(min(len(values), MAX_ANOVA_TRIALS), random_state=seed).index
    distributions: dict[str, optuna.distributions.BaseDistribution] = {}
    for dimension in checked.dimensions:
        if dimension.categorical:
            distributions[dimension.name] = optuna.distributions.CategoricalDistribution(range(int(dimension.size)))
        else:  # Half a step beyond each end, so that all levels of an ordinal weigh the same.
            ends = (-0.5, dimension.size - 0.5) if dimension.choices else (0.0, 1.0)
            distributions[dimension.name] = optuna.distributions.FloatDistribution(*ends)
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)  # It would announce the new study.
    study = optuna.create_study()
    optuna.logging.set_verbosity(verbosity)
    for row, value in zip(vectors.loc[kept].to_dict("records"), values[kept], strict=True):
        params = {str(name): coordinate for name, coordinate in row.items()}
        study.add_trial(optuna.trial.create_trial(params=params, distributions=distributions, value=value))
    shares = dict.fromkeys(distributions, 0.0)
    if values.nunique() > 1:
        with warnings.catch_warnings(action="ignore"):
            evaluator = optuna.importance.FanovaImportanceEvaluator(n_trees=16, max_depth=10, seed=seed)
            shares = optuna.importance.get_param_importances(study, evaluator=evaluator)
    return pd.DataFrame({"parameter": list(shares), "share": list(shares.values())})


def exact_anova(values: NDArray[np.float64], names: Sequence[str]) -> pd.DataFrame:
    """Of a function that is known on a whole grid: the share of its variance in each axis and each pair of axes."""
    effects: dict[tuple[int, ...], NDArray[np.float64]] = {}
    for axes in [*combinations(range(values.ndim), 1), *combinations(range(values.ndim), 2)]:
        marginal = values.mean(axis=tuple(set(range(values.ndim)) - set(axes)), keepdims=True) - values.mean()
        effects[axes] = marginal - sum(effects[axis,] for axis in axes if len(axes) > 1)
    rows = [
        {"effect": " × ".join(names[axis] for axis in axes), "order": len(axes), "share": effect.var() / values.var()}
        for axes, effect in effects.items()
    ]
    return pd.DataFrame(rows).sort_values("share", ascending=False, ignore_index=True)

"""Searches of the networks that are cut short, so that there can be enough of them for an interval.

``trials`` has as many trials of each search, and ``tested`` the winner of each, trained with a fresh seed.
"""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from hpolab.analysis import statistics
from hpolab.analysis.trials import per_search
from hpolab.analysis.verdicts import Claim
from hpolab.experiments.cheung import search_claims
from hpolab.reporting.names import name

PREFIX = "short"


def _length(trials: pd.DataFrame) -> int:
    return int(trials["trial"].max()) + 1


def claims(trials: pd.DataFrame, tested: pd.DataFrame) -> Iterator[Claim]:
    """Each verdict names the length of the searches, since longer ones might give another."""
    size = f"in searches of {_length(trials)} trials"
    for claim in [
        *search_claims.beat_random(PREFIX, trials, "short_searches"),
        *search_claims.winners_on_test(PREFIX, tested, "short_searches"),
        *search_claims.steadiness(PREFIX, trials, "short_searches"),
        *search_claims.convergence(PREFIX, trials, "short_progress"),
        *search_claims.follows_validation(PREFIX, trials, "short_carry_over"),
    ]:
        yield replace(claim, claim=f"{claim.claim}, {size}", condition=f"{claim.condition}, {size}")


def table(trials: pd.DataFrame, tested: pd.DataFrame) -> pd.DataFrame:
    """Means over each optimizer's searches, with their intervals."""
    searches = per_search(trials)
    columns = {
        "Best validation MSE": searches["best"].groupby("optimizer", sort=False),
        "Test MSE of the winner": tested.groupby("label", sort=False)["test_mse"],
        "Median gap": searches["gap"].groupby("optimizer", sort=False),
        "The same, of the model's trials": searches["model_gap"].dropna().groupby("optimizer", sort=False),
    }
    means = {
        title: {name(str(label)): f"{statistics.mean(values):.1f}" for label, values in groups}
        for title, groups in columns.items()
    }
    return pd.DataFrame(means).rename_axis("Optimizer")


def finding(trials: pd.DataFrame, verdicts: list[Claim], budget: int) -> list[str]:
    """A paragraph on whether Bayesian search beats random search. ``budget`` is that of a full search."""
    lead = f"We also ran {trials['seed'].nunique()} searches with each optimizer"
    if _length(trials) < budget:
        lead += f", but with a reduced budget of {_length(trials)} trials in place of {budget}"
    judged = [claim for claim in verdicts if claim.id.startswith(f"{PREFIX}.") and claim.interval]
    return search_claims.against_random(judged, f"{lead}.")

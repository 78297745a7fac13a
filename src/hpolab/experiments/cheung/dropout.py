"""Do the best networks do without dropout, as Cheung et al. say? Three ways to ask."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from hpolab.analysis import statistics, verdicts
from hpolab.analysis.trials import config_of
from hpolab.analysis.verdicts import Claim
from hpolab.experiments.cheung import paper as cheung
from hpolab.experiments.cheung.search_claims import loss_difference
from hpolab.reporting.names import name

KEEPS = ["keep_1", "keep_2"]
BEST_SHARE = 0.1


def _has_none(trials: pd.DataFrame) -> "pd.Series[bool]":
    return (trials[KEEPS] == 1).all(axis=1)


def _best(trials: pd.DataFrame) -> pd.DataFrame:
    return trials.nsmallest(max(round(BEST_SHARE * len(trials)), 1), "value")


def flips(trials: pd.DataFrame, names: Any) -> dict[str, dict[str, Any]]:
    """The best network without dropout, and with the mildest added; and the best with dropout, and with it removed."""
    configs = {}
    for label, flipped, keep, chosen in [
        ("without", "added", 0.9, _has_none(trials)),
        ("with", "removed", 1.0, ~_has_none(trials)),
    ]:
        if trials["value"][chosen].count():
            configs[label] = config_of(trials, trials["value"][chosen].idxmin(), names)
            configs[flipped] = configs[label] | dict.fromkeys(KEEPS, keep)
    return configs


def shares(trials: pd.DataFrame) -> pd.DataFrame:
    rows = {
        name(str(label)): {
            "Among all trials (%)": 100 * _has_none(part).mean(),
            "Among the best tenth (%)": 100 * _has_none(_best(part)).mean(),
        }
        for label, part in trials.groupby("optimizer", sort=False)
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Networks without dropout")


def flipped_scores(scores: pd.DataFrame) -> pd.DataFrame:
    titles = {"without": "The best without dropout", "added": "The same with dropout added"}
    titles |= {"with": "The best with dropout", "removed": "The same with its dropout removed"}
    means = {
        titles[str(label)]: f"{statistics.mean(seeds):.2f}"
        for label, seeds in scores.groupby("label", sort=False)["value"]
    }
    return pd.DataFrame({"Validation MSE (95% interval over seeds)": means}).rename_axis("Network")


def claims(trials: pd.DataFrame, scores: pd.DataFrame) -> Iterator[Claim]:
    """Only random search draws its trials independently, so only its share has an interval."""
    if len(drawn := trials[trials["optimizer"] == "random"]):
        best = _has_none(_best(drawn))
        yield verdicts.comparison(
            "table4.no_dropout_share",
            "Networks without dropout are commoner among the best random trials than among all",
            statistics.share(int(best.sum()), len(best)),
            "Their share among the best tenth of random search's trials, against their share among all of its trials",
            above=round(_has_none(drawn).mean(), 3),
        ).under(cheung.NO_DROPOUT, "dropout_shares", "among random trials")
    for id, first, second, claim, condition in [
        ("no_dropout", "without", "added", "Adding dropout harms the best network without it", "when it is added"),
        (
            "no_dropout_removed",
            "removed",
            "with",
            "Removing dropout helps the best network with it",
            "when it is removed",
        ),
    ]:
        if first in set(scores["label"]):
            yield verdicts.comparison(
                f"table4.{id}",
                claim,
                loss_difference(scores, first, second, "validation"),
                "Validation MSE without dropout less that with it, with the noise of the seeds and of the runs",
                below=0,
            ).under(cheung.NO_DROPOUT, "dropout_flips", condition)

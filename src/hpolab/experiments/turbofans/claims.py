"""Our errors on C-MAPSS beside the published ones."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hpolab.analysis import statistics, verdicts
from hpolab.analysis.verdicts import Claim
from hpolab.datasets.cmapss import Fleet
from hpolab.experiments.turbofans.scoring import covered, rmse, rmse_gain
from hpolab.reporting.names import listing

PUBLISHED = {"FD001": (10.97, "MTSTAN"), "FD002": (12.55, "FFVE"), "FD003": (10.90, "MTSTAN"), "FD004": (14.08, "FFVE")}
"""The least RMSE of the 16 methods in Table 4 of Benchmark.md, at https://github.com/LLerDagu/RUL-FFVE."""
PUBLISHED_HORIZON = 125
ALL = "Mean"
HEADLINE = "hpolab tune predicts remaining life better than the best published method"


def describe(fleets: dict[str, Fleet]) -> dict[str, dict[str, int]]:
    def counts(fleet: Fleet) -> dict[str, int]:
        lives = fleet.training.groupby("unit").size()
        return {
            "Training engines": len(lives),
            "Shortest life": int(lives.min()),
            "Median life": int(lives.median()),
            "Longest life": int(lives.max()),
            "Test engines": len(fleet.life_left),
            "Most life left": int(fleet.life_left.max()),
        }

    return {name: counts(fleet) for name, fleet in fleets.items()}


def _by_fleet(engines: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {str(name): fleet for name, fleet in engines.groupby("fleet")} | {ALL: engines}


def published(engines: pd.DataFrame) -> float:
    return float(np.mean([PUBLISHED[name][0] for name in engines["fleet"].unique()]))


def errors(engines: pd.DataFrame) -> pd.DataFrame:
    rows = {
        name: {
            "Capped labels": f"{rmse(fleet):.2f}",
            "Uncapped labels": f"{rmse(fleet, 'life_left'):.2f}",
            "Best published": f"{published(fleet):.2f}" + (f" ({PUBLISHED[name][1]})" if name != ALL else ""),
            "90% intervals hold": f"{covered(fleet).mean():.0%}",
            "Their mean width": f"{(fleet['upper_90'] - fleet['lower_90']).mean():.0f}",
        }
        for name, fleet in _by_fleet(engines).items()
    }
    return pd.DataFrame(rows).T.rename_axis("Fleet")


def variants(engines: pd.DataFrame, main: str) -> pd.DataFrame:
    """A row per variant. The predictions of one without a horizon are capped where the labels are."""
    rows, chosen = {}, engines[engines["variant"] == main]
    for name, variant in engines.groupby("variant", sort=False):
        capped = variant.assign(prediction=variant["prediction"].clip(upper=engines["capped"].max()))
        rows[name] = {fleet: f"{rmse(part).value:.2f}" for fleet, part in _by_fleet(capped).items()}
        rows[name]["Above the tuned blend"] = "" if name == main else f"{rmse_gain(capped, chosen):+.2f}"
        rows[name]["Mean, uncapped labels"] = f"{rmse(variant, 'life_left').value:.2f}"
    return pd.DataFrame(rows).T.rename_axis("Model")


def claims(engines: pd.DataFrame, horizon: float) -> Iterator[Claim]:
    obstacle = "" if horizon == PUBLISHED_HORIZON else f"The comparison is made for a horizon of {PUBLISHED_HORIZON}."
    for name, fleet in engines.groupby("fleet"):
        best, method = PUBLISHED[str(name)]
        claim = verdicts.comparison(
            f"turbofans.below_published.{name}",
            f"On {name}, our error against capped labels is below the best published, {method}'s",
            rmse(fleet),
            "RMSE in cycles, by a bootstrap over the test engines",
            below=best,
            paper=f"{best:.2f}",
        )
        yield claim.under(HEADLINE, "errors", f"on {name}").unless(obstacle)


def findings(engines: pd.DataFrame, horizon: float) -> list[str]:
    fleets = {str(name): (rmse(fleet), published(fleet)) for name, fleet in engines.groupby("fleet")}
    relations: dict[str, list[str]] = {}
    for name, (ours, best) in fleets.items():
        relation = "lower than" if ours.high < best else "higher than" if ours.low > best else "not to be told from"
        relations.setdefault(relation, []).append(f"{name} ({ours.value:.2f} against {best:.2f})")
    holds = statistics.mean(100 * covered(engines))
    return [
        f"From the raw columns, `hpolab tune` predicts an engine's life left, up to {horizon:g} cycles, with an RMSE "
        f"of {rmse(engines):.2f} cycles, averaged over the fleets. The [best published figures](#errors) average "
        f"{published(engines):.2f}.",
        " ".join(f"Its error is {words} the best published on {listing(names)}." for words, names in relations.items()),
        f"Against uncapped labels, the same predictions have an RMSE of {rmse(engines, 'life_left'):.2f}. The table of "
        "published figures does not say how each paper caps its labels, so the comparison holds only for those that "
        "cap them as we do.",
        f"The [90% intervals](#predictions) hold the capped label of {holds.value:.0f}% of the "
        f"{len(engines):,} test engines.",
    ]

"""Shan's claims, judged by our results. The paper's text gives no numbers."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from hpolab.analysis import statistics, verdicts
from hpolab.analysis.trials import STUDY, per_search
from hpolab.analysis.verdicts import Claim
from hpolab.reporting.names import DEFAULTS, listing, name
from hpolab.reporting.tables import configurations

CITATION = "Shan, “Theory and Practice of Super Parameter Optimization for Machine Learning Algorithm”"
NO_WORSE = 0.2
"""Percentage points of error."""
MUCH_FASTER = 2.0


def claims(prefix: str, trials: pd.DataFrame) -> Iterator[Claim]:
    searches = per_search(trials)
    optimizers = list(trials["optimizer"].unique())
    rivals = [label for label in optimizers if label.startswith("gp-")] if "mars" in optimizers else []
    for rival in rivals:
        yield verdicts.comparison(
            f"{prefix}.mars_no_worse.{rival}",
            f"MARS is no worse than {name(rival)}",
            statistics.difference(searches["best"]["mars"], searches["best"][rival]),
            "Best error of MARS less the rival's, in points, by a paired bootstrap over the repeats",
            below=NO_WORSE,
        )
    for measure, id, claim, basis in [
        (
            "seconds",
            "mars_faster",
            "A whole search by MARS is much faster than by",
            "training and suggestion",
        ),
        ("suggest_seconds", "mars_suggests_faster", "MARS suggests much faster than", "suggestion"),
    ]:
        for rival in rivals:
            yield verdicts.comparison(
                f"{prefix}.{id}.{rival}",
                f"{claim} {name(rival)}",
                statistics.ratio(searches[measure][rival], searches[measure]["mars"]),
                f"The rival's {basis} time over MARS's, by a paired bootstrap over the repeats",
                above=MUCH_FASTER,
            )
    modelled = trials[(trials["origin"] == "model") & trials["optimizer"].str.endswith(DEFAULTS)]
    if modelled["trial"].nunique() > 1:
        late = (modelled["trial"] > modelled["trial"].mean()).rename("late")
        halves = modelled.groupby([late, "seed"])["suggest_seconds"].mean().unstack("late").dropna()
        yield verdicts.comparison(
            f"{prefix}.gp_cost_grows",
            "The Gaussian process's computation grows as a search goes on",
            statistics.ratio(halves[True], halves[False]),
            "GPyOpt at its defaults: time per suggestion in the second half of a search over that in the first",
            above=1,
        )


def summary(trials: pd.DataFrame) -> pd.DataFrame:
    """The numbers of the paper's Figures 2 and 3, and each method's difference from random search."""
    searches = per_search(trials).groupby(STUDY[0], sort=False)
    table = searches["best"].agg(["min", "max", "mean", "std"]).rename(columns=str.title)
    table["Training (s)"], table["Suggestion (s)"] = (
        searches["train_seconds"].mean(),
        searches["suggest_seconds"].mean(),
    )
    if "random" in table.index:
        best = per_search(trials)["best"]
        table["Less Random (95%)"] = [
            "" if label == "random" else f"{statistics.difference(best[label], best['random']):+.2f}"
            for label in table.index
        ]
    return table.rename(index=name).rename_axis("Method")


def tested_winners(
    configs: Mapping[str, Mapping[str, Any]], trials: pd.DataFrame, tested: pd.DataFrame | None
) -> pd.DataFrame:
    """A row per method: its best configuration, with its error in the search and on the test images."""
    table = configurations(configs).T.rename_axis(index="Method", columns=None)
    table["Error in the search (%)"] = trials.groupby("optimizer")["value"].min().rename(name)
    if tested is not None:
        table["Test error (%)"] = tested.set_index("label")["value"].rename(name)
    return table


def findings(judged: list[Claim], trials: pd.DataFrame, tested: pd.DataFrame | None = None) -> list[str]:
    means = per_search(trials).groupby(STUDY[0], sort=False)["best"].mean()
    errors = [
        f"{error:.2f}% ({name(str(label))})" for label, error in means.items() if not str(label).endswith(DEFAULTS)
    ]
    sentences = [f"The mean best error is {listing(errors)}."]
    if tested is not None:
        low, high = tested["value"].min(), tested["value"].max()
        sentences[0] += f" Refitted, the winners have test errors of {low:.2f}% to {high:.2f}%."
    for id, question, spec in [
        ("no_worse", "Is MARS no worse than a Gaussian process?", "{:+.2f} points"),
        ("faster", "Is a whole search by MARS at least twice as fast?", "{:.1f}×"),
    ]:
        rivals: dict[str, list[str]] = {}
        for claim in judged:
            if f".mars_{id}." in claim.id:
                rival = name(claim.id.split(".")[-1])
                rivals.setdefault(claim.verdict, []).append(f"{spec.format(float(claim.ours))} against {rival}")
        if rivals:
            parts = [f"{verdict.capitalize()}: {listing(against)}." for verdict, against in rivals.items()]
            sentences.append(" ".join([question, *parts]))
    return sentences

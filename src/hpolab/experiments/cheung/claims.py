"""Cheung et al.'s claims, judged by our results.

``scores`` is always a table from ``Lab.evaluate``, with the errors of each run.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from hpolab.analysis import statistics, verdicts
from hpolab.analysis.statistics import Estimate
from hpolab.analysis.trials import per_search, with_best_so_far
from hpolab.analysis.verdicts import Claim
from hpolab.datasets.phm import Phm
from hpolab.experiments.cheung.paper import COLUMNS, FOREST_SPACE_SIZE, METRICS, RUNS, SENSORS, Published
from hpolab.reporting.names import listing, name

CITATION = (
    "Cheung, Zhang, Liu, Yang and Goh, “Automated Hyper-parameter Tuning for Machine Learning Models in "
    "Machine Health Prognostics”"
)
TUNED = COLUMNS[:3]


def mse_difference(scores: pd.DataFrame, first: str, second: str, split: str, power: int = 2) -> Estimate:
    """A paired bootstrap over the split's runs, of squared errors averaged over seeds. ``power=1`` is the MAE's."""
    losses = {
        label: np.power(scores.loc[scores["label"] == label, f"{split}_errors"].tolist(), power).mean(axis=0)
        for label in (first, second)
    }
    return statistics.difference(losses[first], losses[second])


def data_facts(phm: Phm, wild_label: float) -> dict[str, Any]:
    splits = {split: phm.split(split, wild_label) for split in RUNS}
    labels = np.concatenate([part.labels for part in splits.values()])
    return {
        "runs": {split: len(part.runs) for split, part in splits.items()},
        "columns": phm.file_columns,
        "median_length": float(np.median(phm.runs.lengths)),
        "labels": [labels.min(), labels.max()],
    }


def about_data(facts: Mapping[str, Any], space_size: float) -> Iterator[Claim]:
    for split, count in RUNS.items():
        yield verdicts.number(
            f"data.{split}_runs", f"Runs in the {split} set", count, Estimate(facts["runs"][split]), 0, ".0f"
        )
    yield verdicts.number("data.sensors", "Readings per time step", SENSORS, Estimate(facts["columns"]), 0, ".0f")
    length = facts["median_length"]
    yield Claim(
        "data.run_length",
        "A run typically has about 300 time steps",
        "300",
        f"{length:.0f}",
        verdicts.SUPPORTED if round(length, -2) == 300 else verdicts.NOT_SUPPORTED,
        basis="The median length; must be 300 to the nearest hundred.",
    )
    low, high = facts["labels"]
    verdict = verdicts.SUPPORTED if low >= 40 and high <= 200 else verdicts.NOT_SUPPORTED
    basis = "Lowest and highest label, without the wild ones."
    yield Claim(
        "data.labels",
        "Labels typically lie in [40, 200]",
        "40 to 200",
        f"{low:.0f} to {high:.0f}",
        verdict,
        "",
        basis,
    )
    size = Estimate(space_size)
    yield verdicts.number("table1.size", "Configurations in the space", FOREST_SPACE_SIZE, size, 0.05, ".0f")


def published_numbers(paper: Published, scores: pd.DataFrame, cv: pd.DataFrame | None) -> Iterator[Claim]:
    for metric, title in METRICS.items():
        for label in COLUMNS:
            id, claim = (
                f"table{paper.table}.{label}.{metric}",
                f"{title} of the paper's {name(label)} {paper.models}",
            )
            source, column = (cv, "value") if metric == "cv_mse" else (scores, metric)
            if source is None:
                yield Claim(id, claim, f"{paper.score(label, metric):.3f}", "", "").unless(
                    "Not computed in this profile."
                )
            else:
                seeds = source.loc[source["label"] == label, column]
                judged = verdicts.number(id, claim, paper.score(label, metric), statistics.mean(seeds), paper.tolerance)
                yield judged.unless(f"It takes {paper.least_seeds} seeds." if len(seeds) < paper.least_seeds else "")


def published_order(paper: Published, scores: pd.DataFrame, human: str) -> Iterator[Claim]:
    """``human`` labels the Human configuration under whichever protocol is better for it on validation."""
    for first, second in [
        *((label, "human") for label in TUNED),
        ("gp", "smac"),
        ("gp", "random"),
        ("smac", "random"),
    ]:
        gap = paper.score(first, "test_mse") - paper.score(second, "test_mse")
        if gap >= 0:
            continue
        ours = mse_difference(scores, first, human if second == "human" else second, "test")
        basis = "Difference in test MSE, by a paired bootstrap over the test runs"
        if -gap < (ours.high - ours.low) / 2:
            basis += " (the paper's difference is smaller than this noise)"
        yield verdicts.comparison(
            f"table{paper.table}.{first}_beats_{second}",
            f"The paper's {name(first)} {paper.models} beats its {name(second)} {paper.models}",
            ours,
            basis,
            below=0,
            paper=f"{gap:.2f}",
        )


def about_searches(paper: Published, trials: pd.DataFrame, scores: pd.DataFrame) -> Iterator[Claim]:
    """``scores`` holds each optimizer's winner, and ``human``, re-trained with fresh seeds."""
    figure = {number: f"figure{number + 2 * (paper.table - 2)}" for number in range(1, 5)}
    for number, split, metric, power in [(1, "validation", "MSE", 2), (4, "test", "MSE", 2), (4, "test", "MAE", 1)]:
        for label in trials["optimizer"].unique():
            yield verdicts.comparison(
                f"{figure[number]}.{label}_beats_human" + ("_in_mae" if metric == "MAE" else ""),
                f"Tuning by {name(label)} beats Human in {split} {metric}",
                mse_difference(scores, label, "human", split, power),
                "Our winner's less Human's, both with fresh seeds, by a paired bootstrap over the runs",
                below=0,
            )
    yield from about_optimizers(figure[1], figure[2], trials)
    leaders = with_best_so_far(trials).query("improves").drop_duplicates(["value", "test_mse"])
    yield verdicts.comparison(
        f"{figure[3]}.test_follows_validation",
        "Test error follows validation error",
        statistics.rank_correlation(leaders["value"], leaders["test_mse"]),
        f"Rank correlation over the {len(leaders)} configurations that were ever best so far, by a bootstrap",
    )


def about_optimizers(of_best: str, of_gaps: str, trials: pd.DataFrame) -> Iterator[Claim]:
    """The paper's ranking of its three optimizers. The first two arguments begin the claims' ids."""
    searches, optimizers = per_search(trials), set(trials["optimizer"])
    for prefix, measure, verb, rivals, basis in [
        (
            of_best,
            "best",
            "finds a better configuration",
            [("gp-lcb", "random"), ("smac", "random")],
            "best validation MSE",
        ),
        (
            of_gaps,
            "gap",
            "is steadier",
            [("gp-lcb", "smac"), ("gp-lcb", "random"), ("smac", "random")],
            "median gap to the best so far",
        ),
    ]:
        for first, second in rivals:
            if {first, second} <= optimizers:
                yield verdicts.comparison(
                    f"{prefix}.{first}_{'beats' if measure == 'best' else 'steadier_than'}_{second}",
                    f"{name(first)} {verb} than {name(second)}",
                    statistics.difference(searches[measure][first], searches[measure][second]),
                    f"Difference in the {basis}, over repeated searches",
                    below=0,
                )


def dropout_pair(best: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The best network found, without dropout and with: its own if it has any, else the mildest."""
    without = {**best, "keep_1": 1.0, "keep_2": 1.0}
    return {
        "without": without,
        "with": {**best, "keep_1": 0.9, "keep_2": 0.9} if without == best else dict(best),
    }


def about_dropout(scores: pd.DataFrame, winners: Mapping[str, Mapping[str, Any]]) -> Claim:
    plain = sum(config["keep_1"] == config["keep_2"] == 1 for config in winners.values())
    return verdicts.comparison(
        "table4.no_dropout",
        "The best MLPs use no dropout",
        mse_difference(scores, "without", "with", "validation"),
        f"{plain} of our {len(winners)} winners use none. Validation MSE of the best without dropout less with it, "
        "by a paired bootstrap over the runs",
        below=0,
    )


def about_outputs(trials: pd.DataFrame) -> str:
    """How much of each search went to networks that cannot fit a standardised target."""
    lost = trials["activation_3"] != "selu"
    shares = [
        f"{share:.0%} ({name(str(label))})"
        for label, share in lost.groupby(trials["optimizer"], sort=False).mean().items()
    ]
    best = f" The best of them has validation MSE {trials['value'][lost].min():.1f}." if lost.any() else ""
    return (
        f"The share of trials whose output activation is not selu is {listing(shares)}.{best} "
        "With a standardised target, such an output cannot reach all labels. That wastes most random trials."
    )


def findings(
    paper: Published, claims: list[Claim], scores: pd.DataFrame, full_size: bool, rival: str = "human"
) -> list[str]:
    """``rival`` is the protocol under which Human stands in ``scores``."""
    by_id = {claim.id: claim for claim in claims}
    numbers = [
        c
        for c in claims
        if c.id.startswith(f"table{paper.table}.")
        and c.id.split(".")[-1] in METRICS
        and c.verdict != verdicts.NOT_CHECKED
    ]
    close = sum(claim.verdict == verdicts.REPRODUCED for claim in numbers)
    gp, human = (by_id[f"table{paper.table}.{label}.test_mse"] for label in ("gp", "human"))
    better = [
        name(label) for label in TUNED if by_id[f"table{paper.table}.{label}_beats_human"].verdict == verdicts.SUPPORTED
    ]
    tested = scores.groupby("label", sort=False)["test_mse"].mean()
    ends = [f"{mse:.2f} ({name(str(label))})" for label, mse in tested.drop("human").items()]
    ranking = [
        claim.verdict for claim in claims if claim.id.startswith("figure") and claim.id.endswith("_beats_random")
    ]
    return [
        f"Of Table {paper.table}'s scores, {close} of the {len(numbers)} that we checked are within "
        f"{paper.tolerance:.0%} of the paper's. Its GP {paper.models} has test MSE {float(gp.ours):.2f} here "
        f"(paper: {gp.paper}), and Human {float(human.ours):.2f} ({human.paper}).",
        f"Of the paper's three tuned {paper.models}s, {len(better)} beat Human by more than the noise of the test set"
        + (f": {listing(better)}." if better else "."),
        ("Our own searches" if full_size else "Our own reduced searches")
        + f" end at test MSE {listing(ends)}, against {tested['human']:.2f} for {name(rival)} on the same terms."
        + (f" That Bayesian search beats random search is {' or '.join(sorted(set(ranking)))}." if ranking else ""),
    ]

"""Cheung et al.'s claims, judged by our results.

``scores`` is always a table from ``Lab.evaluate``, with the errors of each run.
"""

from collections.abc import Iterator

import pandas as pd

from hpolab.analysis import statistics, verdicts
from hpolab.analysis.verdicts import Claim
from hpolab.experiments.cheung import paper as cheung
from hpolab.experiments.cheung import search_claims
from hpolab.experiments.cheung.paper import COLUMNS, METRICS, Published
from hpolab.experiments.cheung.search_claims import loss_difference
from hpolab.reporting.names import listing, name

CITATION = (
    "Cheung, Zhang, Liu, Yang and Goh, “Automated Hyper-parameter Tuning for Machine Learning Models in "
    "Machine Health Prognostics”"
)
TUNED = COLUMNS[:3]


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
                judged = judged.under(cheung.SCORES, f"table{paper.table}_published")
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
        ours = loss_difference(scores, first, human if second == "human" else second, "test")
        basis = "Difference in test MSE, with the noise of the seeds and of the test runs"
        if -gap < (ours.high - ours.low) / 2:
            basis += " (the paper's difference is smaller than this noise)"
        yield verdicts.comparison(
            f"table{paper.table}.{first}_beats_{second}",
            f"The paper's {name(first)} {paper.models} beats its {name(second)} {paper.models}",
            ours,
            basis,
            below=0,
            paper=f"{gap:.2f}",
        ).under(cheung.BEATS_HUMAN if second == "human" else "", "published", "with the paper's winners, on test")


def about_searches(
    paper: Published, trials: pd.DataFrame, scores: pd.DataFrame, repeated: pd.DataFrame | None
) -> Iterator[Claim]:
    """``scores`` holds each optimizer's winner, and ``human``, re-trained with fresh seeds.

    ``repeated`` holds the winner of every search, if there are several per optimizer.
    """
    figure = {number: f"figure{number + 2 * (paper.table - 2)}" for number in range(1, 5)}
    for number, split, metric, power in [(1, "validation", "MSE", 2), (4, "test", "MSE", 2), (4, "test", "MAE", 1)]:
        for label in trials["optimizer"].unique():
            is_main = (split, metric) == ("test", "MSE") and repeated is None
            yield verdicts.comparison(
                f"{figure[number]}.{label}_beats_human" + ("_in_mae" if metric == "MAE" else ""),
                f"Our {name(label)} winner beats Human in {split} {metric}",
                loss_difference(scores, label, "human", split, power),
                f"Difference in {split} {metric} from Human, with the noise of fresh seeds and of the {split} runs",
                below=0,
            ).under(cheung.BEATS_HUMAN if is_main else "", figure[number], f"with our winners, on {split}")
    yield from search_claims.beat_random(figure[1], trials, figure[1])
    if repeated is not None:
        yield from search_claims.winners_on_test(figure[4], repeated, "beside_the_paper")
    yield from search_claims.steadiness(figure[2], trials, figure[2])
    yield from search_claims.convergence(figure[1], trials, figure[1])
    yield from search_claims.follows_validation(figure[3], trials, "carry_over")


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
    theirs = [f"{paper.score(label, 'test_mse'):.2f} ({name(label)})" for label in TUNED]
    ranking = [
        claim.verdict for claim in claims if claim.id.startswith("figure") and claim.id.endswith("_beats_random")
    ]
    outcome = " or ".join(sorted(set(ranking)))
    return [
        f"Of Table {paper.table}'s scores, {close} of the {len(numbers)} that we checked are within "
        f"{paper.tolerance:.0%} of the paper's. Its GP {paper.models} has test MSE {float(gp.ours):.2f} here "
        f"(paper: {gp.paper}), and Human {float(human.ours):.2f} ({human.paper}).",
        f"Of the paper's three tuned {paper.models}s, {len(better)} beat Human by more than the noise of "
        "the seeds and the test runs" + (f": {listing(better)}." if better else "."),
        ("Our own searches" if full_size else "Our own reduced searches")
        + f" end at test MSE {listing(ends)}, against {tested['human']:.2f} for {name(rival)} on the same terms. "
        f"The paper's searches end at {listing(theirs)}."
        + (f" That Bayesian search beats random search on validation is {outcome}." if ranking else ""),
    ]

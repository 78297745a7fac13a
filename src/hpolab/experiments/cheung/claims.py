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
from hpolab.reporting.names import listing, name, span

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
        ).under(
            cheung.BEATS_HUMAN if second == "human" else "",
            "published",
            "with the paper's winners, on test",
            name(first),
        )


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
            ).under(cheung.BEATS_HUMAN if is_main else "", figure[number], f"with our winners, on {split}", name(label))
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
        f"{share:.0%} of {name(str(label))}'s trials"
        for label, share in lost.groupby(trials["optimizer"], sort=False).mean().items()
    ]
    best = f" The best of them has validation MSE {trials['value'][lost].min():.1f}." if lost.any() else ""
    return (
        "A network whose output activation is not selu cannot reach all of the standardised labels. Such networks "
        f"take up {listing(shares)}.{best}"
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
    close, models = sum(claim.verdict == verdicts.REPRODUCED for claim in numbers), f"{paper.models}s"
    gp, human = (by_id[f"table{paper.table}.{label}.test_mse"] for label in ("gp", "human"))
    better = [
        label for label in TUNED if by_id[f"table{paper.table}.{label}_beats_human"].verdict == verdicts.SUPPORTED
    ]
    tested, printed = scores.groupby("label")["test_mse"].mean(), [paper.score(label, "test_mse") for label in TUNED]
    ours, figure = tested.drop("human"), 2 * paper.table
    numbers_found = (
        f"We trained the paper's four {models} again, and {'all' if close == len(numbers) else f'{close} of the'} "
        f"[{len(numbers)} scores](#table{paper.table}_published) came within {paper.tolerance:.0%} of those printed. "
    )
    winners = {0: "None", len(TUNED): "All three"}.get(len(better), "One" if len(better) == 1 else "Two")
    return [
        (numbers_found if numbers else "")
        + f"The {paper.models} that the paper found with GP has a test MSE of {float(gp.ours):.2f} here, and Human has "
        f"{float(human.ours):.2f}. {winners} of the paper's tuned {models} {'beats' if len(better) < 2 else 'beat'} "
        "Human by [more than chance explains](#published).",
        f"Our own{'' if full_size else ', reduced'} searches find {models} with a test MSE {span(ours, '.2f')} "
        f"([Figure {figure}](#figure{figure})). The paper's are {span(printed, '.2f')}, and {name(rival)} has "
        f"{tested['human']:.2f} on the same terms as ours.",
        *search_claims.against_random([claim for claim in claims if claim.id.startswith("figure")]),
    ]

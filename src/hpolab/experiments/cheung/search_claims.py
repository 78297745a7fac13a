"""Cheung et al.'s claims about the searches themselves. Only repeated searches can decide them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from hpolab.analysis import statistics, verdicts
from hpolab.analysis.statistics import Estimate
from hpolab.analysis.trials import STUDY, per_search, with_best_so_far
from hpolab.analysis.verdicts import Claim
from hpolab.experiments.cheung import paper as cheung
from hpolab.experiments.cheung.paper import Published
from hpolab.reporting.names import listing, name

OPTIMIZERS = ["gp-lcb", "smac", "random"]
EARLY, LATE = 20, 50
"""The first 20 trials of a search are early, and those after the first 50 are late."""


def losses(scores: pd.DataFrame, label: str, split: str, power: int = 2) -> Any:
    """A row per seed, or per search's winner, and a column per held-out run. ``power=1`` is for the MAE."""
    rows = scores[scores["label"] == label]
    return np.power(rows[f"{split}_errors"].tolist(), power)


def loss_difference(scores: pd.DataFrame, first: str, second: str, split: str, power: int = 2) -> Estimate:
    return statistics.crossed_difference(losses(scores, first, split, power), losses(scores, second, split, power))


def _pairs(trials: pd.DataFrame, *pairs: tuple[str, str]) -> list[tuple[str, str]]:
    return [pair for pair in pairs if set(pair) <= set(trials["optimizer"])]


def beat_random(prefix: str, trials: pd.DataFrame, evidence: str) -> Iterator[Claim]:
    best = per_search(trials)["best"]
    for first, second in _pairs(trials, ("gp-lcb", "random"), ("smac", "random")):
        yield verdicts.comparison(
            f"{prefix}.{first}_beats_{second}",
            f"{name(first)} beats random search on the validation runs",
            statistics.difference(best[first], best[second]),
            "Difference in the best validation MSE, over repeated searches",
            below=0,
        ).under(cheung.BEATS_RANDOM, evidence, "on validation", name(first))


def against_random(
    claims: list[Claim], lead: str = "We repeated each search, so as to tell skill from luck."
) -> list[str]:
    """A paragraph on whether Bayesian search beats random search, if that was checked."""
    judged = [c for c in claims if c.headline == cheung.BEATS_RANDOM and c.verdict != verdicts.NOT_CHECKED]
    if judged and not any(claim.interval for claim in judged):
        return [
            "The paper runs each search once, which is too few to tell whether Bayesian search beats random search."
        ]
    verbs = {
        verdicts.SUPPORTED: ("beats", "beat"),
        verdicts.INCONCLUSIVE: ("cannot be told from", "cannot be told from"),
        verdicts.NOT_SUPPORTED: ("does not beat", "do not beat"),
    }
    sentences = []
    for condition in dict.fromkeys(claim.condition for claim in judged):
        rows, clauses = [claim for claim in judged if claim.condition == condition], []
        for verdict, (one, several) in verbs.items():
            if found := [name(c.id.split(".")[-1].partition("_beats")[0]) for c in rows if c.verdict == verdict]:
                clauses.append(f"{listing(found)} {one if len(found) == 1 else several} random search")
        split = "test" if condition.startswith("on test") else "validation"
        sentences.append(f"[On the {split} runs](#{rows[0].evidence}), {', and '.join(clauses)}.")
    return [" ".join([lead, *sentences])] if sentences else []


def winners_on_test(prefix: str, tested: pd.DataFrame, evidence: str) -> Iterator[Claim]:
    """``tested`` has the winner of every search, and ``human`` several times, each trained with a fresh seed."""
    found = set(tested["label"])
    for rival, headline, tuned in [
        ("random", cheung.BEATS_RANDOM, OPTIMIZERS[:2]),
        ("human", cheung.BEATS_HUMAN, OPTIMIZERS),
    ]:
        for label in (label for label in tuned if {label, rival} <= found):
            yield verdicts.comparison(
                f"{prefix}.{label}_beats_{rival}_on_test",
                f"Tuning by {name(label)} beats {'random search' if rival == 'random' else 'Human'} on the test runs",
                loss_difference(tested, label, rival, "test"),
                "Difference in test MSE, with the noise of the searches, of the seeds and of the test runs",
                below=0,
            ).under(headline, evidence, "on test", name(label))


def steadiness(prefix: str, trials: pd.DataFrame, evidence: str) -> Iterator[Claim]:
    """SMAC takes every other trial at random, so its gaps are also judged without those."""
    searches = per_search(trials)
    compared = [(pair, "gap") for pair in _pairs(trials, ("gp-lcb", "smac"), ("gp-lcb", "random"), ("smac", "random"))]
    for (first, second), gap in [*compared, *((pair, "model_gap") for pair in _pairs(trials, ("gp-lcb", "smac")))]:
        suffix, condition = ("", "over all trials") if gap == "gap" else ("_by_model", "without SMAC's random trials")
        yield verdicts.comparison(
            f"{prefix}.{first}_steadier_than_{second}{suffix}",
            f"{name(first)} is steadier than {name(second)}, {condition}",
            statistics.difference(searches[gap][first], searches[gap][second]),
            "Difference in the median gap between a trial and the best so far, over repeated searches",
            below=0,
        ).under(
            cheung.STEADIEST if first == "gp-lcb" else "", evidence, condition, f"{name(first)} against {name(second)}"
        )


def convergence(prefix: str, trials: pd.DataFrame, evidence: str) -> Iterator[Claim]:
    for first, second in _pairs(trials, ("gp-lcb", "random"), ("smac", "random")):
        level, ranked = per_search(trials)["best"][second].median(), with_best_so_far(trials)
        above = (~(ranked["best"] <= level)).groupby([ranked[column] for column in STUDY]).sum()
        needed = (above + 1).clip(upper=ranked["evaluations"].max())
        yield verdicts.comparison(
            f"{prefix}.random_slower_than_{first}",
            f"Random search takes more trials than {name(first)} to reach a good value",
            statistics.ratio(needed[second], needed[first]),
            f"Its trials over {name(first)}'s to reach {level:.2f}, the median at which random search ends. A search "
            "that never gets there counts as its budget",
            above=1,
        ).under(cheung.CONVERGES_SLOWLY, evidence, "on validation", name(first))


def _improvements(trials: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The trials that beat their search's best so far, and whether their test error fell too."""
    leaders = with_best_so_far(trials[trials["optimizer"].isin(OPTIMIZERS)]).query("improves")
    change = leaders.groupby(STUDY)["test_mse"].diff()
    leaders = leaders.assign(carried=(change < 0).astype(float).where(change.notna()))
    leaders = leaders.drop_duplicates(["seed", "trial", "value"])  # The optimizers share their first trials.
    periods = {
        f"in the first {EARLY} trials": leaders["trial"] < EARLY,
        f"after trial {LATE}": leaders["trial"] >= LATE,
    }
    return {period: leaders[chosen] for period, chosen in periods.items() if leaders["carried"][chosen].count()}


def _carried_share(leaders: pd.DataFrame) -> Estimate:
    by_repeat = leaders.dropna(subset="carried").groupby("seed")["carried"]
    share = statistics.ratio(by_repeat.sum(), by_repeat.size())
    return Estimate(*np.clip(share, 0, 1).tolist())  # Student's interval does not know that it is of a share.


def carry_over(trials: pd.DataFrame) -> pd.DataFrame:
    rows = {
        period.capitalize(): {
            "Improvements on validation": leaders["carried"].count(),
            "Share that improve on test too": f"{_carried_share(leaders):.2f}",
            "Rank correlation of the two errors": format(
                statistics.rank_correlation(leaders["value"], leaders["test_mse"], leaders["seed"]), ".2f"
            ),
        }
        for period, leaders in _improvements(trials).items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Period")


def follows_validation(prefix: str, trials: pd.DataFrame, evidence: str) -> Iterator[Claim]:
    for period, leaders in _improvements(trials).items():
        yield verdicts.comparison(
            f"{prefix}.test_follows_validation_{'late' if period.startswith('after') else 'early'}",
            f"Test error follows validation error {period}",
            _carried_share(leaders),
            "The share of improvements on validation that also lower the test error, with whole repeats resampled",
            above=0.5,
        ).under(cheung.TEST_FOLLOWS, evidence, period)


def beside_the_paper(paper: Published, tested: pd.DataFrame) -> pd.DataFrame:
    """The test MSEs of our searches' winners, beside that of the paper's winner."""
    rows = {}
    for label, scores in tested.groupby("label", sort=False)["test_mse"]:
        if (column := str(label).removesuffix("-lcb")) in cheung.COLUMNS:
            theirs = paper.score(column, "test_mse")
            rows[name(column)] = {
                "Paper (reference)": f"{theirs:.3f}",
                "Our median": f"{scores.median():.2f}",
                "Our range": f"{scores.min():.2f} to {scores.max():.2f}",
                "Ours at or below the paper's": f"{(scores <= theirs).sum()} of {len(scores)}",
            }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Test MSE")

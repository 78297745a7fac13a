"""Shan's claims, judged by our results. The paper's text gives no numbers."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from hpolab.analysis import statistics, verdicts
from hpolab.analysis.trials import STUDY, per_search
from hpolab.analysis.verdicts import Claim
from hpolab.reporting.names import DEFAULTS, listing, name, span
from hpolab.reporting.tables import configurations

NO_WORSE = 0.2
"""Percentage points of error."""
MUCH_FASTER = 2.0

# The paper's main claims, as the index words them.
IS_NO_WORSE = "MARS is no worse than a Gaussian process"
SUGGESTS_FASTER = "MARS suggests much faster"
SEARCHES_FASTER = "A whole search by MARS is much faster"
STAYS_CHEAP = "MARS stays cheap as the trials grow"
KERNEL_MATTERS = "A Gaussian process is sensitive to its kernel"


def _rivals(trials: pd.DataFrame) -> list[str]:
    optimizers = list(trials["optimizer"].unique())
    return [label for label in optimizers if label.startswith("gp-")] if "mars" in optimizers else []


def no_worse(prefix: str, trials: pd.DataFrame, evidence: str) -> Iterator[Claim]:
    """Random search is the control: where it does as well as MARS, the task cannot tell methods apart."""
    best, budget = per_search(trials)["best"], trials["trial"].max() + 1
    for rival in _rivals(trials):
        yield verdicts.comparison(
            f"{prefix}.mars_no_worse.{rival}",
            f"With {budget} trials, MARS is no worse than {name(rival)}",
            statistics.difference(best["mars"], best[rival]),
            "The best error of MARS less the rival's, in percentage points, over the repeats",
            below=NO_WORSE,
        ).under(IS_NO_WORSE, evidence, f"with {budget} trials", name(rival))
    if {"mars", "random"} <= set(trials["optimizer"]):
        yield verdicts.comparison(
            f"{prefix}.mars_beats_random",
            f"With {budget} trials, MARS beats random search, the control",
            statistics.difference(best["mars"], best["random"]),
            "The best error of MARS less that of random search, in percentage points, over the repeats",
            below=0,
            paper="",
        ).under("", evidence)


def break_even_seconds(searches: pd.DataFrame, rival: str) -> float:
    """The training time per trial below which a whole search by MARS is much faster. Negative if there is none."""
    means = searches.groupby(STUDY[0]).mean()
    saved = means["suggest_seconds"][rival] - MUCH_FASTER * means["suggest_seconds"]["mars"]
    return float(saved / ((MUCH_FASTER - 1) * means["trials"]["mars"]))


def faster(prefix: str, trials: pd.DataFrame, evidence: str) -> Iterator[Claim]:
    searches = per_search(trials)
    for rival in _rivals(trials):
        setting = "at its defaults" if rival.endswith(DEFAULTS) else "as we speed it up"
        alike = [label for label in _rivals(trials) if label.endswith(DEFAULTS) == rival.endswith(DEFAULTS)]
        limit = min(break_even_seconds(searches, label) for label in alike)
        when = f"only if a trial trains in under {limit:.1g} s" if limit > 0 else "at no training time"
        yield verdicts.comparison(
            f"{prefix}.mars_faster.{rival}",
            f"A whole search by MARS is much faster than by {name(rival)}",
            statistics.ratio(searches["seconds"][rival], searches["seconds"]["mars"]),
            f"A trial trains in {trials['train_seconds'].mean():.2g} s here, and the claim holds {when}. The figure is "
            "the rival's time for training and suggestion over that of MARS",
            above=MUCH_FASTER,
        ).under(SEARCHES_FASTER, evidence, f"against GPyOpt {setting}; it holds {when}", name(rival))
    for rival in _rivals(trials):
        yield verdicts.comparison(
            f"{prefix}.mars_suggests_faster.{rival}",
            f"MARS suggests much faster than {name(rival)}",
            statistics.ratio(searches["suggest_seconds"][rival], searches["suggest_seconds"]["mars"]),
            "The rival's suggestion time over that of MARS, over the repeats",
            above=MUCH_FASTER,
        ).under(SUGGESTS_FASTER, evidence, method=name(rival))


def cost_growth(trials: pd.DataFrame) -> statistics.Estimate:
    """The time per suggestion of a model in the second half of a search, over that in the first."""
    modelled = trials[trials["origin"] == "model"]
    late = (modelled["trial"] > modelled["trial"].mean()).rename("late")
    halves = modelled.groupby([late, "seed"])["suggest_seconds"].mean().unstack("late").dropna()
    return statistics.ratio(halves[True], halves[False]) if True in halves else statistics.Estimate(float("nan"))


def claims(prefix: str, trials: pd.DataFrame, evidence: str) -> Iterator[Claim]:
    yield from no_worse(prefix, trials, evidence)
    yield from faster(prefix, trials, evidence)
    if len(at_defaults := trials[trials["optimizer"].str.endswith(DEFAULTS)]):
        yield verdicts.comparison(
            f"{prefix}.gp_cost_grows",
            "The Gaussian process's computation grows as a search goes on",
            cost_growth(at_defaults),
            "GPyOpt at its defaults: time per suggestion in the second half of a search over that in the first",
            above=1,
        ).under("", evidence)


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
        table["Difference from Random (95%)"] = [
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


def _rivals_by_verdict(judged: list[Claim]) -> dict[str, str]:
    """Such as ``{"supported": "GP-EI"}``. Rivals that agree go by one name."""
    every = [claim.id.split(".")[-1] for claim in judged]
    groups = {
        "the Gaussian processes": every,
        "GPyOpt at its defaults": [label for label in every if label.endswith(DEFAULTS)],
        "GPyOpt as we speed it up": [label for label in every if not label.endswith(DEFAULTS)],
    }
    for kind in ("gp-ei", "gp-pi"):
        groups[name(kind)] = [label for label in every if label.startswith(kind)]
    found: dict[str, list[str]] = {}
    for claim, label in zip(judged, every, strict=True):
        found.setdefault(claim.verdict, []).append(label)
    return {
        verdict: next((title for title, group in groups.items() if group == rivals), listing(list(map(name, rivals))))
        for verdict, rivals in found.items()
    }


def _with_fewer_trials(judged: list[Claim]) -> list[str]:
    """The budgets at which the claim fails against each Gaussian process."""
    behind: dict[str, list[str]] = {}
    for claim in judged:
        rival = claim.id.split(".")[-1]
        if (claim.evidence, claim.verdict) == ("budgets", verdicts.NOT_SUPPORTED) and not rival.endswith(DEFAULTS):
            behind.setdefault(name(rival), []).append(claim.condition.split()[1])
    return [f"[With {listing(some)} trials](#budgets), it falls behind {rival}." for rival, some in behind.items()]


def findings(
    judged: list[Claim], trials: pd.DataFrame, models: str, figure: str, tested: pd.DataFrame | None = None
) -> list[str]:
    """``models`` is what the searches find, in the plural, and ``figure`` the name of the paper's figure."""
    budget, means = trials["trial"].max() + 1, per_search(trials).groupby(STUDY[0], sort=False)["best"].mean()
    link = f"([Figure {figure.removeprefix('figure')}](#{figure}))"

    def about(headline: str) -> list[Claim]:
        return [claim for claim in judged if claim.headline == headline and claim.evidence == figure]

    def told(headline: str, wordings: Mapping[str, str]) -> list[str]:
        rivals = _rivals_by_verdict(about(headline))
        return [wording.format(rivals[verdict]) for verdict, wording in wordings.items() if verdict in rivals]

    quality = told(
        IS_NO_WORSE,
        {
            verdicts.SUPPORTED: f"With {budget} trials, MARS finds {models} as good as those of {{}}.",
            verdicts.NOT_SUPPORTED: f"With {budget} trials, MARS finds worse {models} than those of {{}}.",
            verdicts.INCONCLUSIVE: f"It is undecided whether MARS does as well as {{}} in {budget} trials.",
        },
    )
    quality[:1] = [f"{first.removesuffix('.')} {link}." for first in quality[:1]]
    speed = told(
        SEARCHES_FASTER,
        {
            verdicts.SUPPORTED: "A whole search, training included, is at least twice as fast as one by {}.",
            verdicts.NOT_SUPPORTED: "A whole search is not twice as fast as one by {}, as training takes so long.",
            verdicts.INCONCLUSIVE: "Whether a whole search is twice as fast as one by {} is undecided.",
        },
    )
    if ratios := [float(claim.ours) for claim in about(SUGGESTS_FASTER)]:
        times = span(ratios, ".0f").removeprefix("from ")
        speed.insert(0, f"MARS suggests its trials {times} times as fast as the Gaussian processes.")
    errors = [f"{error:.2f}% for {name(str(label))}" for label, error in means.items() if DEFAULTS not in str(label)]
    numbers = f"On average, a search ends at an error of {listing(errors)}."
    if any(c.id.endswith("mars_beats_random") and c.verdict == verdicts.INCONCLUSIVE for c in judged):
        numbers += " MARS cannot be told from random search, the control."
    if tested is not None:
        test_errors = span(tested["value"], ".2f", "%")
        numbers += f" [Trained on all images](#winners), the winners have test errors {test_errors}."
    return list(filter(None, [" ".join([*quality, *_with_fewer_trials(judged), *speed]), numbers]))

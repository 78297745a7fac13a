"""How the comparison of MARS turns on the budget, and the searches that get stuck."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from hpolab.analysis import statistics
from hpolab.analysis.trials import STUDY, per_search
from hpolab.analysis.verdicts import Claim
from hpolab.experiments.shan.claims import no_worse
from hpolab.reporting.names import DEFAULTS, listing, name
from hpolab.reporting.style import colour, panels

STUCK = 5.0
"""A search is stuck if it ends more than so many percentage points above the best error that any search found."""


def by_budget(trials: pd.DataFrame, shorter: pd.DataFrame) -> dict[int, pd.DataFrame]:
    """``shorter`` has MARS's searches at each smaller budget. The other methods' are the heads of ``trials``."""
    found = {}
    for _, searches in shorter.groupby("optimizer"):
        budget = int(searches["trial"].max()) + 1
        others = trials[(trials["optimizer"] != "mars") & (trials["trial"] < budget)]
        found[budget] = pd.concat([searches.assign(optimizer="mars"), others], ignore_index=True)
    return dict(sorted(found.items())) | {int(trials["trial"].max()) + 1: trials}


def _is_stuck(trials: pd.DataFrame, least: float) -> "pd.Series[bool]":
    return per_search(trials)["best"] > least + STUCK


def claims(prefix: str, budgets: dict[int, pd.DataFrame]) -> Iterator[Claim]:
    """For the budgets below the full one."""
    for budget, trials in list(budgets.items())[:-1]:
        yield from no_worse(f"{prefix}.trials{budget}", trials, "budgets")


def table(budgets: dict[int, pd.DataFrame]) -> pd.DataFrame:
    least, columns = min(trials["value"].min() for trials in budgets.values()), {}
    for budget, trials in budgets.items():
        best, stuck = per_search(trials)["best"], _is_stuck(trials, least).groupby(STUDY[0], sort=False)
        rivals = [label for label in trials["optimizer"].unique() if label != "mars"]
        column = {
            f"Error of MARS minus that of {name(label)}": f"{statistics.difference(best['mars'], best[label]):+.2f}"
            for label in rivals
        }
        column |= {f"Stuck searches of {name(str(label))}": f"{ends.sum()} of {len(ends)}" for label, ends in stuck}
        columns[f"{budget} trials"] = column
    return pd.DataFrame(columns).rename_axis("Budget")


def finding(budgets: dict[int, pd.DataFrame]) -> str:
    least = min(trials["value"].min() for trials in budgets.values())
    stuck = pd.DataFrame(
        {budget: _is_stuck(trials, least).groupby(STUDY[0]).mean() for budget, trials in budgets.items()}
    )
    rivals = [label for label in stuck.index if label.startswith("gp-") and not label.endswith(DEFAULTS)]
    first, last = min(budgets), max(budgets)

    def shares(budget: int) -> str:
        return listing([f"{stuck[budget][label]:.0%} of {name(label)}'s" for label in ["mars", *rivals]])

    later = f" With {last}, it happens to {shares(last)}." if last > first else ""
    return (
        f"A search counts as [stuck](#budgets) if it ends over {STUCK:g} percentage points above the best error. With "
        f"{first} trials, that happens to {shares(first)} searches.{later}"
    )


def worst_searches(trials: pd.DataFrame, count: int = 3) -> Figure:
    """Each trial of the searches by MARS that ended worst. A restart shows as a series of random trials."""
    searches = trials[trials["optimizer"] == "mars"]
    seeds = searches.groupby("seed")["value"].min().nlargest(count).index
    figure, all_axes = panels(len(seeds), sharey=True)
    origins = {"initial": ("s", "#777777", "Initial design"), "model": ("o", colour("mars"), "Chosen by MARS")}
    origins["random"] = "^", colour("random"), "Drawn after a restart"
    for axes, seed in zip(all_axes, seeds, strict=True):
        search = searches[searches["seed"] == seed]
        for origin, (marker, shade, label) in origins.items():
            drawn = search[search["origin"] == origin]
            axes.scatter(drawn["trial"] + 1, drawn["value"], s=16, marker=marker, color=shade, label=label)
        axes.set(title=f"Repeat {seed}", xlabel="Trial", ylim=(0, None))
    all_axes[0].set_ylabel("Cross-validated error (%)")
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure

"""Both papers' claims about searching, judged by the repeated searches of the landscape."""

from collections.abc import Iterator

import pandas as pd

from hpolab.analysis import statistics, verdicts
from hpolab.analysis.trials import per_search
from hpolab.analysis.verdicts import Claim
from hpolab.experiments.cheung import search_claims
from hpolab.experiments.shan import claims as shan
from hpolab.reporting.names import DEFAULTS, listing, name


def _of_the_ranking(trials: pd.DataFrame) -> list[Claim]:
    return [
        *search_claims.beat_random("ranking", trials, "ranking"),
        *search_claims.steadiness("ranking", trials, "steadiness"),
        *search_claims.convergence("ranking", trials, "regret"),
        *search_claims.follows_validation("ranking", trials, "carry_over"),
    ]


def claims(trials: pd.DataFrame, variants: pd.DataFrame, tested: pd.DataFrame | None) -> Iterator[Claim]:
    """``variants`` has the searches with another kernel, and with the libraries as they come."""
    yield from _of_the_ranking(trials)
    if tested is not None:
        yield from search_claims.winners_on_test("ranking", tested, "beside_the_paper")
    searches = per_search(pd.concat([trials, variants], ignore_index=True))
    measures = [("gap", "median gap", "usual"), ("best", "best value", "best")]
    for measure, what, trial in measures if "gp-lcb-ard" in searches.index else ():
        yield verdicts.differs(
            f"kernel.{measure}",
            f"The kernel of a Gaussian process changes the {what} of its search",
            statistics.difference(searches[measure]["gp-lcb-ard"], searches[measure]["gp-lcb"]),
            f"The {what} with a length for each hyper-parameter, less that with one length for all",
        ).under(shan.KERNEL_MATTERS, "steadiness", f"when judged by its {trial} trial")
    if len(mars := trials[trials["optimizer"] == "mars"]):
        yield verdicts.comparison(
            "growth.mars",
            "A suggestion by MARS takes less than twice as long late in a search as early",
            shan.cost_growth(mars),
            "Its time per suggestion in the second half of a search over that in the first",
            below=2,
        ).under(shan.STAYS_CHEAP, "steadiness", f"up to {mars['trial'].max() + 1} trials")


def steadiness(trials: pd.DataFrame, variants: pd.DataFrame) -> pd.DataFrame:
    """Means over each optimizer's searches."""
    trials = pd.concat([trials, variants], ignore_index=True)
    searches = per_search(trials).groupby("optimizer", sort=False)
    titles = {"best": "Best validation MSE", "gap": "Median gap", "model_gap": "The same, of the model's trials"}
    table = searches[list(titles)].mean().rename(columns=titles).assign(Searches=searches.size())
    growth = {label: shan.cost_growth(part).value for label, part in trials.groupby("optimizer") if label != "random"}
    table["Suggestion time, second half over first"] = pd.Series(growth)
    return table.rename(index=name).rename_axis("Optimizer")


def with_stock_libraries(trials: pd.DataFrame, variants: pd.DataFrame) -> pd.DataFrame:
    """Each verdict twice, on the same repeats: with GPyOpt and SMAC as we speed them up, and as they come."""
    stock = variants[variants["optimizer"].str.endswith(DEFAULTS)]
    stock = stock.assign(optimizer=stock["optimizer"].str.removesuffix(DEFAULTS))
    ours = trials[trials["seed"].isin(stock["seed"])]
    theirs = pd.concat([stock, ours[~ours["optimizer"].isin(stock["optimizer"])]], ignore_index=True)
    columns = {
        title: {
            claim.claim: f"{claim.verdict}: {claim.ours} ({claim.interval or 'no interval'})"
            for claim in _of_the_ranking(part)
        }
        for title, part in {"As we speed them up": ours, "As they come": theirs}.items()
    }
    return pd.DataFrame(columns).dropna().rename_axis("Claim")


def about_stock_libraries(table: pd.DataFrame) -> str:
    ours, stock = (table[column].str.partition(":")[0] for column in table)
    changed = [f"“{claim}” goes from {ours[claim]} to {stock[claim]}" for claim in table.index[ours != stock]]
    if not changed:
        return f"With the libraries as they come, all {len(table)} of these verdicts stay the same."
    others = len(table) - len(changed)
    return f"With the libraries as they come, {listing(changed)}. The other {others} verdicts stay the same."

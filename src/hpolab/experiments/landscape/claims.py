"""What the landscape says: its optimum and the luck in it, its agreement with ordinary forests, and the ranking."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from ConfigSpace import ConfigurationSpace

from hpolab.analysis import importance, statistics
from hpolab.analysis.regret import regret_at
from hpolab.analysis.trials import STUDY, per_search, winners
from hpolab.analysis.verdicts import Claim
from hpolab.experiments.cheung.paper import FORESTS
from hpolab.experiments.cheung.search_claims import against_random
from hpolab.experiments.landscape.table import Landscape
from hpolab.optimizers.space import Config
from hpolab.reporting.names import listing, name, span
from hpolab.reporting.tables import configurations


def standings(landscape: Landscape, configs: Mapping[str, Config]) -> pd.DataFrame:
    """A column per configuration: its scores in the table, and its ranks among all forests."""

    def column(config: Config) -> dict[str, str]:
        found = landscape.look_up(config)
        return {
            "Validation MSE": f"{found['value']:.3f}",
            "Rank in validation MSE": f"{landscape.rank(config):,}",
            "Test MSE": f"{found['test_mse']:.3f}",
            "Rank in test MSE": f"{landscape.rank(config, 'test_mse'):,}",
            "Training (s), modelled": f"{found['train_seconds']:.3g}",
        }

    scores = pd.DataFrame({name(label): column(config) for label, config in configs.items()})
    return pd.concat([configurations(configs, FORESTS.parameters), scores])


def saving(landscape: Landscape) -> str:
    hours = landscape.scores["train_seconds"] / 3600
    full = hours.max(axis=(3, 4, 5))
    return (
        f"Growing the {full.size} full forests took {full.sum():.1f} hours of CPU time. Growing all {hours.size:,} one "
        f"by one would take about {float(f'{hours.sum():.2g}'):,.0f} hours, by the table's own times."
    )


def rebuilt(landscape: Landscape, family: Config, scores: pd.DataFrame) -> str:
    """``scores`` has one row: the least validation MSE of the family as its ``value``, and the ``mean``."""
    tabled = landscape.scores["validation_mse"][landscape.place(family)]
    return (
        f"Scored again from the raw data, the optimum's family has best validation MSE {scores['value'].item():.4f} "
        f"and mean {scores['mean'].item():.3f}. The table has {tabled.min():.4f} and {tabled.mean():.3f}."
    )


def beside_the_table(landscape: Landscape, scores: pd.DataFrame) -> pd.DataFrame:
    """Forests from ``Lab.evaluate``, with the table's ``value``, ``test_mse`` and ``train_seconds`` as ``…_table``."""
    configs = scores[list(landscape.axes)].to_dict("records")
    return scores.join(pd.DataFrame(map(landscape.look_up, configs), scores.index), rsuffix="_table")  # type: ignore[arg-type]


def agreement(both: pd.DataFrame) -> list[str]:
    """If pruned forests are distributed as grown ones, the table differs from a seed as one seed does from another."""
    grown = np.log(both.pivot(index="label", columns="seed", values="value").to_numpy())
    table = np.log(both.groupby("label")["value_table"].first().to_numpy())
    bias = statistics.mean(100 * (table - grown.mean(axis=1)))
    to_table, between_seeds = np.sqrt(np.mean((grown.T - table) ** 2)), np.sqrt(2 * grown.var(axis=1, ddof=1).mean())
    late = np.abs(both["train_seconds_table"] / both["train_seconds"] - 1)
    return [
        f"On {len(table)} random configurations, the table's validation MSE differs from that of ordinary forests "
        f"by a mean of {bias.value:+.2f}% (95% interval: {bias.interval('+.2f')}). It differs from a single one by "
        f"{to_table:.1%} (root mean square), and ordinary forests of two seeds differ by {between_seeds:.1%}.",
        f"The modelled training time is off by {late.median():.0%} in the median, and by at most "
        f"{late.quantile(0.9):.0%} for nine forests in ten.",
    ]


def luck(both: pd.DataFrame) -> str:
    """``both`` has the ``optimum`` and the paper's ``gp``, re-trained with fresh seeds."""
    optimum, paper = (both[both["label"] == label] for label in ("optimum", "gp"))
    ours, theirs = statistics.mean(optimum["test_mse"]), statistics.mean(paper["test_mse"])
    tabled, fresh = optimum["value_table"].iloc[0], statistics.mean(optimum["value"])
    return (
        f"Trained with {len(optimum)} new seeds, the optimum has a validation MSE of {fresh.value:.2f} (95% interval: "
        f"{fresh.interval('.2f')}), so it owes {fresh.value - tabled:.2f} of its score to a lucky seed. On the test "
        f"runs it has {ours:.2f}, and the paper's GP forest has {theirs:.2f}."
    )


def leaders(landscape: Landscape, counts: list[int]) -> pd.DataFrame:
    """Mean scores of the forests that are best on validation."""
    order = np.argsort(landscape.scores["validation_mse"], axis=None, kind="stable")
    titles = {"validation_mse": "Validation MSE", "test_mse": "Test MSE", "train_seconds": "Training (s), modelled"}
    rows = {
        f"{count:,}": {title: landscape.scores[score].ravel()[order[:count]].mean() for score, title in titles.items()}
        for count in counts
    }
    return pd.DataFrame(rows).T.rename_axis("Best forests")


def exact_shares(landscape: Landscape) -> pd.DataFrame:
    return importance.exact_anova(landscape.scores["validation_mse"], list(landscape.axes))


def estimated_shares(exact: pd.DataFrame, trials: pd.DataFrame, space: ConfigurationSpace) -> pd.DataFrame:
    """The exact shares of the main effects, and those that functional ANOVA estimates from each single search."""
    main = exact[exact["order"] == 1].set_index("effect")["share"]
    estimates = {
        study: importance.functional_anova(search, space).set_index("parameter")["share"]
        for study, search in trials.groupby(STUDY, sort=False)
    }
    by_search = 100 * pd.DataFrame(estimates).T[main.index]
    table = by_search.groupby(level=0, sort=False).mean().rename(index=name)
    truth = 100 * main / main.sum()
    table["Largest error"] = (by_search - truth).abs().max(axis=1).groupby(level=0, sort=False).mean().to_numpy()
    return pd.concat([truth.to_frame("Exact").T, table]).T.rename_axis(index="Share of the main effects (%)")


def ranking(trials: pd.DataFrame, seconds: float) -> pd.DataFrame:
    """Medians over the searches, from trials with their regret. The best at the end comes first."""
    searches, last = per_search(trials), trials["evaluations"].max()
    final, early = regret_at(trials, "evaluations", [last])[last], regret_at(trials, "seconds", [seconds])[seconds]
    tested = winners(trials).set_index(STUDY)["test_mse"]
    rows = {
        name(optimizer): {
            f"Regret after {last} trials": f"{statistics.median(final[optimizer]):.2f}",
            f"Regret after {seconds:g} s": f"{statistics.median(early[optimizer]):.2f}",
            "Test MSE of the winner": f"{statistics.median(tested[optimizer]):.2f}",
            "Training (s)": searches["train_seconds"][optimizer].median().round(),
            "Suggestion (s)": searches["suggest_seconds"][optimizer].median(),
        }
        for optimizer in final.groupby(STUDY[0]).median().sort_values().index
    }
    return pd.DataFrame.from_dict(rows, orient="index").convert_dtypes().rename_axis("Optimizer")


def findings(landscape: Landscape, trials: pd.DataFrame, claims: list[Claim], seconds: float) -> list[str]:
    optimum, last = landscape.optimum(), trials["evaluations"].max()
    gp, human = (landscape.rank(FORESTS.configs[label]) for label in ("gp", "human"))

    def leader(clock: str, moment: float) -> str:
        regrets = regret_at(trials, clock, [moment])[moment].groupby(STUDY[0])
        medians = {name(str(label)): statistics.median(values) for label, values in regrets}
        least = min(medians.values())
        leaders = [label for label, median in medians.items() if median.value == least.value]
        behind, others = sum(median.low > least.high for median in medians.values()), len(medians) - 1
        count = "all" if behind == others else f"only {behind} of the" if behind else "none of the"
        clear = f", and clearly ahead of {count} {others} others" if least.interval() and others else ""
        return f"{listing(leaders)} {'is' if len(leaders) == 1 else 'are'} nearest to it{clear}."

    tested = winners(trials).groupby(STUDY[0])["test_mse"].median()
    caveat = " Frugal is our own optimizer, and was developed partly on this very table, which favours it."
    return [
        f"We scored all {landscape.scores['validation_mse'].size:,} forests that Cheung et al.'s searches could have "
        f"tried, and you can [explore them](#explorer). [The best](#optimum) has a validation MSE of "
        f"{landscape.look_up(optimum)['value']:.2f}. The paper's GP forest comes in place {gp:,}, and Human in place "
        f"{human:,}. These are the validation scores of one seed.",
        f"With the optimum known, we [raced the optimizers](#regret) towards it. After {last} trials, "
        f"{leader('evaluations', last)} After {seconds:g} seconds, {leader('seconds', seconds)}"
        f"{caveat if 'frugal' in tested else ''} On the test runs, the optimizers' winners have a median MSE "
        f"{span(tested, '.2f')}.",
        *against_random(claims),
    ]

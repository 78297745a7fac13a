"""The rules behind the verdicts, on searches whose answers can be worked out by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from hpolab.analysis.trials import per_search
from hpolab.experiments.cheung import MlpSettings, dropout, search_claims, short_searches
from hpolab.experiments.shan import budgets
from hpolab.experiments.shan import claims as shan
from hpolab.lab.profile import Profile


def searches(optimizer, values, repeats=4, **columns):
    one = {"optimizer": optimizer, "trial": range(len(values)), "value": values, "origin": "model", "status": "ok"}
    one |= {"train_seconds": 1.0, "suggest_seconds": 0.0} | columns
    return pd.concat([pd.DataFrame(one).assign(seed=seed) for seed in range(repeats)], ignore_index=True)


def by_id(claims):
    return {claim.id.partition(".")[2]: (claim.ours, claim.verdict) for claim in claims}


def test_random_trials_alone_make_smac_look_unsteady():
    smac = searches("smac", [1, 9, 1, 9, 9], origin=["model", "random", "model", "random", "random"])
    found = by_id(
        search_claims.steadiness("x", pd.concat([searches("gp-lcb", [1, 2, 2, 2, 2]), smac], ignore_index=True), "")
    )
    assert found["gp-lcb_steadier_than_smac"] == ("-7.00", "supported")
    assert found["gp-lcb_steadier_than_smac_by_model"] == ("1.00", "not supported")


def test_early_and_late_improvements_are_judged_apart():
    values = np.arange(60.0, 0, -1)
    trials = searches("random", values, test_mse=np.abs(values - 30))
    assert by_id(search_claims.follows_validation("x", trials, "")) == {
        "test_follows_validation_early": ("1.00", "supported"),
        "test_follows_validation_late": ("0.00", "not supported"),
    }


def test_the_interval_of_a_share_ends_at_one():
    trials = searches("random", [3.0, 2.0, 1.0], test_mse=[3.0, 2.0, 1.0])
    trials.loc[2, "test_mse"] = 9
    (claim,) = search_claims.follows_validation("x", trials, "")
    assert (claim.ours, claim.interval) == ("0.88", f"{0.875 - 0.125 * stats.t.ppf(0.975, 3):.2f} to 1.00")


def test_convergence_counts_the_trials_to_random_searchs_level():
    trials = pd.concat(
        [searches("gp-lcb", [9, 3, 1, 1, 1, 1]), searches("random", [9, 9, 9, 9, 9, 3])], ignore_index=True
    )
    assert by_id(search_claims.convergence("x", trials, "")) == {"random_slower_than_gp-lcb": ("3.00", "supported")}


@pytest.mark.parametrize(
    ("sizes", "budgets"),
    [
        ({"repeats": 1, "short_repeats": 3}, [20, 8, 8]),
        ({"repeats": 2, "short_repeats": 3}, [20, 20, 8]),
        ({"repeats": 3, "short_repeats": 1}, [20, 20, 20]),
        ({"repeats": 1, "short_repeats": 2, "budget": 5}, [5, 5]),
    ],
)
def test_short_searches_take_the_seeds_after_the_full_ones(sizes, budgets):
    quick = Profile.load("quick").section(MlpSettings.notebook).parameters
    settings = MlpSettings.model_construct(**quick | {"optimizers": ["smac"], "budget": 20, "short_budget": 8} | sizes)
    plans = settings.plans(smac={"facade": "hyperparameter"})
    assert [(plan.seed, plan.budget) for plan in plans] == list(enumerate(budgets))
    assert {plan.options["facade"] for plan in plans} == {"hyperparameter"}


def test_a_verdict_from_short_searches_names_their_length():
    trials = pd.concat([searches("gp-lcb", [9, 8, 1]), searches("random", [9, 8, 5])], ignore_index=True)
    trials["value"] += 0.1 * trials["seed"] * (trials["optimizer"] == "random")
    trials["test_mse"] = trials["value"]
    errors = np.random.default_rng(0).normal(size=(4, 30))
    tested = pd.concat(
        pd.DataFrame({"label": label, "test_errors": errors.tolist(), "test_mse": np.square(errors).mean(axis=1)})
        for label in ("gp-lcb", "random", "human")
    )
    claims = list(short_searches.claims(trials, tested))
    assert all(c.claim.endswith("of 3 trials") and c.condition.endswith("of 3 trials") for c in claims)
    interval = stats.ttest_rel([1] * 4, [5, 5.1, 5.2, 5.3]).confidence_interval()
    assert claims[0].interval == "{:.2f} to {:.2f}".format(*interval)
    assert short_searches.table(trials, tested).loc["GP", "Best validation MSE"] == "1.0 (1.0 to 1.0)"
    assert short_searches.finding(trials, claims, 200) == [
        "We also ran 4 searches with each optimizer, but with a reduced budget of 3 trials in place of 200. "
        "[On the validation runs](#short_searches), GP beats random search. "
        "[On the test runs](#short_searches), GP cannot be told from random search."
    ]
    once = [table[table["seed"] == 0] for table in (trials, tested.assign(seed=tested.index))]
    assert short_searches.finding(once[0], list(short_searches.claims(*once)), 200) == []


def test_at_the_break_even_cost_mars_is_just_twice_as_fast():
    def trials(cost):
        timed = [
            searches(name, [1, 2], train_seconds=cost, suggest_seconds=s) for name, s in [("mars", 0.1), ("gp-ei", 0.5)]
        ]
        return pd.concat(timed, ignore_index=True)

    cost = shan.break_even_seconds(per_search(trials(7)), "gp-ei")
    assert cost == pytest.approx(0.3) and by_id(shan.faster("x", trials(cost), ""))["mars_faster.gp-ei"][0] == "2.00"


def test_a_smaller_budget_takes_marss_own_searches_and_the_head_of_the_others():
    trials = pd.concat([searches("mars", [1, 1, 1]), searches("gp-ei", [70, 2, 1])], ignore_index=True)
    table = budgets.table(budgets.by_budget(trials, searches("mars-2", [70, 70])))
    assert table.loc["Error of MARS minus that of GP-EI"].str[:6].tolist() == ["+68.00", "+0.00 "]
    assert table.loc["Stuck searches of MARS"].tolist() == ["4 of 4", "0 of 4"]


def test_dropout_is_flipped_both_ways():
    trials = searches("random", [1.0, 2.0, 3.0], repeats=1, keep_1=[1.0, 0.8, 1.0], keep_2=1.0, units=[8, 16, 32])
    flipped = {
        label: list(config.values()) for label, config in dropout.flips(trials, ["units", "keep_1", "keep_2"]).items()
    }
    assert flipped == {"without": [8, 1, 1], "added": [8, 0.9, 0.9], "with": [16, 0.8, 1], "removed": [16, 1, 1]}

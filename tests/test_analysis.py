import numpy as np
import pandas as pd
import pytest
from ConfigSpace import ConfigurationSpace
from scipy import stats

from hpolab.analysis import importance, regret, statistics, verdicts
from hpolab.analysis.ablation import ablation_path
from hpolab.analysis.statistics import Estimate
from hpolab.analysis.trials import per_search

SPACE = ConfigurationSpace({"big": (0.0, 1.0), "small": (0.0, 1.0), "idle": (0.0, 1.0), "kind": ["u", "v"]})


@pytest.fixture(scope="module")
def additive():
    """The variances of the four terms are 9/12, 1/12, 0 and 3/12."""
    rng = np.random.default_rng(0)
    trials = pd.DataFrame(rng.random((400, 3)), columns=["big", "small", "idle"])
    trials["kind"] = rng.choice(["u", "v"], 400)
    return trials.assign(value=3 * trials["big"] + trials["small"] + (trials["kind"] == "v"))


def test_forward_selection_finds_the_order(additive):
    assert importance.forward_selection(additive, SPACE)["parameter"][1:].tolist() == ["big", "kind", "small", "idle"]


def test_functional_anova_finds_the_shares(additive):
    shares = dict(importance.functional_anova(additive, SPACE).to_numpy())
    assert shares == pytest.approx({"big": 9 / 13, "kind": 3 / 13, "small": 1 / 13, "idle": 0}, abs=0.07)


def test_ablation_takes_the_largest_gain_first():
    def values(configs):
        return [10 - config["a"] - 6 * config["b"] + config["c"] for config in configs]

    start, goal = dict.fromkeys("abcd", 0), {"a": 1, "b": 1, "c": 1, "d": 0}
    path = ablation_path(values, start, goal)
    assert path["parameter"][1:].tolist() == ["b", "a", "c"] and path["value"].tolist() == [10, 4, 3, 4]
    assert path["share"][1:].tolist() == pytest.approx([1, 1 / 6, -1 / 6])
    assert ablation_path(values, start, goal, max_steps=1)["parameter"][1:].tolist() == ["b", "(the rest)"]


def test_intervals_agree_with_students():
    first, second = np.random.default_rng(0).normal(size=(2, 300))
    assert statistics.mean(first[:4])[1:] == pytest.approx(tuple(stats.ttest_1samp(first[:4], 0).confidence_interval()))
    expected = tuple(stats.ttest_rel(first, second).confidence_interval())
    assert statistics.difference(first, second)[1:] == pytest.approx(expected, abs=0.015)
    few = tuple(stats.ttest_rel(first[:15], second[:15]).confidence_interval())
    assert statistics.difference(first[:15], second[:15])[1:] == pytest.approx(few)
    correlation = statistics.rank_correlation(first, second, np.arange(300) // 10)
    assert (
        correlation.value == pytest.approx(stats.spearmanr(first, second)[0]) and correlation.low < 0 < correlation.high
    )


@pytest.mark.parametrize(("of_seeds", "of_runs"), [(1.0, 0.1), (0.02, 3.0), (0.3, 3.0)])
def test_an_interval_covers_the_noise_of_both_seeds_and_runs(of_seeds, of_runs):
    rng, covered = np.random.default_rng(0), []
    for _ in range(400):
        first, second = (rng.normal(0, of_seeds, (4, 1)) + rng.normal(0, of_runs, (1, 100)) for _ in range(2))
        found = statistics.crossed_difference(first + 1, second)
        covered.append(found.low < 1 < found.high)
    assert 0.92 < np.mean(covered) < 0.985


def test_a_ratio_of_few_pairs_covers_the_truth():
    rng = np.random.default_rng(0)
    found = [statistics.ratio(rng.normal(6, 0.6, 5), rng.normal(2, 0.2, 5)) for _ in range(400)]
    assert 0.92 < np.mean([ratio.low < 3 < ratio.high for ratio in found]) < 0.98


@pytest.mark.parametrize(
    ("ours", "verdict"),
    [
        (Estimate(-1, -2, -0.1), "supported"),
        (Estimate(-1, -2, 0.1), "inconclusive"),
        (Estimate(1, 0.1, 2), "not supported"),
        (statistics.difference([1], [100]), "inconclusive"),
    ],
)
def test_a_comparison_needs_its_whole_interval(ours, verdict):
    assert verdicts.comparison("", "", ours, "", below=0).verdict == verdict


def test_a_number_is_reproduced_within_the_tolerance():
    found = [verdicts.number("", "", 10, Estimate(ours), 0.05).verdict for ours in (9.4, 9.6, 10.4, 10.6)]
    assert found == ["not reproduced", "reproduced", "reproduced", "not reproduced"]


def test_steadiness_is_the_median_gap_and_a_failure_is_unsteady():
    trials = pd.DataFrame({"value": [5, 7, np.nan, 2, 6], "trial": range(5), "optimizer": "a", "seed": 0})
    trials = trials.assign(origin="model", status="ok", train_seconds=1, suggest_seconds=0.5)
    assert per_search(trials)[["best", "gap", "seconds"]].to_numpy().tolist() == [[2, 2, 7.5]]


def test_the_exact_anova_of_a_formula():
    """In 2a + b + 3ab + 0c, with a and b each ±1, the variances are 4, 1 and 9."""
    a, b, c = np.ix_([-1, 1], [-1, 1], [0, 1, 2])
    shares = importance.exact_anova(5.0 + 2 * a + b + 3 * a * b + 0 * c, "abc").set_index("effect")["share"]
    assert (14 * shares).to_dict() == pytest.approx({"a × b": 9, "a": 4, "b": 1, "c": 0, "a × c": 0, "b × c": 0})


def test_the_medians_interval_is_the_sign_tests():
    samples = np.random.default_rng(0).normal(size=20)
    assert statistics.median(samples) == (np.median(samples), *stats.quantile_test(samples).confidence_interval())
    assert statistics.median(samples[:6]).interval() and not statistics.median(samples[:5]).interval()


def test_regret_counts_a_trial_when_it_has_ended():
    search = {"optimizer": "random", "seed": 0, "trial": range(4), "value": [np.nan, 9, 12, 7.5]}
    trials = regret.with_regret(pd.DataFrame(search).assign(train_seconds=[1, 2, 3, 4], suggest_seconds=0.5), 7)
    assert regret.regret_at(trials, "seconds", [1, 2, 4, 11.9, 12]).iloc[0].tolist() == [np.inf, np.inf, 2, 2, 0.5]
    assert regret.curves(trials, "evaluations")["random"]["value"].to_dict() == {1: np.inf, 2: 2, 3: 2, 4: 0.5}

"""``hpolab.compare``, with optimizers whose order is known."""

import numpy as np
import pytest
from ConfigSpace import ConfigurationSpace
from support import bowl, line, mixed_space, untimed

from hpolab import compare, search
from hpolab.errors import InputError, JournalError
from hpolab.optimizers.backend import Backend, Suggestion


class Oracle(Backend):
    def observe(self, config, value):
        pass

    def suggest(self, pending):
        return Suggestion({"x": 1 - 1e-6 * np.random.random()}, "model")


def height(config):
    return {"value": config["x"], "train_seconds": 1}


def test_each_search_is_the_one_that_search_gives_and_shared_starts_are_trained_once():
    calls = []
    trials = compare(lambda c: calls.append(c) or bowl(c), mixed_space(), ["tpe", "random", "frugal"], 9, [4, 7]).trials
    searches = {name: rows.drop(columns=["optimizer", "seed"]) for name, rows in trials.groupby(["optimizer", "seed"])}
    assert untimed(searches["tpe", 7].set_index("trial")) == untimed(search(bowl, mixed_space(), "tpe", 9, 7).trials)
    assert (
        untimed(searches["frugal", 4][:3]) == untimed(searches["random", 4][:3]) != untimed(searches["random", 7][:3])
    )
    assert len(trials) == 54 and len(calls) == 54 - 2 * 2 * 3


@pytest.mark.parametrize(("maximize", "better", "worse"), [(True, "Oracle", "random"), (False, "random", "Oracle")])
def test_the_verdict_follows_the_direction(maximize, better, worse, tmp_path):
    optimizers = {"random": "random", "Oracle": Oracle, "twin": "random"}
    comparison = compare(height, line(), optimizers, 12, 12, maximize=maximize, options={"Oracle": {"n_initial": 2}})
    best = comparison.trials.groupby(["optimizer", "seed"])["value"].agg("max" if maximize else "min")
    verdicts = comparison.verdicts().set_index(["optimizer", "better_than"])
    assert comparison.summary().index[0] == better
    assert comparison.summary()["mean"][worse] == pytest.approx(best[worse].mean())
    assert verdicts["lead"][better, worse] == pytest.approx(abs(best[better] - best[worse]).mean())
    assert verdicts["verdict"][better, worse] == "supported" != verdicts["verdict"]["random", "twin"]
    page = comparison.report(tmp_path / "report.html").read_text()
    assert f"{better} is better than {worse}".lower() in page.lower() and "http" not in page.split("base64")[0]


def test_too_few_seeds_decide_nothing(tmp_path):
    comparison = compare(height, line(), [Oracle, "random"], 6, 2, maximize=True)
    assert comparison.verdicts()["verdict"].tolist() == ["inconclusive"]
    assert "decide nothing" in comparison.report(tmp_path / "report.html").read_text()


def test_workers_change_nothing_and_journals_resume(tmp_path):
    arguments = line(), [Oracle, "random"], 6
    compare(height, *arguments, 2, tmp_path, workers=2)
    stored = {file: file.read_bytes() for file in tmp_path.glob("*.jsonl")}
    assert untimed(compare(height, *arguments, 3, tmp_path).trials) == untimed(compare(height, *arguments, 3).trials)
    assert len(stored) == 4 and all(file.read_bytes() == content for file, content in stored.items())
    with pytest.raises(JournalError, match="different objective"):
        compare(lambda config: 0, *arguments, 3, tmp_path)


def test_an_edited_optimizer_does_not_get_its_old_results_back(tmp_path):
    def written(x):
        class Mine(Backend):
            def observe(self, config, value):
                pass

            def suggest(self, pending):
                return Suggestion({"x": x}, "model")

        return Mine

    for _ in range(2):
        compare(height, line(), [written(0.5)], 4, 1, tmp_path)
    with pytest.raises(JournalError, match="different optimizer"):
        compare(height, line(), [written(0.6)], 4, 1, tmp_path)


def test_a_hyper_parameter_may_be_called_optimizer():
    space = ConfigurationSpace({"optimizer": ["sgd", "adam"]})
    trials = compare(lambda config: {"value": 1, "seed": 99}, space, ["random"], seeds=1).trials
    assert set(trials["param_optimizer"]) == {"sgd", "adam"} and set(trials["optimizer"]) == {"random"}
    assert set(trials["metric_seed"]) == {99} and set(trials["seed"]) == {0}


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"optimizers": "smac"}, "must be a list"),
        ({"optimizers": ["random", "smack"]}, "Did you mean 'smac'"),
        ({"optimizers": ["tpe", "tpe"]}, "Two optimizers"),
        ({"seeds": 0}, "seeds"),
        ({"seeds": [1, 1]}, "different numbers"),
        ({"options": {"n_initial": 3}}, "optimizer in options"),
    ],
)
def test_bad_arguments_are_named_before_any_training(arguments, named):
    with pytest.raises(InputError, match=named):
        compare(lambda config: pytest.fail("trained"), line(), **{"optimizers": ["random"]} | arguments)

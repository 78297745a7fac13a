import json
import shutil

import pytest
from ConfigSpace import ConfigurationSpace
from support import OPTIMIZERS, ROOT, bowl, line, lines, mixed_space, untimed

from hpolab import search
from hpolab.errors import JournalError
from hpolab.study import journal


def counted():
    calls = []

    def objective(config):
        calls.append(config)
        return config["x"]

    return objective, calls


@pytest.fixture
def path(tmp_path):
    return tmp_path / "runs" / "demo"


def test_each_trial_is_written_as_it_ends(path):
    assert search(lambda config: lines(path), line(), "random", 4, journal=path).trials["value"].tolist() == [
        1,
        2,
        3,
        4,
    ]


def test_a_finished_study_is_read_whole_with_its_times(path):
    objective, calls = counted()
    first, again = (search(objective, line(), "random", 5, journal=path) for _ in range(2))
    assert len(calls) == 5 and first.trials.equals(again.trials)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_a_larger_budget_keeps_the_trials(optimizer, path):
    first, longer = (search(bowl, mixed_space(), optimizer, budget, journal=path).trials for budget in (8, 14))
    assert len(longer) == 14 == lines(path) - 1 and untimed(longer[:8]) == untimed(first)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_a_journal_that_replay_would_not_give_keeps_its_trials(optimizer, path):
    objective, calls = counted()
    search(objective, line(), optimizer, 8, journal=path)
    header, *trials = map(json.loads, path.read_text().splitlines())
    for trial in trials:
        trial["config"]["x"] = trial["value"] = 0.5 + trial["trial"] / 100
    path.write_text("".join(json.dumps(entry) + "\n" for entry in [header, *trials]))
    study = search(objective, line(), optimizer, 12, journal=path)
    assert study.trials["x"][:8].tolist() == [trial["value"] for trial in trials] and len(calls) == 12


def test_a_cut_anywhere_resumes_to_the_same_trials(path):
    whole = untimed(search(bowl, mixed_space(), "random", 4, journal=path).trials)
    content = path.read_bytes()
    for length in range(0, len(content), 97):
        path.write_bytes(content[:length])
        assert untimed(search(bowl, mixed_space(), "random", 4, journal=path).trials) == whole
        assert len(journal.read(path).trials) == 4


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"space": ConfigurationSpace({"x": (0.0, 2.0)})}, "space"),
        ({"seed": 1}, "seed"),
        ({"optimizer": "mars"}, "optimizer"),
        ({"objective": lambda config: -config["x"]}, "objective"),
    ],
)
def test_another_studys_journal_is_refused_untouched(change, named, path):
    arguments = {"objective": lambda config: config["x"], "space": line(), "optimizer": "random", "journal": path}
    search(**arguments, budget=3)
    content = path.read_bytes()
    with pytest.raises(JournalError, match=f"different {named}"):
        search(**arguments | change, budget=5)
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (lambda text: "my notes", "not a journal"),
        (lambda text: text.replace('"version": 2', '"version": 99'), "version 99"),
        (lambda text: text.replace('"trial": 1', '"trial: 1'), "Line 3"),
    ],
)
def test_a_damaged_file_is_named_and_untouched(damage, named, path):
    search(bowl, mixed_space(), "random", 3, journal=path)
    path.write_text(damaged := damage(path.read_text()))
    with pytest.raises(JournalError, match=named):
        search(bowl, mixed_space(), "random", 5, journal=path)
    assert path.read_text() == damaged


def test_a_study_whose_trials_all_failed_is_tried_again(path, tmp_path):
    def objective(config):
        return float((tmp_path / "number").read_text())

    with pytest.raises(RuntimeError, match="FileNotFoundError"):
        search(objective, line(), "random", 3, journal=path)
    (tmp_path / "number").write_text("2")
    for _ in range(2):
        assert search(objective, line(), "random", 3, journal=path).trials["value"].tolist() == [2, 2, 2]


def test_a_journal_of_format_1_opens_and_goes_on(path):
    """The file was written by the first release, and must never be made anew."""

    def objective(config):
        return {"value": 1 / (config["n"] - 2) ** 2, "train_seconds": 1.5, "kind": config["kind"]}

    path.parent.mkdir()
    shutil.copy(ROOT / "tests" / "stored" / "journal-1.jsonl", path)
    recorded = [json.loads(text) for text in path.read_text().splitlines()[1:]]
    trials = search(objective, ConfigurationSpace({"n": (1, 4), "kind": ["a", None]}), "smac", 8, journal=path).trials
    assert trials[["n", "kind"]][:6].to_dict("records") == [entry["config"] for entry in recorded]
    assert len(trials) == 8 == lines(path) - 1

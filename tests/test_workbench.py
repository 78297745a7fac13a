"""The everyday interface: seconds, progress, Ctrl-C, reuse, and a study's figures."""

import json
import os
import re
import shutil
import signal
import sys
import time

import matplotlib as mpl
import numpy as np
import pytest
from ConfigSpace import ConfigurationSpace, EqualsCondition
from support import OPTIMIZERS, ROOT, bowl, line, lines, mixed_space, untimed

import hpolab
from hpolab import search
from hpolab.errors import InputError, JournalError


@pytest.fixture
def path(tmp_path):
    return tmp_path / "runs" / "demo"


@pytest.fixture
def clock(monkeypatch):
    """The search's clock, which only the objective moves."""
    now = [0.0]
    monkeypatch.setattr(
        "hpolab.study.queues.time", type("Time", (), {"monotonic": lambda: now[0], "process_time": time.process_time})
    )
    return now


def distance(config):
    return {"value": abs(config["x"] - 1.5), "train_seconds": 1}


def between(low, high):
    return ConfigurationSpace({"x": (float(low), float(high))})


def test_seconds_leave_the_number_of_trials_open_and_count_over_runs(clock, path, caplog):
    def objective(config):
        clock[0] += 2
        return config["x"]

    def count(**limits):
        return len(search(objective, line(), "random", journal=path, version="1", **limits).trials)

    assert count(seconds=121) == 61 and not caplog.records
    assert count(seconds=121) == 61 and "has had its 121 seconds" in caplog.text
    assert count(seconds=130) == 65
    assert count(seconds=1000, budget=70) == 70


def test_however_few_the_seconds_there_is_a_result():
    assert len(search(bowl, mixed_space(), "random", seconds=1e-9).trials) == 1


def test_a_journal_knows_its_direction(path):
    study = search(distance, line(), "random", 5, journal=path, maximize=True)
    assert hpolab.load(path).best_value == study.best_value == study.trials["value"].max()
    with pytest.raises(JournalError, match="different direction"):
        search(distance, line(), "random", 5, journal=path)


def test_progress_shows_in_a_terminal_only_and_counts_stored_trials(path, capsys, monkeypatch):
    search(distance, line(), "random", 4, journal=path, maximize=True)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    best = search(distance, line(), "random", 8, journal=path, maximize=True).best_value
    first, *_, last = capsys.readouterr().err.split("\r")[1:]
    assert " 50%" in first and "4/8 trials" in first and "100%" in last and f"8/8 trials, best {best:.6g}" in last


@pytest.mark.parametrize("is_caught", [False, True])
def test_ctrl_c_loses_nothing_without_a_journal_even_if_the_objective_catches_it(is_caught, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    calls = []

    def objective(config):
        calls.append(config)
        try:
            if len(calls) == 5:
                os.kill(os.getpid(), signal.SIGINT)
                time.sleep(60)
        except KeyboardInterrupt:
            if is_caught:
                return -1
            raise
        return config["x"]

    with pytest.raises(KeyboardInterrupt) as interrupt:
        search(objective, line(), "tpe", 9)
    kept = re.search(r"load\('(.*?)'\)", interrupt.value.__notes__[0])[1]
    assert hpolab.load(kept).trials["value"].tolist() == [config["x"] for config in calls[:4]]
    assert untimed(search(objective, line(), "tpe", 9, journal=kept).trials) == untimed(
        search(objective, line(), "tpe", 9).trials
    )
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_a_wider_space_starts_from_the_old_trials_and_resumes(optimizer, path, tmp_path):
    old = search(distance, line(), "random", 8, journal=path).trials
    content = path.read_bytes()

    def wider(journal):
        return search(distance, between(0, 2), optimizer, 5, 1, journal, reuse=path).trials

    trials = wider(new := tmp_path / "wider")
    assert trials["x"][:8].equals(old["x"]) and trials["x"].is_unique and len(trials) == 13
    assert trials["origin"].eq("reused").tolist() == [True] * 8 + [False] * 5
    for kept in (4, 11):
        new.write_text("".join(new.read_text().splitlines(keepends=True)[:kept]))
        assert untimed(wider(new)) == untimed(trials) and lines(new) == 14
    assert path.read_bytes() == content


def test_a_narrower_space_reuses_what_fits_and_trains_none_of_it_again(path):
    calls = []

    def objective(config):
        calls.append(config["n"])
        return 1 / (config["n"] - 4)

    search(objective, ConfigurationSpace({"n": (1, 6)}), "random", journal=path)
    trials = search(objective, ConfigurationSpace({"n": [3, 4, 5, 9]}), "random", reuse=path).trials
    assert sorted(trials.query("origin == 'reused'")["n"]) == [3, 5] and sorted(calls[6:]) == [4, 9]


def test_the_model_learns_from_reused_trials():
    earlier = search(distance, between(0, 2), "random", 30)
    trials = search(distance, between(0, 2), "gp-lcb", 1, reuse=earlier).trials
    assert trials["origin"][30] == "model" and trials["value"][30] < 0.1


@pytest.mark.parametrize("has_journal", [True, False])
def test_another_objectives_trials_are_reused_only_if_vouched_for(has_journal, path):
    earlier = search(distance, line(), "random", 3, journal=path if has_journal else None)
    with pytest.raises((JournalError, InputError), match=r"different objective.*without reuse="):
        search(lambda config: 7, line(), "random", 1, reuse=earlier)
    assert len(search(lambda config: 7, line(), "random", 1, reuse=earlier, version="2").trials) == 4


def test_a_missing_journal_is_named_and_not_made(path):
    for call in (hpolab.load, lambda path: search(distance, line(), reuse=path)):
        with pytest.raises(JournalError, match="no journal at"):
            call(path)
    assert not path.parent.exists()


def test_a_loaded_study_is_the_one_that_ran(path):
    study = search(bowl, mixed_space(), "random", 12, journal=path)
    loaded = hpolab.load(path)
    assert loaded.trials.equals(study.trials) and loaded.best_config == study.best_config
    assert loaded.importance().equals(study.importance())


@pytest.mark.parametrize("scale", [1e-30, -1e30])
def test_importance_is_the_share_of_the_variance_despite_a_diverged_trial(scale):
    def objective(config):
        return scale * (1e9 if config["idle"] > 0.995 else 3 * config["a"] + config["b"])

    space = ConfigurationSpace(dict.fromkeys(["idle", "b", "a"], (0.0, 1.0)) | {"fixed": 1})
    diverged = {"idle": 1, "a": 1, "b": 1, "fixed": 1}
    shares = search(objective, space, "random", 150, initial=[diverged], maximize=scale < 0).importance()
    assert shares.to_dict() == pytest.approx({"a": 0.9, "b": 0.1, "idle": 0, "fixed": 0}, abs=0.05)
    assert list(shares.index[:2]) == ["a", "b"]


def test_a_report_stands_alone_and_keeps_the_users_words_as_text(tmp_path):
    space = ConfigurationSpace({"<b>$x^$": (0.0, 1.0), "kind": ["<script>", [1, 2], abs, None], "child": (1, 5)})
    space.add(EqualsCondition(space["child"], space["kind"], "<script>"))

    def objective(config):
        if config["<b>$x^$"] < 0.1:
            raise ValueError("<img src=x>")
        return config["<b>$x^$"] - 5

    settings, study = dict(mpl.rcParams), search(objective, space, "random", 25, maximize=True)
    page = study.report(tmp_path / "new" / "study.html").read_text()
    assert f"highest value that Random found is {study.best_value:.6g}" in page and "&lt;img src=x&gt;" in page
    assert "matters most is &lt;b&gt;$x^$" in page and dict(mpl.rcParams) == settings
    assert "<script" not in page and set(re.findall(r'(?:src|href)="(#|.{5})', page)) == {"data:", "#"}


def test_the_plot_shows_every_trial_and_the_best_so_far(tmp_path):
    study = search(distance, line(), "random", 9, maximize=True)
    effect, history = study.plot(tmp_path / "plot.png").axes
    np.testing.assert_allclose(effect.lines[0].get_xydata(), study.trials[["x", "value"]])
    np.testing.assert_allclose(history.lines[1].get_ydata(), study.trials["value"].cummax())
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_a_study_of_one_trial_has_a_report(tmp_path):
    assert (
        "Of 1 trial, 1 succeeded" in search(bowl, mixed_space(), "random", 1).report(tmp_path / "one.html").read_text()
    )


def test_a_journal_of_format_1_loads_and_plots(tmp_path):
    path = shutil.copy(ROOT / "tests" / "stored" / "journal-1.jsonl", tmp_path / "old")
    values = [json.loads(text)["value"] for text in path.read_text().splitlines()[1:]]
    study = hpolab.load(path)
    assert study.best_value == min(filter(None, values)) and len(study.trials) == len(values)
    assert [axes.get_xlabel() for axes in study.plot().axes] == ["kind", "n", "Trial"]


@pytest.mark.parametrize("argument", [{"seconds": 0}, {"seconds": "9"}, {"maximize": "yes"}, {"reuse": 3}])
def test_bad_arguments_are_named(argument):
    with pytest.raises(InputError, match=r"seconds|maximize|path"):
        search(distance, line(), **argument)

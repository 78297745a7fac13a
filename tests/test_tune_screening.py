"""What is left out before tuning, and how the runs are split."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tune_support import read, readings

from hpolab.errors import InputError
from hpolab.tuning import screening, splits
from hpolab.tuning.steps import Tuning
from hpolab.tuning.targets import Classes

RNG = np.random.default_rng(0)
X, OTHER = RNG.normal(size=(2, 200))
Y = (90 + 4 * X + RNG.normal(0, 2, 200)).round(2)


def among(*runs):
    return np.isin(range(200), runs)


def steady(values):
    return np.repeat(values[:, None], 5, axis=1)


FEW = among(20, 90, 130, 170)
SPIKE = steady(OTHER * 0) + RNG.normal(size=(200, 5)) + 30 * np.outer(FEW, [0, 0, 1, 0, 0])


@pytest.mark.parametrize(
    ("far", "channel", "left_out"),
    [
        (FEW, OTHER, FEW),
        (among(98, 99, 101, 170), steady(np.arange(200.0)), among(98, 99, 101, 170)),
        (among(7), OTHER, among(7)),
        (FEW, OTHER + 12 * FEW, among()),
        (among(7), OTHER - 12 * among(7), among()),
        (FEW, SPIKE, among()),
        (FEW, np.where(FEW, "alarm", "fine"), among()),
        (OTHER > 1.7, steady(OTHER), among()),
        (FEW | among(7), OTHER + 12 * FEW, among(7)),
    ],
    ids=[
        "slips",
        "slips in a row",
        "a slip",
        "failures",
        "a failure",
        "a spike",
        "a word",
        "a threshold",
        "failures and a slip",
    ],
)
def test_a_wild_label_is_left_out_only_if_the_readings_cannot_account_for_it(far, channel, left_out):
    table, labels = readings(x=X, sign=channel), np.where(far, -900, Y)
    assert read(table, labels).runs.keys["batch"].astype(int).tolist() == np.flatnonzero(~left_out).tolist()
    assert len(read(table, labels, keep_wild=True).runs) == 200


def test_copies_of_a_run_do_not_account_for_its_wild_label():
    rng = np.random.default_rng(1)
    channels = {name: np.tile(rng.normal(size=(200, 5)), (10, 1)) for name in "abcd"}
    far = np.tile(among(98, 99), 10)
    assert len(read(readings(**channels), np.where(far, -900, np.tile(Y, 10))).wild.labels) == 20


def test_a_long_tail_has_no_wild_label():
    assert not screening.far_out(np.exp(X)).any()


@pytest.mark.parametrize(
    ("channel", "verdict"),
    [
        (steady(Y), "copy"),
        (steady(Y.round()), "copy"),
        (steady(1.8 * Y + 32), "copy"),
        (steady(np.log(Y - 60)), "copy"),
        (steady(np.where(OTHER > 0.5, np.nan, Y)), "copy"),
        (np.outer(Y, [0, 0, 0, 0, 1]), "copy"),
        (steady(Y + 0.3 * OTHER), "suspect"),
        (steady(Y / 3) + RNG.normal(0, 0.01, (200, 5)), "suspect"),
        (steady(Y + 2 * OTHER), "honest"),
    ],
    ids=["equal", "rounded", "unit", "logarithm", "gaps", "at the end", "close", "a fine sensor", "related"],
)
def test_only_a_copy_of_the_target_is_dropped(channel, verdict):
    found = read(readings(x=X, gauge=channel), Y)
    assert ("gauge" in found.runs.channels, found.suspects) == (
        verdict != "copy",
        ["gauge"] if verdict == "suspect" else [],
    )
    assert "gauge" in read(readings(x=X, gauge=channel), Y, keep=["Gauge"]).runs.channels


def test_a_copy_of_the_class_is_dropped_and_a_close_relative_is_a_suspect():
    classes = np.where(X > 0, "worn", "sound")
    found = read(readings(x=X, code=np.where(X > 0, 7, 3), grade=np.digitize(X, [-1, 0, 1])), classes)
    assert found.runs.channels == ("x", "grade") and found.suspects == ["grade"]


def test_lots_are_told_from_settings_and_from_names_without_effect():
    lot, shift, heat = np.arange(200) % 20, np.arange(200) // 25, RNG.integers(8, size=200)
    found = read(
        readings(lot=lot + 1000, shift=np.char.add("s", shift.astype(str)), heat=heat), OTHER[lot] + 0.3 * heat
    )
    assert list(screening.lots(found.runs, found.target.answers(found.labels))) == ["lot"]


@pytest.fixture(scope="module")
def task():
    return replace(read(readings(x=X), Y), machines=np.arange(200) % 3)


def pairs(split):
    return [(split.development, split.held_out), *split.folds]


@pytest.mark.parametrize("kind", ["latest", "random", "machine"])
def test_each_kind_of_split_keeps_its_promise(task, kind):
    split = splits.split(task, kind)
    assert sorted([*split.development, *split.held_out]) == list(range(200))
    for fitted, scored in pairs(split):
        assert (fitted.max() < scored.min()) == (kind == "latest")
        assert set(task.machines[fitted]).isdisjoint(task.machines[scored]) == (kind == "machine")


def test_the_search_reads_no_held_out_label(task):
    tuning = Tuning(task)
    blinded = np.where(np.isin(range(200), tuning.split.held_out), np.nan, task.labels)
    config, objective = tuning.defaults[2], tuning.objective
    assert (
        replace(objective, problem=replace(task, labels=blinded))(config, 0)["value"] == objective(config, 0)["value"]
    )


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([5, 12, 200]), st.sampled_from(["latest", "random"]), st.booleans())
def test_groups_stay_whole_and_every_class_is_learnt(task, seed, n_groups, kind, chronological):
    rng = np.random.default_rng(seed)
    labels, groups = rng.choice(list("abcd"), 200, p=[0.7, 0.27, 0.02, 0.01]), rng.integers(n_groups, size=200)
    task = replace(task, labels=labels, target=Classes.of("y", labels), groups=groups, chronological=chronological)
    split = splits.split(task, kind, seed)
    for fitted, scored in pairs(split):
        assert set(labels[fitted]) == set(labels) and set(groups[fitted]).isdisjoint(groups[scored])
    assert all(set(split.held_out).isdisjoint([*fitted, *scored]) for fitted, scored in split.folds)


def test_few_runs_are_scored_repeatedly_and_sorted_files_at_random():
    split = splits.split(read(readings(x=X[:40], shared_clock=False), np.sort(Y[:40])), "latest")
    assert "at random" in split.description and (np.bincount(split.scored)[split.development] == 4).all()


def test_a_rigs_stretches_of_one_condition_stay_whole():
    stretch = np.arange(200) // 20
    split = splits.split(read(readings(x=X, shared_clock=False), (stretch % 3).astype(float)), "latest")
    assert all(set(stretch[fitted]).isdisjoint(stretch[scored]) for fitted, scored in pairs(split))


def test_groups_that_leave_nothing_to_hold_out_are_refused(task):
    with pytest.raises(InputError, match="No groups of runs have 10 runs to hold out"):
        splits.split(replace(task, groups=np.minimum(np.arange(200), 4)), "latest")


@pytest.mark.parametrize("kind", ["latest", "random"])
def test_copies_of_a_run_stay_on_one_side_of_every_split(kind):
    originals = np.random.default_rng(2).integers(100, size=200)
    problem = read(readings(steps=20, x=np.random.default_rng(3).normal(size=(100, 20))[originals]), Y[originals])
    split = splits.split(problem, kind)
    amid = splits.amid(problem, split, kind, 0)
    assert bool(amid) == (kind == "latest")
    for fitted, scored in [(split.development, split.held_out), *split.folds, *amid]:
        assert not set(originals[fitted]) & set(originals[scored])


@pytest.mark.parametrize("whole", ["groups", "machines", "stretches"])
def test_copies_in_other_groups_are_in_no_split(whole):
    originals, lots = np.random.default_rng(2).integers(150, size=200), np.arange(200) // 20
    x = np.random.default_rng(3).normal(size=(150, 20))[originals]
    problem = read(readings(steps=20, x=x), (lots % 3).astype(float) if whole == "stretches" else Y[originals])
    problem = problem if whole == "stretches" else replace(problem, **{whole: lots})
    split = splits.split(problem, "machine" if whole == "machines" else "latest")
    for fitted, scored in pairs(split):
        assert set(originals[fitted]).isdisjoint(originals[scored]) and set(lots[fitted]).isdisjoint(lots[scored])
    strays = [run for run in range(200) if lots[run] != lots[list(originals).index(originals[run])]]
    assert sorted({*range(200)} - {*split.development, *split.held_out}) == strays == list(split.strays)


def test_copies_stay_together_where_one_machine_is_left_to_learn_from():
    originals = np.append(np.random.default_rng(2).integers(80, size=160), np.arange(80, 120))
    problem = read(readings(steps=20, x=np.random.default_rng(3).normal(size=(120, 20))[originals]), Y[originals])
    split = splits.split(replace(problem, machines=np.arange(200) // 160), "machine")
    assert all(set(originals[fitted]).isdisjoint(originals[scored]) for fitted, scored in pairs(split))


def test_a_machine_whose_runs_are_all_copies_is_not_held_out():
    originals = np.arange(200) % 100
    problem = read(readings(steps=20, x=np.random.default_rng(3).normal(size=(100, 20))[originals]), Y[originals])
    with pytest.raises(InputError, match=r"No machines have .* Exact copies .*: 100\."):
        splits.split(replace(problem, machines=np.arange(200) // 100), "machine")


def test_runs_that_are_equal_by_chance_are_no_copies():
    problem = read(readings(level=np.arange(200) % 40), Y)
    assert len(set(splits.split(problem, "latest").groups)) == 200

"""``hpolab tune --until-failure``, as its user meets it."""

import io

import numpy as np
import pandas as pd
import pytest

import hpolab
from benchmarks import wearing
from hpolab.cli import main
from hpolab.datasets import cmapss, engines
from hpolab.datasets.sensor_files.layout import Layout
from hpolab.errors import InputError
from hpolab.tuning import lives, splits
from hpolab.tuning.problem import Source
from hpolab.tuning.targets import RemainingLife
from hpolab.tuning.targets.target import Blended, Widening

FLEET = cmapss.assemble(engines.simulate(n_units=12))["FD002"]
CELLS = wearing.batteries(9, 0)


def problem_of(readings, horizon=None, **options):
    return lives.read(Source(readings, None, Layout(run="unit", time="time"), "", **options), horizon)


def target_with(horizon):
    return RemainingLife("remaining life", "hours", horizon, 1.0, None, np.zeros((3, 1)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("engines")
    FLEET.training.to_csv(folder / "train.txt", sep=" ", header=False, index=False)
    layout = ["--columns", ",".join(cmapss.COLUMNS), "--run", "unit", "--time", "cycle"]
    job = ["--until-failure", "--horizon", "125", "--budget", "2", "--out", str(folder)]
    main(["tune", str(folder / "train.txt"), *layout, *job])
    return folder


def test_the_command_predicts_each_units_life_left(folder, capfd):
    test = FLEET.test.assign(unit=FLEET.test["unit"] + 100)
    test.to_csv(folder / "test.txt", sep=" ", header=False, index=False)
    capfd.readouterr()
    main(["predict", str(folder), str(folder / "test.txt")])
    printed = pd.read_csv(io.StringIO(capfd.readouterr().out))
    truth = np.minimum(FLEET.life_left, 125)
    assert list(printed) == ["unit", "prediction", "lower_90", "upper_90", "warning"]
    assert printed["unit"].tolist() == list(range(101, 113))
    assert np.sqrt(np.mean((printed["prediction"] - truth) ** 2)) < 0.5 * truth.std()
    bounds = np.c_[np.zeros(12), printed[["lower_90", "prediction", "upper_90"]], np.full(12, 125)]
    assert (np.diff(bounds) >= 0).all()
    assert np.mean((printed["lower_90"] <= truth) & (truth <= printed["upper_90"])) >= 0.75
    assert printed["warning"].notna().sum() <= 2


def test_the_report_tells_regimes_errors_by_life_left_and_paths(folder):
    page = (folder / "report.html").read_text()
    for words in ("6 operating regimes", "Error by the true life left", "125 or more", "Paths with their 90%"):
        assert words in page


def test_a_record_that_starts_in_mid_life_gets_a_warning_and_a_wider_interval(folder):
    model, unit = hpolab.Model.load(folder), FLEET.training.query("unit == 1")[:-50]
    whole, recent = (model.predict(readings).iloc[0] for readings in (unit, unit[-30:]))
    assert ("mid-life" in whole["warning"], "mid-life" in recent["warning"]) == (False, True)
    assert recent["upper_90"] - recent["lower_90"] > 1.3 * (whole["upper_90"] - whole["lower_90"])
    assert recent["lower_90"] <= 50 <= recent["upper_90"]


def test_a_unit_that_is_listed_twice_is_in_the_splits_once():
    twice = pd.concat([CELLS, CELLS.assign(unit=CELLS["unit"] + 1000)])
    read = problem_of(twice)
    split, units = splits.split(read, "latest"), read.runs.keys["unit"].astype(int).to_numpy() % 1000
    assert set(units[split.development]).isdisjoint(units[split.held_out])
    assert len(split.strays) == len(units) / 2


def test_with_dates_the_life_left_is_in_seconds():
    def dated(table):
        start = pd.Timestamp("2024-01-01") + pd.to_timedelta(table["unit"] * 20, "D")
        return table.assign(time=start + pd.to_timedelta(table["time"], "h"))

    model = hpolab.tune(dated(CELLS), run="unit", time="time", until_failure=True, budget=1)
    cell = wearing.batteries(1, 5)
    assert model.predict(dated(cell[:-4]))["prediction"][0] == pytest.approx(100 * 3600, rel=0.5)
    assert "in seconds" in " ".join(model.findings)


@pytest.mark.parametrize("options", [{}, {"group": "lot"}])
def test_no_unit_or_group_lies_on_both_sides_of_a_split(options):
    problem = problem_of(CELLS.assign(lot=CELLS["unit"] // 2), **options)
    split, names = splits.split(problem, "latest"), problem.runs.keys["unit"].astype(int).to_numpy()
    sides = names // 2 if options else names
    for fitted, scored in [(split.development, split.held_out), *split.folds]:
        assert not set(sides[fitted]) & set(sides[scored])
    assert sorted(split.scored) == split.development.tolist()
    assert len(set(names[split.held_out])) == 3


@pytest.mark.parametrize("cap", [np.inf, 300])
def test_a_column_of_the_life_left_and_the_units_name_are_no_channels(cap):
    left = CELLS.groupby("unit")["time"].transform("max") - CELLS["time"]
    problem = problem_of(CELLS.assign(RUL=np.minimum(left, cap)))
    assert problem.runs.channels == ("ambient", "capacity", "resistance")
    assert any("RUL is a copy" in note for note in problem.notes)


def test_intervals_follow_lopsided_errors_that_grow_with_the_prediction():
    predictions = np.random.default_rng(0).uniform(10, 100, 20_000)
    labels = predictions * np.random.default_rng(1).lognormal(0, 0.3, 20_000)
    blended, asked = Blended(predictions[:, None], predictions), Blended(np.array([[20.0], [80], [200]]), None)
    widths = []
    for n_units in (20_000, 4):
        target = target_with(None).calibrated(blended, labels, np.arange(20_000) % n_units)
        columns = target.columns(asked, Widening())
        widths.append(columns["upper_90"] - columns["lower_90"])
        if n_units > 4:
            expected = asked.outputs * np.exp([-1.645 * 0.3, 1.645 * 0.3])
            np.testing.assert_allclose(columns[["lower_90", "upper_90"]], expected, rtol=0.06)
    np.testing.assert_allclose(widths[1] / widths[0], 2.353 / 1.645 * np.sqrt(1 + 1 / 4), rtol=0.001)


def test_errors_are_told_by_the_true_life_left():
    columns = pd.DataFrame({"prediction": [3.0, 1, 30, 44], "lower_90": [1, 0, 20, 40], "upper_90": [5, 6, 40, 50]})
    table = target_with(50).by_life_left(columns, np.array([0, 5, 30, 50]))
    assert table.index.tolist() == ["0 to 10", "30 to 40", "50 or more"]
    assert table.iloc[0].tolist() == [2, np.sqrt(12.5), -0.5, 5, "50%"]


def test_the_baseline_is_the_mean_life_left_of_the_survivors():
    lengths = [11, 21, 41, 51]
    table = pd.DataFrame({"unit": np.repeat(range(4), lengths), "time": np.concatenate([*map(np.arange, lengths)])})
    problem = problem_of(table.assign(wear=np.random.default_rng(0).random(len(table))))
    asked = np.flatnonzero((problem.groups == 3) & np.isin(problem.runs.end_times, [5, 15, 45]))
    by_age, _ = problem.target.baselines(
        problem.runs, problem.labels, np.flatnonzero(problem.groups < 3), asked
    ).values()
    np.testing.assert_allclose(by_age, [(5 + 15 + 35) / 3, (5 + 25) / 2, 0])


@pytest.mark.parametrize(
    ("readings", "options", "message"),
    [
        (CELLS, {"target": "capacity"}, "takes no --labels"),
        (CELLS, {"until_failure": False, "horizon": 5}, "needs --until-failure"),
        (CELLS, {"horizon": -1}, "above 0"),
        (CELLS, {"horizon": float("nan")}, "above 0"),
        (CELLS, {"horizon": 2}, "Give a longer --horizon"),
        (CELLS.query("unit < 2"), {}, "at least 3 units"),
        (CELLS.query("time < 50"), {}, "more readings"),
        (CELLS, {"ignore": ["ambient", "capacity", "resistance"]}, "No channel of numbers"),
    ],
)
def test_bad_input_is_named(readings, options, message):
    with pytest.raises(InputError, match=message):
        hpolab.tune(readings, run="unit", time="time", **({"until_failure": True, "budget": 1} | options))

import io
import pickle
import re
import signal
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import ROOT, lines, output_of, start, until

from hpolab.cli import main
from hpolab.datasets import furnace
from hpolab.datasets.sensor_files.layout import Layout
from hpolab.errors import InputError
from hpolab.optimizers.space import Space
from hpolab.reporting.spreadsheets import as_csv
from hpolab.study import journal as journals
from hpolab.study.outcome import Outcome
from hpolab.study.queues import Plan, Search
from hpolab.study.trial import Job, Trial
from hpolab.tuning import assessment, candidates, problem, splits
from hpolab.tuning.clock import Clock
from hpolab.tuning.predictors import freeze
from hpolab.tuning.saved import SavedModel
from hpolab.tuning.steps import Tuning

STORED = ROOT / "tests" / "stored"
TARGET, CHANNEL = "<b>$hard\\ness$</b>", "=<script>$x^$"


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    readings, labels = furnace.write(tmp_path_factory.mktemp("furnace"), 120)
    return problem.read(problem.Source([readings], labels, Layout(["batch"], "logged"), "hardness", "furnace"))


def test_tune_resumes_and_its_model_predicts_new_runs(tmp_path, capsys):
    readings, labels = furnace.simulate(260)
    readings = readings.rename(columns={"temperature": CHANNEL})
    is_new = readings["batch"] >= "200"
    readings[~is_new].to_csv(tmp_path / "old.csv", index=False)
    labels[:200].rename(columns={"hardness": TARGET}).to_csv(tmp_path / "labels.csv", index=False)
    out = tmp_path / "model"
    command = ["tune", tmp_path / "old.csv", "--labels", tmp_path / "labels.csv", "--run", "batch", "--time", "logged"]
    command = list(map(str, [*command, "--target", TARGET, "--budget", 12, "--out", out]))
    process = start("-m", "hpolab", *command)
    journal = until(lambda: next((path for path in out.rglob("*.jsonl") if lines(path) > 2), None))
    process.send_signal(signal.SIGINT)
    assert "The same command goes on" in output_of(process, 130)
    kept = journal.read_bytes()
    assert main(command) == 0 and journal.read_bytes().startswith(kept) and lines(journal) == 13
    assert "It beats: predict the mean" in capsys.readouterr().out
    page, model = (out / "report.html").read_text(), (out / "model.npz").read_bytes()
    assert "&lt;b&gt;$hard" in page and "<script>" not in page and TARGET not in page
    assert main(command) == 1 and "--overwrite" in capsys.readouterr().err and (out / "model.npz").read_bytes() == model

    stub = readings[-1:].assign(batch="=1+1", logged=pd.Timestamp("2030-01-01"), alloy="new")
    pd.concat([readings[is_new], stub]).to_parquet(tmp_path / "new.parquet")
    assert main(["predict", str(out), str(tmp_path / "new.parquet")]) == 0
    said = capsys.readouterr()
    predicted, truth = pd.read_csv(io.StringIO(said.out)), labels["hardness"][200:].to_numpy()
    assert predicted["batch"].tolist() == [*labels["batch"][200:], "'=1+1"] and predicted.notna().all(axis=None)
    assert "new to the model" in said.err
    assert np.sqrt(np.mean((predicted["prediction"][:60] - truth) ** 2)) < 2 * furnace.NOISE
    assert np.mean((predicted["lower_90"][:60] < truth) & (truth < predicted["upper_90"][:60])) > 0.75
    readings[is_new].drop(columns="oxygen").to_csv(tmp_path / "lacking.csv")
    assert main(["predict", str(out), str(tmp_path / "lacking.csv")]) == 1 and "'oxygen'" in capsys.readouterr().err


@pytest.mark.parametrize("kind", ["latest", "random", "machine"])
def test_the_search_never_sees_a_held_out_run(task, kind):
    split = splits.split(task, kind)
    assert sorted([*split.development, *split.held_out]) == list(range(120))
    assert not set(Tuning(task, kind).objective.keywords["runs"].keys["batch"]) & set(
        task.runs[split.held_out].keys["batch"]
    )
    pairs = [(split.development, split.held_out), *((split.searched[a], split.searched[b]) for a, b in split.folds)]
    for fitted, scored in pairs:
        assert not set(fitted) & set(scored)
        assert (fitted.max() < scored.min()) == (kind == "latest")
        assert set(task.machines[fitted]).isdisjoint(task.machines[scored]) == (kind == "machine")


@pytest.mark.parametrize("in_keys", [[], ["alloy"]])
def test_importance_finds_the_channels_that_matter(task, in_keys):
    keys = task.runs.keys.assign(**{name: task.runs.first(name).astype(str) for name in in_keys})
    task = replace(task, runs=replace(task.runs, keys=keys))
    scores = assessment.assess(
        candidates.starts(task.runs)["drift"] | {"importance": True}, 0, task, splits.split(task, "random")
    )
    rises = dict(zip(task.runs.channels, scores["importance"], strict=True))
    assert min(rises["alloy"], rises["temperature"]) > 1 > max(rises["oxygen"], rises["furnace"])


@pytest.mark.parametrize("name", candidates.NAMES)
def test_a_saved_model_predicts_as_the_fitted_one(task, name, tmp_path):
    config, split = candidates.starts(task.runs)[name], splits.split(task, "latest")
    model = candidates.build(config, 0).fit(task.runs, task.labels)
    scores = {"predictions": task.labels[split.held_out] + np.arange(24), "scales": 1}
    SavedModel.of(task, split, config, scores, freeze(model)).save(tmp_path)
    loaded = SavedModel.load(tmp_path)
    np.testing.assert_allclose(loaded.predictor.predict(task.runs)[0], model.predict(task.runs), rtol=1e-5)
    assert loaded.interval_factor == pytest.approx(22)


@pytest.mark.parametrize("name", candidates.NAMES)
def test_a_model_of_format_1_predicts_as_it_did(name):
    """The files were written by the first release, and must never be made anew."""
    predicted, _ = SavedModel.load(STORED / f"model-1-{name}.npz").predict([STORED / "readings.csv"])
    expected = pd.read_csv(STORED / f"model-1-{name}.csv", dtype={"batch": str})
    pd.testing.assert_frame_equal(predicted, expected, check_dtype=False, rtol=1e-5)


def test_loading_runs_no_code(tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    (tmp_path / "pickle").write_bytes(pickle.dumps(Touch()))
    np.savez(tmp_path / "objects.npz", json=np.array([Touch()]))
    for name in ("pickle", "objects.npz"):
        with pytest.raises(InputError, match="not a model"):
            SavedModel.load(tmp_path / name)
    assert not (tmp_path / "touched").exists()


def test_a_formula_stays_text_and_a_negative_number_a_number():
    table = pd.DataFrame({"@id": ["=A1", "-2+3", "-42", "007"], "x": -1.5})
    assert as_csv(table).split() == ["'@id,x", "'=A1,-1.5", "'-2+3,-1.5", "-42,-1.5", "007,-1.5"]


def test_the_clock_leaves_time_for_the_final_fits(task):
    def is_over(seconds):
        search = Search(Plan("random", 9), Space(candidates.space_for(task.runs)), None)
        clock = Clock(search, splits.split(task, "latest"), time.monotonic(), seconds, cores=2)
        search.finish(Trial(Job(0, {"model": "forest"}, 0), Outcome(1.0, train_seconds=1000)))
        return clock.is_over()

    assert is_over(500) and not is_over(5000)


def test_a_timed_search_is_frugals_and_a_counted_one_smacs(tmp_path):
    readings, labels = furnace.write(tmp_path, 30)
    command = ["tune", readings, "--labels", labels, "--run", "batch", "--time", "logged", "--target", "hardness"]

    def optimizers(out, *size):
        assert main(list(map(str, [*command, *size, "--overwrite", "--out", tmp_path / out]))) == 0
        return [journals.read(path).header["study"]["optimizer"] for path in (tmp_path / out).rglob("*.jsonl")]

    assert optimizers("timed", "--minutes", 0.01) == ["frugal"]
    assert optimizers("counted", "--budget", 1) == ["smac"]


def test_thirty_runs_work_and_are_called_few(tmp_path, monkeypatch):
    monkeypatch.setattr(splits, "MAX_SEARCHED", 12)  # So that there is a playoff.
    readings, labels = furnace.write(tmp_path, 30)
    columns = ["--run", "batch", "--time", "logged", "--target", "hardness"]
    assert (
        main(["tune", str(readings), "--labels", str(labels), *columns, "--budget", "2", "--out", str(tmp_path)]) == 0
    )
    said = (tmp_path / "report.html").read_text()
    errors = {float(error): name for name, error in re.findall(r"(drift model|block forest) ([\d.]+\d)", said)}
    assert len(errors) == 2 and f"the choice is a {errors[min(errors)]}" in said and "only 10 held-out runs" in said

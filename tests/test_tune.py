"""``hpolab tune`` and ``hpolab.tune`` from end to end, and the model's file."""

import io
import json
import pickle
import re
import signal
import time
import warnings
import zipfile

import numpy as np
import pandas as pd
import pytest
from support import ROOT, lines, output_of, start, until
from test_cluster import cluster  # noqa: F401
from tune_support import COLUMNS, coverage, labels, readings, rmse, tune

import hpolab
from hpolab.cli import main
from hpolab.datasets import furnace
from hpolab.errors import InputError
from hpolab.optimizers import isolation
from hpolab.reporting.spreadsheets import as_csv
from hpolab.study import journal as journals
from hpolab.tuning import archive, interrupts, threads
from hpolab.tuning.validation import Stop

STORED = ROOT / "tests" / "stored"
TARGET, CHANNEL = "<b>$hard\\ness$</b>", "=<script>$x^$"


@pytest.fixture(scope="module")
def model():
    """Of y = 3x + noise of 0.5, from 80 runs."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=80)
    return tune(
        readings(x=x, twin=x, idle=rng.normal(size=80), mode=rng.choice(["a", "b"], 80)),
        3 * x + rng.normal(0, 0.5, 80),
        4,
    )


def new_runs(x, first=80, **changes):
    x = np.array(x, float)
    return readings(first, **{"x": x, "twin": x, "idle": 0 * x, "mode": ["a"] * len(x)} | changes)


def test_tune_resumes_and_its_model_predicts_new_runs(tmp_path, capsys):
    table, labels = furnace.simulate(160)
    table = table.rename(columns={"temperature": CHANNEL})
    is_new = table["batch"] >= "120"
    table[~is_new].to_csv(tmp_path / "old.csv", index=False)
    labels[:120].rename(columns={"hardness": TARGET}).to_csv(tmp_path / "labels.csv", index=False)
    out = tmp_path / "model"
    command = ["tune", tmp_path / "old.csv", "--labels", tmp_path / "labels.csv", "--run", "batch", "--time", "logged"]
    command = list(map(str, [*command, "--target", TARGET, "--budget", 6, "--out", out]))
    process = start("-m", "hpolab", *command)
    journal = until(lambda: next((path for path in out.rglob("[!.]*.jsonl") if lines(path) > 1), None))
    process.send_signal(signal.SIGINT)
    assert "The same command goes on" in output_of(process, 130)
    kept = journal.read_bytes()
    assert main(command) == 0 and journal.read_bytes().startswith(kept) and lines(journal) == 7
    assert "It beats: predict the mean" in capsys.readouterr().out
    page, model = (out / "report.html").read_text(), (out / "model.npz").read_bytes()
    assert "&lt;b&gt;$hard" in page and "<script>" not in page and TARGET not in page
    assert main(command) == 1 and "--overwrite" in capsys.readouterr().err and (out / "model.npz").read_bytes() == model

    stub = table[-1:].assign(batch="=1+1", logged=pd.Timestamp("2030-01-01"), alloy="new")
    pd.concat([table[is_new], stub]).to_parquet(tmp_path / "new.parquet")
    assert main(["predict", str(out), str(tmp_path / "new.parquet")]) == 0
    said = capsys.readouterr()
    predicted, truth = pd.read_csv(io.StringIO(said.out)), labels["hardness"][120:].to_numpy()
    assert list(predicted) == ["batch", "prediction", "lower_90", "upper_90", "warning"]
    assert predicted["batch"].tolist() == [*labels["batch"][120:], "'=1+1"] and "new to the model" in said.err
    assert rmse(predicted["prediction"][:40], truth) < 2 * furnace.NOISE and coverage(predicted[:40], truth) > 0.8
    assert predicted["warning"][:40].notna().mean() < 0.15 and "alloy" in predicted["warning"][40]
    table[is_new].drop(columns="oxygen").to_csv(tmp_path / "lacking.csv")
    assert main(["predict", str(out), str(tmp_path / "lacking.csv")]) == 1 and "'oxygen'" in capsys.readouterr().err


def test_a_timed_search_is_frugals_and_always_gives_a_model(tmp_path):
    x = np.random.default_rng(0).normal(size=30)
    model = tune(readings(x=x), x + np.resize([0.3, -0.3], 30), budget=None, minutes=0.001, out=tmp_path)
    (journal,) = tmp_path.rglob("*.jsonl")
    assert journals.read(journal).header["study"]["optimizer"] == "frugal"
    assert "only 10 held-out runs" in model.findings[-1]


def test_copies_in_other_groups_teach_nothing_about_labels_that_are_noise():
    rng = np.random.default_rng(0)
    originals = rng.permutation(240) % 120
    table = readings(steps=20, x=rng.normal(size=(120, 20))[originals])
    y = labels(rng.normal(size=120)[originals], lot=np.arange(240) // 12)
    said = " ".join(hpolab.tune(table, y, **COLUMNS, target="y", group="lot", budget=3).findings)
    assert "Do not rely on this model" in said and "Exact copies of runs in other groups" in said


def test_trials_on_a_cluster_give_the_same_model(cluster):  # noqa: F811
    x = np.random.default_rng(0).normal(size=30)
    table, y = readings(x=x), x + np.resize([0.3, -0.3], 30)
    here, there = (tune(table, y, budget=2, scheduler=address).predict(table) for address in (None, cluster[0]))
    pd.testing.assert_frame_equal(here, there, rtol=1e-4)


def test_a_model_keeps_a_tables_ids_and_predicts_each_run_alone(model, tmp_path):
    x = np.linspace(-1.5, 1.5, 20)
    table = new_runs(x)
    predicted = model.predict(table)
    assert predicted["batch"].tolist() == list(range(80, 100)) and rmse(predicted["prediction"], 3 * x) < 0.5
    assert (predicted["warning"] == "").all() and ((predicted["upper_90"] - predicted["lower_90"]) < 4).all()
    model.save(tmp_path)
    loaded = hpolab.Model.load(tmp_path)
    pd.testing.assert_frame_equal(loaded.predict(table[-5:]), predicted[-1:].reset_index(drop=True), rtol=1e-5)
    assert loaded.report(tmp_path / "again.html").read_text() == (tmp_path / "report.html").read_text()
    with pytest.raises(InputError, match="already holds a model"):
        model.save(tmp_path)


def test_intervals_widen_with_distance_and_hold_the_truth(model):
    x = np.array([0, 6, 12, -40])
    predicted = model.predict(new_runs(x))
    assert (np.diff(predicted["upper_90"] - predicted["lower_90"]) > 1).all() and coverage(predicted, 3 * x) == 1
    assert [re.findall("above|below", text) for text in predicted["warning"]] == [[], ["above"], ["above"], ["below"]]


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"twin": np.array([-2.0])}, "taken together"),
        ({"idle": np.array([30.0])}, "of idle lies above"),
        ({"mode": ["c"]}, "value of mode"),
        ({"steps": 50}, "It has 50 rows"),
        ({"first": 800}, "long after"),
        ({"first": 0, "noise": 0.2}, ""),
    ],
)
def test_each_way_of_being_unlike_the_training_runs_is_told(model, changes, told):
    usual, odd = (model.predict(new_runs([1.5], **given)).iloc[0] for given in ({}, changes))
    assert told in odd["warning"] and bool(told) == bool(odd["warning"]) and not usual["warning"]
    assert not told or odd["upper_90"] - odd["lower_90"] > 1.1 * (usual["upper_90"] - usual["lower_90"])


@pytest.mark.parametrize("drift", [lambda run: 0.1 * run, lambda run: -(run**1.3) / 50], ids=["steady", "quickening"])
def test_intervals_widen_as_the_machine_drifts(drift):
    rng = np.random.default_rng(1)
    x = rng.normal(size=200)
    y = 3 * x + drift(np.arange(200)) + rng.normal(0, 0.5, 200)
    predicted = tune(readings(x=x[:100]), y[:100]).predict(readings(100, x=x[100:]))
    widths = predicted["upper_90"] - predicted["lower_90"]
    assert coverage(predicted, y[100:]) >= 0.8 and widths[-10:].mean() > 1.5 * widths[:10].mean()


def test_a_run_amid_the_training_runs_is_predicted_from_its_neighbours():
    """A slow wave that no reading shows: nothing can foresee it, but a run's neighbours tell where it stands."""
    rng = np.random.default_rng(0)
    x, measured = rng.normal(size=200), np.arange(200) % 3 > 0
    y = x + 4 * np.sin(np.arange(200) / 7) + rng.normal(0, 0.3, 200)
    table = readings(x=x)
    model = hpolab.tune(table, labels(y)[measured], **COLUMNS, target="y", budget=3)
    between = model.predict(table)[~measured][1:]
    assert rmse(between["prediction"], y[~measured][1:]) < 0.8 and coverage(between, y[~measured][1:]) > 0.8
    later = model.predict(readings(200, x=x[:1]))
    assert (later["upper_90"] - later["lower_90"]).min() > 2 * (between["upper_90"] - between["lower_90"]).median()


def test_real_failures_are_learnt_and_what_is_left_out_is_counted():
    rng = np.random.default_rng(0)
    x, fails = rng.normal(size=100), np.isin(range(100), [10, 30, 50, 70, 85, 92, 97])
    y = np.where(fails, 0, 90 + 2 * x + rng.normal(0, 0.5, 100))
    y[40] = 9000  # A slip of the decimal mark.
    table = readings(x=x, shaking=np.where(fails, 9.0, 1.0))
    model = tune(table, y)
    assert np.abs(model.predict(table)["prediction"][fails]).max() < 3
    with_slip = float(re.search(r"With them, .* the RMSE is ([\d.]+\d)", " ".join(model.findings))[1])
    assert with_slip == pytest.approx((9000 - 90 - 2 * x[40]) / 10, rel=0.01)


def test_an_honest_channel_is_used_and_the_error_is_given_without_it_too():
    rng = np.random.default_rng(0)
    cycles = 37 * np.arange(80) % 80
    findings = tune(readings(cycles=cycles, idle=rng.normal(size=80)), 100 - cycles + rng.normal(0, 2, 80)).findings
    used, unused = map(float, re.search(r"is ([\d.]+) with them, and ([\d.]+) without", " ".join(findings)).groups())
    assert used < 3.5 and unused > 18


def test_the_error_on_unseen_lots_is_reported_with_and_without_group():
    rng = np.random.default_rng(0)
    lot = np.arange(100) % 10
    table, y = (
        readings(lot=np.char.add("lot", lot.astype(str)), x=rng.normal(size=10)[lot], noise=0.02),
        rng.normal(0, 10, 10)[lot] + rng.normal(size=100),
    )
    usual, unseen = map(float, re.findall(r"RMSE of (?:[a-z ]+ is )?([\d.]+\d)", " ".join(tune(table, y).findings)))
    grouped = float(re.search(r"RMSE of ([\d.]+\d)", tune(table, y, group="lot").findings[0])[1])
    assert usual < 2 and unseen > 5 and grouped > 4


def test_classes_are_predicted_with_true_probabilities(tmp_path):
    """Three normal classes, of which one is rare, and a fourth with a single run. Bayes's rule gives the truth."""
    rng, centres, shares = np.random.default_rng(0), np.array([0.0, 2.5, 7.0]), np.array([0.6, 0.35, 0.05])
    classes = rng.choice(3, 700, p=shares)
    x = centres[classes] + rng.normal(size=700)
    classes[299], x[299] = 3, -9
    model = tune(readings(x=x[:300], noise=0.01, shared_clock=False), classes[:300] + 10, classes=True)
    predicted = model.predict(readings(300, x=x[300:], noise=0.01, shared_clock=False))
    assert list(predicted) == ["batch", "prediction", "probability", "warning"]
    likelihoods = np.exp(-((x[300:, None] - centres) ** 2) / 2)
    assert np.mean(predicted["prediction"] == likelihoods.argmax(axis=1) + 10) > 0.9
    posterior = likelihoods * shares / (likelihoods @ shares)[:, None]
    truth = np.c_[posterior, np.zeros(400)][range(400), predicted["prediction"] - 10]
    assert np.abs(predicted["probability"] - truth).mean() < 0.08
    assert "learnt but not scored: 13" in " ".join(model.findings) and "Confusion matrix" in model.page


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"minutes": 1}, "not both"),
        ({"budget": None, "minutes": "soon"}, "minutes must be"),
        ({"budget": 0}, "budget must be"),
        ({"split": "last"}, "'latest'"),
        ({"grup": "lot"}, "'group'"),
        ({"group": "side"}, "at least 3 groups"),
        ({"classes": True}, "30 different values"),
    ],
)
def test_a_bad_argument_is_named(given, named):
    with pytest.raises(InputError, match=named):
        tune(readings(x=np.ones(30), side=["left", "right"] * 15), np.arange(30.0), **given)


def test_an_interrupt_that_is_swallowed_is_raised_again():
    swallowed = False
    with pytest.raises(KeyboardInterrupt), interrupts.insistent():
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            swallowed = True
        for _ in range(2000):
            time.sleep(0.01)
    assert swallowed and signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("name", ["drift", "forest", "mlp"])
def test_a_model_of_format_1_predicts_as_it_did(name):
    """The files were written by the first release, and must never be made anew."""
    predicted = hpolab.Model.load(STORED / f"model-1-{name}.npz").predict(STORED / "readings.csv")
    expected = pd.read_csv(STORED / f"model-1-{name}.csv", dtype={"batch": str}).assign(warning="")
    pd.testing.assert_frame_equal(predicted, expected, check_dtype=False, rtol=1e-5)


def edited(source, folder, edit):
    arrays = dict(np.load(source))
    stored = json.loads(arrays.pop("json").tobytes())
    edit(stored["model"], arrays)
    np.savez(folder / "edited.npz", **arrays, json=np.frombuffer(json.dumps(stored).encode(), np.uint8))
    return folder / "edited.npz"


def shorten(model, arrays):
    name = max(arrays, key=lambda name: arrays[name].size)
    arrays[name] = arrays[name][..., :1]


DAMAGE = {
    "no channel": lambda model, arrays: model["channels"].pop(0),
    "negative interval": lambda model, arrays: model.update(interval_factor=-1),
    "no array": lambda model, arrays: arrays.popitem(),
    "short array": shorten,
    "gaps": lambda model, arrays: arrays.update({name: array * np.nan for name, array in arrays.items()}),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", ["drift", "forest", "mlp", "version 2"])
def test_a_damaged_model_is_refused(model, name, damage, tmp_path):
    model.save(tmp_path)
    source = tmp_path / "model.npz" if name == "version 2" else STORED / f"model-1-{name}.npz"
    hpolab.Model.load(edited(source, tmp_path, lambda model, arrays: None))
    with pytest.raises(InputError, match="is damaged"):
        hpolab.Model.load(edited(source, tmp_path, DAMAGE[damage]))


def test_a_model_that_would_fill_the_memory_is_refused(tmp_path):
    def widen(model, arrays):
        model["predictor"]["block_length"] = 10**9

    with zipfile.ZipFile(tmp_path / "bomb.npz", "w", zipfile.ZIP_DEFLATED) as bomb:
        bomb.writestr("json.npy", bytes(2**25))
    for file in (tmp_path / "bomb.npz", edited(STORED / "model-1-forest.npz", tmp_path, widen)):
        with pytest.raises(InputError, match="is damaged") as refusal:
            hpolab.Model.load(file)
        assert re.search("expands|block_length", str(refusal.value.__cause__))


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    archive.write(tmp_path / "model.npz", 99, {})
    with pytest.raises(InputError, match="version 99: upgrade"):
        hpolab.Model.load(tmp_path)


def test_loading_runs_no_code(tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    (tmp_path / "pickle").write_bytes(pickle.dumps(Touch()))
    np.savez(tmp_path / "objects.npz", json=np.array([Touch()]))
    for name in ("pickle", "objects.npz"):
        with pytest.raises(InputError, match="not a model"):
            hpolab.Model.load(tmp_path / name)
    assert not (tmp_path / "touched").exists()


def test_a_formula_stays_text_and_a_negative_number_a_number():
    table = pd.DataFrame({"@id": ["=A1", "-2+3", "-42", "007"], "x": -1.5})
    assert as_csv(table).split() == ["'@id,x", "'=A1,-1.5", "'-2+3,-1.5", "-42,-1.5", "007,-1.5"]


def test_only_the_users_warnings_show_even_if_a_training_thread_swaps_the_filters(recwarn):
    with threads.opened(1, Stop()) as pool:
        list(pool.map(warnings.warn, ["of a trial"]))
        swapped = warnings.catch_warnings()
        swapped.__enter__()
        with isolation.quiet():
            swapped.__exit__()
            warnings.warn("of the optimizer", stacklevel=1)
        warnings.warn("of the user", stacklevel=1)
    assert [str(warning.message) for warning in recwarn] == ["of the user"]

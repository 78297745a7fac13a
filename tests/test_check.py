"""The default profile: full pages from the records, which it proves on this machine."""

import json
import lzma
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from ConfigSpace import ConfigurationSpace
from support import ROOT, output_of, start

from hpolab.datasets.dataset import Dataset
from hpolab.errors import DataUnavailableError, SearchError
from hpolab.lab.context import VARIABLE, Context
from hpolab.lab.lab import Lab
from hpolab.lab.settings import Settings
from hpolab.study.machine import machine_id
from hpolab.study.queues import Plan

SPACE = ConfigurationSpace({"x": (0.0, 1.0)})


def open_lab(folder, monkeypatch, mode, read=list, workers=1):
    context = Context(output=folder, progress=folder, journals=folder / mode, mode=mode, records=True, workers=workers)
    monkeypatch.setenv(VARIABLE, context.model_dump_json())
    return Lab(Settings(profile="check"), Dataset("data", "digest", read))


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr("hpolab.paths.records", lambda name: tmp_path / "records")

    def run(mode, read=list, searching=True):
        lab = open_lab(tmp_path, monkeypatch, mode, read)
        data = lab.data

        def two_ways(config, seed):
            return {"value": 400 if seed % 4 == 3 else 20, "train_seconds": 60}

        plans = [Plan("mars", 8, options={"n_initial": 4})]
        if searching:
            lab.search("search", lambda config, seed: 1 + len(data.load()) + abs(config["x"] - 0.3), SPACE, plans)
        else:
            lab.evaluate("long", two_ways, {"a": {"x": 0}}, [0, 1])
        lab.finish()
        return lab.tally

    run("record")
    return run


def edit(path, number, change, everywhere=None):
    lines = [json.loads(line) for line in lzma.decompress(path.read_bytes()).splitlines()]
    for line in (line for line in lines if "trial" in line):
        line.update(everywhere or {})
        if line["trial"] == number:
            line.update(change(line))
    path.write_bytes(lzma.compress("".join(json.dumps(line) + "\n" for line in lines).encode()))


def record(tmp_path):
    return next((tmp_path / "records").iterdir())


def moved(line):
    """With its true score, so that only a replay can find it."""
    return {"config": {"x": 0.9}, "value": 1 + abs(0.9 - 0.3)}


def test_true_records_agree_and_without_data_are_only_replayed(run):
    def absent():
        raise DataUnavailableError

    tally = run("check")
    assert (tally.trained, tally.read, tally.trained_again, tally.replayed) == (0, 8, 8, 8)
    tally = run("check", absent)
    assert (tally.trained_again, tally.replayed) == (0, 8) and "only the searches were replayed" in tally.checks()


def test_a_notebook_whose_trials_are_all_long_has_one_trained_again(run):
    run("record", searching=False)
    assert run("check", searching=False).trained_again == 1


def test_an_edited_score_fails_by_name(run, tmp_path):
    edit(record(tmp_path), 7, lambda line: {"value": line["value"] * 1.001})
    with pytest.raises(SearchError, match=r"trial 7, .* value is recorded as"):
        run("check")


def test_an_edited_suggestion_fails_by_name(run, tmp_path):
    edit(record(tmp_path), 6, moved)
    with pytest.raises(SearchError, match=r"trial 6 of mars with seed 0: the record has \{'x': 0.9\}"):
        run("check")


def test_another_machine_may_round_otherwise_but_not_start_otherwise(run, tmp_path):
    edit(record(tmp_path), 7, lambda line: {"value": line["value"] * 1.001}, everywhere={"machine": "another"})
    edit(record(tmp_path), 6, moved)
    tally = run("check")
    assert (tally.replayed, tally.parted) == (6, 1) and "took another path" in tally.checks()
    edit(record(tmp_path), 1, moved)
    with pytest.raises(SearchError, match="trial 1 of mars"):
        run("check")


@pytest.mark.parametrize(
    ("machine", "value", "stands"),
    [("other", 700, True), ("other", 10, False), ("other", 900, False), (machine_id(), 400, False)],
    ids=["another way", "too good", "too poor", "same machine"],
)
def test_only_on_another_machine_may_a_score_be_that_of_another_seed(run, tmp_path, machine, value, stands):
    run("record", searching=False)
    edit(record(tmp_path), None, None, everywhere={"machine": machine, "value": value})
    if stands:
        tally = run("check", searching=False)
        assert (tally.trained_again, tally.unstable) == (1, 1) and "fits those of other seeds" in tally.checks()
    else:
        with pytest.raises(SearchError, match=f"value is recorded as {value} and now comes out as 20"):
            run("check", searching=False)


@pytest.mark.parametrize(("seconds", "processes"), [(1, 1), (60, 2)])
def test_only_a_long_sample_starts_more_workers(run, tmp_path, monkeypatch, seconds, processes):
    def objective(config, seed):
        (Path(os.environ["SIGNATURES"]) / str(os.getpid())).touch()
        return {"value": seed, "train_seconds": seconds}

    for mode in ["record", "check"]:
        (signatures := tmp_path / f"signed-{mode}").mkdir()
        monkeypatch.setenv("SIGNATURES", str(signatures))
        lab = open_lab(tmp_path, monkeypatch, mode, workers=2)
        lab.evaluate("published", objective, {name: {"x": name} for name in "abcd"}, [0])
        lab.finish()
    assert (lab.tally.trained_again, len(list(signatures.iterdir()))) == (4, processes)


@pytest.mark.parametrize(("mode", "replayed"), [("check", 2 * 5), ("audit", 2 * 8)])
def test_the_searches_of_a_check_share_their_time_but_each_reaches_its_model(
    run, tmp_path, monkeypatch, mode, replayed
):
    def search(mode):
        lab = open_lab(tmp_path, monkeypatch, mode)
        plans = [Plan(name, 8, options={"n_initial": 4}) for name in ["mars", "gp-ei"]]
        lab.search("pair", lambda config, seed: abs(config["x"] - 0.3), SPACE, plans)
        lab.finish()
        return lab.tally

    search("record")
    edit(record(tmp_path), None, None, everywhere={"suggest_seconds": 0.5})
    assert search(mode).replayed == replayed


def test_the_bare_command_gives_the_published_verdicts_or_fails(home):
    """MNIST is absent here, so its searches are only replayed."""
    name = "04_mlp_mnist"
    assert "only the searches were replayed" in output_of(start("-m", "hpolab", "reproduce", "--notebook", "04"))
    ours, published = (
        pd.read_csv(top / name / "claims.csv") for top in (home / "reports/check", ROOT / "reports/paper")
    )
    assert ours.equals(published) and "not checked" not in set(ours["verdict"])
    copy = shutil.copytree(ROOT / "data" / "records" / name, home / "data" / "records" / name)
    edit(next(copy.glob("search-*")), 2, lambda line: {"config": line["config"] | {"units": 10}})
    assert "trial 2 of" in output_of(start("-m", "hpolab", "reproduce", "--notebook", "04"), 1)

"""A journal is refused after any change to the objective's settings, and resumes whatever the objective logs."""

import functools
import json
import shutil
import signal
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from ConfigSpace import ConfigurationSpace
from support import ROOT, line, lines, output_of, start

from hpolab import search
from hpolab.errors import JournalError

SCRIPT = """
import functools, glob, os, pathlib, types
import pandas as pd

STATE, FIXED, LOG, LIMIT, CALLS = {"calls": 0, "target": 1}, [1.0], [1.0], 1, 0
TABLE, QUERY = pd.DataFrame({"a": range(10)}), "a > @LIMIT"
box = types.SimpleNamespace(calls=0, rare=0)
os.mkdir("data")
FOLDER = pathlib.Path("data")
(FOLDER / "a.txt").write_text("1")

def counted(config):
    STATE["calls"] += 1
    return config["x"] - STATE["target"]

def rarely(config, box=box):
    box.calls += 1
    return config["x"] + box.rare * (config["x"] > 5)

def popped(config):
    FIXED.append(config["x"])
    return FIXED.pop() - FIXED[0]

def logged(config):
    global CALLS
    CALLS += 1
    LOG.append(config["x"])
    with open("log.txt", "a") as file:
        print(config, file=file)
    return config["x"] - LOG[0]

class Penalised:
    def __init__(self, function, weight):
        self.function, self.weight = function, weight
        functools.update_wrapper(self, function)

    def __call__(self, config):
        return self.function(config) + self.weight

@functools.singledispatch
def loss(x):
    return 0

loss.register(float, lambda x: x)
penalised = Penalised(lambda config: config["x"], 0)
queried = lambda config: TABLE.query("a > @LIMIT").a.mean()
queried_by_name = lambda config: TABLE.query(QUERY).a.mean()
evaluated = lambda config: eval("LIMIT + 1")
dispatched = lambda config: loss(config["x"])
read = lambda config: float(open("data/a.txt").read())
joined = lambda config: float((FOLDER / "a.txt").read_text())
globbed = lambda config: len(glob.glob("data/*.txt"))
beside = lambda config: float((pathlib.Path(__file__).parent / "data" / "a.txt").read_text())
"""


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "script.py").write_text(SCRIPT)
    exec(compile(SCRIPT, str(path), "exec"), namespace := {"__name__": "__main__", "__file__": str(path)})
    return namespace


@pytest.mark.parametrize(
    ("objective", "change", "named"),
    [
        ("counted", "STATE['target'] = 8", r"STATE\['target'\] changed"),
        ("rarely", "box.rare = 1", "rare"),
        ("popped", "FIXED[0] = 8.0", "FIXED changed"),
        ("logged", "LOG[0] = 8.0", "LOG changed"),
        ("queried", "LIMIT = 8", "LIMIT changed"),
        ("queried_by_name", "LIMIT = 8", "LIMIT changed"),
        ("evaluated", "LIMIT = 8", "LIMIT changed"),
        ("penalised", "penalised.weight = 50", "weight"),
        ("dispatched", "loss.register(float, lambda x: -x)", "the code of loss changed"),
        ("read", "(FOLDER / 'a.txt').write_text('2')", "the file data/a.txt changed"),
        ("joined", "(FOLDER / 'a.txt').write_text('2')", "the file data/a.txt changed"),
        ("beside", "(FOLDER / 'a.txt').write_text('2')", "a.txt changed"),
        ("globbed", "(FOLDER / 'b.txt').write_text('2')", "the file data/b.txt changed"),
    ],
)
def test_a_changed_setting_is_named_and_an_unchanged_one_resumes(script, objective, change, named):
    run = functools.partial(search, script[objective], line(), "random", journal="journal")
    run(budget=3)
    run(budget=4)
    exec(change, script)
    kept = Path("journal").read_bytes()
    with pytest.raises(JournalError, match=f"{named}.*version="):
        run(budget=5)
    assert Path("journal").read_bytes() == kept


def test_logs_may_be_emptied_or_grow_between_calls(script):
    run = functools.partial(search, script["logged"], line(), "random", journal="journal")
    run(budget=3)
    exec("CALLS = 0; del LOG[1:]; os.remove('log.txt')", script)
    run(budget=4)
    assert script["CALLS"] == 1
    script["logged"]({"x": 0.5})  # The counter is now in no known state, so two trials are trained as a check.
    assert len(run(budget=5).trials) == 5 and script["CALLS"] == 1 + 1 + 2 + 1


def test_a_killed_search_with_a_log_file_resumes_without_a_check(tmp_path):
    (path := tmp_path / "script.py").write_text(
        f"""
import os, sys
from support import line, lines, Path
from hpolab import search
def objective(config):
    with open(log := Path(__file__).with_name("log.txt"), "a") as file:
        print(config, file=file)
    if lines(log) == 4:
        os.kill(os.getpid(), 9)
    return config["x"]
search(objective, line(), "random", 6, journal={str(tmp_path / "journal")!r})
"""
    )
    output_of(start(path), -signal.SIGKILL)
    path.write_text("# An edit elsewhere in the script.\n" + path.read_text())
    output_of(start(path))
    assert lines(tmp_path / "log.txt") == 7


def test_a_version_vouches_for_the_objective(tmp_path):
    def run(offset, budget, **version):
        return search(lambda config: offset, line(), "random", budget, journal=tmp_path, **version).trials["value"]

    run(1, 2)
    assert run(2, 3, version="2").tolist() == [1, 1, 2] and run(3, 4, version="2").tolist() == [1, 1, 2, 3]
    for other in [{"version": "3"}, {}]:
        with pytest.raises(JournalError, match="it has version='2'"):
            run(1, 5, **other)


def test_a_journal_of_format_1_is_checked_by_training_again_once(tmp_path):
    """The file was written by the first release, and must never be made anew."""
    path, calls = Path(shutil.copy(ROOT / "tests" / "stored" / "journal-1-functions.jsonl", tmp_path)), []
    kept, scale = path.read_bytes(), SimpleNamespace(by=2)

    def square(x):
        return x * x

    def cube(x):
        return x * x * x

    def objective(config):
        calls.append(config)
        return scale.by * config["shape"](config["x"])

    space = ConfigurationSpace({"x": (1.0, 2.0), "shape": [square, cube]})
    with pytest.raises(JournalError, match=r"trial \d gave .*, and now gives"):
        search(objective, space, "random", 6, journal=path)
    scale.by = 1
    calls.clear()
    for budget in (6, 7):
        trials = search(objective, space, "random", budget, journal=path).trials
    recorded = pd.DataFrame(map(json.loads, kept.splitlines()[1:]))
    assert len(calls) == 2 + 2 and path.read_bytes().startswith(kept)
    assert trials["value"][:5].tolist() == recorded["value"].tolist()
    assert [row.shape(row.x) for row in trials.itertuples()] == trials["value"].tolist()

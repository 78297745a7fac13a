import linecache
import uuid

import pytest

from hpolab.fingerprint import fingerprint
from hpolab.models.blocks import BlockRegressor
from hpolab.models.forest import BlockForest
from hpolab.versions import DECLARED

CELL = """
import os, random, numpy as np, pandas as pd
from functools import partial
from types import SimpleNamespace
from sklearn.svm import SVR

weights, table = np.arange(2000.0), pd.DataFrame({"a": [1, 2]})
settings = SimpleNamespace(epochs=3, colour="red")
base = SVR(C=1.0)
calls = []
rng = np.random.default_rng()

class Model:
    def fit(self, x):
        return x * 2

def helper(x, power=2):
    return x**power

def score(config, share):
    "Scores it."
    calls.append(config)
    print(os.environ.get("USER"), random.random(), random.gauss(), np.random.normal(), rng.random())
    fitted = Model().fit(config["x"])  # a comment
    return helper(fitted) * share * settings.epochs + weights.sum() + table.a.sum() + np.sin(base.C) + len([base])

objective = partial(score, share=0.5)
"""


def of(source):
    """As a notebook runs a cell."""
    name, namespace = f"<cell {uuid.uuid4()}>", {"__name__": "__main__"}
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    exec(compile(source, name, "exec"), namespace)
    return fingerprint(namespace["objective"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x * 2", "x * 3"),
        ("power=2", "power=3"),
        ("x**power", "x*power"),
        ("share=0.5", "share=0.6"),
        ("epochs=3", "epochs=4"),
        ("calls = []", "calls = []; weights[1000] += 1e-9"),
        ("[1, 2]", "[1, 3]"),
        ("np.sin", "np.cos"),
        ("calls = []", "calls = [1, 2]"),
        ("C=1.0", "C=1.0, epsilon=0.2"),
    ],
)
def test_what_changes_the_result_changes_the_fingerprint(old, new):
    assert old in CELL and of(CELL.replace(old, new)) != of(CELL)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a comment", "another"),
        ("Scores it.", "Reworded."),
        ("class Model", "\n\nunused = 1\nclass Model"),
        ("helper", "renamed"),
        ("config, share)", "config: dict, share: float) -> float"),
        ('"red"', '"blue"'),
        ("calls = []", "calls = []; random.random(); np.random.random(); os.environ['HPOLAB_HOME'] += '/other'"),
    ],
)
def test_what_does_not_leaves_it(old, new):
    assert old in CELL and of(CELL.replace(old, new)) == of(CELL)


@pytest.mark.parametrize("heading", ["class Model:", "from dataclasses import dataclass\n@dataclass\nclass Model:"])
def test_an_annotated_class_counts_by_its_values_and_methods_alone(heading):
    cell = CELL.replace("class Model:", f'{heading}\n    "A model."\n    depth: int = 2')
    for old, new in [(heading, f"\n\n{heading}"), ("A model.", "Reworded."), ("depth: int", "depth: float")]:
        assert of(cell.replace(old, new)) == of(cell)
    assert of(cell.replace("int = 2", "int = 3")) != of(cell)


def test_our_own_code_counts_by_its_version(monkeypatch):
    def objective(config):
        return BlockForest(**config)

    before = fingerprint(objective)
    monkeypatch.setattr(BlockRegressor, "unused", lambda self: 1, raising=False)
    assert fingerprint(objective) == before
    monkeypatch.setitem(DECLARED, BlockForest, ("block forest", 1000))
    assert fingerprint(objective) != before

"""Pruned forests against scikit-learn's own, and the table that is built from them."""

import itertools

import numpy as np
import pandas as pd
import pytest
from ConfigSpace import ConfigurationSpace, Integer
from sklearn.tree import DecisionTreeRegressor

from benchmarks.spaces import space_of
from hpolab.datasets.dataset import Dataset
from hpolab.errors import InputError
from hpolab.experiments.cheung import ForestSettings, scoring
from hpolab.experiments.landscape import search
from hpolab.experiments.landscape.build import build
from hpolab.experiments.landscape.pruning import Pruning
from hpolab.experiments.landscape.table import open_landscape
from hpolab.fingerprint import fingerprint
from hpolab.models.forest import BlockForest

SMALL = {
    "num_blocks": (2, 3),
    "block_length": (2,),
    "max_features": ("log2", 0.3),
    "n_trees": (2, 3, 5),
    "max_depth": (2, None),
    "min_split": (2, 9),
}


@pytest.mark.parametrize("seed", range(3))
def test_a_pruned_tree_is_the_tree_grown_with_those_limits(seed):
    """With one feature, no split depends on chance."""
    rng = np.random.default_rng(seed)
    x, unseen = rng.random((2, 200, 1), dtype=np.float32)
    y, weights = rng.normal(size=200), rng.poisson(1, 200)
    depths, splits = [1, 3, 6, None], [2, 5, 30, 999]
    full, pruning = DecisionTreeRegressor().fit(x, y, weights), Pruning(depths, splits)
    predicted, work = pruning.predict(full, unseen), pruning.work(full)
    for (row, depth), (column, split) in itertools.product(enumerate(depths), enumerate(splits)):
        grown = DecisionTreeRegressor(max_depth=depth, min_samples_split=split).fit(x, y, weights)
        assert predicted[row, column] == pytest.approx(grown.predict(unseen))
        rows = grown.tree_.n_node_samples[grown.tree_.children_left >= 0]
        assert work[row, column] == pytest.approx(sum(rows * (np.log2(rows) + 10)))


def test_the_table_holds_every_forest_and_its_build_resumes(simulated, tmp_path, monkeypatch, capsys):
    path, phm = tmp_path / "landscape.parquet", Dataset("simulated", "", lambda: simulated)
    monkeypatch.setattr("hpolab.experiments.landscape.table.AXES", SMALL)
    monkeypatch.setattr("hpolab.paths.records", lambda name: path)
    build(path, phm, workers=1)
    whole = pd.read_parquet(path)
    assert len(whole.drop_duplicates(list(SMALL))) == len(whole) == 48
    assert set(whole["max_features"]) == {"log2", "0.3"} and whole["max_depth"].isna().sum() == 24

    whole[12:].to_parquet(path)
    with pytest.raises(InputError, match="lacks 1 families"):
        open_landscape().load()
    build(path, phm, workers=1)
    assert capsys.readouterr().out.endswith("1 families were trained.\n")
    assert pd.read_parquet(path).drop(columns="train_seconds").equals(whole.drop(columns="train_seconds"))

    landscape = open_landscape().load()
    config = {"num_blocks": 3, "block_length": 2, "max_features": 0.3, "n_trees": 3, "max_depth": None, "min_split": 2}
    forest = BlockForest(**config, random_state=0).fit(*simulated.split("training"))
    found = landscape.look_up(config)
    assert 0 < landscape.look_up(config | {"max_depth": 2})["train_seconds"] < found.pop("train_seconds")
    assert found == pytest.approx(scoring.held_out_scores(forest, simulated, per_run=False), rel=6e-4)
    best = landscape.optimum()
    assert landscape.look_up(best)["value"] == whole["validation_mse"].min() and landscape.rank(best) == 1
    with pytest.raises(InputError, match="no forest with n_trees = 4"):
        landscape.look_up(config | {"n_trees": 4})


def test_a_search_is_looked_up_while_the_table_holds_its_trials(monkeypatch):
    def objective(config, seed):
        return 1

    def planned(space=None, objective=objective, digest="real", **changes):
        given = {"profile": "paper", "optimizers": ["smac"], "wild_label": 4e3, "folds": 5, "from_landscape": True}
        settings = ForestSettings.resolve(given | changes)
        return search.in_place_of(objective, space or whole, Dataset("", digest, None), settings)

    whole, wider, narrower = search.whole_space(), search.whole_space(), ConfigurationSpace()
    wider.add(Integer("min_leaf", (1, 5)))
    narrower.add(*(Integer(name, (20, 30)) if name == "n_trees" else whole[name] for name in whole))
    monkeypatch.setattr(search, "TABULATED", fingerprint([objective, Dataset("", "real", None)]))
    assert whole == space_of("forest") and planned()[0] and planned(budget=30, repeats=2)[0] and planned(narrower)[0]
    for change in [{"from_landscape": False}, {"digest": "other"}, {"space": wider}, {"objective": lambda c, s: 2}]:
        look_up, said = planned(**change)
        assert look_up is None and "up to 200 forests, in about" in said


def test_another_file_is_refused_and_left(tmp_path):
    (path := tmp_path / "notes.parquet").write_text("my notes")
    with pytest.raises(InputError, match="not a landscape"):
        build(path, None)
    assert path.read_text() == "my notes"

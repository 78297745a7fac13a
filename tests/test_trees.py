from dataclasses import replace

import numpy as np
import pytest
from sklearn import ensemble

from hpolab.models.trees import Trees

rng = np.random.default_rng(0)
FEATURES = rng.normal(size=(600, 5))
NUMBERS = FEATURES[:300, 0] + FEATURES[:300, 1] ** 2
FEATURES[rng.random(FEATURES.shape) < 0.05] = np.nan
TRAINING = FEATURES[:300]
LABELS = {
    "number": NUMBERS,
    "constant": np.ones(300),
    "two numbers": np.column_stack([NUMBERS, -NUMBERS]),
    "two classes": NUMBERS > 1,
    "three classes": np.digitize(NUMBERS, [0, 1]),
}


@pytest.mark.parametrize("kind", ["RandomForest", "ExtraTrees"])
@pytest.mark.parametrize("target", LABELS)
def test_a_forest_predicts_as_in_scikit_learn(kind, target, monkeypatch):
    monkeypatch.setattr("hpolab.models.trees.BATCH_VALUES", 1000)
    classes = "classes" in target
    forest = getattr(ensemble, kind + ("Classifier" if classes else "Regressor"))(7, random_state=0)
    forest.fit(TRAINING, LABELS[target])
    expected = forest.predict_proba(FEATURES) if classes else forest.predict(FEATURES)
    np.testing.assert_allclose(Trees.of_forest(forest).predict(FEATURES), expected.reshape(600, -1), atol=1e-12)


@pytest.mark.parametrize("target", ["number", "constant", "two classes", "three classes"])
def test_boosting_scores_as_in_scikit_learn(target):
    classes = "classes" in target
    kind = ensemble.HistGradientBoostingClassifier if classes else ensemble.HistGradientBoostingRegressor
    boosting = kind(max_iter=8).fit(TRAINING, LABELS[target])
    expected = boosting.decision_function(FEATURES) if classes else boosting.predict(FEATURES)
    np.testing.assert_allclose(Trees.of_boosting(boosting).predict(FEATURES), expected.reshape(600, -1), atol=1e-12)


def test_trees_with_a_loop_are_refused():
    trees = Trees.of_forest(ensemble.ExtraTreesRegressor(1, random_state=0).fit(TRAINING, NUMBERS))
    with pytest.raises(ValueError, match="every path ends"):
        replace(trees, children=np.zeros_like(trees.children))

from contextlib import closing

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import NotFittedError
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from hpolab.datasets.images import open_digits
from hpolab.datasets.runs import Runs
from hpolab.experiments.cheung import scoring
from hpolab.models.blocks import block_starts, to_blocks
from hpolab.models.classifiers import DigitNetwork, RadialSVM
from hpolab.models.drift import DriftRegressor
from hpolab.models.forest import BlockForest
from hpolab.models.mlp import BlockMLP, train
from hpolab.study.pools import Processes


def test_block_starts_are_algorithm_4s():
    assert block_starts(np.array([100, 182]), 3, 10).tolist() == [[0, 45, 90], [0, 86, 172]]
    assert block_starts(np.array([182]), 5, 60).tolist() == [[0, 30, 60, 90, 120]]


def test_blocks_never_leave_their_run():
    rng = np.random.default_rng(0)
    run = np.repeat(np.arange(40), rng.integers(1, 300, 40))
    runs = Runs.from_table(pd.DataFrame({"id": run}), np.arange(len(run), dtype=float), pd.DataFrame({"run": run}))
    for count, length in rng.integers(1, [12, 70], (60, 2)):
        assert (to_blocks(runs, count, length).reshape(40, -1) == np.arange(40)[:, None]).all()


def test_forest_is_plain_scikit_learn_on_blocks(simulated):
    def ends(runs):
        tables = [runs.readings(run).to_numpy() for run in range(len(runs))]
        return [block.ravel() for table in tables for block in (table[:12], table[-12:])]

    training, test = simulated.split("training"), simulated.split("test")
    plain = RandomForestRegressor(10, random_state=1).fit(ends(training.runs), training.labels.repeat(2))
    expected = plain.predict(ends(test.runs)).reshape(-1, 2).mean(axis=1)
    model = BlockForest(random_state=1).fit(*training)
    np.testing.assert_allclose(model.predict(test.runs), expected)
    scores = scoring.held_out_scores(model, simulated, per_run=False)
    assert scores["test_mse"] == pytest.approx(np.mean((expected - test.labels) ** 2))


def test_cross_validation_cannot_learn_a_runs_label_from_its_other_blocks(simulated):
    training = simulated.split("training")
    noise = training._replace(labels=np.random.default_rng(0).normal(size=len(training.labels)))
    model = BlockForest(num_blocks=8, block_length=2, random_state=0)
    assert scoring.cross_validated(model, noise, 4, 0)["value"] > 0.9 * noise.labels.var()


def test_training_by_epoch_passes_through_the_shorter_fits(simulated):
    from hpolab.models.mlp import BlockMLP

    training, watched = simulated.split("training"), simulated.split("validation").runs
    model = BlockMLP(num_blocks=2, block_length=4, hidden_1=8, hidden_2=8, keep_1=0.8, epochs=3, random_state=0)
    first, second, last = model.fit_by_epoch(*training, watched)
    assert (last == model.predict(watched)).all() and (first != second).any()
    assert (second == model.set_params(epochs=2).fit(*training).predict(watched)).all()


def test_compiled_training_takes_the_steps_of_keras_fit():
    from hpolab.models.mlp import BlockMLP, train

    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(32, 5)).astype("float32"), rng.normal(size=(32, 1)).astype("float32")
    model = BlockMLP(hidden_1=6, hidden_2=4, learning_rate=0.05, decay=0.1, momentum=0.7, clip_norm=0.5)
    ours, plain = (model.network(5, np.random.default_rng(1)) for _ in range(2))
    (weights,) = train(ours, model.optimizer(), "mse", x, y, 8, 1, np.random.default_rng(2))
    order = np.random.default_rng(2).permutation(32)
    plain.compile(model.optimizer(), "mse")
    plain.fit(x[order], y[order], batch_size=8, shuffle=False, verbose=0)
    for found, expected in zip(weights, plain.get_weights(), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-5)
    assert float(plain.optimizer.learning_rate) == pytest.approx(0.05 / (1 + 0.1 * 4))


def test_mlp_learns_with_dropout_and_stops_when_it_diverges(simulated):
    from hpolab.models.mlp import BlockMLP

    training, test = simulated.split("training"), simulated.split("test")
    model = BlockMLP(4, 4, 32, "relu", 0.9, 16, "relu", batch_size=8, momentum=0.9, epochs=20, random_state=0)
    assert model.fit(*training).score(*test) > 0.8
    with pytest.raises(FloatingPointError, match="diverged in epoch 1"):
        model.set_params(learning_rate=1e30, clip_norm=None).fit(*training)


def test_classifiers_match_plain_scikit_learn():
    x, y, test_x, test_y = open_digits().load()
    np.testing.assert_array_equal(
        RadialSVM(0.5, 1 / 800).fit(x, y).predict(test_x), SVC(C=0.5, gamma=1 / 800).fit(x, y).predict(test_x)
    )
    plain = MLPClassifier((60,), "tanh", early_stopping=True, random_state=0).fit(x / 16, y).score(test_x / 16, test_y)
    ours = DigitNetwork(60, activation="tanh", random_state=0).fit(x, y).score(test_x, test_y)
    assert ours == pytest.approx(plain, abs=0.04)


@pytest.mark.parametrize("model", [BlockForest, BlockMLP, DriftRegressor, RadialSVM, DigitNetwork])
def test_predicting_before_fitting_is_scikit_learns_error(model):
    with pytest.raises(NotFittedError):
        model().predict(np.zeros((2, 3)))


def test_a_workers_memory_does_not_grow_with_the_steps_of_a_network():
    def growth(config, seed):
        network = BlockMLP(hidden_1=128, activation_1="tanh", activation_2="relu", momentum=0.7)
        rng = np.random.default_rng(seed)
        inputs = rng.standard_normal((20_000, 304), dtype=np.float32)
        epochs = train(network.network(304, rng), network.optimizer(), "mse", inputs, inputs[:, :1], 4, 3, rng)
        before = psutil.Process().memory_info().rss
        return max(psutil.Process().memory_info().rss for _ in epochs) - before

    with closing(Processes(1)) as pool:
        assert pool.submit(growth, {}, 0).result().value < 200e6

"""Each declared version still stands for the same results. Stored trials are reused on the strength of that."""

import importlib
import json

import numpy as np
import pytest
from support import ROOT
from threadpoolctl import threadpool_info

import hpolab
from hpolab.datasets import cmapss, engines, furnace
from hpolab.datasets.images import open_digits
from hpolab.datasets.sensor_files.layout import Layout
from hpolab.experiments.cheung import scoring as cheung
from hpolab.experiments.drift import protocol
from hpolab.experiments.landscape import families, search, table
from hpolab.experiments.shan import scoring as shan
from hpolab.experiments.turbofans import scoring as turbofans
from hpolab.models.classifiers import DigitNetwork, RadialSVM
from hpolab.models.drift import DriftRegressor
from hpolab.models.forest import BlockForest
from hpolab.tuning import lives, problem
from hpolab.tuning.steps import Tuning
from hpolab.versions import DECLARED

STORED = ROOT / "tests" / "stored" / "canaries.json"
ALL_PARTS = {"levels": True, "timing": True, "ramps": True, "extremes": True, "heavy_tails": True, "scaling": "both"}
FAMILY = {"num_blocks": 2, "block_length": 3, "max_features": "log2"}


def forest(**changes):
    return BlockForest(**{"num_blocks": 3, "block_length": 4, "n_trees": 3, "random_state": 0} | changes)


def mlp(**changes):
    from hpolab.models.mlp import BlockMLP

    return BlockMLP(3, 4, 8, hidden_2=8, epochs=2, random_state=0, **changes)


def predictions(phm, *models):
    return [model.fit(*phm.split("training")).predict(phm.split("test").runs[:5]) for model in models]


def network(**changes):
    images = open_digits(0.8).load()
    model = DigitNetwork(8, max_epochs=3, random_state=0, **changes).fit(images.train_images, images.train_labels)
    return [model.network_.coefs_[0][0], model.predict(images.test_images[:9])]


def svm():
    images = open_digits(0.8).load()
    model = RadialSVM(0.5, 0.001).fit(images.train_images, images.train_labels)
    return [model.svm_.intercept_[:5], model.predict(images.test_images[:9])]


def tuning_defaults():
    """The search's value of each default but the block MLP's, for numbers and for classes."""
    readings, labels = furnace.simulate(30)
    readings = readings.loc[readings.index.repeat(2)].drop(columns=["logged", "furnace", "voltage"])
    values = []
    for hardness in (labels["hardness"], np.where(labels["hardness"] > 360, "hard", "soft")):
        source = problem.Source(readings, labels.assign(hardness=hardness), Layout("batch"), "hardness")
        tuning = Tuning(problem.read(source), seconds=5)
        objective = tuning.job.validation(tuning.split.folds[:1])
        values += [objective(config, 0)["value"] for config in tuning.defaults if config["model"] != "mlp"]
    return values


def remaining_life():
    """The search's value of each default model of remaining life, and the scores of one that is trained in full."""
    fleet = cmapss.assemble(engines.simulate(n_units=4))["FD004"]
    tuning = Tuning(lives.read(problem.Source(fleet.training, None, Layout("unit", "cycle"), ""), 125), seconds=5)
    objective = tuning.job.validation(tuning.split.folds[:1])
    model = hpolab.tune(fleet.training, run="unit", time="cycle", until_failure=True, horizon=125, budget=2)
    defaults = [objective(config, 0)["value"] for config in tuning.defaults]
    return turbofans.at_last_cycle(model, fleet, 125) | {"defaults": defaults}


CANARIES = {
    "turbofan scores": lambda phm: remaining_life(),
    "tuning": lambda phm: tuning_defaults(),
    "block forest": lambda phm: predictions(
        phm, forest(), forest(num_blocks=10, block_length=60, max_features="log2", max_depth=3, min_split=9)
    ),
    "block MLP": lambda phm: predictions(phm, mlp(keep_1=0.8, momentum=0.9, decay=0.01, learning_rate=0.05)),
    "drift model": lambda phm: predictions(phm, DriftRegressor(), DriftRegressor(**ALL_PARTS)),
    "radial SVM": lambda phm: svm(),
    "digit network": lambda phm: network() + network(solver="sgd", activation="sigmoid"),
    "training runs": lambda phm: cheung.training_runs(phm, 0.2).labels,
    "held-out scores": lambda phm: cheung.held_out_scores(forest().fit(*phm.split("training")), phm, True),
    "cross-validated MSE": lambda phm: cheung.cross_validated(forest(), phm.split("training"), 2, 1, True),
    "held-out predictions": lambda phm: protocol.held_out(DriftRegressor(), phm),
    "streamed errors": lambda phm: protocol.streamed(DriftRegressor(), phm, 15, np.inf, 99, True),
    "family of forests": lambda phm: {
        name: scores
        for name, scores in families.score_family(phm, FAMILY, table.AXES | {"n_trees": (2, 3)}, 0).items()
        if name != "train_seconds"
    },
    "look-up": lambda phm: search.look_up({name: at[1] for name, at in table.AXES.items()}, 0, table.open_landscape()),
    "cross-validated error": lambda phm: [shan.cross_validated_error(RadialSVM(1, 0.01), open_digits(0.8).load(), 3)],
    "held-out error": lambda phm: [shan.held_out_error(RadialSVM(1, 0.001), open_digits(0.8).load(), 60, 150)],
    "refitted error": lambda phm: [shan.refitted_error(RadialSVM(1, 0.001), open_digits(0.8).load())],
}


def declared():
    for path in (ROOT / "src").rglob("*.py"):
        if "\n@versioned(" in path.read_text():
            importlib.import_module(".".join(path.relative_to(ROOT / "src").with_suffix("").parts))
    return dict(DECLARED.values())


def tolerance(name):
    """An iterative fit amplifies rounding, by several percent under other BLAS kernels than the stored values had."""
    if name not in ("drift model", "tuning", "held-out predictions", "streamed errors", "turbofan scores"):
        return 2e-5
    kernels = {library.get("architecture") for library in threadpool_info() if library["user_api"] == "blas"}
    elsewhere = {"tuning": 0.1, "held-out predictions": 0.05, "streamed errors": 0.01}
    return 1e-3 if kernels <= {"Haswell", "Zen"} else elsewhere.get(name, 1e-3)


def test_each_declared_version_has_a_canary():
    assert set(declared()) == set(CANARIES) and len(declared()) == len(DECLARED)


@pytest.mark.parametrize("name", CANARIES)
def test_a_version_computes_what_it_did(name, simulated):
    result = CANARIES[name](simulated)
    parts = [np.ravel(part) for part in (result.values() if isinstance(result, dict) else result)]
    values = [float(f"{x:.8g}") for part in parts for x in (part if len(part) < 10 else [part.mean(), part.std()])]
    entry, stored = f"{name}, version {declared()[name]}", json.loads(STORED.read_text())
    assert entry in stored, (
        f"Put this line in {STORED.name}, in place of the last version's:\n{json.dumps(entry)}: {values}"
    )
    assert values == pytest.approx(stored[entry], rel=tolerance(name), abs=1e-6), (
        f"'{name}' computes something else than before. If that is meant, raise the version in its @versioned line, "
        "and then run `make records`, which trains its trials again. If it is not meant, undo the change."
    )

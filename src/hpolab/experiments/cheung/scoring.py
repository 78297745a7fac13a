"""Score a model on the wafer-polishing runs, as Cheung et al. do."""

from typing import Any

import numpy as np
from sklearn.model_selection import KFold, cross_val_predict

from hpolab.datasets.phm import WILD_LABEL, Labelled, Phm
from hpolab.versions import versioned


@versioned("training runs", 1)
def training_runs(phm: Phm, share: float = 1.0, wild_label: float = WILD_LABEL) -> Labelled:
    """Always the same random ``share`` of the training runs."""
    runs, labels = phm.split("training", wild_label)
    chosen = np.sort(np.random.default_rng(0).permutation(len(runs))[: max(round(share * len(runs)), 10)])
    return Labelled(runs[chosen], labels[chosen])


@versioned("held-out scores", 1)
def held_out_scores(model: Any, phm: Phm, per_run: bool) -> dict[str, Any]:
    """The value is Cheung et al.'s Equation 5: the MSE on the validation runs. The rest no optimizer sees."""
    validation, test = phm.split("validation"), phm.split("test")
    validation_errors = np.abs(model.predict(validation.runs) - validation.labels)
    test_errors = np.abs(model.predict(test.runs) - test.labels)
    scores = {
        "value": np.mean(validation_errors**2),
        "test_mse": np.mean(test_errors**2),
        "test_mae": test_errors.mean(),
    }
    errors = {"validation_errors": validation_errors.round(4), "test_errors": test_errors.round(4)}
    return scores | errors if per_run else scores


@versioned("cross-validated MSE", 1)
def cross_validated(model: Any, training: Labelled, folds: int, seed: int, per_run: bool = False) -> dict[str, Any]:
    """Folds are of runs. Folds of blocks would score a model on the very runs it learnt from."""
    predicted = cross_val_predict(model, *training, cv=KFold(folds, shuffle=True, random_state=seed))
    errors = np.abs(predicted - training.labels)
    return {"value": np.mean(errors**2)} | ({"errors": errors.round(3)} if per_run else {})

"""Fit a model and score it, as each experiment's protocol says."""

from typing import Any

import numpy as np
from sklearn.model_selection import KFold, cross_val_predict

from hpolab.datasets.images import Images
from hpolab.datasets.phm import Labelled, Phm


def training_runs(phm: Phm, share: float, wild_label: float) -> Labelled:
    """Always the same random ``share`` of the training runs."""
    runs, labels = phm.split("training", wild_label)
    chosen = np.sort(np.random.default_rng(0).permutation(len(runs))[: max(round(share * len(runs)), 10)])
    return Labelled(runs[chosen], labels[chosen])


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


def cross_validated_mse(model: Any, training: Labelled, folds: int, seed: int) -> float:
    """Folds are of runs. Folds of blocks would score a model on the very runs it learnt from."""
    predicted = cross_val_predict(
        model, training.runs, training.labels, cv=KFold(folds, shuffle=True, random_state=seed)
    )
    return float(np.mean((predicted - training.labels) ** 2))


def percent_wrong(predicted: Any, labels: Any) -> float:
    return float(100 * np.mean(predicted != labels))


def cross_validated_error(model: Any, images: Images, folds: int) -> float:
    predicted = cross_val_predict(model, images.train_images, images.train_labels, cv=folds)
    return percent_wrong(predicted, images.train_labels)


def held_out_error(model: Any, images: Images, fitted: int, scored: int) -> float:
    """Fit to the first training images and score on the last. Each part is at most half of them."""
    fitted, scored = (min(count, len(images.train_labels) // 2) for count in (fitted, scored))
    model.fit(images.train_images[:fitted], images.train_labels[:fitted])
    return percent_wrong(model.predict(images.train_images[-scored:]), images.train_labels[-scored:])


def refitted_error(model: Any, images: Images) -> float:
    """Fit to all training images, and score on the test images."""
    model.fit(images.train_images, images.train_labels)
    return percent_wrong(model.predict(images.test_images), images.test_labels)

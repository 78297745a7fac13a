"""Fit a classifier, and score it in per cent of images that it gets wrong."""

from typing import Any

import numpy as np
from sklearn.model_selection import cross_val_predict

from hpolab.datasets.images import Images
from hpolab.versions import versioned


def percent_wrong(predicted: Any, labels: Any) -> float:
    return float(100 * np.mean(predicted != labels))


@versioned("cross-validated error", 1)
def cross_validated_error(model: Any, images: Images, folds: int) -> float:
    predicted = cross_val_predict(model, images.train_images, images.train_labels, cv=folds)
    return percent_wrong(predicted, images.train_labels)


@versioned("held-out error", 1)
def held_out_error(model: Any, images: Images, fitted: int, scored: int) -> float:
    """Fit to the first training images and score on the last. Each part is at most half of them."""
    fitted, scored = (min(count, len(images.train_labels) // 2) for count in (fitted, scored))
    model.fit(images.train_images[:fitted], images.train_labels[:fitted])
    return percent_wrong(model.predict(images.train_images[-scored:]), images.train_labels[-scored:])


@versioned("refitted error", 1)
def refitted_error(model: Any, images: Images) -> float:
    """Fit to all training images, and score on the test images."""
    model.fit(images.train_images, images.train_labels)
    return percent_wrong(model.predict(images.test_images), images.test_labels)

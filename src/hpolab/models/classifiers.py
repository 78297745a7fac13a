"""Shan's two classifiers."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.utils.validation import check_is_fitted

from hpolab.versions import versioned


@versioned("radial SVM", 1)
class RadialSVM(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """``SVC(kernel="rbf")``, with the kernel computed at once by BLAS and not pair by pair by libsvm."""

    def __init__(self, C: float = 1.0, gamma: float = 1.0) -> None:
        self.C = C
        self.gamma = gamma

    def fit(self, X: NDArray[Any], y: NDArray[Any]) -> Self:
        self.images_ = np.asarray(X, dtype=float)
        self.svm_ = SVC(C=self.C, kernel="precomputed").fit(rbf_kernel(self.images_, gamma=self.gamma), y)
        self.classes_ = self.svm_.classes_
        return self

    def predict(self, X: NDArray[Any]) -> NDArray[Any]:
        check_is_fitted(self)
        return np.asarray(self.svm_.predict(rbf_kernel(np.asarray(X, dtype=float), self.images_, gamma=self.gamma)))


@versioned("digit network", 1)
class DigitNetwork(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """``MLPClassifier`` with one hidden layer, an adaptive rate and early stopping, on pixels in [0, 1].

    For speed it works in single precision, and leaves out pixels that are blank in every training image.
    """

    def __init__(
        self,
        units: int = 100,
        solver: str = "adam",
        activation: str = "relu",
        max_epochs: int = 200,
        random_state: int | None = None,
    ) -> None:
        self.units = units
        self.solver = solver
        self.activation = activation
        self.max_epochs = max_epochs
        self.random_state = random_state

    def _inputs(self, X: NDArray[Any]) -> NDArray[np.float32]:
        return np.asarray(np.ascontiguousarray(X[:, self.inked_], dtype=np.float32) / np.float32(self.brightest_))

    def fit(self, X: NDArray[Any], y: NDArray[Any]) -> Self:
        self.inked_, self.brightest_ = X.any(axis=0), X.max()
        self.network_ = MLPClassifier(
            hidden_layer_sizes=(self.units,),
            activation="logistic" if self.activation == "sigmoid" else self.activation,
            solver=self.solver,
            learning_rate="adaptive",
            early_stopping=True,
            max_iter=self.max_epochs,
            random_state=self.random_state,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.classes_ = self.network_.fit(self._inputs(X), y).classes_
        return self

    def predict(self, X: NDArray[Any]) -> NDArray[Any]:
        check_is_fitted(self)
        return np.asarray(self.network_.predict(self._inputs(X)))

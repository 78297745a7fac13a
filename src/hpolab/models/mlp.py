"""A perceptron with two hidden layers on blocks: Keras 3 on JAX."""

import os
from collections.abc import Callable, Iterator
from typing import Any, Literal

import jax
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from hpolab.datasets.runs import Runs
from hpolab.errors import InputError
from hpolab.models.blocks import BlockRegressor, Blocks
from hpolab.versions import versioned

NEEDS_JAX = "BlockMLP needs Keras to run on JAX, not on {!r}. Start Python with KERAS_BACKEND=jax."

# Keras reads its backend once, when it is first imported. If the caller has chosen none, it is JAX.
_chosen = os.environ.get("KERAS_BACKEND")
os.environ["KERAS_BACKEND"] = _chosen or "jax"
try:
    import keras
except (ImportError, ValueError) as error:
    if _chosen in (None, "jax"):
        raise
    raise InputError(NEEDS_JAX.format(_chosen)) from error
finally:
    if not _chosen:
        del os.environ["KERAS_BACKEND"]


@versioned("block MLP", 1)
class BlockMLP(BlockRegressor):
    """The parameters up to ``momentum`` are Table 3's, and their defaults are the Human configuration.

    ``keep_1`` and ``keep_2`` are the paper's "dropout": the probability of keeping a unit. The learning
    rate at a step is ``learning_rate / (1 + decay × step)``.
    """

    def __init__(
        self,
        num_blocks: int = 9,
        block_length: int = 16,
        hidden_1: int = 512,
        activation_1: str = "sigmoid",
        keep_1: float = 1.0,
        hidden_2: int = 512,
        activation_2: str = "sigmoid",
        keep_2: float = 1.0,
        activation_3: str = "selu",
        batch_size: int = 24,
        learning_rate: float = 0.008,
        decay: float = 1e-6,
        momentum: float = 0.0,
        epochs: int = 60,
        clip_norm: float | None = 1.0,
        target_scaling: Literal["standard", "unit"] = "standard",
        loss: str = "mse",
        random_state: int | None = None,
    ) -> None:
        self.num_blocks = num_blocks
        self.block_length = block_length
        self.hidden_1 = hidden_1
        self.activation_1 = activation_1
        self.keep_1 = keep_1
        self.hidden_2 = hidden_2
        self.activation_2 = activation_2
        self.keep_2 = keep_2
        self.activation_3 = activation_3
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.decay = decay
        self.momentum = momentum
        self.epochs = epochs
        self.clip_norm = clip_norm
        self.target_scaling = target_scaling
        self.loss = loss
        self.random_state = random_state

    def network(self, inputs: int, rng: np.random.Generator) -> Any:
        """The untrained Keras model."""
        if keras.backend.backend() != "jax":
            raise InputError(NEEDS_JAX.format(keras.backend.backend()))

        def glorot(shape: tuple[int, int], dtype: str) -> NDArray[Any]:
            # Keras's default distribution, drawn by NumPy: JAX would compile a sampler for each new shape.
            limit = np.sqrt(6 / sum(shape))
            return rng.uniform(-limit, limit, shape).astype(dtype)

        return keras.Sequential(
            [
                keras.Input((inputs,)),
                keras.layers.Dense(self.hidden_1, self.activation_1, kernel_initializer=glorot),
                keras.layers.Dropout(1 - self.keep_1, seed=int(rng.integers(2**31))),
                keras.layers.Dense(self.hidden_2, self.activation_2, kernel_initializer=glorot),
                keras.layers.Dropout(1 - self.keep_2, seed=int(rng.integers(2**31))),
                keras.layers.Dense(1, self.activation_3, kernel_initializer=glorot),
            ]
        )

    def optimizer(self) -> Any:
        """Keras 3 ignores ``decay=``, so the decay is a schedule."""
        schedule = keras.optimizers.schedules.InverseTimeDecay(self.learning_rate, 1, self.decay)
        return keras.optimizers.SGD(schedule, momentum=float(self.momentum), global_clipnorm=self.clip_norm)

    def fit_by_epoch(self, X: Runs, y: ArrayLike, watched: Runs) -> Iterator[NDArray[np.float64]]:
        """Train as ``fit`` does, and yield the predictions for ``watched`` after each epoch."""
        blocks = None
        for _ in self._epochs(*self._labelled_blocks(X, y)):
            if blocks is None:  # The scalers are fitted by now.
                blocks = jax.device_put(self.input_scaler_.transform(self._blocks_to_predict(watched)))
                forward = self._forward(blocks.shape[1])
            yield self._mean_by_run(forward(blocks))

    def _fit_blocks(self, blocks: Blocks, labels: NDArray[np.float64]) -> None:
        for _ in self._epochs(blocks, labels):
            pass

    def _epochs(self, blocks: Blocks, labels: NDArray[np.float64]) -> Iterator[None]:
        self.input_scaler_ = StandardScaler(copy=False)
        self.target_scaler_ = {"unit": MinMaxScaler, "standard": StandardScaler}[self.target_scaling]()
        inputs = self.input_scaler_.fit_transform(blocks)
        targets = self.target_scaler_.fit_transform(labels[:, None]).astype(np.float32)
        rng = np.random.default_rng(self.random_state)
        network = self.network(inputs.shape[1], rng)
        self.weights_ = [np.asarray(variable.value) for variable in network.trainable_variables]
        for weights in train(network, self.optimizer(), self.loss, inputs, targets, self.batch_size, self.epochs, rng):
            self.weights_ = weights
            yield

    def _forward(self, inputs: int) -> Callable[[Any], NDArray[np.float64]]:
        """Predicts scaled blocks with the latest weights. It is compiled once, however often they change."""
        network = self.network(inputs, np.random.default_rng(0))
        unused = [variable.value for variable in network.non_trainable_variables]
        compiled = jax.jit(lambda weights, blocks: network.stateless_call(weights, unused, blocks)[0])

        def forward(blocks: Any) -> NDArray[np.float64]:
            scaled = np.asarray(compiled(self.weights_, blocks), dtype=float)
            return np.asarray(self.target_scaler_.inverse_transform(scaled)[:, 0])

        return forward

    def _predict_blocks(self, blocks: Blocks) -> NDArray[np.float64]:
        return self._forward(blocks.shape[1])(self.input_scaler_.transform(blocks))


def train(
    network: Any,
    optimizer: Any,
    loss: str,
    inputs: NDArray[np.float32],
    targets: NDArray[np.float32],
    batch_size: int,
    epochs: int,
    rng: np.random.Generator,
) -> Iterator[list[NDArray[np.float32]]]:
    """The steps of ``network.fit``, with a whole epoch compiled into one loop. Yields the weights after each.

    Each epoch shuffles the rows and leaves out the few that do not fill a last batch.
    """
    optimizer.build(network.trainable_variables)
    loss_of = keras.losses.get(loss)

    def batch_loss(weights: Any, dropout_state: Any, x: Any, y: Any) -> Any:
        predicted, dropout_state = network.stateless_call(weights, dropout_state, x, training=True)
        return loss_of(y, predicted).mean(), dropout_state

    def epoch(state: Any, x: Any, y: Any, batches: Any) -> Any:
        def step(state: Any, rows: Any) -> Any:
            weights, dropout_state, optimizer_state = state
            differentiate = jax.value_and_grad(batch_loss, has_aux=True)
            (value, dropout_state), gradients = differentiate(weights, dropout_state, x[rows], y[rows])
            weights, optimizer_state = optimizer.stateless_apply(optimizer_state, gradients, weights)
            return (weights, dropout_state, optimizer_state), value

        return jax.lax.scan(step, state, batches)

    variables = network.trainable_variables, network.non_trainable_variables, optimizer.variables
    state = tuple([variable.value for variable in group] for group in variables)
    compiled, x, y = jax.jit(epoch), jax.device_put(inputs), jax.device_put(targets)
    batch_size = min(batch_size, len(inputs))
    for number in range(1, epochs + 1):
        rows = rng.permutation(len(inputs))[: len(inputs) // batch_size * batch_size]
        state, losses = compiled(state, x, y, rows.reshape(-1, batch_size).astype(np.int32))
        if not np.isfinite(np.asarray(losses)).all():
            raise FloatingPointError(f"the network diverged in epoch {number}")
        yield [np.asarray(weight) for weight in state[0]]

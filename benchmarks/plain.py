"""Each trial as a plain script would train it: the same protocol, with the libraries at their defaults."""

import os
import time
import warnings

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler


def blocks(runs, count, length):
    rows = []
    for start, size in zip(runs.starts, runs.lengths, strict=True):
        step = length + (size - count * length) // (count - 1)
        rows += [runs.values[start + block * step :][:length].ravel() for block in range(count)]
    return np.array(rows)


def block_mse(config, phm, fit_and_predict):
    count, length = config["num_blocks"], config["block_length"]
    training, validation, test = map(phm.split, ["training", "validation", "test"])
    x, *held_out = (blocks(part.runs, count, length) for part in (training, validation, test))
    predicted = fit_and_predict(x, training.labels.repeat(count), np.vstack(held_out))
    return np.mean((predicted.reshape(-1, count).mean(axis=1)[: len(validation.labels)] - validation.labels) ** 2)


def forest(config, phm):
    model = RandomForestRegressor(
        config["n_trees"],
        max_features=1.0 if config["max_features"] == "auto" else config["max_features"],
        max_depth=config["max_depth"],
        min_samples_split=config["min_split"],
        n_jobs=-1,
        random_state=0,
    )
    return block_mse(config, phm, lambda x, y, held_out: model.fit(x, y).predict(held_out))


def mlp(config, phm):
    os.environ["KERAS_BACKEND"] = "jax"
    import keras

    def fit_and_predict(x, y, held_out):
        keras.utils.set_random_seed(0)
        model = keras.Sequential()
        for layer in "12":
            model.add(keras.layers.Dense(config[f"hidden_{layer}"], config[f"activation_{layer}"]))
            model.add(keras.layers.Dropout(1 - config[f"keep_{layer}"]))
        model.add(keras.layers.Dense(1, config["activation_3"]))
        rate = keras.optimizers.schedules.InverseTimeDecay(config["learning_rate"], 1, config["decay"])
        model.compile(keras.optimizers.SGD(rate, momentum=config["momentum"], global_clipnorm=1.0), "mse")
        scaler = StandardScaler()
        model.fit(scaler.fit_transform(x), (y - y.mean()) / y.std(), config["batch_size"], epochs=60, verbose=0)
        return model.predict(scaler.transform(held_out), verbose=0) * y.std() + y.mean()

    return block_mse(config, phm, fit_and_predict)


def mnist(config, images):
    activation = config["activation"].replace("sigmoid", "logistic")
    model = MLPClassifier(
        (config["units"],), activation, solver=config["solver"], learning_rate="adaptive", early_stopping=True
    )
    with warnings.catch_warnings(action="ignore"):
        model.set_params(random_state=0).fit(images.train_images[:10_000] / 255, images.train_labels[:10_000])
    return 100 * (1 - model.score(images.train_images[-10_000:] / 255, images.train_labels[-10_000:]))


def run(work, configs, data):
    """The value and the seconds of each trial, one after the other."""
    results = []
    for config in configs:
        start = time.perf_counter()
        results.append((globals()[work](config, data), time.perf_counter() - start))
    return results

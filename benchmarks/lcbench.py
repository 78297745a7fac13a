"""LCBench's networks, which train for 52 epochs, through the surrogate of YAHPO Gym (Pfisterer et al.; Apache 2.0)."""

import json

import numpy as np
from ConfigSpace import ConfigurationSpace, Float, Integer

from hpolab import paths

EPOCHS = 52
INPUTS = ["batch_size", "learning_rate", "momentum", "weight_decay", "num_layers", "max_units", "max_dropout"]
CHEAP = {"batch_size": 512, "num_layers": 1, "max_units": 64}


def space():
    settings = ConfigurationSpace({"momentum": (0.1, 0.99), "weight_decay": (1e-5, 0.1), "max_dropout": (0.0, 1.0)})
    settings.add(
        Integer("batch_size", (16, 512), log=True),
        Float("learning_rate", (1e-4, 0.1), log=True),
        Integer("num_layers", (1, 5)),
        Integer("max_units", (64, 1024), log=True),
    )
    return settings


def curves(task):
    """A function that gives the validation error, in per cent, and the seconds of each epoch."""
    import onnxruntime

    folder = paths.raw_data() / "lcbench"
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])
    code = json.loads((folder / "encoding.json").read_text())["OpenML_task_id"][task]

    def train(config, seed):
        rows = np.array([[epoch, *map(config.get, INPUTS)] for epoch in range(1, EPOCHS + 1)], np.float32)
        (output,) = session.run(None, {"x_cat": np.full((EPOCHS, 1), code, np.int32), "x_cont": rows})
        elapsed = np.maximum.accumulate(output[:, 0].clip(0), dtype=float)  # The surrogate's clock can run backward.
        return (100 - output[:, 1]).tolist(), np.diff(elapsed, prepend=0).tolist()

    return train

"""Problems with known answers, and the handling of real processes."""

import math
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
from ConfigSpace import Categorical, ConfigurationSpace, Float, Integer, OrdinalHyperparameter

from hpolab.optimizers import BACKENDS

ROOT = Path(__file__).parents[1]
OPTIMIZERS = list(BACKENDS)
MODEL_BASED = [name for name in OPTIMIZERS if name != "random"]


def mixed_space():
    space = ConfigurationSpace()
    space.add(
        Float("x", (-2, 3)),
        Float("rate", (1e-4, 1), log=True),
        Integer("count", (1, 40)),
        OrdinalHyperparameter("depth", [2, 4, 8, None]),
        Categorical("kind", ["auto", 0.5, None, 3]),
    )
    return space


def bowl(config):
    """Zero at x = 1, rate = 0.01, count = 12, no depth and kind 0.5. The reported cost makes ``frugal`` repeatable."""
    value = (config["x"] - 1) ** 2 + (math.log10(config["rate"]) + 2) ** 2 + ((config["count"] - 12) / 10) ** 2
    return {"value": value + 0.3 * (config["depth"] is not None) + 0.3 * (config["kind"] != 0.5), "train_seconds": 1}


def descent(config):
    """Eight steps down to the bowl's value, of a second each."""
    for step in range(1, 9):
        yield {"value": bowl(config)["value"] + (8 - step) / step, "train_seconds": 1}


def line():
    return ConfigurationSpace({"x": (0.0, 1.0)})


def untimed(trials):
    return trials.drop(columns=trials.filter(like="_seconds").columns).astype(str).to_dict("records")


def start(*arguments, **environment):
    """Python in a process group of its own, with this folder on its path."""
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(ROOT / "tests")} | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def output_of(process, code=0):
    text = process.communicate(timeout=900)[0]
    assert process.returncode == code, text
    return text


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def lines(path):
    return path.read_bytes().count(b"\n") if path.exists() else 0


def all_ended(processes):
    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(ended, processes))

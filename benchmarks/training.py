"""Full-sized trials on the real data. Both sides start their processes cold, and train the same configurations."""

import time

import loky
import numpy as np
import pandas as pd

from benchmarks import plain
from benchmarks.spaces import space_of
from hpolab import search
from hpolab.datasets.images import open_mnist
from hpolab.datasets.phm import open_phm
from hpolab.experiments.cheung import paper as cheung
from hpolab.experiments.cheung import scoring
from hpolab.experiments.shan.scoring import held_out_error
from hpolab.models.blocks import to_blocks
from hpolab.models.classifiers import DigitNetwork
from hpolab.models.forest import BlockForest
from hpolab.optimizers.space import Space
from hpolab.study import loop
from hpolab.study.pools import Processes
from hpolab.study.queues import FixedList
from hpolab.study.trial import Job

TRIALS = {"mlp": 20, "mnist": 10, "forest": 16}
SEED = 77
"""Draws the configurations. No experiment uses it."""


def random_configs(work):
    space = space_of(work)
    return search(lambda config: 0, space, "random", TRIALS[work], SEED).trials[list(space)].to_dict("records")


def objective_of(work, data, **changes):
    def objective(config, seed):
        if work == "mnist":
            return held_out_error(DigitNetwork(**config, random_state=seed), data, 10_000, 10_000)
        if work == "mlp":
            from hpolab.models.mlp import BlockMLP as Model
        else:
            Model = BlockForest
        model = Model(**config, **changes, random_state=seed).fit(*data.split("training"))
        return scoring.held_out_scores(model, data, per_run=False)

    return objective


def ours(work, configs, data):
    queue = FixedList([Job(number, config, 0) for number, config in enumerate(configs)], {}, None)
    pool = Processes(loky.cpu_count())
    loop.run(objective_of(work, data), [queue], pool, known={})
    pool.close()
    return [(trial.outcome.value, trial.outcome.train_seconds) for trial in queue.ordered()]


def theirs(work, configs, data):
    with loky.ProcessPoolExecutor(1) as process:
        return process.submit(plain.run, work, configs, data).result()


def compare(work):
    data, configs = (open_mnist() if work == "mnist" else open_phm()).load(), random_configs(work)
    rows = {}
    for side, run in {"hpolab": ours, "plain": theirs}.items():
        start = time.perf_counter()
        values, seconds = np.array(run(work, configs, data), dtype=float).T
        rows[side] = {"seconds per trial": seconds.mean(), "seconds for all": time.perf_counter() - start}
        rows[side] |= {"geometric mean of the scores": np.exp(np.nanmean(np.log(values)))}
        rows[side] |= {f"score {number}": value for number, value in enumerate(values)}
    table = pd.DataFrame(rows)
    return table.assign(ratio=table["plain"] / table["hpolab"])


def block_share():
    """The share of a forest's trial that cutting the blocks takes: the paper's cheap forests are the worst case."""
    phm, space = open_phm().load(), Space(space_of("forest"))
    rows = {}
    for label, config in (
        cheung.FORESTS.configs | {f"random {n}": next(space.candidates(n)) for n in range(6)}
    ).items():
        start = time.perf_counter()
        objective_of("forest", phm)(config, 0)
        middle = time.perf_counter()
        for split in cheung.RUNS:
            to_blocks(phm.split(split).runs, config["num_blocks"], config["block_length"])
        rows[label] = {
            "trial (s)": middle - start,
            "blocks (%)": 100 * (time.perf_counter() - middle) / (middle - start),
        }
    return pd.DataFrame(rows).T

"""The measure of the benchmark that sets ``frugal`` against its peers."""

import numpy as np
import pytest
from support import bowl, mixed_space

from benchmarks.race import Run, hpolab_search, median_seconds, summary
from benchmarks.tasks import Task
from hpolab.optimizers.space import Space


@pytest.mark.parametrize(("level", "cap"), [(1.5, 1e9), (0.01, 300)])
def test_stopping_late_runs_early_leaves_the_median(level, cap, monkeypatch):
    monkeypatch.setattr("time.process_time", lambda: 0.0)
    task = Task(Space(mixed_space()), lambda config, seed: ([bowl(config)["value"]], [config["count"]]), {})
    short, whole = ([Run(hpolab_search("random", task, seed)) for seed in range(7)] for _ in range(2))
    for run in whole:
        while run.reached(level) == np.inf and run.clock < cap:
            run.step()
    assert median_seconds(short, level, cap) == np.median([min(run.reached(level), cap) for run in whole])


def test_the_summary_is_a_geometric_mean_whose_interval_spans_the_tasks():
    table = summary({"a": ("tpe", [8, 8, 8], [1, 1, 1]), "b": ("smac", [1, 1, 1], [2, 2, 2])})
    assert table.loc["geometric mean", ["sooner", "low", "high"]].tolist() == pytest.approx([2, 0.5, 8])

"""``hpolab landscape``: score the families of forests that the table still lacks."""

import time
from contextlib import closing
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hpolab.datasets.dataset import Dataset
from hpolab.datasets.phm import Phm
from hpolab.errors import HpolabError, SearchError
from hpolab.experiments.landscape.families import score_family
from hpolab.experiments.landscape.table import Landscape
from hpolab.reporting.names import duration
from hpolab.study import loop
from hpolab.study.pools import default_workers, open_pool
from hpolab.study.queues import FixedList
from hpolab.study.trial import Job, Trial

SEED = 0
"""That of the forests in notebook 01's searches, so that a forest without limits is the same in both."""
SECONDS_PER_READING = 0.47
"""A planning figure: a family's CPU time for each reading per channel that a split looks at."""
SECONDS_BETWEEN_SAVES = 30


def build(path: Path, phm: Dataset[Phm], workers: int | None = None, scheduler: str | None = None) -> None:
    """The table is its own journal: it holds whole families only, and is replaced in one step."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(f"{path}.lock", blocking=False):
            landscape = Landscape.load(path) if path.exists() else Landscape()
            if missing := landscape.missing():
                phm.load()
                _score(landscape, missing, path, phm, workers or default_workers(), scheduler)
    except Timeout:
        raise HpolabError(f"Another run is building {path}.") from None
    print(
        f"All {landscape.scores['validation_mse'].size:,} forests are in {path}; {len(missing)} families were trained."
    )


def _planned_seconds(family: dict[str, Any]) -> float:
    share = {"auto": 1.0, "sqrt": 0.05, "log2": 0.02}.get(family["max_features"], family["max_features"])
    return float(SECONDS_PER_READING * family["num_blocks"] * family["block_length"] * share)


def _score(
    landscape: Landscape,
    families: list[dict[str, Any]],
    path: Path,
    phm: Dataset[Phm],
    workers: int,
    scheduler: str | None,
) -> None:
    left = sorted(families, key=_planned_seconds, reverse=True)  # The short ones keep all cores busy at the end.
    queue = FixedList([Job(number, family, SEED) for number, family in enumerate(left)], {}, None)
    axes, saved_at = landscape.axes, time.monotonic()

    def say_what_is_left() -> None:
        seconds = sum(map(_planned_seconds, left)) / workers
        print(f"{len(left)} families left: about {duration(seconds)} on {workers} cores.", flush=True)

    def objective(family: dict[str, Any], seed: int) -> dict[str, Any]:
        scores = score_family(phm.load(), family, axes, seed)
        return {"value": scores["validation_mse"].min(), "scores": scores}

    def keep(trial: Trial, trained: bool) -> None:
        nonlocal saved_at
        if trial.outcome.value is None:
            raise SearchError(f"Training the family {trial.job.config} failed: {trial.outcome.reason}")
        for name, values in trial.outcome.metrics.pop("scores").items():
            landscape.scores[name][landscape.place(trial.job.config)] = values
        left.remove(trial.job.config)
        if time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
            landscape.save(path)
            saved_at = time.monotonic()
            say_what_is_left()

    say_what_is_left()
    try:
        with closing(open_pool(workers, scheduler, time_limit=None, cpu_time=True)) as pool:
            loop.run(objective, [queue], pool, {}, keep)
    finally:
        if len(left) < len(families):
            landscape.save(path)

"""Train in threads of this process, which share the readings and the features and need no time to start."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from hpolab.optimizers.isolation import keep_quiet, quiet_filter
from hpolab.optimizers.space import Config
from hpolab.study.outcome import Cutoffs, Objective, Outcome, evaluate
from hpolab.tuning.validation import Stop


def _set_up_thread() -> None:
    threadpool_limits(1, "openmp")  # Each thread has its own. The limit of the linear algebra is set once, by opened.
    keep_quiet()  # A user can do nothing about a library's warning in one of a hundred trials.


class Threads:
    """A pool for a search, which also does the fits that follow it."""

    def __init__(self, size: int) -> None:
        self._size, self._executor = size, ThreadPoolExecutor(size, initializer=_set_up_thread)

    def size(self) -> int:
        return self._size

    def submit(
        self, objective: Objective, config: Config, seed: int, cutoffs: Cutoffs | None = None
    ) -> Future[Outcome]:
        return self._executor.submit(evaluate, objective, config, seed, cutoffs)

    def evaluate(
        self, stage: str, objective: Objective, configs: Mapping[str, Config], seeds: Iterable[int]
    ) -> pd.DataFrame:
        submit = self._executor.submit
        futures = [(label, submit(objective, configs[label], seed)) for seed in seeds for label in configs]
        return pd.DataFrame([{"label": label, **future.result()} for label, future in futures])

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        """All start at once, and the results are waited for only when they are read."""
        return self._executor.map(function, items)

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)


@contextmanager
def opened(size: int, stop: Stop) -> Iterator[Threads]:
    """On leaving, what is in training ends with its current fit."""
    with threadpool_limits(1), quiet_filter():
        threads = Threads(size)
        try:
            yield threads
        finally:
            stop.set()
            threads.close()

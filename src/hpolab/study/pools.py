"""Where trials run: in the caller's process, in child processes, or on a Dask cluster."""

from concurrent.futures import Future, ThreadPoolExecutor
from queue import LifoQueue
from typing import Any, Protocol

import loky

from hpolab.study.outcome import Cutoffs, Objective, Outcome, evaluate
from hpolab.study.worker import PackedObjective, Packer, Worker

MAX_DEFAULT_WORKERS = 16


def default_workers() -> int:
    return int(min(loky.cpu_count(), MAX_DEFAULT_WORKERS))


class Pool(Protocol):
    """Runs trials of one objective at a time."""

    def size(self) -> int:
        """How many trials can run at once, now."""

    def submit(
        self, objective: Objective, config: dict[str, Any], seed: int, cutoffs: Cutoffs | None = None
    ) -> Future[Outcome]: ...

    def close(self) -> None:
        """Stop whatever is in training."""


class InProcess:
    def size(self) -> int:
        return 1

    def submit(
        self, objective: Objective, config: dict[str, Any], seed: int, cutoffs: Cutoffs | None = None
    ) -> Future[Outcome]:
        future: Future[Outcome] = Future()
        future.set_result(evaluate(objective, config, seed, cutoffs))
        return future

    def close(self) -> None:
        pass


class Processes:
    def __init__(self, size: int, time_limit: float | None = None, cpu_time: bool = False) -> None:
        self._packer = Packer(time_limit, cpu_time)
        self._workers = [Worker() for _ in range(size)]
        self._idle: LifoQueue[Worker] = LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(size)

    def size(self) -> int:
        return len(self._workers)

    def submit(
        self, objective: Objective, config: dict[str, Any], seed: int, cutoffs: Cutoffs | None = None
    ) -> Future[Outcome]:
        return self._threads.submit(self._run, self._packer.pack(objective), config, seed, cutoffs)

    def _run(self, packed: PackedObjective, config: dict[str, Any], seed: int, cutoffs: Cutoffs | None) -> Outcome:
        worker = self._idle.get()
        try:
            return worker.run(packed, config, seed, cutoffs)
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        with ThreadPoolExecutor(len(self._workers)) as closing:
            list(closing.map(Worker.close, self._workers))


def open_pool(size: int, scheduler: str | None, time_limit: float | None, cpu_time: bool = False) -> Pool:
    if scheduler:
        from hpolab.study.cluster import Cluster  # Dask is slow to import.

        return Cluster(scheduler, time_limit, cpu_time)
    return Processes(size, time_limit, cpu_time)

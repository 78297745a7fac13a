"""Where trials run: in the caller's process, in child processes, or on a Dask cluster."""

import uuid
from abc import ABC, abstractmethod
from concurrent.futures import Future, ThreadPoolExecutor
from queue import LifoQueue
from typing import Any

import cloudpickle
import loky

from hpolab.errors import InputError
from hpolab.study.outcome import Objective, Outcome, evaluate
from hpolab.study.worker import PackedObjective, Worker

MAX_DEFAULT_WORKERS = 16


def default_workers() -> int:
    return int(min(loky.cpu_count(), MAX_DEFAULT_WORKERS))


class Pool(ABC):
    """Runs trials of one objective at a time."""

    @abstractmethod
    def size(self) -> int:
        """How many trials can run at once, now."""

    @abstractmethod
    def submit(self, objective: Objective, config: dict[str, Any], seed: int) -> Future[Outcome]: ...

    def close(self) -> None:  # noqa: B027
        """Stop whatever is in training."""


class InProcess(Pool):
    def size(self) -> int:
        return 1

    def submit(self, objective: Objective, config: dict[str, Any], seed: int) -> Future[Outcome]:
        future: Future[Outcome] = Future()
        future.set_result(evaluate(objective, config, seed))
        return future


class Remote(Pool):
    """A pool whose workers are sent the objective, once each."""

    def __init__(self, time_limit: float | None, cpu_time: bool) -> None:
        self._timing = time_limit, cpu_time
        self._packed: tuple[Objective, PackedObjective] | None = None

    def _pack(self, objective: Objective) -> PackedObjective:
        if self._packed is None or self._packed[0] is not objective:
            try:
                pickled = cloudpickle.dumps(objective)
            except TypeError as error:
                raise InputError(f"The objective cannot be sent to a worker process: {error}.") from error
            self._packed = objective, PackedObjective(f"hpolab-{uuid.uuid4().hex}", pickled, *self._timing)
        return self._packed[1]


class Processes(Remote):
    def __init__(self, size: int, time_limit: float | None = None, cpu_time: bool = False) -> None:
        super().__init__(time_limit, cpu_time)
        self._workers = [Worker() for _ in range(size)]
        self._idle: LifoQueue[Worker] = LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(size)

    def size(self) -> int:
        return len(self._workers)

    def submit(self, objective: Objective, config: dict[str, Any], seed: int) -> Future[Outcome]:
        return self._threads.submit(self._run, self._pack(objective), config, seed)

    def _run(self, packed: PackedObjective, config: dict[str, Any], seed: int) -> Outcome:
        worker = self._idle.get()
        try:
            return worker.run(packed, config, seed)
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        with ThreadPoolExecutor(len(self._workers)) as closing:
            list(closing.map(Worker.close, self._workers))


def open_pool(size: int, scheduler: str | None, time_limit: float | None, cpu_time: bool = False) -> Pool:
    if scheduler:
        from hpolab.study.cluster import Cluster

        return Cluster(scheduler, time_limit, cpu_time)
    return Processes(size, time_limit, cpu_time)

"""Trials on a Dask cluster. The objective and its data travel through the scheduler: no disk is shared."""

import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, get_worker

from hpolab.errors import SearchError
from hpolab.study.outcome import Cutoffs, Objective, Outcome
from hpolab.study.worker import PackedObjective, Packer, Worker

PATIENCE_SECONDS = 60


class ObjectivePlugin(WorkerPlugin):
    """Brings an objective to every Dask worker, present or future, and gives each thread a child process.

    A dependency between tasks would do the first too, but Dask would then queue all trials where it lies.
    """

    def __init__(self, packed: PackedObjective) -> None:
        self.packed = packed
        self.children: dict[int, Worker] = {}

    def teardown(self, worker: Any) -> None:
        for child in self.children.values():
            child.close()


def _run(name: str, config: dict[str, Any], seed: int, cutoffs: Cutoffs | None) -> Outcome:
    plugin = get_worker().plugins[name]
    assert isinstance(plugin, ObjectivePlugin)
    return plugin.children.setdefault(threading.get_ident(), Worker()).run(plugin.packed, config, seed, cutoffs)


def _pass_on(outcome: Future[Outcome], start: float, task: Future[Outcome]) -> None:
    """Dask gives up on a task once several workers have died of it. That is a failed trial."""
    try:
        outcome.set_result(task.result())
    except KilledWorker:
        reason = "each Dask worker that trained it died"
        outcome.set_result(Outcome(None, time.perf_counter() - start, reason=reason))
    except Exception as error:
        outcome.set_exception(error)


class Cluster:
    """A pool of Dask workers. Dask itself hands the trial of a lost worker to another."""

    def __init__(self, address: str, time_limit: float | None, cpu_time: bool) -> None:
        self._packer = Packer(time_limit, cpu_time)
        try:
            self._client: Any = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SearchError(f"No Dask scheduler answers at {address}: {error}") from None
        self._address, self._executor = address, self._client.get_executor(pure=False)
        self._registered = ""
        self._threads, self._counted_at = 0, 0.0

    def size(self) -> int:
        if time.monotonic() - self._counted_at > 1:
            try:
                self._client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
                self._threads, self._counted_at = sum(self._client.nthreads().values()), time.monotonic()
            except Exception as error:
                raise SearchError(f"The Dask cluster at {self._address} has no workers, or is gone: {error}") from None
        return self._threads

    def submit(
        self, objective: Objective, config: dict[str, Any], seed: int, cutoffs: Cutoffs | None = None
    ) -> Future[Outcome]:
        packed = self._packer.pack(objective)
        if packed.name != self._registered:
            self._unregister()
            self._client.register_plugin(ObjectivePlugin(packed), name=packed.name)
            self._registered = packed.name
        outcome: Future[Outcome] = Future()
        task = self._executor.submit(_run, packed.name, config, seed, cutoffs)
        task.add_done_callback(partial(_pass_on, outcome, time.perf_counter()))
        return outcome

    def _unregister(self) -> None:
        if self._registered:
            self._client.unregister_worker_plugin(self._registered)

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        with suppress(Exception):  # The cluster may be gone, which is then the error on its way up.
            self._unregister()
        self._client.close(timeout=5)

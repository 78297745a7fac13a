"""A child process that trains one trial at a time, and can be killed without harm to the study."""

import math
import multiprocessing
import os
import pickle
import signal
import threading
import time
import uuid
from concurrent.futures import BrokenExecutor, CancelledError
from typing import Any, NamedTuple

import loky
import psutil
from loky.backend.context import LokyContext

from hpolab.errors import InputError, SearchError
from hpolab.study import shipping
from hpolab.study.outcome import Cutoffs, Objective, Outcome, Steps, begin, follow, timed_out

ENVIRONMENT = {
    # One thread each: faster than sharing cores, and the sums do not depend on the number of cores.
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"),
    "NPROC": "1",  # The size of XLA's thread pool.
    # glibc would otherwise hand each large temporary array back to the system, and fault it in again.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**26),
    "MALLOC_ARENA_MAX": "2",
    # The small chunks that glibc caches keep XLA's freed buffers from merging, which can cost a gigabyte in a trial.
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0",
}
ATTEMPTS = 3
GRACE_SECONDS = 2.0
"""A generator that is past its time limit has so long to end its step and be closed, before it is killed."""
MAX_GROWTH_BYTES = 400_000_000
"""A process that has grown by more since its first trial is replaced. JAX, for one, keeps all that it compiles."""


class PackedObjective(NamedTuple):
    """A pickled objective with its data, and how to time it."""

    name: str
    pickled: bytes
    time_limit: float | None
    cpu_time: bool


class Packer:
    """Pickles an objective once, however many of its trials are sent to workers."""

    def __init__(self, time_limit: float | None, cpu_time: bool) -> None:
        self._timing = time_limit, cpu_time
        self._objective: Objective | None = None

    def pack(self, objective: Objective) -> PackedObjective:
        if objective is not self._objective:
            try:
                pickled = shipping.dumps(objective)
            except (TypeError, RuntimeError, pickle.PicklingError) as error:
                raise InputError(f"The objective cannot be sent to a worker process: {error}.") from error
            self._packed = PackedObjective(f"hpolab-{uuid.uuid4().hex}", pickled, *self._timing)
            self._objective = objective
        return self._packed


class Worker:
    def __init__(self) -> None:
        self._executor: Any = None
        self._loaded_name, self._first_size = "", 0
        self._closed = False
        self._lock = threading.RLock()

    def run(
        self, packed: PackedObjective, config: dict[str, Any], seed: int, cutoffs: Cutoffs | None = None
    ) -> Outcome:
        """A trial fails if it outlasts its limit, or if each of several processes dies of it."""
        start = time.perf_counter()
        for _ in range(ATTEMPTS):
            try:
                if self._loaded_name != packed.name:
                    self._submit(_unpack, packed.pickled).result()
                    self._loaded_name, self._first_size = packed.name, 0
                outcome, size = self._train(packed, config, seed, cutoffs)
                self._first_size = self._first_size or size
                if size - self._first_size > MAX_GROWTH_BYTES:
                    self._kill()
                return outcome
            except TimeoutError:
                self._kill()
                assert packed.time_limit is not None
                return timed_out(packed.time_limit)
            except BrokenExecutor:
                self._kill()
        return Outcome(None, time.perf_counter() - start, reason=f"the worker process died {ATTEMPTS} times")

    def _train(
        self, packed: PackedObjective, config: dict[str, Any], seed: int, cutoffs: Cutoffs | None
    ) -> tuple[Outcome, int]:
        """The outcome, and the size of the process after it."""
        limit = packed.time_limit
        ended: tuple[Outcome, int] | None = self._submit(_begin, config, seed, packed.cpu_time).result(limit)
        return ended or self._submit(_follow, cutoffs, packed.cpu_time, limit).result(limit and limit + GRACE_SECONDS)

    def _submit(self, *call: Any) -> Any:
        with self._lock:
            if self._closed:
                raise CancelledError
            if self._executor is None:
                # The workers of multiprocessing.Pool and of Dask are daemons, which may have no children, lest those
                # be orphaned. Ours end with their parent.
                multiprocessing.current_process().daemon = False
                # By name, the context would be that of joblib's copy of loky, and each child would import joblib.
                self._executor = loky.ProcessPoolExecutor(
                    1, context=LokyContext(), initializer=_start, initargs=(os.getpid(),), env=ENVIRONMENT
                )
            return self._executor.submit(*call)

    def _kill(self) -> None:
        with self._lock:
            if self._executor is not None:
                self._executor.shutdown(kill_workers=True)
            self._executor, self._loaded_name = None, ""

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._kill()


_objectives: list[Objective] = []
_begun: list[Steps] = []


def _start(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle; it is no failed trial.
    loky.process_executor._MAX_MEMORY_LEAK_SIZE = math.inf  # loky would take large data for a leak.

    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        for child in psutil.Process().children(recursive=True):
            child.kill()
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def _unpack(pickled: bytes) -> None:
    _objectives.clear()
    try:
        _objectives.append(shipping.loads(pickled))
    except Exception as error:
        raise SearchError(f"A worker cannot load the objective: {type(error).__name__}: {error}") from error


def _begin(config: dict[str, Any], seed: int, cpu_time: bool) -> tuple[Outcome, int] | None:
    """``None`` if the objective is a generator, which then waits for :func:`_follow`."""
    if isinstance(begun := begin(_objectives[0], config, seed, cpu_time), Outcome):
        return begun, psutil.Process().memory_info().rss
    _begun.append(begun)
    return None


def _follow(cutoffs: Cutoffs | None, cpu_time: bool, time_limit: float | None) -> tuple[Outcome, int]:
    return follow(_begun.pop(), cutoffs, cpu_time, time_limit), psutil.Process().memory_info().rss

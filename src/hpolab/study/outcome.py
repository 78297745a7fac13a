"""Call an objective once. Workers import this, so it imports nothing heavy."""

import copy
import math
import time
import traceback
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from hpolab.study.machine import machine_id

Objective = Callable[[dict[str, Any], int], Any]
"""Takes a configuration and a seed. Returns a result, or a generator that yields one after each step."""


@dataclass(frozen=True)
class Outcome:
    """A value of ``None`` is a failure, for ``reason``."""

    value: float | None
    train_seconds: float
    metrics: dict[str, Any] = field(default_factory=dict)
    reason: str = ""
    machine: str = ""
    traceback: str = field(default="", compare=False)
    """Of the error that made it fail. No journal keeps it."""
    step_values: tuple[float, ...] = ()
    step_seconds: tuple[float, ...] = ()
    """What a generator yielded after each step, and what each step took."""
    stopped: bool = False
    """Whether the generator was closed before its end. ``value`` is then the last that it yielded."""


class Cutoffs(NamedTuple):
    """When to stop a trial. It is plain data, so a worker applies it without asking the optimizer."""

    worst: Mapping[int, float]
    """By step, from 1: the highest value, times ``sign``, with which the trial goes on."""
    sign: int = 1

    def stop(self, step: int, value: float) -> bool:
        return self.sign * value > self.worst.get(step, math.inf)


class Steps(NamedTuple):
    """The generator that an objective returned, and the seconds that the call took."""

    generator: Generator[Any, None, Any]
    seconds: float


def evaluate(
    objective: Objective, config: dict[str, Any], seed: int, cutoffs: Cutoffs | None = None, cpu_time: bool = False
) -> Outcome:
    begun = begin(objective, config, seed, cpu_time)
    return begun if isinstance(begun, Outcome) else follow(begun, cutoffs, cpu_time)


def begin(objective: Objective, config: dict[str, Any], seed: int, cpu_time: bool) -> Outcome | Steps:
    clock = time.process_time if cpu_time else time.perf_counter
    config = copy.deepcopy(config)  # The objective may change a list, or fit an estimator, that is a choice.
    start = clock()
    try:
        returned = objective(config, seed)
        if isinstance(returned, Generator):
            return Steps(returned, clock() - start)
        outcome = _read(returned, clock() - start)
    except (Exception, SystemExit) as error:
        outcome = _failure(error, clock() - start)
    return replace(outcome, machine=machine_id())


def follow(steps: Steps, cutoffs: Cutoffs | None, cpu_time: bool, time_limit: float | None = None) -> Outcome:
    """Take the steps, until they end, fail, miss a cutoff or outlast the limit. The generator is then closed."""
    clock = time.process_time if cpu_time else time.perf_counter
    deadline = time.perf_counter() - steps.seconds + (time_limit or math.inf)
    outcome = Outcome(None, 0.0, reason="the objective yielded nothing")
    values: list[float] = []
    seconds: list[float] = []
    start, is_measured, unfinished = clock() - steps.seconds, True, 0.0
    try:
        with closing(steps.generator):
            for yielded in steps.generator:
                now = clock()
                outcome = _read(yielded, now - start)
                start, is_measured = now, not (isinstance(yielded, Mapping) and "train_seconds" in yielded)
                if outcome.value is None:
                    unfinished = outcome.train_seconds
                    break
                values.append(outcome.value)
                seconds.append(outcome.train_seconds)
                if time_limit and time.perf_counter() > deadline:
                    outcome = timed_out(time_limit)
                    break
                if cutoffs and cutoffs.stop(len(values), values[-1]):
                    outcome = replace(outcome, stopped=True, reason=f"stopped early, after step {len(values)}")
                    break
    except (Exception, SystemExit) as error:
        outcome = _failure(error, 0.0)
    if is_measured:
        unfinished += clock() - start
    curve: dict[str, Any] = {"step_values": tuple(values), "step_seconds": tuple(seconds)}
    return replace(outcome, train_seconds=sum(seconds) + unfinished, machine=machine_id(), **curve)


def timed_out(time_limit: float) -> Outcome:
    return Outcome(None, time_limit, reason=f"stopped at the time limit of {time_limit:g} s")


def _failure(error: BaseException, seconds: float) -> Outcome:
    return Outcome(None, seconds, reason=f"{type(error).__name__}: {error}", traceback=traceback.format_exc())


def _read(returned: Any, seconds: float) -> Outcome:
    metrics = dict(returned) if isinstance(returned, Mapping) else {"value": returned}
    if not hasattr(metrics.get("value"), "__float__"):
        raise TypeError(
            f"the objective must return a number, or a mapping with one as 'value', not {returned!r:.200}. "
            "A generator must yield the same."
        )
    value = float(metrics.pop("value"))
    seconds = float(metrics.pop("train_seconds", seconds))
    if not 0 <= seconds < math.inf:
        raise ValueError(f"the objective returned train_seconds = {seconds}")
    if not math.isfinite(value):
        return Outcome(None, seconds, _as_json(metrics), f"the objective returned {value}")
    return Outcome(value, seconds, _as_json(metrics))


def _as_json(value: Any) -> Any:
    """A metric as a journal gives it back, so that a resumed study equals an unbroken one."""
    match value.tolist() if hasattr(value, "tolist") else value:
        case float() as number:
            return number if math.isfinite(number) else None
        case None | int() | str() as scalar:
            return scalar
        case Mapping() as mapping:
            return {str(name): _as_json(item) for name, item in mapping.items()}
        case list() | tuple() as items:
            return [_as_json(item) for item in items]
    return repr(value)

"""Call an objective once. Workers import this, so it imports nothing heavy."""

import copy
import math
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from hpolab.study.machine import machine_id

Objective = Callable[[dict[str, Any], int], Any]
"""Takes a configuration and a seed."""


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


def evaluate(objective: Objective, config: dict[str, Any], seed: int, cpu_time: bool = False) -> Outcome:
    clock = time.process_time if cpu_time else time.perf_counter
    config = copy.deepcopy(config)  # The objective may change a list, or fit an estimator, that is a choice.
    start = clock()
    try:
        returned = objective(config, seed)
        outcome = _read(returned, clock() - start)
    except (Exception, SystemExit) as error:
        reason = f"{type(error).__name__}: {error}"
        outcome = Outcome(None, clock() - start, reason=reason, traceback=traceback.format_exc())
    return replace(outcome, machine=machine_id())


def _read(returned: Any, seconds: float) -> Outcome:
    metrics = dict(returned) if isinstance(returned, Mapping) else {"value": returned}
    if not hasattr(metrics.get("value"), "__float__"):
        raise TypeError(f"the objective must return a number, or a mapping with one as 'value', not {returned!r:.200}")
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

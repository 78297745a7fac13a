"""The ablation path (Shan's "subtraction analysis"): from a default to the best, one change at a time."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from hpolab.optimizers.space import Config, Dimension, Space


class AblationPath(NamedTuple):
    steps: pd.DataFrame
    reverse: pd.DataFrame
    """From the best back to the start, each time by the change that loses least."""
    moved: Config
    """Where the start lay outside the space, the values that took the place of its own."""


def walk(
    values: Callable[[list[Config]], list[float]],
    space: Space,
    start: Config,
    goal: Config,
    max_steps: int,
) -> AblationPath:
    inside = {name: _nearest(space.by_name[name], start.get(name, value)) for name, value in goal.items()}
    moved = {name: value for name, value in inside.items() if name in start and value != start[name]}
    forth = ablation_path(values, inside, goal, max_steps)
    return AblationPath(forth, ablation_path(values, goal, inside, max_steps), moved)


def _nearest(dimension: Dimension, value: Any) -> Any:
    if not dimension.choices:
        return min(max(value, dimension.parameter.lower), dimension.parameter.upper)
    if value in dimension.choices:
        return value
    numbers = [choice for choice in dimension.choices if isinstance(choice, int | float)]
    if numbers and value is None:  # No limit is nearest to the highest one.
        return max(numbers)
    if numbers and isinstance(value, int | float):
        return min(numbers, key=lambda number: math.fabs(number - value))
    return dimension.choices[0]


def ablation_path(
    values: Callable[[list[Config]], list[float]], start: Config, goal: Config, max_steps: int = 100
) -> pd.DataFrame:
    """At each step, train every remaining single change, and keep the best.

    A row per step: the parameter, its two settings, the value reached, and the step's share of the whole gain.
    After ``max_steps``, a last step makes all remaining changes at once.
    """
    current = dict(start)
    steps = [{"parameter": "(start)", "from": "", "to": "", "value": values([current])[0]}]
    while changes := [name for name in goal if current[name] != goal[name]]:
        if len(steps) > max_steps and len(changes) > 1:
            steps.append({"parameter": "(the rest)", "from": "", "to": "", "value": values([goal])[0]})
            break
        reached = dict(zip(changes, values([current | {name: goal[name]} for name in changes]), strict=True))
        name = min(changes, key=reached.__getitem__)
        steps.append(
            {"parameter": name, "from": as_text(current[name]), "to": as_text(goal[name]), "value": reached[name]}
        )
        current[name] = goal[name]
    path = pd.DataFrame(steps).rename_axis("step")
    gain = path["value"].iloc[0] - path["value"].iloc[-1]
    return path.assign(share=-path["value"].diff() / (gain or float("nan")))


def as_text(setting: object) -> str:
    return f"{setting:.4g}" if isinstance(setting, float) else str(setting)

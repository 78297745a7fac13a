"""The ablation path (Shan's "subtraction analysis"): from a default to the best, one change at a time."""

from collections.abc import Callable

import pandas as pd

from hpolab.optimizers.space import Config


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
        steps.append({"parameter": name, "from": _text(current[name]), "to": _text(goal[name]), "value": reached[name]})
        current[name] = goal[name]
    path = pd.DataFrame(steps).rename_axis("step")
    gain = path["value"].iloc[0] - path["value"].iloc[-1]
    return path.assign(share=-path["value"].diff() / (gain or float("nan")))


def _text(setting: object) -> str:
    return f"{setting:.4g}" if isinstance(setting, float) else str(setting)

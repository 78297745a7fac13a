"""The searches that a notebook's settings ask for."""

from typing import Any

from hpolab.lab.settings import SearchSettings
from hpolab.study.queues import Plan


def repeated(settings: SearchSettings, optimizer: str, label: str = "", **options: Any) -> list[Plan]:
    """A search per repeat. The seed is the repeat's number, so optimizers share each initial design."""
    options = {"n_initial": settings.n_initial, **options}
    return [
        Plan(optimizer, settings.budget, seed, options=options, workers=settings.parallel_trials, label=label)
        for seed in range(settings.repeats)
    ]

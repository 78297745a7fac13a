"""Compare optimizers on one objective, as the papers do: over seeds, from shared starts, with intervals."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import pandas as pd
from ConfigSpace import ConfigurationSpace

from hpolab.analysis import rivals
from hpolab.errors import InputError, unknown
from hpolab.optimizers import name_of
from hpolab.optimizers.backend import Backend
from hpolab.optimizers.space import Config, Space
from hpolab.study import failures
from hpolab.study.queues import MAX_WORKERS, Plan, check_whole_number, table_of_searches
from hpolab.study.running import Runner

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_SEEDS = 1000

Optimizers = Sequence[str | type[Backend]] | Mapping[str, str | type[Backend]]


@dataclass(frozen=True)
class Comparison:
    """What :func:`hpolab.compare` returns. Its methods import the drawing libraries on use."""

    trials: pd.DataFrame = field(repr=False)
    maximize: bool = False
    shared_starts: bool = True

    def summary(self) -> pd.DataFrame:
        """A row per optimizer, the best first: the mean of its searches' best values, with a 95% interval."""
        return rivals.summary(self.trials, self.maximize)

    def verdicts(self) -> pd.DataFrame:
        """A row per pair of optimizers: by how much the better one leads, and whether the seeds support that."""
        return rivals.verdicts(self.trials, self.maximize)

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """The best value so far, against trials and against seconds. ``path`` saves it too."""
        from hpolab.reporting import study_figures

        return study_figures.handed_over(study_figures.race(self.trials, self.maximize), path)

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write one HTML file that needs no other, and return its path."""
        from hpolab.reporting import study_pages

        return study_pages.comparison(path, self.trials, self.maximize, self.shared_starts)


def compare(
    objective: Callable[[Config], Any],
    space: ConfigurationSpace,
    optimizers: Optimizers,
    budget: int = 50,
    seeds: int | Iterable[int] = 10,
    journal: str | os.PathLike[str] | None = None,
    *,
    maximize: bool = False,
    shared_starts: bool = True,
    initial: Sequence[Mapping[str, Any]] | None = None,
    options: Mapping[str, Mapping[str, Any]] | None = None,
    workers: int = 1,
    time_limit: float | None = None,
    scheduler: str | None = None,
    version: str | None = None,
    progress: bool | None = None,
) -> Comparison:
    """Run a search by each optimizer with each seed. The other arguments are those of :func:`hpolab.search`.

    :param optimizers: names and subclasses of ``Backend``, or a mapping from your own labels to them.
    :param seeds: how many, counted from 0, or the seeds themselves.
    :param journal: a folder, which gets a journal for each search.
    :param shared_starts: with one seed, all begin with the same trials, even an optimizer that has a start of its own.
    :param options: each optimizer's settings, by its label.
    :param workers: how many trials are in training at a time, each of another search. It changes no result.
    """
    labelled, options, checked = _labelled(optimizers), options or {}, Space(space)
    for label in options.keys() - labelled.keys():
        raise unknown("optimizer in options", label, labelled)
    seeds = _listed(seeds)
    plans = [
        Plan(
            optimizer,
            budget,
            seed,
            list(initial or ()),
            options.get(label, {}),
            label=label,
            maximize=maximize,
            shared_start=shared_starts,
        )
        for label, optimizer in labelled.items()
        for seed in seeds
    ]
    workers = check_whole_number("workers", workers, 1, MAX_WORKERS)
    folder = None if journal is None else Path(journal).expanduser().resolve()

    def file_of(plan: Plan, folder: Path) -> Path:
        return folder / f"{quote(plan.name, safe='')}-seed{plan.seed}.jsonl"

    with Runner(objective, checked, workers, time_limit, scheduler, version) as runner:
        for plan in plans:
            runner.add(plan, folder and file_of(plan, folder))
        try:
            runner.run(progress)
        except KeyboardInterrupt as interrupt:
            kept = str(folder or runner.rescue(file_of))
            interrupt.add_note(f"The finished trials are kept. The same call with journal={kept!r} goes on from them.")
            raise
    failures.tell(runner.trials())
    return Comparison(table_of_searches(runner.searches), maximize, shared_starts)


def _labelled(optimizers: Optimizers) -> dict[str, str | type[Backend]]:
    if isinstance(optimizers, str) or not isinstance(optimizers, Iterable) or not optimizers:
        raise InputError(f'optimizers must be a list, such as ["smac", "random"], not {optimizers!r}.')
    if isinstance(optimizers, Mapping):
        return {str(label): optimizer for label, optimizer in optimizers.items()}
    labels = list(map(name_of, optimizers))
    if repeated := [label for label in labels if labels.count(label) > 1]:
        raise InputError(f"Two optimizers are called {repeated[0]!r}. Give a dict from your own labels to optimizers.")
    return dict(zip(labels, optimizers, strict=True))


def _listed(seeds: int | Iterable[int]) -> list[int]:
    if not isinstance(seeds, Iterable):
        return list(range(check_whole_number("seeds", seeds, 1, MAX_SEEDS)))
    listed = list(seeds)
    if not 0 < len(set(listed)) == len(listed) <= MAX_SEEDS:
        raise InputError(f"seeds must be from 1 to {MAX_SEEDS:,} different numbers, not {listed!r:.200}.")
    return listed

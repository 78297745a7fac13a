"""A study's results: its trials, its figures and its report. They need no objective."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from hpolab.errors import InputError, JournalError
from hpolab.optimizers.space import Config, Space
from hpolab.study import journal as journals
from hpolab.study.queues import best_of
from hpolab.study.running import journal_file
from hpolab.study.trial import Trial, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Study:
    """What :func:`hpolab.search` and :func:`hpolab.load` return. Its methods import the drawing libraries on use."""

    best_config: Config
    best_value: float
    trials: pd.DataFrame = field(repr=False)
    optimizer: str = ""
    maximize: bool = False
    journal: Path | None = field(default=None, repr=False)
    space: dict[str, Any] = field(default_factory=dict, repr=False)
    """As a journal describes it."""
    recorded: Sequence[Trial] = field(default=(), repr=False)

    @classmethod
    def of(
        cls, trials: Sequence[Trial], space: dict[str, Any], optimizer: str, maximize: bool, journal: Path | None
    ) -> Self:
        best = best_of(trials, maximize)
        assert best.outcome.value is not None
        return cls(
            dict(best.job.config), best.outcome.value, table(trials), optimizer, maximize, journal, space, trials
        )

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """The history of the search, and the value against each hyper-parameter. ``path`` saves it too."""
        from hpolab.reporting import study_figures

        figure = study_figures.overview(self.trials, *self._coordinates(), self.maximize)
        return study_figures.handed_over(figure, path)

    def importance(self) -> "pd.Series[float]":
        """Each hyper-parameter's share of the variation in the value, the largest first, by functional ANOVA."""
        from hpolab.analysis.study_importance import importance

        coordinates, space = self._coordinates()
        return importance(coordinates, self.trials["value"], space, self.maximize)

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write one HTML file that needs no other, and return its path."""
        from hpolab.reporting import study_pages

        return study_pages.study(
            path, self.trials, *self._coordinates(), self.importance(), self.optimizer, self.maximize
        )

    def _coordinates(self) -> tuple[pd.DataFrame, Space]:
        """The vector of each trial that succeeded, and the space of those vectors."""
        space = Space.from_description(self.space)
        succeeded = [trial.job for trial in self.recorded if trial.status == "ok"]
        vectors = [
            space.vector({name: space.by_name[name].accept(v) for name, v in job.config.items()}) for job in succeeded
        ]
        return pd.DataFrame(vectors, [job.number for job in succeeded], list(space.by_name)), space


def load(journal: str | os.PathLike[str]) -> Study:
    """The study in a journal, finished or not. A choice is as JSON has it: a tuple has become a list."""
    path = journal_file(journal)
    if not path.exists():
        raise JournalError(f"There is no journal at {path}.")
    header, lines, _ = journals.read(path)
    if not lines:
        raise JournalError(f"The journal {path} has no trial yet.")
    if "space" not in (study := header["study"]):
        raise InputError(f"The journal {path} is not of a search.")
    by_number = {trial.job.number: trial for trial in lines}  # A failed trial may have been tried again.
    optimizer, maximize = str(study["optimizer"]).partition("#")[0], study.get("direction") == "maximize"
    return Study.of([by_number[number] for number in sorted(by_number)], study["space"], optimizer, maximize, path)

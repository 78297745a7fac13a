"""Run searches of a user's objective: what :func:`hpolab.search` and :func:`hpolab.compare` have in common."""

import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, Self

from hpolab.errors import InputError
from hpolab.optimizers.space import Config, Space
from hpolab.study import loop
from hpolab.study.journal import Journal
from hpolab.study.outcome import Outcome
from hpolab.study.pools import InProcess, open_pool
from hpolab.study.progress import Progress
from hpolab.study.queues import Plan, Search, check_seconds
from hpolab.study.resuming import Watch
from hpolab.study.trial import Job, Trial


def journal_file(given: str | os.PathLike[str]) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"A journal is named by its path, not by {given!r}.")
    path = Path(given).expanduser().resolve()
    return path / "trials.jsonl" if path.is_dir() else path


def _identity(plan: Plan, space: Space) -> dict[str, Any]:
    return plan.identity(space) | {"direction": "maximize" if plan.maximize else "minimize"}


class Runner:
    """Holds the workers and the journals while it is open. ``add`` each search, then ``run`` them side by side."""

    def __init__(
        self,
        objective: Callable[[Config], Any],
        space: Space,
        workers: int,
        time_limit: float | None,
        scheduler: str | None,
        version: str | None,
    ) -> None:
        if not callable(objective):
            raise InputError(f"objective must be a function, not {objective!r}.")
        if not isinstance(version, str | None):
            raise InputError(f'version must be text, such as "2", not {version!r}.')
        check_seconds("time_limit", time_limit)
        self.objective, self.space, self.version = objective, space, version
        self.searches: list[Search] = []
        self._watches: list[Watch] = []
        self._without_seed = lambda config, seed: objective(config)
        in_process = workers == 1 and time_limit is None and scheduler is None
        self._stack = ExitStack()
        self._pool = InProcess() if in_process else open_pool(workers, scheduler, time_limit)
        self._stack.callback(self._pool.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self._stack.close()

    def train(self, job: Job) -> Outcome:
        """Train a stored trial again. It may be of another space."""
        config = self.space.fitting(job.config) or job.config
        return self._pool.submit(self._without_seed, config, job.seed).result()

    def add(self, plan: Plan, path: Path | None, reused: Sequence[Trial] = ()) -> Search:
        journal = watch = None
        if path:
            watch = Watch(self.objective, self.space.describe(), self.version, path)
            journal = Journal(path, _identity(plan, self.space), objective=watch.states[0])
            watch.check(journal, self.train)
        self.searches.append(self._stack.enter_context(closing(Search(plan, self.space, journal, reused))))
        if watch:
            self._watches.append(watch)
            self._stack.callback(watch.note)
            watch.note()
        return self.searches[-1]

    def run(self, progress: bool | None) -> None:
        known = {trial.job.key: trial.outcome for trial in self.trials() if trial.status == "ok"}
        with closing(Progress(self.searches, progress)) as bar:

            def on_trial(trial: Trial, trained: bool) -> None:
                bar.add(trial)
                for watch in self._watches:
                    watch.after_trial(trial, trained)

            loop.run(self._without_seed, self.searches, self._pool, known, on_trial)
        for search in self.searches:
            search.best()  # Raises if no trial has succeeded.

    def rescue(self, file_of: Callable[[Plan, Path], Path]) -> Path:
        """Write journals for searches that had none, into a new temporary folder, and return that."""
        folder = Path(tempfile.mkdtemp(prefix="hpolab-"))
        for search in self.searches:
            journal = Journal(file_of(search.plan, folder), _identity(search.plan, self.space))
            journal.claim()
            journal.append(*search.ordered())
            journal.release()
        return folder

    def trials(self) -> list[Trial]:
        return [trial for search in self.searches for trial in search.ordered()]

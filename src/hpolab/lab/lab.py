"""Run a notebook's searches and evaluations side by side, training only what is not stored."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
from ConfigSpace import ConfigurationSpace
from IPython.core.getipython import get_ipython

from hpolab import paths
from hpolab.analysis import ablation
from hpolab.analysis.trials import best_config, best_seed, config_of, winners
from hpolab.datasets.dataset import Dataset
from hpolab.errors import DataUnavailableError, SearchError
from hpolab.fingerprint import fingerprint
from hpolab.lab import look_up, notebook_file
from hpolab.lab.audit import Audit, workers_for
from hpolab.lab.context import Context
from hpolab.lab.profile import Profile
from hpolab.lab.progress import Progress, Status, Tally
from hpolab.lab.settings import FRESH_SEED, Settings
from hpolab.lab.stage import Stage
from hpolab.lab.store import Store
from hpolab.optimizers.space import Config, Space
from hpolab.study import loop
from hpolab.study.outcome import Cutoffs, Objective, Outcome
from hpolab.study.pools import InProcess, Pool, default_workers, open_pool
from hpolab.study.queues import FixedList, Plan, Search, TrialQueue, seconds_left, table_of_searches
from hpolab.study.trial import Job, Trial, table


class Lab:
    """An objective here takes a configuration and a seed, and its trials are timed in CPU seconds.

    ``looked_up=True`` says that an objective reads a table, so that the seconds it reports are not spent.
    """

    def __init__(self, settings: Settings, data: Dataset[Any]) -> None:
        self.settings, self.data = settings, data
        self.profile = Profile.load(settings.profile)
        self.context = context = Context.current(self.profile)
        self.name = file.name if (file := notebook_file.running()) else settings.notebook or "notebook"
        self.records = paths.records(settings.notebook or self.name)
        self.stages: dict[str, Stage] = {}
        self._store = Store(context.journals / self.name, self.records if context.records else None, data.digest)
        self._progress = Progress(context.progress and context.progress / f"{self.name}.json")
        self._audit = (
            Audit(self._store, settings.audit_tolerance, context) if context.mode in ("audit", "check") else None
        )
        self._workers = context.workers or default_workers()
        self._pool: Pool | None = None
        self._passed_over: tuple[Stage, list[Trial]] | None = None

    @property
    def tally(self) -> Tally:
        """A stage that has run twice counts once."""
        return sum((stage.tally for stage in self.stages.values()), Tally())

    @property
    def looked_up(self) -> bool:
        return any(stage.looked_up for stage in self.stages.values())

    def search(
        self, name: str, objective: Objective, space: ConfigurationSpace, plans: Sequence[Plan], looked_up: bool = False
    ) -> pd.DataFrame:
        """A row per trial of every search, with ``optimizer``, ``seed`` and ``trial`` columns."""
        checked = Space(space)
        with self._stage(name, objective, looked_up) as stage, ExitStack() as stack:
            journal_of = partial(
                self._store.of_search, stage.folder, space=checked, time_limit=self.settings.time_limit
            )
            lacking = [max(min(p.budget, checked.size) - len(journal_of(p).contents().trials), 0) for p in plans]
            self._require_stored(stage, not any(lacking))
            if looked_up:
                unfinished = [plan for plan, count in zip(plans, lacking, strict=True) if count]
                look_up.complete(objective, checked, unfinished, journal_of, self._workers, partial(self._show, name))
            searches = [stack.enter_context(closing(Search(plan, checked, journal_of(plan)))) for plan in plans]
            self._run(stage, searches, newly_looked_up=int(sum(lacking)) if looked_up else 0)
            if self._audit:
                stage.tally += self._audit.replay(name, checked, searches)
                self._train_again(stage, self._audit.of_searches(name, searches))
        return table_of_searches(searches)

    def evaluate(
        self, name: str, objective: Objective, configs: Mapping[str, Config], seeds: Iterable[int]
    ) -> pd.DataFrame:
        """A row per configuration and seed, with ``label`` and ``seed`` columns. None may fail."""
        return self._labelled(name, objective, [(label, configs[label], seed) for seed in seeds for label in configs])

    def evaluate_winners(
        self,
        name: str,
        objective: Objective,
        space: ConfigurationSpace,
        trials: pd.DataFrame,
        rivals: Mapping[str, Config],
    ) -> pd.DataFrame:
        """As :meth:`evaluate`, for the winner of every search and for the ``rivals``, with a fresh seed per repeat."""
        best = winners(trials)
        found = zip(best.index, best["optimizer"], best["seed"].tolist(), strict=True)
        jobs = [(label, config_of(trials, row, space), FRESH_SEED + seed) for row, label, seed in found]
        jobs += [(label, rivals[label], seed) for seed in sorted({seed for *_, seed in jobs}) for label in rivals]
        return self._labelled(name, objective, jobs)

    def _labelled(self, name: str, objective: Objective, jobs: list[tuple[str, Config, int]]) -> pd.DataFrame:
        pairs = [(label, seed) for label, _, seed in jobs]
        with self._stage(name, objective) as stage:
            trials = self._evaluate(stage, [(config, seed) for _, config, seed in jobs])
        for (label, _), trial in zip(pairs, trials, strict=True):
            if trial.outcome.value is None:
                raise SearchError(f"Training the configuration {label!r} failed: {trial.outcome.reason}")
        labels = pd.DataFrame(pairs, columns=["label", "seed"])
        return pd.concat([labels, table(trials).reset_index(drop=True)], axis=1)

    def ablation(
        self,
        search: str,
        space: ConfigurationSpace,
        trials: pd.DataFrame,
        start: Config,
        max_steps: int = 100,
    ) -> ablation.AblationPath:
        """From the point of ``space`` nearest to ``start`` to the best of ``trials``, which stage ``search`` found."""
        searched, seed = self.stages[search], best_seed(trials)
        with self._stage("ablation", searched.objective, searched.looked_up) as stage:

            def values(configs: list[Config]) -> list[float]:
                if stage.looked_up:
                    return [stage.objective(config, seed)["value"] for config in configs]
                trials = self._evaluate(stage, [(config, seed) for config in configs], keep_failures=True)
                return [float("inf") if trial.outcome.value is None else trial.outcome.value for trial in trials]

            return ablation.walk(values, Space(space), start, best_config(trials, space), max_steps)

    def environments(self) -> list[dict[str, Any]]:
        """The machines that began the journals whose trials this notebook has used."""
        stored = [
            one
            for stage in self.stages.values()
            for one in self._store.contents(stage.fingerprint)
            if any(trial.job.key in stage.was_trained for trial in one.trials)
        ]
        return list(
            {repr(one.header["environment"]): one.header["environment"] for one in stored if one.header}.values()
        )

    def close(self) -> None:
        """Free the workers. They start again if there is more to train."""
        if self._pool:
            self._pool.close()
        self._pool = None

    def finish(self) -> None:
        if self._audit and self._passed_over and not (self.tally.trained_again or self.tally.lacked_data):
            stage, trials = self._passed_over  # However long its trials are, no notebook goes unchecked.
            self._train_again(stage, [self._audit.cheap(trials)])
        self.close()
        if self._audit:
            self._audit.conclude()
        if self.context.mode == "record":
            self._store.record()

    @contextmanager
    def _stage(self, name: str, objective: Objective, looked_up: bool = False) -> Iterator[Stage]:
        if shell := get_ipython():
            self.settings.require_current(shell.user_ns)
        before = fingerprint([objective, self.data])
        identity = self._audit.recorded_as(name, before) if self._audit else before
        if self.context.trains and not looked_up:
            self._store.upgrade(
                name, identity, lambda job: self._open_pool().submit(objective, job.config, job.seed).result()
            )
        self.stages[name] = stage = Stage(name, objective, identity, looked_up)
        self._progress.begin()
        try:
            yield stage
        except BaseException:
            self.close()
            raise
        finally:
            if stage.tally.trained and (after := fingerprint([objective, self.data])) != before:
                self._store.refile(
                    identity, after
                )  # The trials wrote to a file that the objective names, such as a log.
                stage.fingerprint = after

    def _require_stored(self, stage: Stage, stored: bool) -> None:
        if not stored and not self.context.trains:
            raise SearchError(
                f"The stored trials of stage {stage.name!r} are incomplete, or its objective has changed. "
                f"`make reproduce PROFILE={self.profile.like or self.profile.name}` trains what is missing, and "
                "`make reproduce PROFILE=quick` runs small searches."
            )

    def _evaluate(self, stage: Stage, pairs: Sequence[tuple[Config, int]], keep_failures: bool = False) -> list[Trial]:
        journal, known = self._store.of_list(stage.folder), self._store.known(stage.fingerprint)
        if keep_failures:
            known = {trial.job.key: trial.outcome for trial in journal.contents().trials} | known
        jobs = [Job(number, dict(config), seed) for number, (config, seed) in enumerate(pairs)]
        stored = {job.number: Trial(job, known[job.key]) for job in jobs if job.key in known}
        self._require_stored(stage, len(stored) == len(jobs))
        with closing(FixedList(jobs, stored, journal)) as queue:
            self._run(stage, [queue])
        if self._audit:  # A paper's published configurations are always trained again, each with its first seed.
            always = [t for t in queue.ordered() if stage.name == "published" and t.job.seed == jobs[0].seed]
            self._train_again(stage, sample := always or self._audit.choose(stage.name, queue.ordered()))
            if jobs and not sample:
                self._passed_over = stage, queue.ordered()
        return queue.ordered()

    def _run(self, stage: Stage, queues: Sequence[TrialQueue], newly_looked_up: int = 0) -> None:
        earlier = list(self.stages.values())[: list(self.stages).index(stage.name)]

        def on_trial(trial: Trial, trained: bool) -> None:
            stage.count(trial, trained, earlier)
            self._show(stage.name, *queues)

        for trial in (trial for queue in queues for trial in queue.ordered()):
            stage.count(trial, False, earlier)
        stage.tally += Tally(read=-newly_looked_up, looked_up=newly_looked_up)
        self._show(stage.name, *queues)
        if any(len(queue.trials) < queue.total for queue in queues):
            loop.run(
                _sendable(stage.objective), queues, self._open_pool(), self._store.known(stage.fingerprint), on_trial
            )
        for queue in queues if self.context.mode == "record" else ():
            assert queue.journal
            self._store.note_use(queue.journal, queue.ordered())

    def _train_again(self, stage: Stage, recorded: list[Trial]) -> None:
        recorded = list({trial.to_json(): trial for trial in recorded}.values())
        recorded.sort(key=lambda trial: -trial.outcome.train_seconds)
        jobs = [_job_to_repeat(trial, number) for number, trial in enumerate(recorded)]
        queue = FixedList(jobs, {}, None, workers_for(recorded))
        objective, pool = _sendable(stage.objective), InProcess() if stage.looked_up else self._open_pool()

        def on_trial(trial: Trial, trained: bool) -> None:
            def with_seed(seed: int) -> Outcome:
                return pool.submit(objective, trial.job.config, seed, trial.job.cutoffs).result()

            assert self._audit
            stage.tally += self._audit.compare(stage.name, recorded[trial.job.number], trial.outcome, with_seed)
            stage.tally += Tally(looked_up_again=1) if stage.looked_up else Tally(trained_again=1)
            self._show(f"check of {stage.name}", queue)

        self._progress.begin()
        self._show(f"check of {stage.name}", queue)
        try:
            loop.run(objective, [queue], pool, {}, on_trial)
        except DataUnavailableError:
            if self.context.mode != "check":
                raise
            stage.tally += Tally(lacked_data=len(recorded))

    def _open_pool(self) -> Pool:
        self._pool = self._pool or open_pool(self._workers, self.context.scheduler, self.settings.time_limit, True)
        return self._pool

    def _show(self, name: str, *queues: TrialQueue) -> None:
        done, total = sum(len(queue.trials) for queue in queues), sum(queue.total for queue in queues)
        if self._progress.is_due(done >= total):
            left = seconds_left(queues)
            status = Status(stage=name, done=done, total=total, stage_seconds_left=left, tally=self.tally)
            self._progress.show(status, self._workers)


def _job_to_repeat(trial: Trial, number: int) -> Job:
    """A trial that was stopped early is stopped again at the same step."""
    cutoffs = Cutoffs({len(trial.outcome.step_values): -math.inf}) if trial.outcome.stopped else None
    return replace(trial.job, number=number, cutoffs=cutoffs)


def _sendable(objective: Objective) -> Objective:
    """A new object each time, so that a pool cannot hold on to code or values that a cell has since changed."""
    return lambda config, seed: objective(config, seed)

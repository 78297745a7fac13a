"""Run a notebook's searches and evaluations side by side, training only what is not stored."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
from ConfigSpace import ConfigurationSpace

from hpolab.datasets.dataset import Dataset
from hpolab.errors import SearchError
from hpolab.fingerprint import fingerprint
from hpolab.lab import look_up
from hpolab.lab.audit import Audit
from hpolab.lab.context import Context
from hpolab.lab.progress import Progress, Status, Tally
from hpolab.lab.settings import Profile, Settings
from hpolab.lab.store import Store
from hpolab.optimizers.space import Config, Space
from hpolab.study import loop
from hpolab.study.outcome import Objective, Outcome
from hpolab.study.pools import Pool, default_workers, open_pool
from hpolab.study.queues import FixedList, Plan, Search, TrialQueue
from hpolab.study.trial import Job, Trial, table


class Lab:
    """An objective here takes a configuration and a seed, and its trials are timed in CPU seconds.

    ``stage`` names a call in the progress line, and the folder of its journals.
    """

    def __init__(self, settings: Settings, data: Dataset[Any], audit_tolerance: float = 0.01) -> None:
        self.settings, self.data = settings, data
        self.profile = Profile.load(settings.profile)
        self.context = context = Context.current(self.profile)
        name = settings.notebook
        self.tally = Tally()
        self.looked_up = False
        """Whether the latest searches read the landscape."""
        self._store = Store(context.journals / name, context.records and context.records / name, data.digest)
        self._progress = Progress(context.progress and context.progress / f"{name}.json")
        self._audit = None
        if context.mode == "audit":
            self._audit = Audit(self._store.journals, audit_tolerance, context.audit_seed, context.adopt)
        self._workers = context.workers or default_workers()
        self._pool: Pool | None = None
        self._trained: dict[str, dict[str, bool]] = {}

    def search(
        self,
        stage: str,
        objective: Objective,
        space: ConfigurationSpace,
        plans: Sequence[Plan],
        looked_up: bool = False,
    ) -> pd.DataFrame:
        """A row per trial of every search, with ``optimizer``, ``seed`` and ``trial`` columns.

        ``looked_up`` says that the objective reads a table, so that the seconds it reports are not spent.
        """
        checked, identity, self.looked_up = Space(space), self._identify(stage, objective), looked_up
        journal_of = partial(self._store.of_search, f"{stage}-{identity}", space=checked)
        lacking = [min(plan.budget, checked.size) - len(journal_of(plan).contents().trials) for plan in plans]
        unfinished = [plan for plan, count in zip(plans, lacking, strict=True) if count > 0]
        self._require_stored(stage, not unfinished)
        if looked_up:
            look_up.complete(
                objective, checked, unfinished, journal_of, self._workers, partial(self._show_searches, stage)
            )
        with ExitStack() as stack:
            studies = [stack.enter_context(closing(Search(plan, checked, journal_of(plan)))) for plan in plans]
            if looked_up:
                self._count_looked_up(stage, identity, studies, int(sum(max(count, 0) for count in lacking)))
            else:
                self._run(stage, objective, identity, studies)
        winners = [study.best() for study in studies]
        self._check(stage, objective, winners, [trial for study in studies for trial in study.ordered()], looked_up)
        keys = [(plan.label or plan.optimizer, plan.seed) for plan in plans]
        tables = [table(study.ordered()) for study in studies]
        return pd.concat(tables, keys=keys, names=["optimizer", "seed", "trial"]).reset_index()

    def evaluate(
        self, stage: str, objective: Objective, configs: Mapping[str, Config], seeds: Iterable[int]
    ) -> pd.DataFrame:
        """A row per configuration and seed, with ``label`` and ``seed`` columns. None may fail."""
        pairs = [(label, seed) for seed in seeds for label in configs]
        trials = self._evaluate(stage, objective, [(configs[label], seed) for label, seed in pairs])
        for (label, _), trial in zip(pairs, trials, strict=True):
            if trial.outcome.value is None:
                raise SearchError(f"Training the configuration {label!r} failed: {trial.outcome.reason}")
        labels = pd.DataFrame(pairs, columns=["label", "seed"])
        return pd.concat([labels, table(trials).reset_index(drop=True)], axis=1)

    def values(self, stage: str, objective: Objective, configs: Sequence[Config], seed: int = 0) -> list[float]:
        """The value of each configuration, infinite for a failure."""
        trials = self._evaluate(stage, objective, [(config, seed) for config in configs], keep_failures=True)
        return [float("inf") if trial.outcome.value is None else trial.outcome.value for trial in trials]

    def environments(self) -> list[dict[str, Any]]:
        """The machines that began this notebook's journals."""
        found = [one for identity in self._trained for one in self._store.environments(identity)]
        return list({repr(one): one for one in found}.values())

    def close(self) -> None:
        """Free the workers. They start again if there is more to train."""
        if self._pool:
            self._pool.close()
        self._pool = None

    def finish(self) -> None:
        self.close()
        if self._audit:
            self._audit.conclude()

    def _identify(self, stage: str, objective: Objective) -> str:
        identity = fingerprint([objective, self.data])
        return self._audit.recorded_as(stage, identity) if self._audit else identity

    def _require_stored(self, stage: str, stored: bool) -> None:
        if not stored and self.context.mode != "train":
            raise SearchError(
                f"The stored trials of stage {stage!r} are incomplete, or its objective has changed. "
                f"`make reproduce PROFILE={self.profile.name}` trains what is missing."
            )

    def _evaluate(
        self,
        stage: str,
        objective: Objective,
        pairs: Sequence[tuple[Config, int]],
        keep_failures: bool = False,
    ) -> list[Trial]:
        identity = self._identify(stage, objective)
        journal = self._store.of_list(f"{stage}-{identity}")
        known = self._store.known(identity)
        if keep_failures:
            known = {trial.job.key: trial.outcome for trial in journal.contents().trials} | known
        jobs = [Job(number, dict(config), seed) for number, (config, seed) in enumerate(pairs)]
        stored = {job.number: Trial(job, known[job.key]) for job in jobs if job.key in known}
        self._require_stored(stage, len(stored) == len(jobs))
        with closing(FixedList(jobs, stored, journal)) as queue:
            self._run(stage, objective, identity, [queue])
        self._check(stage, objective, [], queue.ordered())
        return queue.ordered()

    def _run(self, stage: str, objective: Objective, identity: str, queues: Sequence[TrialQueue]) -> None:
        trained_here = self._trained.setdefault(identity, {})

        def count(trial: Trial, trained: bool) -> None:
            is_new = trial.job.key not in trained_here
            kind = "trained" if trained else "shared" if trained_here.get(trial.job.key) else "read"
            seconds = trial.job.suggest_seconds + is_new * trial.outcome.train_seconds
            self.tally += Tally(**{kind: 1}, cpu_seconds=seconds)
            trained_here.setdefault(trial.job.key, trained)

        def on_trial(trial: Trial, trained: bool) -> None:
            count(trial, trained)
            self._show(stage, *queues)

        for queue in queues:
            for trial in queue.ordered():
                count(trial, trained=False)
        self._show(stage, *queues)
        if any(len(queue.trials) < queue.total for queue in queues):
            self._train(objective, queues, self._store.known(identity), on_trial)

    def _show_searches(self, stage: str, searches: TrialQueue) -> None:
        """Their time joins the tally when all have ended, but the estimate of what is left needs it now."""
        self._show(stage, searches, spent=sum(search.outcome.train_seconds for search in searches.ordered()))

    def _count_looked_up(self, stage: str, identity: str, queues: Sequence[TrialQueue], new: int) -> None:
        self._trained.setdefault(identity, {})
        seconds = [trial.job.suggest_seconds for queue in queues for trial in queue.ordered()]
        self.tally += Tally(read=len(seconds) - new, looked_up=new, cpu_seconds=sum(seconds))
        self._show(stage, *queues)

    def _check(
        self, stage: str, objective: Objective, winners: list[Trial], trials: list[Trial], looked_up: bool = False
    ) -> None:
        if not self._audit:
            return
        chosen = self._audit.choose(stage, winners, trials)
        queue = FixedList([replace(trial.job, number=number) for number, trial in enumerate(chosen)], {}, None)

        def on_trial(trial: Trial, trained: bool) -> None:
            assert self._audit
            self._audit.compare(stage, chosen[trial.job.number], trial.outcome)
            self.tally += Tally(looked_up=trained) if looked_up else Tally(trained=trained)
            self._show(f"audit of {stage}", queue)

        self._show(f"audit of {stage}", queue)
        self._train(objective, [queue], {}, on_trial)

    def _train(
        self, objective: Objective, queues: Sequence[TrialQueue], known: dict[str, Outcome], on_trial: Any
    ) -> None:
        self._pool = self._pool or open_pool(self._workers, self.context.scheduler, self.settings.time_limit, True)
        try:
            # A new object each time: the pool must not hold on to code or values that a cell has since changed.
            loop.run(lambda config, seed: objective(config, seed), queues, self._pool, known, on_trial)
        except BaseException:
            self.close()
            raise

    def _show(self, stage: str, *queues: TrialQueue, spent: float = 0.0) -> None:
        done, total = sum(len(queue.trials) for queue in queues), sum(queue.total for queue in queues)
        left = sum(queue.seconds_left() for queue in queues)
        tally = self.tally + Tally(cpu_seconds=spent)
        status = Status(stage=stage, done=done, total=total, stage_seconds_left=left, tally=tally)
        self._progress.show(status, self._workers)

"""A trial, its line in a journal, and the tidy table of many."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from hpolab.optimizers.space import Config, key
from hpolab.study.outcome import Cutoffs, Outcome

COLUMNS = ("value", "status", "train_seconds", "suggest_seconds", "origin", "reason")


@dataclass(frozen=True)
class Job:
    """A trial that is yet to be trained."""

    number: int
    config: Config
    seed: int
    origin: str = "given"
    suggest_seconds: float = 0.0
    cutoffs: Cutoffs | None = field(default=None, compare=False)

    @property
    def key(self) -> str:
        """Two jobs of one objective with the same key give the same outcome."""
        return key([self.config, self.seed, self.cutoffs] if self.cutoffs else [self.config, self.seed])


@dataclass(frozen=True)
class Trial:
    job: Job
    outcome: Outcome
    elapsed: float | None = field(default=None, compare=False)
    """In a search with a limit of seconds: how many of them had passed when this trial ended."""

    @property
    def status(self) -> str:
        if self.outcome.value is None:
            return "failed"
        return "stopped" if self.outcome.stopped else "ok"

    def fields(self) -> dict[str, Any]:
        job, outcome = self.job, self.outcome
        values = outcome.value, self.status, outcome.train_seconds, job.suggest_seconds, job.origin, outcome.reason
        return dict(zip(COLUMNS, values, strict=True))

    def to_json(self) -> str:
        job, outcome = self.job, self.outcome
        line = {"trial": job.number, "config": job.config, "seed": job.seed}
        line |= {} if self.elapsed is None else {"elapsed": self.elapsed}
        if outcome.step_values:
            line |= {"step_values": outcome.step_values, "step_seconds": outcome.step_seconds}
        return key(line | self.fields() | {"metrics": outcome.metrics, "machine": outcome.machine})

    @classmethod
    def from_json(cls, line: dict[str, Any]) -> Self:
        job = Job(line["trial"], dict(line["config"]), line["seed"], line["origin"], line["suggest_seconds"])
        details = dict(line["metrics"]), line["reason"], line["machine"]
        outcome = Outcome(
            line["value"],
            line["train_seconds"],
            *details,
            step_values=tuple(line.get("step_values", ())),
            step_seconds=tuple(line.get("step_seconds", ())),
            stopped=line.get("status") == "stopped",
        )
        return cls(job, outcome, line.get("elapsed"))


def table(trials: Iterable[Trial], reserved: Collection[str] = ()) -> pd.DataFrame:
    """A row per trial. A hyper-parameter of mixed types keeps them: ``None`` does not become NaN.

    ``reserved`` are the names of columns to come. A hyper-parameter or a metric of such a name gets a prefix.
    """
    trials = list(trials)
    index = pd.Index([trial.job.number for trial in trials], name="trial")
    configs = pd.DataFrame([trial.job.config for trial in trials], index, dtype=object)
    uniform = [str(name) for name, column in configs.items() if len(set(map(type, column))) == 1]
    configs[uniform] = configs[uniform].infer_objects()
    fields = pd.DataFrame([trial.fields() for trial in trials], index).astype({"value": float})
    metrics = pd.DataFrame([dict(sorted(trial.outcome.metrics.items())) for trial in trials], index)
    if any(steps := [len(trial.outcome.step_values) for trial in trials]):
        fields["steps"], reserved = steps, [*reserved, "steps"]
    configs = configs.rename(columns=lambda name: f"param_{name}" if name in reserved else name)
    taken = {*configs.columns, *COLUMNS, *reserved}
    metrics = metrics.rename(columns=lambda name: f"metric_{name}" if name in taken else name)
    return pd.concat([configs, fields, metrics], axis=1)

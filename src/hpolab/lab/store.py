"""A notebook's stored trials: its journals, in ``<stage>-<objective's fingerprint>/``, and the committed records.

They are the only cache. An edit to an objective gives it a new fingerprint, so nothing in them goes stale.
"""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from hpolab.fingerprint import fingerprint
from hpolab.lab import records
from hpolab.optimizers.space import Space, key
from hpolab.study import journal
from hpolab.study.machine import environment
from hpolab.study.outcome import Outcome
from hpolab.study.queues import Plan
from hpolab.study.resuming import disagreement
from hpolab.study.trial import Job, Trial

IGNORE_BUDGET = {"random", "gp-lcb", "gp-ei", "gp-pi", "smac", "tpe"}
"""Given ``n_initial``, a short search by one of these is the head of a longer one. Any other runs anew per budget."""
OPTIMIZER_VERSIONS = {"frugal": 2}
"""Raise one when that optimizer's suggestions change, so that its stored searches run again."""


class Store:
    def __init__(self, journals: Path, recorded: Path | None, data_digest: str) -> None:
        self._journals, self._recorded, self._data = journals, recorded, {"data": data_digest}
        self._packs: dict[Path, dict[str, journal.Contents]] = {}
        self._used: dict[str, dict[str, dict[str, Trial]]] = {}

    def _record_files(self, pattern: str) -> list[Path]:
        return sorted(self._recorded.glob(pattern + records.SUFFIX)) if self._recorded else []

    def _pack(self, path: Path) -> dict[str, journal.Contents]:
        if path not in self._packs:
            self._packs[path] = {key(contents.header["study"]): contents for contents in records.read(path)}
        return self._packs[path]

    def contents(self, objective: str) -> list[journal.Contents]:
        kept = [journal.read(path) for path in sorted(self._journals.glob(f"*-{objective}/*.jsonl"))]
        return kept + [one for path in self._record_files(f"*-{objective}") for one in self._pack(path).values()]

    def known(self, objective: str) -> dict[str, Outcome]:
        """The outcomes of an objective by job. A failure is not reused: its cause may have passed."""
        trials = (trial for contents in self.contents(objective) for trial in contents.trials)
        return {trial.job.key: trial.outcome for trial in trials if trial.status == "ok"}

    def fingerprints(self, stage: str) -> set[str]:
        """Those under which this stage has anything stored."""
        pattern = f"{stage}-{'?' * 16}"
        return {path.name.split(".")[0][-16:] for path in [*self._journals.glob(pattern), *self._record_files(pattern)]}

    def refile(self, old: str, new: str, records_too: bool = False) -> None:
        for path in [*self._journals.glob(f"*-{old}"), *(self._record_files(f"*-{old}") if records_too else ())]:
            path.rename(path.with_name(path.name.replace(old, new)))

    def upgrade(self, stage: str, objective: str, train: Callable[[Job], Outcome]) -> None:
        """Journals of format 1 have fingerprints of another kind. They are refiled if their trials come out again."""
        if (found := self.fingerprints(stage)) and objective not in found:
            for old in found:
                stored = [journal.read(path) for path in self._journals.glob(f"{stage}-{old}/*.jsonl")]
                usable = [one for one in stored if one.header.get("version") == 1 and one.trials]
                trials = [t for one in usable if one.header["study"]["data"] == self._data["data"] for t in one.trials]
                if any(trial.outcome.value is not None for trial in trials) and not disagreement(trials, train):
                    return self.refile(old, objective)
        return None

    def of_search(self, folder: str, plan: Plan, space: Space, time_limit: float) -> journal.Journal:
        identity = plan.identity(space) | {"workers": plan.workers, "time_limit": time_limit}
        if plan.optimizer not in IGNORE_BUDGET or not plan.options.get("n_initial"):
            identity["budget"] = plan.budget
        if plan.optimizer in OPTIMIZER_VERSIONS:
            identity["optimizer_version"] = OPTIMIZER_VERSIONS[str(plan.optimizer)]
        return self._journal(folder, f"{plan.name}-seed{plan.seed}-{fingerprint(key(identity))[:8]}", identity)

    def of_list(self, folder: str) -> journal.Journal:
        return self._journal(folder, "evaluations", {})

    def _journal(self, folder: str, name: str, identity: dict[str, Any]) -> journal.Journal:
        identity |= self._data
        record = next((self._pack(path).get(key(identity)) for path in self._record_files(folder)), None)
        return journal.Journal(self._journals / folder / f"{name}.jsonl", identity, record)

    def note_use(self, kept: journal.Journal, trials: Sequence[Trial]) -> None:
        """Remember what the notebook's page rests on, for :meth:`record`."""
        header = kept.contents().header or {"format": journal.FORMAT, "environment": environment()}
        header = header | {"version": journal.VERSION, "study": header.get("study", self._data)}
        used = self._used.setdefault(kept.path.parent.name, {}).setdefault(json.dumps(header), {})
        used.update({trial.job.key: trial for trial in trials})

    def record(self) -> None:
        """Replace the notebook's records with exactly the trials that it has used."""
        assert self._recorded
        for folder, journals in self._used.items():
            lines = (line for header, used in journals.items() for line in [header, *map(Trial.to_json, used.values())])
            records.write(self._recorded / f"{folder}{records.SUFFIX}", (f"{line}\n".encode() for line in lines))
        for path in self._record_files("*"):
            if path.name.removesuffix(records.SUFFIX) not in self._used:
                path.unlink()

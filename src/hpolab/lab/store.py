"""A notebook's stored trials: ``<notebook>/<stage>-<objective's fingerprint>/<study>.jsonl``.

The journals are the only cache. An edit to an objective gives it new folders, so nothing in them goes stale.
"""

import hashlib
from pathlib import Path
from typing import Any

from hpolab.optimizers.space import Space, key
from hpolab.study import journal
from hpolab.study.outcome import Outcome
from hpolab.study.queues import Plan


class Store:
    def __init__(self, journals: Path, records: Path | None, data_digest: str) -> None:
        self.journals, self._records, self._data = journals, records, {"data": data_digest}

    def _files(self, objective: str) -> list[Path]:
        roots = filter(None, [self.journals, self._records])
        return [path for root in roots for path in sorted(root.glob(f"*-{objective}/*.jsonl"))]

    def known(self, objective: str) -> dict[str, Outcome]:
        """The outcomes of an objective by job. A failure is not reused: its cause may have passed."""
        trials = (trial for path in self._files(objective) for trial in journal.read(path).trials)
        return {trial.job.key: trial.outcome for trial in trials if trial.outcome.value is not None}

    def environments(self, objective: str) -> list[dict[str, Any]]:
        return [header["environment"] for path in self._files(objective) if (header := journal.read(path).header)]

    def of_search(self, folder: str, plan: Plan, space: Space) -> journal.Journal:
        identity = plan.identity(space) | {"workers": plan.workers}
        study = hashlib.sha256(key(identity).encode()).hexdigest()[:8]
        return self._journal(folder, f"{plan.optimizer}-seed{plan.seed}-{study}", identity)

    def of_list(self, folder: str) -> journal.Journal:
        return self._journal(folder, "evaluations", {})

    def _journal(self, folder: str, name: str, identity: dict[str, Any]) -> journal.Journal:
        path = Path(folder, f"{name}.jsonl")
        return journal.Journal(self.journals / path, identity | self._data, self._records and self._records / path)

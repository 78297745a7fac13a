"""A stage of a notebook, and its count of the trials that were trained, shared or read."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hpolab.lab.progress import Tally
from hpolab.study.outcome import Objective
from hpolab.study.trial import Trial


@dataclass
class Stage:
    """One call in a notebook. Its ``name`` is that of its progress line, and of the folder of its journals."""

    name: str
    objective: Objective
    fingerprint: str
    looked_up: bool
    tally: Tally = field(default_factory=Tally)
    was_trained: dict[str, bool] = field(default_factory=dict)
    machines: set[str] = field(default_factory=set)

    @property
    def folder(self) -> str:
        return f"{self.name}-{self.fingerprint}"

    def count(self, trial: Trial, trained: bool, earlier: Sequence["Stage"]) -> None:
        """A trial's training is paid for once, however many searches, and ``earlier`` stages, share it."""
        key, alike = trial.job.key, [self, *(one for one in earlier if one.fingerprint == self.fingerprint)]
        was_trained = next((one.was_trained[key] for one in alike if key in one.was_trained), None)
        spent = trial.outcome.train_seconds if was_trained is None and not self.looked_up else 0
        kind = "trained" if trained else "shared" if was_trained else "read"
        self.tally += Tally(**{kind: 1}, cpu_seconds=trial.job.suggest_seconds + spent)
        self.was_trained[key] = trained or bool(was_trained)
        self.machines.add(trial.outcome.machine)

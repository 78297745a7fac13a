"""Decide whether a journal's trials are those of the objective as it is now. See docs/journal.md."""

import json
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from hpolab import paths
from hpolab.errors import JournalError
from hpolab.fingerprint import Input, fingerprint, inputs_of
from hpolab.study.journal import Journal
from hpolab.study.outcome import Outcome
from hpolab.study.trial import Job, Trial

State = dict[str, str]
"""The digest of each of an objective's inputs, by its place; or only the ``version`` that the caller gave."""


def disagreement(trials: Sequence[Trial], train: Callable[[Job], Outcome]) -> str:
    """Train the lowest and the highest trial again, and say how one differs from its record. Empty if neither does."""
    scored = sorted((trial.outcome.value or 0.0, place) for place, trial in enumerate(trials) if trial.status == "ok")
    for recorded, place in dict.fromkeys(scored[:1] + scored[-1:]):
        fresh = train(trials[place].job)
        if fresh.value is None or not math.isclose(fresh.value, recorded, rel_tol=1e-6):
            return f"trial {trials[place].job.number} gave {recorded!r}, and now gives {fresh.reason or fresh.value}"
    return ""


class Watch:
    """Follows an objective's inputs through a search. Those that the search itself changes are logs, not settings.

    The journal's header has their first state. If there are more, all stand in a file beside it.
    """

    def __init__(self, objective: Any, choices: Any, version: str | None, journal: Path) -> None:
        self._objective, self._choices, self._version = objective, fingerprint(choices), version
        self._file = journal.with_name(f"{journal.name}.objective")
        self._first: Any = self._look()
        self.states: list[State] = [self._first]
        self._ended = 0

    def _look(self) -> State:
        if self._version is not None:
            return {"version": self._version}
        self._inputs = inputs_of(self._objective) | {"choices": Input("a choice in the space", self._choices)}
        return {place: found.digest for place, found in self._inputs.items()}

    def check(
        self, journal: Journal, train: Callable[[Job], Outcome], advice: str = "Give this study a journal of its own"
    ) -> None:
        """Refuse a journal of another objective."""
        header, trials, _ = journal.contents()
        self._first = header["study"].get("objective") if header else self._first
        if all(trial.outcome.value is None for trial in trials):  # No result could be stale.
            return
        states = [self._first] if isinstance(self._first, dict) else []
        with suppress(OSError, ValueError, KeyError):  # Without that file, the header decides.
            stored = json.loads(self._file.read_text())
            states = stored["states"] if stored["first"] == self._first else states
        if cause := self._difference(states, trials, train):
            raise JournalError(
                f"The journal {journal.path} is of a different objective: {cause}. It is left as it is. {advice}. "
                'If the stored results still hold, vouch for them with a version, such as search(..., version="2").'
            )
        self.states = states + [state for state in self.states if state not in states]

    def after_trial(self, trial: Trial, trained: bool) -> None:
        """A killed search cannot note its last state, so it learns early on which inputs are logs."""
        self._ended += 1
        if self._ended in (1, 10, 100, 1000):
            self.note()

    def note(self) -> None:
        """Keep the state that the inputs are in now."""
        if (state := self._look()) not in self.states:
            self.states.append(state)
        with suppress(OSError):  # A finished journal can be read from a read-only folder.
            if self.states == [self._first]:
                self._file.unlink(missing_ok=True)
            else:
                with paths.replacing(self._file) as scratch:
                    scratch.write_text(json.dumps({"first": self._first, "states": self.states}))

    def _difference(self, states: list[State], trials: list[Trial], train: Callable[[Job], Outcome]) -> str:
        if (vouched := states[-1].get("version") if states else None) is not None:
            return "" if vouched == self._version else f"it has version={vouched!r}, and this call {self._version!r}"
        if self._version is not None:
            return ""
        if not states:  # Format version 1 has a digest that cannot be compared.
            return disagreement(trials, train)
        changed, undecided = [], []
        for place in dict.fromkeys(chain(self._inputs, *states)):
            now = self._inputs.get(place, Input(f"the {place}", ""))
            is_file = place.startswith("file ")  # Other inputs come and go only as what holds them changes.
            seen = {state.get(place, "") for state in states if is_file or place in state}
            if not (is_file or (seen and now.digest)) or now.digest in seen:
                continue
            if len(seen) == 1:
                changed.append(now.name)
            elif not any(map(now.extends, seen)):
                undecided.append(now.name)
        if not changed and not (undecided and disagreement(trials, train)):
            return ""
        return ", ".join(list(dict.fromkeys(changed or undecided))[:5]) + " changed"

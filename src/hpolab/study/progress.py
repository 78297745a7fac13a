"""A progress bar in plain text, for a terminal or for Jupyter."""

import math
import sys
import threading
from collections.abc import Sequence
from typing import Any

from tqdm import tqdm

from hpolab.study.queues import MAX_BUDGET, Search
from hpolab.study.trial import Trial


class _Line(tqdm):  # type: ignore[misc]
    """tqdm would leave a thread running, and its own lock would fix multiprocessing's start method."""

    monitor_interval = 0
    _lock = threading.RLock()


class Progress:
    """Counts the trials of some searches, the stored ones included. ``shown=None`` hides it in a pipe or a file."""

    def __init__(self, searches: Sequence[Search], shown: bool | None) -> None:
        self._searches, self._plan = searches, searches[0].plan
        self._best, self._failed = math.inf, 0
        self._line: Any = None
        in_jupyter = type(sys.stdout).__module__.startswith("ipykernel")
        if shown or (shown is None and (in_jupyter or (sys.stderr and sys.stderr.isatty()))):
            for trial in (trial for search in searches for trial in search.ordered()):
                self._count(trial)
            self._line = _Line(
                desc=self._text(),
                total=1,
                initial=self._share(),
                file=sys.stdout if in_jupyter else sys.stderr,  # Jupyter shows the error stream in red.
                bar_format="{percentage:3.0f}%|{bar:20}| {desc} [{elapsed}<{remaining}]",
                miniters=0,
                smoothing=0,
            )

    def add(self, trial: Trial) -> None:
        if self._line is not None:
            self._count(trial)
            self._line.set_description_str(self._text(), refresh=False)
            self._line.update(self._share() - self._line.n)

    def close(self) -> None:
        if self._line is not None:
            self._line.n = self._share()
            self._line.set_description_str(self._text(), refresh=False)
            self._line.close()
            self._line.fp.flush()

    def _count(self, trial: Trial) -> None:
        self._failed += trial.status == "failed"
        if trial.status == "ok":
            self._best = min(self._best, self._plan.sign * (trial.outcome.value or 0.0))

    def _counts(self) -> tuple[int, int]:
        return sum(len(search.trials) for search in self._searches), sum(search.total for search in self._searches)

    def _share(self) -> float:
        done, total = self._counts()
        of_time = self._searches[0].elapsed() / self._plan.seconds if self._plan.seconds else 0.0
        return min(max(done / total, of_time), 1.0)

    def _text(self) -> str:
        done, total = self._counts()
        parts = [f"{done:,} trials" if total >= MAX_BUDGET else f"{done:,}/{total:,} trials"]
        if self._best < math.inf:
            parts.append(f"best {self._plan.sign * self._best:.6g}")
        if self._failed:
            parts.append(f"{self._failed:,} failed")
        return ", ".join(parts)

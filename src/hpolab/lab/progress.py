"""How far a notebook has come, for the terminal or for the reader in JupyterLab."""

import time
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from hpolab import paths
from hpolab.reporting.names import duration


class Tally(BaseModel):
    """Every trial is trained now, shared with one that was, looked up in a table of scores, or read from a journal."""

    trained: int = 0
    shared: int = 0
    looked_up: int = 0
    read: int = 0
    cpu_seconds: float = 0.0
    """Of all distinct trials and their suggestions, whenever they were computed."""

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(**{name: value + getattr(other, name) for name, value in self})

    def sentence(self) -> str:
        shared = f" {self.shared:,} more repeated a trial of another search." if self.shared else ""
        looked_up = f" {self.looked_up:,} were looked up in the landscape." if self.looked_up else ""
        trained = "1 trial was" if self.trained == 1 else f"{self.trained:,} trials were"
        return f"{trained} trained and {self.read:,} read from stored journals.{shared}{looked_up}"


class Status(BaseModel):
    stage: str = "starting"
    done: int = 0
    total: int = 0
    stage_seconds_left: float = 0.0
    tally: Tally = Tally()

    def __str__(self) -> str:
        if self.done < self.total:
            return f"{self.stage} {self.done}/{self.total}"
        return "drawing" if self.total else self.stage


class Progress:
    def __init__(self, file: Path | None) -> None:
        self._file = file
        self._display: Any = None
        self._shown_at = 0.0

    def begin(self) -> None:
        """A stage gets a line of its own, in the cell that is running now."""
        self._display, self._shown_at = None, 0.0

    def is_due(self, finished: bool) -> bool:
        return finished or time.monotonic() - self._shown_at >= 0.5

    def show(self, status: Status, cores: int) -> None:
        self._shown_at = time.monotonic()
        if self._file:
            with paths.replacing(self._file) as scratch:
                scratch.write_text(status.model_dump_json())
            return
        from IPython.display import DisplayHandle

        left = f"{status}, about {duration(status.stage_seconds_left / cores)} left"
        text = {
            "text/plain": f"{status.stage}: done. So far, {status.tally.sentence()}"
            if status.done >= status.total
            else left
        }
        if self._display is None:
            self._display = DisplayHandle()
            self._display.display(text, raw=True)
        else:
            self._display.update(text, raw=True)

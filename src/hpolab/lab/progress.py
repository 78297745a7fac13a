"""How far a notebook has come, for the terminal or for the reader in JupyterLab."""

import time
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from hpolab import paths
from hpolab.reporting.names import duration, listing


class Tally(BaseModel):
    """Every trial is trained now, shared with one that was, looked up in a table of scores, or read from a journal."""

    trained: int = 0
    shared: int = 0
    looked_up: int = 0
    read: int = 0
    trained_again: int = 0
    looked_up_again: int = 0
    lacked_data: int = 0
    """Recorded trials that a check would have trained again, had it had the raw data."""
    unstable: int = 0
    """Trials that came out otherwise on another kind of machine, and whose records fit other seeds' scores."""
    replayed: int = 0
    parted: int = 0
    """Replayed searches that left their recorded path, on another kind of machine."""
    cpu_seconds: float = 0.0
    """Of all distinct trials and their suggestions, whenever they were computed."""

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(**{name: value + getattr(other, name) for name, value in self})

    def sentence(self) -> str:
        counts = {
            "trained here": self.trained,
            "shared with another search": self.shared,
            "looked up in the table of all forests": self.looked_up,
            "read from stored results": self.read,
        }
        parts = [f"{count:,} {'was' if count == 1 else 'were'} {how}" for how, count in counts.items() if count]
        if len(parts) == 1 and (total := sum(counts.values())) > 1:
            return f"All {total:,} trials were {max(counts, key=counts.__getitem__)}."
        return f"Of the {sum(counts.values()):,} trials, {listing(parts)}." if parts else "There are no trials."

    def checks(self) -> str:
        """What was computed anew to check the records. A mismatch is an error, so all that is counted has agreed."""
        counts = {
            f"{self.trained_again:,} recorded trials were trained again": self.trained_again,
            f"{self.looked_up_again:,} trials were looked up again": self.looked_up_again,
            f"{self.replayed:,} suggestions of the optimizers were replayed": self.replayed,
        }
        done = [text for text, count in counts.items() if count]
        sentences = [f"On this machine, {listing(done)}. All agree with the records."] if done else []
        if self.unstable:
            sentences.append(
                f"For {self.unstable} of the trials, this means only that the recorded score fits those of other "
                "seeds. Another processor rounds differently, and unstable training can then end at another score."
            )
        if self.parted:
            sentences.append(
                f"Of the replayed searches, {self.parted} later took another path, as they may on a processor or with "
                "libraries other than those that made the records."
            )
        if self.lacked_data:
            sentences.append(
                "The raw data was not at hand, so where training needs it, only the searches were replayed."
            )
        return " ".join(sentences)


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
            "text/plain": f"{status.stage}: done. {status.tally.sentence()}" if status.done >= status.total else left
        }
        if self._display is None:
            self._display = DisplayHandle()
            self._display.display(text, raw=True)
        else:
            self._display.update(text, raw=True)

"""The progress line of a run of several notebooks."""

import sys
import time
from pathlib import Path

from hpolab.lab.progress import Status
from hpolab.reporting.names import duration

SECONDS_BETWEEN_LOG_LINES = 20


class ProgressLine:
    """``planned`` is the CPU time that each notebook is expected to take, stored trials included.

    With none planned, the line gives no estimate.
    """

    def __init__(self, folder: Path, planned: dict[str, float], cores: int) -> None:
        self._folder, self._planned, self._cores = folder, dict(planned), cores
        self._start = self._printed_at = time.monotonic()

    def finished(self, notebook: str) -> None:
        del self._planned[notebook]
        self.say(f"{notebook} is done, after {duration(time.monotonic() - self._start)}.")

    def say(self, text: str) -> None:
        self.clear()
        print(text, flush=True)

    def clear(self) -> None:
        if sys.stdout.isatty():
            print("\r\x1b[K", end="")

    def update(self) -> None:
        files = {name: self._folder / f"{name}.json" for name in self._planned}
        running = {name: Status.model_validate_json(file.read_text()) for name, file in files.items() if file.exists()}
        left = 0.0
        for name, planned in self._planned.items():
            status = running.get(name, Status())
            left += max(planned - status.tally.cpu_seconds, status.stage_seconds_left, 10)
        line = f"{duration(time.monotonic() - self._start)} gone"
        if any(self._planned.values()):
            line += f", about {duration(left / self._cores)} left"
        line += "".join(f" | {name[:2]}: {status}" for name, status in running.items())
        if sys.stdout.isatty():
            print(f"\r\x1b[K\x1b[?7l{line}\x1b[?7h", end="", flush=True)  # Without wrapping, so that it stays one line.
        elif time.monotonic() - self._printed_at > SECONDS_BETWEEN_LOG_LINES:
            self._printed_at = time.monotonic()
            print(line, flush=True)

"""The journal: a header line, then a line of JSON for each trial as it ends. See docs/journal.md."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from hpolab import paths
from hpolab.errors import JournalError
from hpolab.optimizers.space import key
from hpolab.study.machine import environment
from hpolab.study.trial import Trial

FORMAT, VERSION = "hpolab-journal", 1


class Contents(NamedTuple):
    header: dict[str, Any]
    trials: list[Trial]
    whole_lines: bytes


def read(path: Path) -> Contents:
    """A last line without its end was torn by a crash, and is no trial."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        content = b""
    except OSError as error:
        raise JournalError(f"The journal {path} cannot be read: {error.strerror}.") from error
    opening = json.dumps({"format": FORMAT})[:-1].encode()
    if not opening.startswith(content[: len(opening)]):
        raise JournalError(f"{path} is not a journal. It is left as it is.")
    whole_lines = content[: content.rfind(b"\n") + 1]
    header: dict[str, Any] = {}
    trials = []
    for number, line in enumerate(whole_lines.splitlines(), 1):
        try:
            if number > 1:
                trials.extend([Trial.from_json(json.loads(line))] if line.strip() else [])
            elif (header := json.loads(line))["version"] != VERSION:
                raise JournalError(f"The journal {path} has format version {header['version']}: upgrade hpolab.")
        except (ValueError, KeyError, TypeError) as error:
            raise JournalError(f"Line {number} of the journal {path} is damaged. Mend or delete that line.") from error
    return Contents(header, trials, whole_lines)


class Journal:
    """The journal of the study that ``identity`` describes. Any other study's is refused, untouched.

    ``record`` is a journal of the same study that is only ever read: this one starts as a copy of it.
    """

    def __init__(self, path: Path, identity: dict[str, Any], record: Path | None = None) -> None:
        self.path, self._record = path, record
        self._identity = {part: json.loads(key(value)) for part, value in identity.items()}
        self._lock = FileLock(f"{path}.lock", blocking=False, thread_local=False)

    def contents(self) -> Contents:
        contents = read(self.path)
        if self._record and len((recorded := read(self._record)).trials) > len(contents.trials):
            contents = recorded
        for part, ours in self._identity.items() if contents.header else ():
            if key(theirs := contents.header["study"].get(part)) != key(ours):
                detail = "its code or the values it uses have changed" if part == "objective" else _change(theirs, ours)
                raise JournalError(
                    f"The journal {self.path} is of a different {part} ({detail}). It is left as it is: "
                    "give this study a journal of its own."
                )
        return contents

    def claim(self) -> list[Trial]:
        """Become the only writer, and return the trials so far."""
        with self._writing():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire()
            except Timeout:
                raise JournalError(f"The journal {self.path} is in use by another run.") from None
            try:
                contents = self.contents()
                header = {"format": FORMAT, "version": VERSION, "study": self._identity}
                start = contents.whole_lines or f"{json.dumps(header | {'environment': environment()})}\n".encode()
                if not self.path.exists() or self.path.read_bytes() != start:
                    with paths.replacing(self.path) as scratch:
                        scratch.write_bytes(start)
            except BaseException:
                self.release()
                raise
        return contents.trials

    def append(self, trial: Trial) -> None:
        with self._writing(), self.path.open("ab") as file:
            file.write(f"{trial.to_json()}\n".encode())
            file.flush()
            os.fsync(file.fileno())

    def release(self) -> None:
        with suppress(OSError):
            self._lock.release()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise JournalError(
                f"The journal {self.path} cannot be written: {error.strerror}. The trials in it are safe, "
                "and the same command will go on from them."
            ) from error


def _change(theirs: Any, ours: Any) -> str:
    if isinstance(theirs, dict) and isinstance(ours, dict):
        return "see " + ", ".join(name for name in theirs | ours if key(theirs.get(name)) != key(ours.get(name)))
    return f"{theirs!r}, not {ours!r}"

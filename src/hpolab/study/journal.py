"""The journal: a header line, then a line of JSON for each trial as it ends. See docs/journal.md."""

import json
import os
import re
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

FORMAT, VERSION = "hpolab-journal", 2
OMITTED = {"direction": "minimize"}
"""What a header means by leaving a part of the study out."""


class Contents(NamedTuple):
    header: dict[str, Any]
    trials: list[Trial]
    whole_lines: bytes


def read(path: Path) -> Contents:
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        content = b""
    except OSError as error:
        raise JournalError(f"The journal {path} cannot be read: {error.strerror}.") from error
    return parse(content, path)


def parse(content: bytes, path: Path) -> Contents:
    """A last line without its end was torn by a crash, and is no trial."""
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
            elif (header := json.loads(line))["version"] not in (1, VERSION):
                raise JournalError(f"The journal {path} has format version {header['version']}: upgrade hpolab.")
        except (ValueError, KeyError, TypeError) as error:
            raise JournalError(f"Line {number} of the journal {path} is damaged. Mend or delete that line.") from error
    return Contents(header, trials, whole_lines)


class Journal:
    """The journal of the study that ``identity`` describes. Any other study's is refused, untouched.

    ``record`` is the same study as it was stored elsewhere: this journal starts as a copy of it.
    ``objective`` goes into a new journal's header, for :class:`~hpolab.study.resuming.Watch` to compare.
    """

    def __init__(
        self, path: Path, identity: dict[str, Any], record: Contents | None = None, objective: Any = None
    ) -> None:
        self.path, self._record, self._objective = path, record, {"objective": objective} if objective else {}
        self._identity = {part: json.loads(key(value)) for part, value in identity.items()}
        self._lock = FileLock(f"{path}.lock", blocking=False, thread_local=False)

    def contents(self) -> Contents:
        contents = read(self.path)
        if contents.header.get("version") == 1:
            contents = self._with_new_digests(contents)
        if self._record and len(self._record.trials) >= len(contents.trials):
            contents = self._record
        for part, ours in self._identity.items() if contents.header else ():
            if key(theirs := (OMITTED | contents.header["study"]).get(part)) != key(ours):
                raise JournalError(
                    f"The journal {self.path} is of a different {part} ({_change(theirs, ours)}). It is left as it "
                    "is: give this study a journal of its own."
                )
        return contents

    def _with_new_digests(self, contents: Contents) -> Contents:
        """A choice such as a function is stored as ``name#digest``, and version 1 had digests of another kind."""
        studies = contents.header["study"], self._identity
        old, new = (re.findall(r'"([^"]*)#([0-9a-f]{16})"', key([s.get("space"), s.get("options")])) for s in studies)
        if not old or [name for name, _ in old] != [name for name, _ in new]:
            return contents
        lines = contents.whole_lines
        for (_, before), (_, now) in zip(old, new, strict=True):
            lines = lines.replace(f"#{before}".encode(), f"#{now}".encode())
        return parse(lines, self.path)._replace(whole_lines=contents.whole_lines)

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
                header = {"format": FORMAT, "version": VERSION, "study": self._identity | self._objective}
                start = contents.whole_lines or f"{json.dumps(header | {'environment': environment()})}\n".encode()
                if not self.path.exists() or self.path.read_bytes() != start:
                    with paths.replacing(self.path) as scratch:
                        scratch.write_bytes(start)
            except BaseException:
                self.release()
                raise
        return contents.trials

    def append(self, *trials: Trial) -> None:
        with self._writing(), self.path.open("ab") as file:
            file.write("".join(f"{trial.to_json()}\n" for trial in trials).encode())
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

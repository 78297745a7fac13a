"""The committed records: ``<notebook>/<stage>-<fingerprint>.jsonl.xz`` holds a stage's journals, end to end."""

import lzma
import re
from collections.abc import Iterable
from pathlib import Path

from hpolab import paths
from hpolab.errors import JournalError
from hpolab.study import journal

SUFFIX = ".jsonl.xz"


def read(path: Path) -> list[journal.Contents]:
    try:
        content = lzma.decompress(path.read_bytes())
    except lzma.LZMAError as error:
        raise JournalError(f"The record {path} is damaged: {error}.") from None
    return [journal.parse(part, path) for part in re.split(rb'(?m)^(?=\{"format")', content) if part]


def write(path: Path, journals: Iterable[bytes]) -> None:
    content = b"".join(journals)
    if not path.exists() or lzma.decompress(path.read_bytes()) != content:
        with paths.replacing(path) as scratch:
            scratch.write_bytes(lzma.compress(content))

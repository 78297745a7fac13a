"""The files that an objective names, and their digests."""

import hashlib
import os
from glob import glob
from os.path import abspath, dirname, expanduser, isdir, isfile
from pathlib import Path


def named_files(texts: set[str], sources: set[str]) -> list[Path]:
    """Each text may be a path, a part of one, or a pattern such as ``*.csv``.

    The ``sources`` count as code and not as files. To name one, as ``__file__`` does, is to name its folders.
    """
    paths = {expanduser(text) for text in texts if text.strip("./")}
    scripts = {abspath(path) for path in paths} & sources
    found = paths | {folder for path in scripts for folder in (dirname(path), dirname(dirname(path)))}
    for _ in range(2):
        found |= {f"{folder}/{path}" for folder in filter(isdir, found) for path in paths}
    found |= {path for pattern in found if "*." in pattern for path in glob(pattern)}
    return sorted(
        {Path(path) for path in found if isfile(path) and os.access(path, os.R_OK) and abspath(path) not in sources}
    )


def digest_file(path: Path, length: int | None = None) -> str:
    """Of its first ``length`` bytes."""
    digest, length = hashlib.sha256(), path.stat().st_size if length is None else length
    with path.open("rb") as file:
        while chunk := file.read(min(length - file.tell(), 2**20)):
            digest.update(chunk)
    return f"{length}:{digest.hexdigest()[:16]}"

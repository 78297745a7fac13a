"""C-MAPSS: NASA's four simulated fleets of turbofan engines (Saxena, Goebel, Simon and Eklund, 2008).

Training engines run until they fail. Test engines stop earlier, and the cycles that each had left are given.
"""

import gzip
import hashlib
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hpolab import paths
from hpolab.datasets import engines
from hpolab.datasets.dataset import (
    Arrays,
    Dataset,
    digest_of,
    download,
    download_folder,
    parse_once,
    real_or_stand_in,
)
from hpolab.errors import InputError

DIGEST = "8418570e33c76bfaa9006b2f1cfacaa89ba3f5ae7d5efc6ec95e358eb451a29c"
"""Of the parsed arrays. It names the data in every record."""
FILES = {
    "train_FD001.txt": "c19e7610a5093df07505",
    "train_FD002.txt": "89408a38fcca4206a3f1",
    "train_FD003.txt": "808aa62285957fa54b2c",
    "train_FD004.txt": "c598970401812b814c0f",
    "test_FD001.txt": "f528b70ba20cbc7f97b2",
    "test_FD002.txt": "e03f4c7045911f81aab4",
    "test_FD003.txt": "4911be013302b818f8c8",
    "test_FD004.txt": "06cca5036143c5ea4eeb",
    "RUL_FD001.txt": "dfaec02a5dde7bea2bcc",
    "RUL_FD002.txt": "f47f9617759f9b6c7944",
    "RUL_FD003.txt": "58ff414b27733e5e3815",
    "RUL_FD004.txt": "8a5f06e2203ff5d907a1",
}
MIRRORS = [
    {"cmapss.zip": "https://phm-datasets.s3.amazonaws.com/NASA/6.+Turbofan+Engine+Degradation+Simulation+Data+Set.zip"},
    {
        f"{name}.gz": "https://raw.githubusercontent.com/oluies/tedsds/"
        f"a5dabc4656bd979070fb64c58d74cabade1384e5/data/{name}.gz"
        for name in FILES
    },
]
ADVICE = (
    "C-MAPSS was neither found nor downloaded. To get it, run again with network access and without "
    "HPOLAB_OFFLINE, or put NASA's zip file or its text files in the folder that HPOLAB_DATA names "
    "(addresses are in docs/data.md)."
)
FLEETS = ("FD001", "FD002", "FD003", "FD004")
COLUMNS = ["unit", "cycle", *(f"setting_{n}" for n in range(1, 4)), *(f"sensor_{n}" for n in range(1, 22))]
_ARCHIVE = re.compile(r".*(c-?mapss|turbofan).*\.zip", re.IGNORECASE)


class Fleet(NamedTuple):
    """The readings are tables of ``COLUMNS``, as a user would pass them to ``hpolab.tune``."""

    training: pd.DataFrame
    test: pd.DataFrame
    life_left: NDArray[np.float64]
    """In cycles, for test units 1, 2, and so on."""


def open_cmapss(*, allow_stand_in: bool = False) -> Dataset[dict[str, Fleet]]:
    return real_or_stand_in(Dataset("C-MAPSS", DIGEST, _read_real), _stand_in, allow_stand_in)


def _read_real() -> dict[str, Fleet]:
    sources = _sources_in(paths.raw_data()) or _sources_in(download_folder())
    if not sources:
        download(MIRRORS, download_folder() / "cmapss", ADVICE, lambda folder: _read_verified(_sources_in(folder)))
        sources = _sources_in(download_folder())
    return assemble(parse_once("cmapss", DIGEST, sources, lambda: parse(_read_verified(sources))))


def _stand_in() -> Dataset[dict[str, Fleet]]:
    arrays = engines.simulate()
    return Dataset("small fleets of simulated engines, not C-MAPSS", digest_of(arrays), lambda: assemble(arrays))


def file_digest(content: bytes) -> str:
    """Spaces and line endings differ between mirrors, so they do not count."""
    return hashlib.sha256(b" ".join(content.split())).hexdigest()[:20]


def parse(files: dict[str, bytes]) -> Arrays:
    return {name: np.loadtxt(io.BytesIO(content), ndmin=2) for name, content in files.items()}


def assemble(arrays: Arrays) -> dict[str, Fleet]:
    def table(name: str) -> pd.DataFrame:
        return pd.DataFrame(arrays[name], columns=COLUMNS).astype({"unit": int, "cycle": int})

    return {
        fleet: Fleet(table(f"train_{fleet}.txt"), table(f"test_{fleet}.txt"), arrays[f"RUL_{fleet}.txt"].ravel())
        for fleet in FLEETS
    }


def _is_wanted(name: str) -> bool:
    return name.removesuffix(".gz") in FILES or (bool(_ARCHIVE.fullmatch(name)) and not name.startswith("."))


def _sources_in(folder: Path) -> list[Path]:
    """An archive with a likely name counts only if it holds one of the files: a related data set may lie beside it."""
    named = sorted(path for path in folder.rglob("*") if _is_wanted(path.name) and path.is_file())
    return [path for path in named if next(_contents(path), None)]


def _contents(source: Path) -> Iterator[tuple[str, bytes]]:
    def unpack(name: str, file: io.BufferedIOBase) -> Iterator[tuple[str, bytes]]:
        if name.removesuffix(".gz") in FILES:
            yield name.removesuffix(".gz"), gzip.decompress(file.read()) if name.endswith(".gz") else file.read()
            return
        with zipfile.ZipFile(file) as archive:
            for member in archive.namelist():
                if _is_wanted(inner := PurePosixPath(member).name):
                    yield from unpack(inner, io.BytesIO(archive.read(member)))

    try:
        with source.open("rb") as file:
            yield from unpack(source.name, file)
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"This copy of C-MAPSS is refused: {source} is damaged ({error}).") from error


def _read_verified(sources: list[Path]) -> dict[str, bytes]:
    """Every official file, by name. Of several copies, one must be right."""
    files, wrong = {}, {}
    for source in sources:
        for name, content in _contents(source):
            if file_digest(content) == FILES[name]:
                files[name] = content
            else:
                wrong[name] = source
    for name in sorted(FILES.keys() - files.keys(), key=lambda name: (name not in wrong, name)):
        fault = f"differs from the official file (in {wrong[name]})" if name in wrong else "is missing"
        raise InputError(f"This copy of C-MAPSS is refused: {name} {fault}.")
    return files

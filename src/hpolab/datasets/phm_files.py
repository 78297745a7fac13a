"""Find, download and verify the CSV files of the PHM Society's 2016 data challenge."""

import hashlib
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from hpolab import paths
from hpolab.datasets.dataset import download, download_folder
from hpolab.errors import InputError

MANIFEST = Path(__file__).with_name("phm2016.digests")
_NAME = re.compile(r"(?:orig_)?(CMP-(?:training|validation|test)-(?:\d{3}|removalrate)\.csv)")
_ARCHIVE = "https://web.archive.org/web/{}id_/https://www.phmsociety.org/sites/phmsociety.org/files/{}.zip"
_CMP = "2016%20PHM%20DATA%20CHALLENGE%20CMP%20"
MIRRORS = [
    {
        "phm2016.zip": "https://github.com/akangel0307/PHM-Data-Challenge/archive/"
        "00d443e3f57379e3ad3d12c15a0738282b8210e5.zip"
    },
    {
        "phm2016-training.zip": _ARCHIVE.format("20210224223550", f"{_CMP}DATA%20SET"),
        "phm2016-validation.zip": _ARCHIVE.format("20210224234703", f"{_CMP}VALIDATION%20DATA%20SET"),
        "phm2016-answers.zip": _ARCHIVE.format("20210224234745", "PHM16TestValidationAnswers"),
    },
]
ADVICE = (
    "PHM 2016 was neither found nor downloaded. To get it, run again with network access and without "
    "HPOLAB_OFFLINE, or put the challenge's zip or CSV files in the folder that HPOLAB_DATA names "
    "(addresses are in docs/data.md)."
)


def file_digest(content: bytes) -> str:
    """Line endings differ between mirrors, so they do not count."""
    return hashlib.sha256(b"\n".join(content.splitlines())).hexdigest()[:20]


def locate() -> list[Path]:
    """The files and archives that hold the data, downloaded if there are none."""
    if found := sources_in(paths.raw_data()) or sources_in(download_folder()):
        return found
    download(MIRRORS, download_folder(), ADVICE, lambda folder: read_verified(sources_in(folder)))
    return sources_in(download_folder())


def sources_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file() and _holds_data(path))


def _holds_data(path: Path) -> bool:
    if path.suffix.lower() != ".zip" or path.name.startswith("."):
        return bool(_NAME.fullmatch(path.name))
    if not zipfile.is_zipfile(path):
        return "phm" in path.name.lower()
    return next(_contents(path), None) is not None


def _contents(source: Path) -> Iterator[tuple[str, bytes]]:
    if match := _NAME.fullmatch(source.name):
        yield match[1], source.read_bytes()
        return
    try:
        with zipfile.ZipFile(source) as archive:
            for member in archive.namelist():
                if match := _NAME.fullmatch(PurePosixPath(member).name):
                    yield match[1], archive.read(member)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{source} is damaged ({error}).") from error


def read_verified(sources: list[Path]) -> dict[str, bytes]:
    """Every official file, by name. Of several copies one must be right: some hold blank answers."""
    expected = dict(line.split() for line in MANIFEST.read_text().splitlines())
    files, wrong = {}, {}
    for source in sources:
        for name, content in _contents(source):
            if file_digest(content) == expected.get(name):
                files[name] = content
            else:
                wrong[name] = source
    if faults := [
        f"{name} differs from the official file (in {wrong[name]})" if name in wrong else f"{name} is missing"
        for name in sorted(expected.keys() - files.keys(), key=lambda name: (name not in wrong, name))
    ]:
        more = f"; and {len(faults) - 3} more" if len(faults) > 3 else ""
        raise InputError(f"This copy of PHM 2016 is refused: {'; '.join(faults[:3])}{more}.")
    return files

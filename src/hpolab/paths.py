"""Where the project reads and writes."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
_CHECKOUT = PACKAGE.parents[1]
_IN_CHECKOUT = (_CHECKOUT / "notebooks" / "profiles").is_dir()


def home() -> Path:
    """The folder that holds ``data/``, ``runs/`` and ``reports/``."""
    default = _CHECKOUT if _IN_CHECKOUT else Path.cwd()
    return Path(os.environ.get("HPOLAB_HOME") or default).expanduser().resolve()


def notebooks() -> Path:
    return (_CHECKOUT if _IN_CHECKOUT else PACKAGE) / "notebooks"


def docs() -> Path:
    return (_CHECKOUT if _IN_CHECKOUT else PACKAGE) / "docs"


def raw_data() -> Path:
    """``HPOLAB_DATA``. A relative path also works from a notebook's folder, as seen from :func:`home`."""
    if not (given := os.environ.get("HPOLAB_DATA")):
        return home() / "data" / "raw"
    path = Path(given).expanduser()
    return (path if path.exists() else home() / path).resolve()


def cache() -> Path:
    return home() / "data" / "cache"


def records(name: str) -> Path:
    """A notebook's records, or the table of all forests: those in :func:`home` if it has them, else the package's."""
    found = home() / "data" / "records" / name
    return (
        found
        if found.is_file() or any(found.rglob("*.xz"))
        else (_CHECKOUT / "data" if _IN_CHECKOUT else PACKAGE) / "records" / name
    )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path to write to, and move it to ``path`` once it is whole and on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{threading.get_native_id()}.{path.name}")
    try:
        yield scratch
        _sync(scratch, os.O_RDWR)
        scratch.replace(path)
        with suppress(OSError):  # Not every system can sync a folder, which is where the new name is kept.
            _sync(path.parent, os.O_RDONLY)
    finally:
        scratch.unlink(missing_ok=True)


def _sync(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

"""What every public data set shares: a lazy handle, a parsed cache, and the choice of a stand-in."""

import hashlib
import os
import re
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpolab import paths
from hpolab.errors import DataUnavailableError, InputError

Arrays = dict[str, NDArray[Any]]
RETRIES, RETRY_SECONDS = 3, 1.0


@dataclass
class Dataset[T]:
    """A data set that is known by its digest, and read only when something needs its contents.

    That is how reports are drawn from records without raw data. A pickled handle carries the contents,
    so a worker needs no shared disk.
    """

    name: str
    digest: str
    read: Callable[[], T] = field(repr=False)
    stand_in_notice: str = ""
    simulated: bool = False
    """An example, which stands in for no paper's data."""
    _contents: T | None = field(default=None, repr=False)

    def load(self) -> T:
        if self._contents is None:
            self._contents = self.read()
        return self._contents

    def __fingerprint__(self) -> str:
        return self.digest

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "read": None, "_contents": self.load()}


def real_or_stand_in[T](real: Dataset[T], stand_in: Callable[[], Dataset[T]], allowed: bool) -> Dataset[T]:
    """The stand-in replaces data that is absent, never data that is damaged."""
    if allowed:
        try:
            real.load()
        except DataUnavailableError as error:
            substitute = stand_in()
            substitute.stand_in_notice = f"Stand-in data: {substitute.name}. {error}"
            return substitute
    return real


def digest_of(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def parse_once(name: str, digest: str, sources: Iterable[Path], parse: Callable[[], Arrays]) -> Arrays:
    """Parse ``sources``, or read what was parsed before from these very files."""
    signature = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in sorted(sources)]
    cache = paths.cache() / f"{name}-{hashlib.sha256(repr((digest, signature)).encode()).hexdigest()[:16]}.npz"
    unusable = (OSError, EOFError, ValueError, zipfile.BadZipFile)
    with suppress(*unusable), cache.open("rb") as file, np.load(file) as stored:
        return dict(stored)
    try:
        arrays = parse()
    except InputError as error:
        raise InputError(f"{error} Replace this copy, or delete it to have it downloaded.") from error
    if (found := digest_of(arrays)) != digest:
        raise InputError(f"The {name} files parse to the digest {found}, not to the expected {digest}.")
    for outdated in cache.parent.glob(f"{name}-*.npz"):
        outdated.unlink(missing_ok=True)
    with paths.replacing(cache) as scratch:
        np.savez(scratch, allow_pickle=False, **arrays)
    return arrays


def download_folder() -> Path:
    """Downloads join the raw data, unless that folder is read-only."""
    raw = paths.raw_data()
    return raw if not raw.exists() or os.access(raw, os.W_OK) else paths.cache() / "downloads"


def download(mirrors: Iterable[dict[str, str]], folder: Path, advice: str, verify: Callable[[Path], Any]) -> None:
    """Fetch the first mirror (file name to URL) that answers. Only a verified copy reaches ``folder``."""
    if os.environ.get("HPOLAB_OFFLINE", "0") not in ("", "0"):
        raise DataUnavailableError(advice)
    causes, was_refused = [], False
    paths.cache().mkdir(parents=True, exist_ok=True)
    for mirror in mirrors:
        with TemporaryDirectory(dir=paths.cache()) as scratch:
            try:
                for name, url in mirror.items():
                    _fetch(url, Path(scratch, name))
                verify(Path(scratch))
            except OSError as error:
                causes.append(f"{url} failed: {error}.")
                continue
            except InputError as error:
                causes.append(f"The download from {url} is refused. {str(error).replace(scratch + os.sep, '')}")
                was_refused = True
                continue
            folder.mkdir(parents=True, exist_ok=True)
            for name in mirror:
                with paths.replacing(folder / name) as target:
                    target.write_bytes(Path(scratch, name).read_bytes())
            return
    raise (InputError if was_refused else DataUnavailableError)(" ".join([advice, *causes]))


def _fetch(url: str, file: Path) -> None:
    """A busy server is asked again, after a growing pause."""
    import requests
    from requests.adapters import HTTPAdapter
    from urllib3 import Retry

    busy = [429, 500, 502, 503, 504]
    retry = Retry(
        RETRIES,
        connect=0,
        status_forcelist=busy,
        backoff_factor=RETRY_SECONDS,
        raise_on_status=False,
        respect_retry_after_header=False,
    )
    with requests.Session() as session:
        session.mount(url, HTTPAdapter(max_retries=retry))
        try:
            answer = session.get(url, timeout=20)
        except requests.RequestException as error:
            cause: BaseException = error
            while cause.__context__:
                cause = cause.__context__
            raise OSError(cause) from error
    if not answer.ok:
        raise OSError(f"it answered {answer.status_code} {answer.reason}")
    if re.match(rb"\s*<(!doctype|html|head)", answer.content[:200], re.IGNORECASE):
        raise OSError("it sent a web page, such as a network's sign-in page, in place of the file")
    file.write_bytes(answer.content)

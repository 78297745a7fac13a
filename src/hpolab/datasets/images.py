"""Handwritten digits: MNIST, and the 8×8 set that ships with scikit-learn."""

import gzip
import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from hpolab import paths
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

DIGEST = "d94507f8b74d0c11873003456c288d96cf3c68f2cf61f72190697ee6fe78d1cd"
FILES = {
    "train-images-idx3-ubyte.gz": "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
    "train-labels-idx1-ubyte.gz": "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
    "t10k-images-idx3-ubyte.gz": "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
    "t10k-labels-idx1-ubyte.gz": "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
}
MIRRORS = [
    "https://ossci-datasets.s3.amazonaws.com/mnist/",
    "https://storage.googleapis.com/cvdf-datasets/mnist/",
]
ADVICE = (
    "MNIST was neither found nor downloaded. To get it, run again with network access and without "
    "HPOLAB_OFFLINE, or put its four .gz files in the folder that HPOLAB_DATA names "
    "(addresses are in docs/data.md)."
)


class Images(NamedTuple):
    """A row of raw pixels per image."""

    train_images: NDArray[np.uint8]
    train_labels: NDArray[np.uint8]
    test_images: NDArray[np.uint8]
    test_labels: NDArray[np.uint8]


def open_digits(test_share: float = 0.25, name: str = "scikit-learn's digits") -> Dataset[Images]:
    pixels, labels = (array.astype(np.uint8) for array in load_digits(return_X_y=True))
    train, test = train_test_split(np.arange(len(labels)), test_size=test_share, stratify=labels, random_state=0)
    images = Images(pixels[train], labels[train], pixels[test], labels[test])
    return Dataset(name, digest_of(images._asdict()), lambda: images)


def open_mnist(*, allow_stand_in: bool = False) -> Dataset[Images]:
    real = Dataset("MNIST", DIGEST, _read_mnist)
    return real_or_stand_in(real, lambda: open_digits(name="scikit-learn's digits, not MNIST"), allow_stand_in)


def _read_mnist() -> Images:
    found = _find(paths.raw_data()) or _find(download_folder())
    if not found:
        mirrors = [{name: mirror + name for name in FILES} for mirror in MIRRORS]
        download(mirrors, download_folder() / "mnist", ADVICE, lambda folder: parse(_find(folder)))
        found = _find(download_folder())
    return Images(**parse_once("mnist", DIGEST, found.values(), lambda: parse(found)))


def _find(folder: Path) -> dict[str, Path]:
    """Fashion-MNIST has the same file names, so a folder called ``mnist`` comes first."""
    found = sorted(folder.rglob("*-ubyte.gz"), key=lambda path: (path.parent.name.lower() == "mnist", path))
    return {path.name: path for path in found if path.name in FILES}


def parse(found: dict[str, Path]) -> Arrays:
    arrays: Arrays = {}
    for part, (name, expected) in zip(Images._fields, FILES.items(), strict=True):
        if name not in found:
            raise InputError(f"This copy of MNIST is refused: {name} is missing.")
        packed = found[name].read_bytes()
        if hashlib.sha256(packed).hexdigest() != expected:
            raise InputError(f"This copy of MNIST is refused: {found[name]} differs from the official file.")
        content = gzip.decompress(packed)
        header = 4 + 4 * content[3]  # IDX: the fourth byte counts the dimensions, whose sizes follow.
        flat = np.frombuffer(content, np.uint8, offset=header)
        arrays[part] = flat.reshape(int.from_bytes(content[4:8]), -1) if content[3] > 1 else flat
    return arrays

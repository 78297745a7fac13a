"""The model's file: names as JSON and numbers as arrays, so that loading it runs no code. See docs/model-file.md."""

import hashlib
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from hpolab import paths

FORMAT = "hpolab-model"
MAX_EXPANSION, FREE_BYTES = 20, 2**24
"""We write the archive uncompressed. One that was compressed later may not expand past these."""
MAX_SIZES = {"n_steps": 4096, "dilation": 4096, "depth": 16, "num_blocks": 64, "block_length": 4096}
"""Fields that decide how much memory a prediction takes, with bounds that no model of ours passes."""


def _checksum(stored: dict[str, Any], arrays: dict[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(stored["model"]).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def write(file: Path, version: int, model: dict[str, Any]) -> None:
    arrays: dict[str, Any] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        arrays[name := f"array{len(arrays)}"] = value
        return {"array": name}

    stored = json.loads(json.dumps({"format": FORMAT, "version": version, "model": model}, default=set_aside))
    text = json.dumps(stored | {"checksum": _checksum(stored, arrays)})
    with paths.replacing(file) as scratch:
        np.savez(scratch, allow_pickle=False, json=np.frombuffer(text.encode(), np.uint8), **arrays)


def read(file: Path, newest: int) -> tuple[int, Any]:
    """The version, and the model unless the version is later than ``newest``. A fault raises a built-in error."""
    with zipfile.ZipFile(file) as packed:
        if sum(member.file_size for member in packed.infolist()) > MAX_EXPANSION * file.stat().st_size + FREE_BYTES:
            raise ValueError("it expands to far more than a model does")
    with file.open("rb") as opened, np.lib.npyio.NpzFile(opened, allow_pickle=False) as members:
        arrays = dict(members)
    stored = json.loads(arrays.pop("json").tobytes())
    if stored["format"] != FORMAT or stored["version"] < 1:
        raise ValueError("it is of another format")
    if stored["version"] > newest:
        return stored["version"], None
    if stored["version"] > 1 and stored["checksum"] != _checksum(stored, arrays):
        raise ValueError("its contents have changed since it was saved")
    if any(array.dtype.kind not in "biuf" or np.isnan(array).any() for array in arrays.values()):
        raise ValueError("an array does not hold numbers")
    return stored["version"], _restored(stored["model"], arrays)


def _restored(value: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(value, list):
        return [_restored(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if list(value) == ["array"] and isinstance(value["array"], str):
        return arrays[value["array"]]
    for name, most in MAX_SIZES.items():
        if isinstance(size := value.get(name), int | float | str) and not 1 <= float(size) <= most:
            raise ValueError(f"its {name} is {size}")
    return {name: _restored(item, arrays) for name, item in value.items()}

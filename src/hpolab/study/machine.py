"""The hardware and library versions that a result was computed with."""

import hashlib
import os
import platform
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

LIBRARIES = ("numpy", "scipy", "scikit-learn", "keras", "jax", "GPyOpt", "GPy", "smac", "pySOT", "py-earth2")


def _cpuinfo(field: str) -> str:
    listing = Path("/proc/cpuinfo")
    found = re.search(rf"^{field}\s*: (.*)", listing.read_text(), re.MULTILINE) if listing.exists() else None
    return found[1] if found else platform.processor()


@cache
def environment() -> dict[str, Any]:
    return {
        "processor": _cpuinfo("model name"),
        "cores": os.cpu_count(),
        "system": f"{platform.system()} {platform.machine()}",
        "versions": {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
    }


@cache
def machine_id() -> str:
    """Equal where floating-point results are: same processor, instruction sets and libraries."""
    details = {**environment(), "cores": None}, _cpuinfo("flags")
    return hashlib.sha256(repr(details).encode()).hexdigest()[:8]

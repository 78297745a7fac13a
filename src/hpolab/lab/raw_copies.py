"""Files of a page that are made from raw data. Copies are kept with the records, for readers who lack that data."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hpolab import paths
from hpolab.errors import DataUnavailableError
from hpolab.lab.lab import Lab


def make_or_copy(lab: Lab, files: list[Path], make: Callable[[Any], object]) -> bool:
    """``make`` is given the data, and writes ``files``. Says whether the copies were used instead."""
    try:
        if lab.context.mode != "read":
            make(lab.data.load())
            for file in files if lab.context.mode == "record" else ():
                with paths.replacing(lab.records / file.name) as scratch:
                    shutil.copyfile(file, scratch)
            return False
    except DataUnavailableError:
        if not lab.profile.records:
            raise
    for file in files:
        if not (recorded := lab.records / file.name).exists():
            raise DataUnavailableError(f"{file.name} needs the raw data, and there is no copy at {recorded}.")
        shutil.copyfile(recorded, file)
    return True

"""How a notebook is being run: by a reader in JupyterLab, or by the command line."""

import os
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from hpolab import paths
from hpolab.lab.settings import Profile

VARIABLE = "HPOLAB_RUN"
Mode = Literal["train", "read", "audit"]


class Context(BaseModel):
    output: Path
    """Gets a folder of figures and tables per notebook."""
    journals: Path
    records: Path | None = None
    """Journals that are read and never written."""
    mode: Mode = "train"
    scheduler: str | None = None
    workers: int | None = None
    progress: Path | None = None
    """A folder for progress files. Without one, progress is shown in the notebook."""
    audit_seed: int = 0
    adopt: bool = False

    @classmethod
    def current(cls, profile: Profile) -> Self:
        if given := os.environ.get(VARIABLE):
            return cls.model_validate_json(given)
        return cls(
            output=paths.home() / "reports" / "interactive",
            journals=paths.home() / "runs" / profile.name,
            records=paths.records() if profile.records else None,
        )

"""How a notebook is being run: by a reader in JupyterLab, or by the command line."""

import os
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from hpolab import paths
from hpolab.lab.profile import Profile

VARIABLE = "HPOLAB_RUN"
Mode = Literal["train", "record", "read", "check", "audit"]
"""``record`` trains as ``train`` does, and is the only mode that writes to the committed records.
``read`` trains nothing. ``check`` reads too, and then makes a short ``audit`` of what it has read."""


class Context(BaseModel):
    output: Path
    """Gets a folder of figures and tables per notebook."""
    journals: Path
    records: bool = False
    """Whether the committed records are read."""
    mode: Mode = "train"
    scheduler: str | None = None
    workers: int | None = None
    progress: Path | None = None
    """A folder for progress files. Without one, the notebook is open in front of a reader."""
    audit_seed: int = 0
    adopt: bool = False

    @property
    def trains(self) -> bool:
        return self.mode in ("train", "record")

    @classmethod
    def current(cls, profile: Profile) -> Self:
        if given := os.environ.get(VARIABLE):
            return cls.model_validate_json(given)
        home = paths.home()
        return cls(
            output=home / "reports" / "interactive", journals=home / "runs" / profile.name, records=profile.records
        )

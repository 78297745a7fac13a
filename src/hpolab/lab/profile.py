"""A profile: the sizes of each notebook's experiment, from a YAML file."""

from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import Field, PositiveFloat

from hpolab import paths
from hpolab.errors import InputError, unknown
from hpolab.validation import Strict

FULL_PROFILE = "paper"


class Section(Strict):
    cpu_minutes: PositiveFloat = 1.0
    """A planning figure, for the estimate of the time left."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    on_stand_in: dict[str, Any] = Field(default_factory=dict)
    """Sizes that replace those above where the data is a stand-in."""


class Profile(Strict):
    name: str
    records: bool = False
    """Whether the committed records are read."""
    stand_in: bool = False
    """Whether stand-in data may replace data that is absent."""
    like: str = ""
    """Another profile, whose entries this one has unless it gives its own."""
    only_checks: bool = False
    """Whether nothing new is trained, and a sample of the records is checked instead."""
    notebooks: dict[str, Section]

    @classmethod
    def load(cls, name: str) -> Self:
        """``name`` is a profile that ships, or the path of a YAML file."""
        shipped = {path.stem: path for path in sorted((paths.notebooks() / "profiles").glob("*.yml"))}
        path = shipped.get(name, Path(name))
        if not path.is_file():
            raise unknown("profile", name, shipped)
        if name not in shipped and path.stem in shipped and not path.samefile(shipped[path.stem]):
            raise InputError(f"Give {path} another name: its reports would overwrite the {path.stem} profile's.")
        try:
            entries = {**yaml.safe_load(path.read_text()), "name": path.stem}
            if entries.get("like") in shipped:
                entries = yaml.safe_load(shipped[entries["like"]].read_text()) | entries
            return cls.check(entries, "profile entry")
        except (yaml.YAMLError, TypeError) as error:
            raise InputError(f"The profile {path} is not a YAML mapping: {error}") from None

    @property
    def is_shipped(self) -> bool:
        return (paths.notebooks() / "profiles" / f"{self.name}.yml").exists()

    def section(self, notebook: str) -> Section:
        """A notebook without one takes all its parameters from its own cell."""
        return self.notebooks.get(notebook, Section())

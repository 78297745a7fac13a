"""A notebook's parameters: checked by name and type, and filled in from a profile."""

import ast
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import yaml
from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt

from hpolab import paths
from hpolab.datasets.dataset import Dataset
from hpolab.errors import InputError, unknown
from hpolab.validation import Strict

FULL_PROFILE = "paper"
Share = Annotated[float, Field(gt=0, le=1)]


class Section(Strict):
    cpu_minutes: PositiveFloat = 1.0
    """A planning figure, for the estimate of the time left."""
    parameters: dict[str, Any]


class Profile(Strict):
    name: str
    records: bool = False
    """Whether the committed records are read."""
    stand_in: bool = False
    """Whether stand-in data may replace data that is absent."""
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
            return cls.check({**yaml.safe_load(path.read_text()), "name": path.stem}, "profile entry")
        except (yaml.YAMLError, TypeError) as error:
            raise InputError(f"The profile {path} is not a YAML mapping: {error}") from None

    def parameters(self, notebook: str) -> dict[str, Any]:
        if notebook not in self.notebooks:
            raise InputError(f"The profile {self.name!r} has no section for {notebook}.")
        return self.notebooks[notebook].parameters


def _known_optimizers(names: list[str]) -> list[str]:
    from hpolab.optimizers import BACKENDS

    for name in names:
        if name not in BACKENDS:
            raise unknown("optimizer", name, BACKENDS)
    return list(dict.fromkeys(names))


Optimizers = Annotated[list[str], Field(min_length=1), AfterValidator(_known_optimizers)]


class Settings(Strict):
    """The parameters of every notebook. Each notebook has a subclass."""

    notebook: ClassVar[str]

    profile: str = Field(description="Profile")
    time_limit: PositiveFloat = Field(description="Seconds after which a trial is stopped")

    @classmethod
    def resolve(cls, given: Mapping[str, Any]) -> Self:
        """The profile supplies each parameter that is ``None``."""
        if not isinstance(profile := given.get("profile"), str):
            raise InputError(f"Bad parameter 'profile' = {profile!r}: it must be a name, such as 'quick'.")
        sizes = Profile.load(profile).parameters(cls.notebook)
        chosen = {name: value for name, value in given.items() if value is not None or name not in sizes}
        return cls.check({**sizes, **chosen}, "parameter")

    @classmethod
    def from_notebook(cls, namespace: Mapping[str, Any]) -> Self:
        """Read the cell headed ``# Parameters``, or the one that papermill put after it, from ``globals()``."""
        cells = [cell for cell in namespace.get("In", []) if cell.startswith("# Parameters")]
        assigned = [
            node.id
            for node in ast.walk(ast.parse(cells[-1] if cells else ""))
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        ]
        return cls.resolve({name: namespace[name] for name in [*cls.model_fields, *assigned] if name in namespace})

    @abstractmethod
    def open_data(self) -> Dataset[Any]:
        """The notebook's data set, or its stand-in where the profile allows one."""

    def cuts(self) -> dict[str, tuple[Any, Any]]:
        """Each size that is below the full protocol's, with both values."""
        full = Profile.load(FULL_PROFILE).parameters(self.notebook)
        sizes = {name: size for name, size in full.items() if isinstance(size, int | float) and name != "n_initial"}
        return {name: (getattr(self, name), size) for name, size in sizes.items() if getattr(self, name) < size}


class SearchSettings(Settings):
    optimizers: Optimizers = Field(description="Optimizers")
    budget: PositiveInt = Field(description="Trials per search")
    n_initial: PositiveInt = Field(description="Trials in the initial design")
    repeats: PositiveInt = Field(description="Searches per optimizer")
    parallel_trials: PositiveInt = Field(description="Trials of one search in training at a time")

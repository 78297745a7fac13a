"""A notebook's parameters: checked by name and type, and filled in from a profile."""

import copy
import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, PrivateAttr

from hpolab.datasets.dataset import Dataset
from hpolab.errors import InputError, unknown
from hpolab.lab import notebook_file
from hpolab.lab.profile import FULL_PROFILE, Profile
from hpolab.optimizers import BACKENDS
from hpolab.study.queues import Plan
from hpolab.validation import Strict

FRESH_SEED = 1001
"""The first of the seeds with which winners are trained again. No search uses them."""
Share = Annotated[float, Field(gt=0, le=1)]


def _known_optimizers(names: list[str]) -> list[str]:
    for name in names:
        if name not in BACKENDS:
            raise unknown("optimizer", name, BACKENDS)
    return list(dict.fromkeys(names))


Optimizers = Annotated[list[str], Field(min_length=1), AfterValidator(_known_optimizers)]


class Settings(Strict):
    """The parameters of every notebook. An experiment with parameters or data of its own has a subclass."""

    notebook: ClassVar[str] = ""
    """The name of the experiment's section in the profiles, and of its records."""
    audit_tolerance: ClassVar[float] = 0.03
    """By how much of itself a score may differ from its record, on another kind of machine."""

    profile: str = Field(description="Profile")
    time_limit: PositiveFloat = Field(3600.0, description="Seconds after which a trial is stopped")
    _as_typed: dict[str, Any] = PrivateAttr(default_factory=dict)

    @classmethod
    def resolve(cls, given: Mapping[str, Any], notebook: notebook_file.NotebookFile | None = None) -> Self:
        """The profile supplies each parameter that is ``None``. One that only ``notebook`` uses is left to it."""
        if not isinstance(profile := given.get("profile"), str):
            raise InputError(f"Bad parameter 'profile' = {profile!r}: it must be a name, such as 'quick'.")
        section = Profile.load(profile).section(cls.notebook)
        chosen = {
            name: value
            for name, value in given.items()
            if (value is not None or name not in section.parameters)
            and (name in cls.model_fields or not (notebook and notebook.uses(name)))
        }
        settings = cls.check(section.parameters | chosen, "parameter")
        if section.on_stand_in and settings.open_data().stand_in_notice:
            return cls.check(section.parameters | section.on_stand_in | chosen, "parameter")
        return settings

    @classmethod
    def from_notebook(cls, namespace: Mapping[str, Any]) -> Self:
        """Read the cell headed ``# Parameters``, or the one that papermill put after it, from ``globals()``."""
        cells = ["", *(cell for cell in namespace.get("In", []) if cell.startswith("# Parameters"))]
        names = [*cls.model_fields, *re.findall(r"(?m)^(\w+) *=", cells[-1])]
        settings = cls.resolve({name: namespace[name] for name in names if name in namespace}, notebook_file.running())
        settings._as_typed = copy.deepcopy({name: namespace[name] for name in cls.model_fields if name in namespace})
        return settings

    def require_current(self, namespace: Mapping[str, Any]) -> None:
        for name, typed in self._as_typed.items():
            if namespace.get(name, typed) != typed:
                raise InputError(
                    f"The parameter {name!r} is now {namespace[name]!r}, but the settings were made when it was "
                    f"{typed!r}. Select the cell headed '# Set-up', and choose Run Selected Cell and All Below."
                )

    def open_data(self) -> Dataset[Any]:
        """The notebook's data set, or its stand-in where the profile allows one."""
        return Dataset("what the notebook itself loads", "", lambda: None)

    def reductions(self) -> dict[str, tuple[Any, Any]]:
        """Each size that is below the full protocol's, with both values."""
        full = Profile.load(FULL_PROFILE).section(self.notebook).parameters
        sizes = {name: size for name, size in full.items() if isinstance(size, int | float) and name != "n_initial"}
        return {name: (getattr(self, name), size) for name, size in sizes.items() if getattr(self, name) < size}


class SearchSettings(Settings):
    optimizers: Optimizers = Field(description="Optimizers")
    budget: PositiveInt = Field(description="Trials per search")
    n_initial: PositiveInt = Field(description="Trials in the initial design")
    repeats: PositiveInt = Field(description="Searches per optimizer")
    parallel_trials: PositiveInt = Field(1, description="Trials of one search in training at a time")

    def repeated(self, optimizer: str, label: str = "", **options: Any) -> list[Plan]:
        """A search per repeat. The seed is the repeat's number, so optimizers share each initial design."""
        options = {"n_initial": self.n_initial, **options}
        return [
            Plan(optimizer, self.budget, seed, options=options, workers=self.parallel_trials, label=label)
            for seed in range(self.repeats)
        ]

    def plans(self, **options: Mapping[str, Any]) -> list[Plan]:
        """The repeated searches of all ``optimizers``. Each keyword gives the options of the one that it names."""
        return [plan for name in self.optimizers for plan in self.repeated(name, **options.get(name, {}))]

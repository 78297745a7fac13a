"""The parameters of notebooks 03 and 04. Their defaults stand in the notebook, and their sizes in the profiles."""

from dataclasses import replace
from typing import Literal

from pydantic import Field, PositiveInt

from hpolab.datasets.dataset import Dataset
from hpolab.datasets.images import Images, open_digits, open_mnist
from hpolab.lab.profile import Profile
from hpolab.lab.settings import SearchSettings
from hpolab.study.queues import Plan


class ShanSettings(SearchSettings):
    gpyopt_defaults: bool = Field(description="GPyOpt also runs at its defaults")

    def plans_at_gpyopt_defaults(self) -> list[Plan]:
        names = [name for name in self.optimizers if name.startswith("gp-") and self.gpyopt_defaults]
        return [plan for name in names for plan in self.repeated(name, f"{name}-defaults", library_defaults=True)]


class SvmSettings(ShanSettings):
    notebook = "03_svm_digits"
    audit_tolerance = 0.01

    ranges: Literal["printed", "swapped"] = Field(description="Reading of Table 1")
    folds: int = Field(ge=2, description="Folds of the error")
    test_share: float = Field(gt=0, lt=1, description="Share of the images held out")
    shorter_budgets: list[PositiveInt] = Field([], description="Smaller budgets at which MARS is judged too")

    def shorter_plans(self) -> list[Plan]:
        budgets = [budget for budget in self.shorter_budgets if budget < self.budget and "mars" in self.optimizers]
        return [replace(plan, budget=budget) for budget in budgets for plan in self.repeated("mars", f"mars-{budget}")]

    def open_data(self) -> Dataset[Images]:
        return open_digits(self.test_share)


class MnistSettings(ShanSettings):
    notebook = "04_mlp_mnist"
    audit_tolerance = 0.15

    training_images: int = Field(ge=200, description="Images that a trial learns from")
    scoring_images: PositiveInt = Field(description="Images that a trial is scored on")
    max_epochs: PositiveInt = Field(description="Most epochs of a trial")
    refit: bool = Field(description="Winners are refitted to all training images")

    def open_data(self) -> Dataset[Images]:
        return open_mnist(allow_stand_in=Profile.load(self.profile).stand_in)

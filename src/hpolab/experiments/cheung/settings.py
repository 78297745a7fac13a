"""The parameters of notebooks 01 and 02. Their defaults stand in the notebook, and their sizes in the profiles."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from hpolab.datasets.dataset import Dataset
from hpolab.datasets.phm import Phm, open_phm
from hpolab.lab.profile import Profile
from hpolab.lab.settings import FRESH_SEED, SearchSettings, Share
from hpolab.study.queues import Plan


class PhmSettings(SearchSettings):
    training_share: Share = Field(description="Share of the training runs in a search's trials")
    folds: int = Field(ge=2, description="Folds of the CV-MSE")

    def open_data(self) -> Dataset[Phm]:
        return open_phm(allow_stand_in=Profile.load(self.profile).stand_in)


class CheungSettings(PhmSettings):
    seeds: PositiveInt = Field(description="Seeds per re-trained configuration")
    smac_facade: Literal["hyperparameter", "algorithm-configuration"] = Field(description="SMAC's facade")
    wild_label: PositiveFloat = Field(description="Training labels above this are left out")

    @property
    def fresh_seeds(self) -> range:
        """Fixed in advance, and used by no search."""
        return range(FRESH_SEED, FRESH_SEED + self.seeds)


class ForestSettings(CheungSettings):
    notebook = "01_phm_random_forest"

    from_landscape: bool | None = Field(
        description="Trials are looked up in the table of all forests, where it has them"
    )


class MlpSettings(CheungSettings):
    notebook = "02_phm_mlp"
    audit_tolerance = 0.35

    epochs: PositiveInt = Field(description="Epochs of a published configuration")
    search_epochs: PositiveInt = Field(description="Epochs in a search's trials")
    short_budget: PositiveInt = Field(description="Trials per short search")
    short_repeats: PositiveInt = Field(description="Short searches per optimizer, counting the start of each full one")
    frugal_budget: PositiveInt = Field(description="Trials per search by Frugal, most of which it stops early")
    frugal_repeats: PositiveInt = Field(description="Searches by Frugal")
    ablation_steps: int = Field(ge=0, description="Most single steps of the ablation path")
    cross_validate: bool = Field(description="The CV-MSE is computed")
    target_scaling: Literal["standard", "unit"] = Field(description="Scaling of the target")
    loss: Literal["mse", "mae", "huber"] = Field(description="Loss")
    clip_norm: PositiveFloat | None = Field(description="Limit of the global gradient norm")

    @property
    def short_length(self) -> int:
        return min(self.short_budget, self.budget)

    def repeated(self, optimizer: str, label: str = "", **options: Any) -> list[Plan]:
        """The full searches, and then those that end early. A short search is the start of a full one with its seed."""
        full = super().repeated(optimizer, label, **options)
        later_seeds = range(self.repeats, self.short_repeats)
        return full + [replace(full[0], budget=self.short_length, seed=seed) for seed in later_seeds]

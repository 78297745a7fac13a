"""Each notebook's parameters. Their defaults stand in the notebook, and their sizes in the profiles."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from hpolab.datasets.dataset import Dataset
from hpolab.datasets.images import Images, open_digits, open_mnist
from hpolab.datasets.phm import Phm, open_phm
from hpolab.lab.settings import Profile, SearchSettings, Settings, Share


class PhmSettings(SearchSettings):
    training_share: Share = Field(description="Share of the training runs in a search's trials")
    seeds: PositiveInt = Field(description="Seeds per re-trained configuration")
    smac_facade: Literal["hyperparameter", "algorithm-configuration"] = Field(description="SMAC's facade")
    wild_label: PositiveFloat = Field(description="Training labels above this are left out")
    folds: int = Field(ge=2, description="Folds of the CV-MSE")

    def open_data(self) -> Dataset[Phm]:
        return open_phm(allow_stand_in=Profile.load(self.profile).stand_in)

    @property
    def fresh_seeds(self) -> range:
        """Fixed in advance, and used by no search."""
        return range(1001, 1001 + self.seeds)


class ForestSettings(PhmSettings):
    notebook = "01_phm_random_forest"


class MlpSettings(PhmSettings):
    notebook = "02_phm_mlp"

    epochs: PositiveInt = Field(description="Epochs of a published configuration")
    search_epochs: PositiveInt = Field(description="Epochs in a search's trials")
    ablation_steps: int = Field(ge=0, description="Most single steps of the ablation path")
    cross_validate: bool = Field(description="The CV-MSE is computed")
    target_scaling: Literal["standard", "unit"] = Field(description="Scaling of the target")
    loss: Literal["mse", "mae", "huber"] = Field(description="Loss")
    clip_norm: PositiveFloat | None = Field(description="Limit of the global gradient norm")


class ShanSettings(SearchSettings):
    gpyopt_defaults: bool = Field(description="GPyOpt also runs at its defaults")


class SvmSettings(ShanSettings):
    notebook = "03_svm_digits"

    ranges: Literal["printed", "swapped"] = Field(description="Reading of Table 1")
    folds: int = Field(ge=2, description="Folds of the error")
    test_share: float = Field(gt=0, lt=1, description="Share of the images held out")

    def open_data(self) -> Dataset[Images]:
        return open_digits(self.test_share)


class MnistSettings(ShanSettings):
    notebook = "04_mlp_mnist"

    training_images: int = Field(ge=200, description="Images that a trial learns from")
    scoring_images: PositiveInt = Field(description="Images that a trial is scored on")
    max_epochs: PositiveInt = Field(description="Most epochs of a trial")
    refit: bool = Field(description="Winners are refitted to all training images")

    def open_data(self) -> Dataset[Images]:
        return open_mnist(allow_stand_in=Profile.load(self.profile).stand_in)


NOTEBOOKS: dict[str, type[Settings]] = {
    settings.notebook: settings for settings in (ForestSettings, MlpSettings, SvmSettings, MnistSettings)
}

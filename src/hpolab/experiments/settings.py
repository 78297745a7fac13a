"""Each notebook's parameters. Their defaults stand in the notebook, and their sizes in the profiles."""

from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from hpolab import paths
from hpolab.datasets import furnace
from hpolab.datasets.dataset import Dataset, digest_of
from hpolab.datasets.images import Images, open_digits, open_mnist
from hpolab.datasets.landscape import Landscape, open_landscape
from hpolab.datasets.phm import Phm, open_phm
from hpolab.datasets.sensor_files.layout import Layout
from hpolab.errors import InputError
from hpolab.lab.settings import Profile, SearchSettings, Settings, Share
from hpolab.tuning import problem, splits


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
        return range(1001, 1001 + self.seeds)


class ForestSettings(CheungSettings):
    notebook = "01_phm_random_forest"

    from_landscape: bool | None = Field(description="Unchanged searches are looked up, at the paper's size")


class MlpSettings(CheungSettings):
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


class LandscapeSettings(SearchSettings):
    notebook = "05_forest_landscape"

    anova_repeats: PositiveInt = Field(description="Searches per optimizer from which importance is estimated")
    retrain: bool = Field(description="The table is checked against forests that are trained anew")
    checked_forests: int = Field(ge=3, description="Random configurations in that check")
    seeds: PositiveInt = Field(description="Fresh seeds for the optimum and the paper's forests")
    early_seconds: PositiveFloat = Field(description="Seconds at which the searches are also compared")

    def open_data(self) -> Dataset[Landscape]:
        return open_landscape()


class RecordSettings(PhmSettings):
    notebook = "06_phm_record"

    design: dict[str, bool | int | str] | None = Field(description="A design in place of the search's winner")
    streaming_design: dict[str, bool | int | str] | None = Field(description="The same, for the stream")
    settling_days: PositiveFloat = Field(description="Days on which the stream's design is chosen")
    refit_days: PositiveFloat = Field(description="Days between refits in the stream")


class OwnDataSettings(SearchSettings):
    notebook = "07_your_data"

    readings: list[str] | None = Field(description="Files or folders of readings")
    labels: str | None = Field(description="File of labels")
    run: list[str] = Field(min_length=1, description="Columns that name a run")
    time: str = Field(description="Column of time")
    target: str = Field(description="Column to predict")
    held_out: splits.Kind = Field(description="Which runs are held out")
    machine: str | None = Field(description="Column that names the machine")
    out: str | None = Field(description="Folder for the model")
    overwrite: bool = Field(description="A model in that folder is replaced")

    def source(self) -> problem.Source:
        """Paths are taken from the project's folder, wherever the notebook runs."""
        if (self.readings is None) != (self.labels is None):
            raise InputError("Give both 'readings' and 'labels', or neither.")
        *readings, labels = (
            [paths.home() / Path(path).expanduser() for path in [*self.readings, self.labels]]
            if self.readings is not None and self.labels is not None
            else furnace.write(paths.cache() / "furnace")
        )
        return problem.Source(readings, labels, Layout(self.run, self.time), self.target, self.machine)

    def open_data(self) -> Dataset[problem.Problem]:
        found = problem.read(self.source())
        digest = digest_of(found.arrays())
        if self.readings is not None:
            return Dataset("from your files", digest, lambda: found)
        return Dataset("a simulated furnace", digest, lambda: found, simulated=True)


NOTEBOOKS: dict[str, type[Settings]] = {
    settings.notebook: settings
    for settings in (
        ForestSettings,
        MlpSettings,
        SvmSettings,
        MnistSettings,
        LandscapeSettings,
        RecordSettings,
        OwnDataSettings,
    )
}

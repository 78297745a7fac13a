"""The parameters of notebook 05. Their defaults stand in the notebook, and their sizes in the profiles."""

from pydantic import Field, PositiveFloat, PositiveInt

from hpolab.datasets.dataset import Dataset
from hpolab.experiments.landscape.table import Landscape, open_landscape
from hpolab.lab.settings import SearchSettings
from hpolab.study.queues import Plan


class LandscapeSettings(SearchSettings):
    notebook = "05_forest_landscape"

    anova_repeats: PositiveInt = Field(description="Searches per optimizer from which importance is estimated")
    retrain: bool = Field(description="The table is checked against forests that are trained anew")
    checked_forests: int = Field(ge=3, description="Random configurations in that check")
    seeds: PositiveInt = Field(description="Fresh seeds for the optimum and the paper's forests")
    early_seconds: PositiveFloat = Field(description="Seconds at which the searches are also compared")
    stock_repeats: int = Field(0, ge=0, description="Searches by GPyOpt and SMAC at the libraries' defaults")

    def variant_plans(self, smac: dict[str, str]) -> list[Plan]:
        """GP with a length for each hyper-parameter; and GP and SMAC without our changes for speed."""
        plans = self.repeated("gp-lcb", "gp-lcb-ard", ARD=True) if "gp-lcb" in self.optimizers else []
        for name, options in [("gp-lcb", {}), ("smac", smac)]:
            stock = self.repeated(name, f"{name}-defaults", library_defaults=True, **options)
            plans += stock[: self.stock_repeats] if name in self.optimizers else []
        return plans

    def open_data(self) -> Dataset[Landscape]:
        return open_landscape()

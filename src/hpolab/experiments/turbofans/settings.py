"""The parameters of notebook 08. Their defaults stand in the notebook, and their sizes in the profiles."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from hpolab.datasets.cmapss import Fleet, open_cmapss
from hpolab.datasets.dataset import Dataset
from hpolab.lab.profile import Profile
from hpolab.lab.settings import Settings


class TurbofanSettings(Settings):
    notebook = "08_turbofans"
    audit_tolerance = 0.08

    fleets: list[Literal["FD001", "FD002", "FD003", "FD004"]] = Field(min_length=1, description="Fleets")
    horizon: PositiveFloat = Field(description="Most cycles of life left that are predicted")
    budget: PositiveInt = Field(description="Trials of the search")
    training_units: PositiveInt = Field(ge=3, description="Most training engines of a fleet")

    def open_data(self) -> Dataset[dict[str, Fleet]]:
        return open_cmapss(allow_stand_in=Profile.load(self.profile).stand_in)

"""The parameters of notebook 06. Their defaults stand in the notebook, and their sizes in the profiles."""

from pydantic import Field, PositiveFloat

from hpolab.experiments.cheung.settings import PhmSettings


class DriftSettings(PhmSettings):
    notebook = "06_phm_record"

    design: dict[str, bool | int | str] | None = Field(description="A design in place of the search's winner")
    streaming_design: dict[str, bool | int | str] | None = Field(description="The same, for the stream")
    settling_days: PositiveFloat = Field(description="Days on which the stream's design is chosen")
    refit_days: PositiveFloat = Field(description="Days between refits in the stream")

"""The parameters of notebook 07. Their defaults stand in the notebook, and their sizes in the profiles."""

from pathlib import Path

from pydantic import Field, PositiveInt

from hpolab import paths
from hpolab.datasets import furnace
from hpolab.datasets.dataset import Dataset
from hpolab.datasets.sensor_files.layout import Layout
from hpolab.errors import InputError
from hpolab.lab.settings import Settings
from hpolab.tuning import model, problem, splits


class YourDataSettings(Settings):
    notebook = "07_your_data"
    audit_tolerance = 0.35

    budget: PositiveInt = Field(description="Trials of the search")
    readings: list[str] | None = Field(description="Files or folders of readings")
    labels: str | None = Field(description="File of labels")
    run: list[str] = Field(min_length=1, description="Columns that name a run")
    time: str = Field(description="Column of time")
    target: str = Field(description="Column to predict")
    held_out: splits.Kind = Field(description="Which runs are held out")
    machine: str | None = Field(description="Column that names the machine")
    group: str | None = Field(description="Column that names a lot, whose runs stay together")
    classes: bool = Field(description="Labels that are numbers name classes")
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
        layout = Layout(self.run, self.time)
        return problem.Source(
            readings, labels, layout, self.target, self.machine, group=self.group, classes=self.classes
        )

    def free_folder(self) -> Path:
        folder = paths.home() / str(self.out)
        model.check_free(folder, self.overwrite)
        return folder

    def open_data(self) -> Dataset[problem.Problem]:
        found = problem.read(self.source())
        if self.readings is not None:
            return Dataset("from your files", found.digest, lambda: found)
        return Dataset("a simulated furnace", found.digest, lambda: found, simulated=True)

"""Small tables, and ways to save and read them, for the tests of sensor files."""

import numpy as np
import pandas as pd

from hpolab.datasets.sensor_files import reader
from hpolab.datasets.sensor_files.layout import Layout


def table(runs=30, steps=6, **columns):
    """Run ``i`` has the times ``100 i + k``. Each of ``columns`` is a function of ``i`` and ``k``."""
    noise = np.random.default_rng(0).normal(size=(runs, steps)).round(2)
    columns = {"run": lambda i, k: f"R{i}", "t": lambda i, k: 100 * i + k, "x": lambda i, k: 20 + noise[i, k]} | columns
    cells = {name: cell for name, cell in columns.items() if cell}
    return pd.DataFrame([{name: cells[name](i, k) for name in cells} for i in range(runs) for k in range(steps)])


def answers(runs=30, label=float):
    return pd.DataFrame({"run": [f"R{i}" for i in range(runs)], "y": [label(i) for i in range(runs)]})


def column(runs, name):
    return runs.values[runs.rows(), runs.channels.index(name)]


class Folder:
    """Saves what it is given, and reads it. A mapping stands for a folder of files, by their names."""

    def __init__(self, path):
        self.path, self._count = path, 0

    def save(self, content, name="table.csv"):
        self._count += 1
        place = self.path / str(self._count)
        for file, part in (content if isinstance(content, dict) else {name: content}).items():
            (place / file).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(part, pd.DataFrame):
                write = {"parquet": part.to_parquet, "xlsx": part.to_excel}.get(file.split(".")[-1], part.to_csv)
                write(place / file, index=False)
            else:
                (place / file).write_bytes(part.encode() if isinstance(part, str) else part)
        return place if isinstance(content, dict) else place / name

    def train(self, content, labels=None, ignore=(), identify=(), classes=False, **layout):
        layout = Layout(**{"run": "run", "time": "t"} | layout)
        labels, target = (None, None) if labels is None else (self.save(labels), "y")
        return reader.read_training([self.save(content)], layout, labels, target, ignore, identify, classes)

    def new(self, content, training, **options):
        """Read as a saved model would: with what JSON keeps of the schema."""
        schema = reader.Schema.model_validate_json(training.schema.model_dump_json())
        return reader.read_new([self.save(content)], schema, **options)

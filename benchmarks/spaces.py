"""The notebooks' own spaces."""

import json

import ConfigSpace

from hpolab import paths

NOTEBOOKS = {"forest": "01_phm_random_forest", "mlp": "02_phm_mlp", "mnist": "04_mlp_mnist"}


def space_of(work):
    cells = json.loads((paths.notebooks() / f"{NOTEBOOKS[work]}.ipynb").read_text())["cells"]
    (cell,) = [cell for cell in cells if "space" in cell["metadata"].get("tags", ())]
    exec("".join(cell["source"]), namespace := dict(vars(ConfigSpace)))
    return namespace["space"]

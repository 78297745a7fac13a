"""A stand-in for C-MAPSS: small fleets with its columns, and none of its physics."""

import numpy as np
from numpy.typing import NDArray

from hpolab.datasets.dataset import Arrays

N_SETTINGS, N_SENSORS = 3, 21
REGIMES_AND_FAULTS = {"FD001": (1, 1), "FD002": (6, 1), "FD003": (1, 2), "FD004": (6, 2)}


def simulate(n_units: int = 16, seed: int = 0) -> Arrays:
    """The tables of C-MAPSS's twelve files, by name.

    An engine's wear grows exponentially, from a level of its own to 1 at failure. Each kind of fault moves the sensors
    in its own direction, each regime moves them much further, and a third of them show no wear.
    """
    rng = np.random.default_rng(seed)
    settings, usual = rng.uniform(0, 40, (6, N_SETTINGS)), rng.uniform(400, 600, (6, N_SENSORS))
    directions = rng.normal(0, 3, (2, N_SENSORS))
    directions[:, ::3] = 0

    def life(unit: int, n_regimes: int, n_faults: int) -> NDArray[np.float64]:
        n_cycles = 120 + int(rng.gamma(3, 25))
        cycles, regimes = np.arange(1, n_cycles + 1), rng.integers(n_regimes, size=n_cycles)
        initial, bend = rng.uniform(0, 0.2), rng.uniform(3, 5)
        wear = initial + (1 - initial) * np.expm1(bend * cycles / n_cycles) / np.expm1(bend)
        sensors = rng.normal(usual[regimes] + np.outer(wear, directions[rng.integers(n_faults)]))
        return np.column_stack([np.full(n_cycles, unit), cycles, rng.normal(settings[regimes], 0.002), sensors]).round(
            4
        )

    arrays = {}
    for fleet, kinds in REGIMES_AND_FAULTS.items():
        training, test = ([life(unit, *kinds) for unit in range(1, n_units + 1)] for _ in range(2))
        life_left = [rng.integers(10, min(150, len(whole) - 30)) for whole in test]
        arrays[f"train_{fleet}.txt"] = np.concatenate(training)
        arrays[f"test_{fleet}.txt"] = np.concatenate([whole[:-n] for whole, n in zip(test, life_left, strict=True)])
        arrays[f"RUL_{fleet}.txt"] = np.array(life_left, float)[:, None]
    return arrays

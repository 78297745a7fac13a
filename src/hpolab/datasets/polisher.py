"""A simulated polishing tool: the stand-in for PHM 2016, written in the challenge's file format.

The removal rate follows Preston's law, ``rate = k × pressure × speed``. The coefficient ``k`` falls as the
pad and the dresser wear, and recovers when they are replaced.
"""

import numpy as np
import pandas as pd

PAD_LIFE, DRESSER_LIFE, FILM_LIFE = 350.0, 770.0, 10_500.0
PRESTON = 0.036
NOISE = 1.5


def preston_rate(pressure: float, speed: float, pad_usage: float, dresser_usage: float) -> float:
    wear = (1 - 0.08 * pad_usage / PAD_LIFE) * (1 - 0.2 * dresser_usage / DRESSER_LIFE)
    return PRESTON * wear * pressure * speed


def simulate(runs: int = 300, seed: int = 0) -> dict[str, bytes]:
    """CSV files by name. As in the challenge, the three splits interleave in time."""
    rng = np.random.default_rng(seed)
    simulated = [_run(number, rng) for number in range(runs)]
    splits = rng.permutation(np.resize(["training"] * 4 + ["validation", "test"], runs))
    files = {}
    for split in ("training", "validation", "test"):
        chosen = [simulated[number] for number in np.flatnonzero(splits == split)]
        labels = pd.DataFrame(
            [(table["WAFER_ID"][0], table["STAGE"][0], rate) for table, rate in chosen],
            columns=["WAFER_ID", "STAGE", "AVG_REMOVAL_RATE"],
        )
        files[f"CMP-{split}-000.csv"] = pd.concat(table for table, _ in chosen).round(3).to_csv(index=False)
        files[f"CMP-{split}-removalrate.csv"] = labels.round(4).to_csv(index=False)
    return {name: text.encode() for name, text in files.items()}


def _run(number: int, rng: np.random.Generator) -> tuple[pd.DataFrame, float]:
    """One run: the pressure ramps up, holds and falls away."""
    steps = int(rng.integers(130, 180))
    phase = np.linspace(0, 1, steps)
    active = np.clip(np.minimum(phase - 0.08, 0.8 - phase) / 0.05, 0, 1)
    first_chamber = 1 if rng.random() < 0.2 else 4
    pressure = (125.0 if first_chamber == 1 else 72.0 + 6 * (number % 2)) * rng.normal(1, 0.02)
    speed = 34.6 * rng.normal(1, 0.01)
    pad, dresser, film = 9.0 * number % PAD_LIFE, 7.0 * number % DRESSER_LIFE, 150.0 * number % FILM_LIFE
    chamber = first_chamber + np.minimum(3 * phase, 2).astype(int)

    def sensor(level: float) -> np.ndarray:
        return level * active * rng.normal(1, 0.01, steps)

    table = pd.DataFrame(
        {
            "MACHINE_ID": 2,
            "MACHINE_DATA": chamber,
            "TIMESTAMP": 1e6 + 15_000.0 * number + np.arange(steps),
            "WAFER_ID": 1000 + number // 2,
            "STAGE": "AB"[number % 2],
            "CHAMBER": chamber,
            "USAGE_OF_BACKING_FILM": film + phase,
            "USAGE_OF_DRESSER": dresser + phase,
            "USAGE_OF_POLISHING_TABLE": pad + phase,
            "USAGE_OF_DRESSER_TABLE": 2600.0 + 5 * number,
            "PRESSURIZED_CHAMBER_PRESSURE": sensor(pressure),
            "MAIN_OUTER_AIR_BAG_PRESSURE": sensor(3.5 * pressure),
            "CENTER_AIR_BAG_PRESSURE": sensor(0.85 * pressure),
            "RETAINER_RING_PRESSURE": sensor(1450),
            "RIPPLE_AIR_BAG_PRESSURE": sensor(10),
            "USAGE_OF_MEMBRANE": film / 84,
            "USAGE_OF_PRESSURIZED_SHEET": film * 0.3,
            "SLURRY_FLOW_LINE_A": sensor(2.2),
            "SLURRY_FLOW_LINE_B": sensor(0.9),
            "SLURRY_FLOW_LINE_C": sensor(430),
            "WAFER_ROTATION": sensor(speed),
            "STAGE_ROTATION": sensor(65),
            "HEAD_ROTATION": rng.normal(160, 1, steps),
            "DRESSING_WATER_STATUS": (phase > 0.6).astype(int),
            "EDGE_AIR_BAG_PRESSURE": sensor(0.6 * pressure),
        }
    )
    return table, preston_rate(pressure, speed, pad, dresser) + rng.normal(0, NOISE)

"""Simulated things that wear, none of them an engine. Each gives whole lives: ``unit``, ``time`` and its channels."""

import numpy as np
import pandas as pd


def cutters(n_units, seed):
    """Milling cutters, read at uneven times over tens of hours. Each wears steadily, at a rate of its own.

    Three materials and a wandering feed move the force far more than wear does.
    """
    rng, lives = np.random.default_rng(seed), []
    for unit in range(n_units):
        gaps = rng.exponential(0.4, 2000)
        material = rng.integers(3, size=400).repeat(5)
        feed = 1 + 0.2 * np.sin(gaps.cumsum() / rng.uniform(0.5, 2) + rng.uniform(0, 6))
        wear = (gaps * feed * np.array([0.7, 1, 1.3])[material]).cumsum() / (40 * rng.lognormal(0, 0.35))
        noise = rng.normal(size=(4, 2000))
        channels = {
            "speed": np.array([1200, 900, 400])[material] + 3 * noise[0],
            "feed": feed,
            "force": np.array([300, 800, 500])[material] * feed * (1 + 0.2 * wear + 0.02 * noise[1]),
            "temperature": np.array([90, 60, 140])[material] + rng.normal(0, 2) + 15 * wear**2 + 2 * noise[2],
            "humidity": 50 + 5 * noise[3],
        }
        lives.append(pd.DataFrame({"unit": unit, "time": gaps.cumsum(), **channels})[wear < 1])
    return pd.concat(lives, ignore_index=True)


def bearings(n_units, seed):
    """Bearings, read every ten seconds on one clock. Nothing shows until a crack starts; then vibration grows."""
    rng, lives, clock = np.random.default_rng(seed), [], 1.7e9
    for unit in range(n_units):
        healthy, cracked = 30_000 * rng.weibull(2), 12_000 * rng.lognormal(0, 0.25)
        times = np.arange(0, healthy + cracked, 10)
        damage = np.expm1(3 * np.maximum(times - healthy, 0) / cracked) / np.expm1(3)
        noise = rng.normal(size=(3, len(times)))
        channels = {
            "acceleration": rng.lognormal(0, 0.1) * (1 + 8 * damage) * noise[0],
            "temperature": rng.normal(60, 3) + 2 * np.sin((clock + times) / 14_000) + 6 * damage + noise[1],
            "voltage": 230 + noise[2],
        }
        lives.append(pd.DataFrame({"unit": unit, "time": clock + times, **channels}))
        clock += times[-1] + 3600
    return pd.concat(lives, ignore_index=True)


def batteries(n_units, seed):
    """Cells, checked every 25 cycles, so a life has a few dozen readings. Warm cells fade sooner, ending in a knee."""
    rng, lives = np.random.default_rng(seed), []
    for unit in range(n_units):
        ambient = rng.uniform(15, 45)
        life = 900 * np.exp((30 - ambient) / 25) * rng.lognormal(0, 0.2)
        cycles = np.arange(0, life, 25)
        fade = 0.4 * cycles / life + 0.6 * (cycles / life) ** rng.uniform(4, 8)
        noise = rng.normal(size=(3, len(cycles)))
        channels = {
            "ambient": ambient + 0.5 * noise[0],
            "capacity": rng.normal(1.1, 0.01) - 0.22 * fade + 0.004 * noise[1],
            "resistance": rng.normal(0.017, 0.001) * (1 + 0.3 * fade + 0.01 * noise[2]),
        }
        lives.append(pd.DataFrame({"unit": unit, "time": cycles, **channels}))
    return pd.concat(lives, ignore_index=True)

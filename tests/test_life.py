from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesRegressor

from benchmarks import wearing
from hpolab.datasets import cmapss, engines
from hpolab.datasets.runs import Runs
from hpolab.errors import InputError
from hpolab.models.life.features import LifeFeatures
from hpolab.models.life.lives import snapshots, whole_lives
from hpolab.models.life.model import Examples, LifeModel
from hpolab.models.life.regimes import Regimes
from hpolab.models.life.signals import Signals

FLEETS = cmapss.assemble(engines.simulate())


def lives_of(table):
    table = table.rename(columns={"cycle": "time"})
    return Runs.from_table(table[["unit"]], table["time"].to_numpy(float), table.drop(columns=["unit", "time"]))


def fitted(lives, horizon=None, learns_share=True):
    trees = ExtraTreesRegressor(15, min_samples_leaf=3, max_features=0.3, random_state=0)
    return LifeModel.fit(Examples.of(snapshots(lives, horizon, 1000).runs, horizon), trees, learns_share)


def rmse(predictions, truth):
    return np.sqrt(np.mean(np.square(predictions - truth)))


def table_of(n_units, n_steps, **channels):
    """Each channel is a function of the share of life used, and a generator."""
    rng, used = np.random.default_rng(0), np.tile(np.linspace(0, 1, n_steps), n_units)
    table = pd.DataFrame({"unit": np.arange(n_units).repeat(n_steps), "time": np.tile(np.arange(n_steps), n_units)})
    return table.join(pd.DataFrame({name: channel(used, rng) for name, channel in channels.items()}, table.index))


def test_snapshots_are_earlier_records_with_the_time_to_their_failure():
    lives = lives_of(wearing.cutters(5, 0))
    taken = snapshots(lives, horizon=4, total=200)
    for run, unit, left in zip(range(len(taken.runs)), taken.units, taken.life_left, strict=True):
        times = lives.times[lives[unit].rows()]
        assert lives.times[taken.runs[run].rows()].tolist() == times[times <= times[-1] - left + 1e-9].tolist()
    assert np.mean(taken.life_left < 7) > 0.3
    whole, units = whole_lives(taken.runs)
    assert (whole.lengths.tolist(), units.tolist()) == (lives.lengths.tolist(), taken.units.tolist())


@pytest.mark.parametrize(("fleet", "n_regimes"), [("FD001", 1), ("FD002", 6), ("FD003", 1), ("FD004", 6)])
def test_an_engines_regimes_are_found(fleet, n_regimes):
    lives = lives_of(FLEETS[fleet].training)
    regimes = Regimes.fit(lives)
    assert len(regimes) == n_regimes
    assert pd.Series(lives.values[:, 0]).groupby(regimes.of(lives.values)).std().max() < 0.003


def test_a_regime_may_need_two_settings():
    table = table_of(6, 200, gear=lambda u, r: r.integers(3, size=len(u)), fan=lambda u, r: r.integers(2, size=len(u)))
    table["heat"] = 10 * table["gear"] * (1 + table["fan"]) + np.random.default_rng(1).normal(0, 3, len(table))
    regimes = Regimes.fit(lives_of(table))
    assert (len(regimes), sorted(regimes.settings)) == (6, [0, 1])


def test_coarse_sensors_are_no_settings():
    table = table_of(
        12,
        200,
        stage=lambda used, rng: np.floor(3 * used),
        wear=lambda used, rng: rng.normal(used, 0.05),
        dice=lambda used, rng: rng.integers(4, size=len(used)),
    )
    hot = table["unit"] % 2
    table["heat"] = np.random.default_rng(1).normal(hot + table["time"] / 200, 0.05)
    table["flicker"] = hot ^ (np.random.default_rng(2).random(len(table)) < 0.1)
    assert Regimes.fit(lives_of(table)).settings.tolist() == []


def test_the_slowest_signal_cancels_a_load_that_hides_the_wear():
    table = table_of(6, 200, load=lambda used, rng: rng.uniform(-1, 1, len(used)))
    wear = table["time"] / 200
    table["force"] = np.random.default_rng(1).normal(wear + 2 * table["load"], 0.02)
    lives = lives_of(table)
    signals = Signals.fit(lives, step=0.5, horizon=200, youth=30)
    found = signals.columns(lives.values, np.arange(len(table))) @ signals.wear
    assert np.corrcoef(table["force"], wear)[0, 1] < 0.3
    assert np.corrcoef(found[:, 2], wear)[0, 1] > 0.97


def test_recent_levels_and_slopes_are_weighted_least_squares():
    lives = lives_of(wearing.batteries(6, 0))
    features, record = LifeFeatures.fit(lives), lives[2]
    times = record.times[record.rows()]
    wear = features.signals.columns(record.values[record.rows()], np.arange(len(times))) @ features.signals.wear
    summary = features._summary(record)
    np.testing.assert_allclose(summary.baselines[0], wear[times <= 0.15 * features.usual_life].mean(axis=0))
    for memory, levels, slopes in zip(features.memories, summary.levels[0], summary.slopes[0], strict=True):
        weights = np.exp((times - times[-1]) / memory)
        spread = np.cov(times, aweights=weights, ddof=0)
        shrinking = spread / (spread + 2 * features.memories[0] ** 2)
        np.testing.assert_allclose(levels, np.average(wear, axis=0, weights=weights))
        np.testing.assert_allclose(slopes, np.polyfit(times, wear, 1, w=np.sqrt(weights))[0] * shrinking)


def test_a_snapshots_features_use_nothing_later():
    lives = lives_of(FLEETS["FD002"].training)
    features, taken = LifeFeatures.fit(lives), snapshots(lives[:2], total=20).runs
    alone = [features.transform(taken[run].packed())[0] for run in range(len(taken))]
    np.testing.assert_allclose(features.transform(taken), alone, atol=1e-4)


def test_predictions_ignore_the_order_and_units_of_columns_and_follow_the_unit_of_time():
    def predictions(change):
        training, test = (lives_of(change(table)) for table in FLEETS["FD004"][:2])
        return fitted(training).predict(test)

    def reworked(table):
        table = table[list(np.random.default_rng(0).permutation(table.columns))]
        return table.assign(cycle=table["cycle"] * 3600.0, sensor_2=table["sensor_2"] / 8)

    plain = predictions(lambda table: table)
    assert rmse(predictions(reworked) / 3600, plain) < 0.15 * plain.std()


@pytest.mark.parametrize("learns_share", [False, True])
@pytest.mark.parametrize(
    ("simulate", "horizon", "ratio"),
    [(wearing.cutters, None, 0.8), (wearing.bearings, 10_000, 0.5), (wearing.batteries, None, 0.6)],
)
def test_other_things_that_wear_are_judged_better_than_by_their_age(simulate, horizon, ratio, learns_share):
    lives, test = lives_of(simulate(10, 0)), snapshots(lives_of(simulate(10, 1)), total=300)
    truth, ages = np.minimum(test.life_left, horizon or np.inf), test.runs.end_times - test.runs.start_times
    by_age = np.clip(np.mean(lives.end_times - lives.start_times) - ages, 0, horizon)
    worn = ages > test.life_left / 2
    predictions = fitted(lives, horizon, learns_share).predict(test.runs)
    assert rmse(predictions[worn], truth[worn]) < ratio * rmse(by_age[worn], truth[worn])
    assert 0 <= predictions.min() <= predictions.max() <= (horizon or np.inf)


def test_a_record_that_starts_in_mid_life_is_not_taken_for_a_new_unit():
    fleet = FLEETS["FD001"]
    model, test = fitted(lives_of(fleet.training), 125), lives_of(fleet.test)
    recent = replace(test, starts=test.starts + test.lengths - 25, lengths=np.full(len(test), 25))
    truth = np.minimum(fleet.life_left, 125)
    assert rmse(model.predict(recent), truth) < 0.6 * truth.std()


@pytest.mark.parametrize(
    "table",
    [
        table_of(1, 30, wear=lambda used, rng: used),
        table_of(4, 2, wear=lambda used, rng: used),
        table_of(4, 30, flat=lambda used, rng: 0.1),
        table_of(4, 30, **{f"noise{n}": lambda used, rng: rng.normal(size=len(used)) for n in range(200)}),
        table_of(4, 30, wear=lambda used, rng: used, twin=lambda used, rng: used).iloc[:-29],
        table_of(4, 30, wear=lambda used, rng: used).assign(time=lambda table: table["time"] // 10),
    ],
    ids=["one unit", "two readings", "constant", "many channels", "a single reading", "repeated times"],
)
def test_scant_data_gives_finite_predictions(table):
    lives = lives_of(table)
    assert np.isfinite(fitted(lives).predict(snapshots(lives).runs)).all()


def test_lives_without_length_or_numbers_are_refused():
    words = lives_of(table_of(5, 9, state=lambda used, rng: used > 0.5))
    with pytest.raises(InputError, match="channel of numbers"):
        LifeFeatures.fit(replace(words, text_channels=words.channels))
    with pytest.raises(InputError, match="only one time"):
        LifeFeatures.fit(lives_of(table_of(5, 1, wear=lambda used, rng: used)))

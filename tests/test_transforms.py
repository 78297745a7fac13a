import tracemalloc
from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from pydantic import ConfigDict, TypeAdapter
from scipy.ndimage import uniform_filter1d

from hpolab.datasets.runs import Runs
from hpolab.errors import InputError
from hpolab.models.transforms.convolutions import KERNELS, dilations
from hpolab.models.transforms.minirocket import MiniRocket
from hpolab.models.transforms.multirocket import MultiRocket
from hpolab.models.transforms.quant import Quant, intervals
from hpolab.models.transforms.stretch import Stretch

TRANSFORMS = [MiniRocket, MultiRocket, Quant]


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def runs_of(*readings):
    run = np.repeat(np.arange(len(readings)), [len(one) for one in readings])
    channels = pd.DataFrame(np.concatenate(readings)).rename(columns=str)
    return Runs.from_table(pd.DataFrame({"run": run}), np.arange(len(run), dtype=float), channels)


def excesses(banks, run):
    """For each bias, in the order of the features, the plain convolution's outputs less that bias."""
    for bank in banks:
        for biases in bank.biases:
            for kernel, channels, bias in zip(bank.kernels, bank.channels, biases, strict=True):
                dilated = np.zeros(8 * bank.dilation + 1)
                dilated[:: bank.dilation] = KERNELS[kernel]
                summed = np.pad(run[channels].sum(axis=0, dtype=float), 4 * bank.dilation if bank.padded else 0)
                yield np.correlate(summed, dilated) - bias


def test_stretching_standardises_and_interpolates():
    readings = [noise(length, 2, seed=length) * [3, 50] + [7, -1000] for length in (1, 4, 9, 9, 9)]
    runs, pooled = runs_of(*readings), np.concatenate(readings)
    series = Stretch.fit(runs).transform(runs)
    assert (series.shape, series.dtype) == ((5, 2, 9), np.float32)
    for run, stretched in zip(readings, series, strict=True):
        standard = (run - pooled.mean(axis=0)) / pooled.std(axis=0)
        places = np.linspace(0, len(run) - 1, 9)
        expected = [np.interp(places, np.arange(len(run)), channel) for channel in standard.T]
        np.testing.assert_allclose(stretched, expected, atol=1e-5)


def test_shrinking_averages_every_reading():
    readings = noise(30, 1)
    runs = runs_of(readings)
    expected = np.repeat((readings - readings.mean()) / readings.std(), 2).reshape(4, 15).mean(axis=1)
    np.testing.assert_allclose(Stretch.fit(runs, max_length=4).transform(runs)[0, 0], expected, atol=1e-5)


def test_stretching_learns_from_its_own_runs_and_survives_wild_ones():
    runs = runs_of(np.array([[1, 0.1], [3, 0.1]]), np.array([[np.nan, 5], [3e38, 9]]))
    series = Stretch.fit(runs[:1]).transform(runs)
    assert series.tolist() == [[[-1, 1], [0, 0]], [[0, 1e6], [0, 0]]]


def test_kernels_and_dilations_are_the_papers():
    assert len(np.unique(KERNELS, axis=0)) == 84
    assert (np.sort(KERNELS) == [-1] * 6 + [2] * 3).all()
    assert dilations(65, 4) == [(1, 1), (2, 1), (4, 1), (8, 1)]
    for n_steps in (1, 9, 17, 150, 5000):
        chosen, counts = zip(*dilations(n_steps, 119), strict=True)
        assert (sum(counts), max(chosen)) == (119, max(1, (n_steps - 1) // 8))


@pytest.mark.parametrize("shape", [(3, 1, 600), (3, 4, 40), (3, 60, 20), (3, 2, 5)])
def test_minirocket_is_the_share_of_outputs_above_each_bias(shape):
    fitted, series = MiniRocket.fit(noise(*shape), n_features=420), noise(*shape, seed=1)
    expected = [[np.mean(excess > 0) for excess in excesses(fitted.banks, run)] for run in series]
    np.testing.assert_allclose(fitted.transform(series), expected, atol=1e-6)


def test_biases_are_evenly_spread_quantiles_of_a_training_run():
    series = noise(1, 3, 400)
    fitted = MiniRocket.fit(series, n_features=840)
    padded = np.concatenate([np.full(bank.biases.size, bank.padded) for bank in fitted.banks])
    assert padded.mean() == 0.5
    shares = np.sort(fitted.transform(series)[0, padded])
    np.testing.assert_allclose(shares, np.linspace(0, 1, len(shares)), atol=0.03)


@pytest.mark.parametrize("shape", [(2, 1, 400), (2, 3, 30), (2, 50, 7)])
def test_multirocket_pools_a_series_and_its_differences_in_four_ways(shape):
    def statistics(excess):
        above = np.flatnonzero(excess > 0)
        if not len(above):
            return 0, 0, -1, 0
        longest = max(len(list(streak)) for positive, streak in groupby(excess > 0) if positive)
        return len(above) / len(excess), excess[above].mean(), above.mean(), longest

    fitted, series = MultiRocket.fit(noise(*shape), n_features=1400), noise(*shape, seed=1)
    series[1] = np.linspace(0, 0.01, shape[2])  # Its streaks are as long as the series.
    for run, features in zip(series, fitted.transform(series), strict=True):
        expected = [
            np.transpose([statistics(excess) for excess in excesses(banks, part)])
            for banks, part in [(fitted.banks, run), (fitted.difference_banks, np.diff(run))]
        ]
        np.testing.assert_allclose(features, np.ravel(expected), atol=1e-4)


def test_intervals_are_dyadic_and_shifted_by_half():
    quarters = [(0, 2), (2, 4), (4, 6), (6, 8), (1, 3), (3, 5), (5, 7)]
    assert list(intervals(8, 3)) == [(0, 8), (0, 4), (4, 8), (2, 6), *quarters]
    assert list(intervals(2, 6)) == [(0, 2), (0, 1), (1, 2)]
    assert len(list(intervals(500, 6))) == 120


def test_quant_is_quantiles_of_the_intervals_of_four_views():
    series = noise(2, 2, 45)
    for run, features in zip(series, Quant.fit(series).transform(series), strict=True):
        expected = []
        for x in run.astype(float):
            for view in (x, uniform_filter1d(np.diff(x), 5, mode="nearest"), np.diff(x, 2), abs(np.fft.rfft(x))):
                for start, end in intervals(len(view), 6):
                    count = 1 + (end - start - 1) // 4
                    quantiles = np.quantile(view[start:end], np.linspace(0, 1, count) if count > 1 else [0.5])
                    quantiles[1::2] -= view[start:end].mean()
                    expected.extend(quantiles)
        np.testing.assert_allclose(features, expected, atol=1e-5)


def test_quant_keeps_every_channel_under_its_ceiling():
    series = noise(2, 300, 500)
    fitted = Quant.fit(series)
    assert 20_000 < fitted.n_features <= 50_000
    assert len(fitted.channels) == 300
    assert Quant.fit(series, n_features=1).n_features == 4 * 300


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 2, 2), (3, 1, 3), (2, 1, 9), (2, 1, 10), (2, 400, 12)])
def test_any_shape_gives_finite_features(transform, shape):
    for series in (noise(*shape), np.zeros(shape)):
        fitted = transform.fit(series, n_features=2000)
        features = fitted.transform(series)
        assert (features.shape, features.dtype) == ((shape[0], fitted.n_features), np.float32)
        assert np.isfinite(features).all()
        assert fitted.transform(series[:0]).shape == (0, fitted.n_features)


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_features_depend_on_neither_other_runs_nor_constant_channels(transform):
    series = np.repeat(noise(400, 4, 3), 12, axis=2)  # Flat stretches put many outputs on their biases.
    series[:, 1] = 5
    fitted = transform.fit(series, n_features=3000)
    together = fitted.transform(series)
    series[:, 1] = noise(400, 36)
    for run in (0, 211, 399):
        np.testing.assert_allclose(fitted.transform(series[run : run + 1])[0], together[run], atol=1e-4)


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_a_transform_is_repeatable_and_plain_data(transform):
    series = noise(4, 3, 30)
    fitted = transform.fit(series, seed=3, n_features=700)
    adapter = TypeAdapter(list[transform], config=ConfigDict(arbitrary_types_allowed=True))
    [restored] = adapter.validate_python(adapter.dump_python([transform.fit(series, seed=3, n_features=700)]))
    np.testing.assert_array_equal(restored.transform(series), fitted.transform(series))
    other = transform.fit(series, seed=4, n_features=700).transform(series)
    assert np.array_equal(other, fitted.transform(series)) == (transform is Quant)


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_working_memory_does_not_grow_with_the_runs(transform):
    series = noise(8000, 4, 64)
    fitted = transform.fit(series, n_features=100)
    tracemalloc.start()
    features = fitted.transform(series)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < features.nbytes + series.nbytes + 20e6


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_bad_series_are_refused(transform):
    with pytest.raises(InputError, match="runs × channels × steps"):
        transform.fit(noise(3, 20))
    with pytest.raises(InputError, match="finite"):
        transform.fit(np.full((2, 1, 20), np.nan))
    with pytest.raises(InputError, match=r"\(1, 20\), but is given \(1, 21\)"):
        transform.fit(noise(2, 1, 20), n_features=100).transform(noise(2, 1, 21))

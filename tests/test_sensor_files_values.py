"""Times, ids and numbers come out as they were meant, or the files are refused."""

import numpy as np
import pandas as pd
import pytest
from sensor_support import Folder, answers, column, table

from hpolab.datasets.sensor_files import reader
from hpolab.datasets.sensor_files.layout import Layout
from hpolab.errors import InputError

IN_ORDER = [f"R{i}" for i in range(30)]


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def clocked(start, spelling, minutes=7, apart=300, zone="UTC"):
    """``x`` counts the readings, so that it shows their order."""

    def at(i, k):
        return (pd.Timestamp(start) + pd.Timedelta(minutes=apart * (i - 5) + minutes * k)).tz_convert(zone)

    return table(steps=8, t=lambda i, k: at(i, k).strftime(spelling), x=lambda i, k: 8 * i + k)


FULL = "%Y-%m-%d %H:%M:%S"
CLOCKS = {
    **{
        spelling: clocked("2024-03-01T23:30Z", spelling)
        for spelling in ["%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M%p", "%H:%M:%S,000"]
    },
    "a.m. and p.m.": clocked("2024-03-01T23:30Z", "%I:%M %p").replace({"AM": "a.m.", "PM": "p.m."}, regex=True),
    "twelve hours without AM": clocked("2024-03-01T12:30Z", "%I:%M"),
    "runs of days": clocked("2024-03-01T23:30Z", "%H:%M", minutes=400, apart=4000),
    "autumn in Berlin": clocked("2024-10-27T00:35Z", FULL, zone="Europe/Berlin"),
    "autumn, overlapping": clocked("2024-10-27T00:10Z", FULL, minutes=20, zone="Europe/Berlin"),
    "autumn between runs": clocked("2024-10-27T00:35Z", FULL, minutes=1, apart=10, zone="Europe/Berlin"),
    "autumn with CEST": clocked("2024-10-27T00:35Z", "%d.%m.%Y %H:%M %Z", zone="Europe/Berlin"),
    "autumn with offsets": clocked("2024-10-27T00:35Z", FULL + "%z", zone="Europe/Berlin"),
    "autumn in New York": clocked("2024-11-03T05:35Z", "%b %d %Y %I:%M %p", zone="America/New_York"),
    "autumn with EDT": clocked("2024-11-03T05:35Z", "%b %d %Y %I:%M %p %Z", zone="America/New_York"),
    "autumn in Sydney": clocked("2024-04-06T15:35Z", FULL, zone="Australia/Sydney"),
    "spring": clocked("2024-03-31T00:35Z", FULL, zone="Europe/Berlin"),
    "seconds of the day": table(steps=8, t=lambda i, k: (86_398 + 9000 * i + k) % 86_400, x=lambda i, k: 8 * i + k)[:8],
    "midnight as 24:00": clocked("2024-03-01T23:32Z", FULL).replace("2024-03-02 00:00:00", "2024-03-01 24:00:00"),
    "minutes and seconds": clocked("2024-03-01T23:50Z", "%M:00", minutes=2),
    "a clock that is set back": table(1, 8, t=lambda i, k: f"2024-06-05 {12 - 3 * (k > 3)}:{k:02d}", x=lambda i, k: k),
    "a counter that is full": table(1, 8, t=lambda i, k: (2**32 - 25 + 10 * k) % 2**32, x=lambda i, k: k),
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_readings_and_runs_keep_their_true_order(folder, clock):
    runs = folder.train(CLOCKS[clock]).runs
    assert column(runs, "x").tolist() == list(range(len(CLOCKS[clock])))
    steps = np.diff(runs.times[runs.rows()].reshape(-1, 8))
    assert (steps == steps[0, 0]).all()


@pytest.mark.parametrize("clock", ["%H:%M", "autumn in Berlin", "runs of days"])
def test_a_run_that_is_saved_backwards(folder, clock):
    assert column(folder.train(CLOCKS[clock][40:48][::-1]).runs, "x").tolist() == list(range(40, 48))


def test_times_of_day_over_several_days(folder):
    rows = table(t=lambda i, k: f"{8 + 2 * (i % 4)}:{k:02d}")
    found = folder.train(rows)
    assert found.runs.keys["run"].tolist() == IN_ORDER and not found.chronological
    found = folder.train(rows.assign(date=[f"2024-03-{row // 24 + 1:02d}" for row in rows.index])[::-1])
    assert found.runs.keys["run"].tolist() == IN_ORDER and found.chronological and found.runs.channels == ("x",)


def test_seconds_since_midnight_over_several_days(folder):
    assert folder.train(table(t=lambda i, k: 7200 * (4 + i % 4) + k)).runs.keys["run"].tolist() == IN_ORDER


def test_a_clock_that_starts_afresh_keeps_the_order_of_the_files(folder):
    rows = table(t=lambda i, k: k + 50 * (i == 3))
    assert folder.train(rows[::-1]).runs.keys["run"].tolist() == IN_ORDER[::-1]
    logs = folder.save({f"log_{i}.csv": rows[6 * i :][:6] for i in range(30)})
    for sources in (logs, sorted(logs.iterdir())):
        assert reader.read_training(sources, Layout("run", "t")).runs.keys["run"].tolist() == IN_ORDER


def test_durations_of_any_resolution(folder):
    rows = table(t=lambda i, k: pd.Timedelta(seconds=k / 2))
    training = folder.train({"a.parquet": rows.astype({"t": "m8[ns]"})})
    for new in ({"a.parquet": rows.astype({"t": "m8[us]"})}, rows):
        assert folder.new(new, training)[0].times[:6].tolist() == [0, 0.5, 1, 1.5, 2, 2.5]
    with pytest.raises(InputError, match="in training, but holds numbers here"):
        folder.new(table(), training)


@pytest.mark.parametrize("later", [5000, 31_536_000])
def test_an_id_that_is_used_again(folder, later):
    first = table()[42:48]
    again = first.assign(t=first["t"] + later)
    runs, notes = folder.new(pd.concat([first, again]), folder.train(table()))
    assert runs.keys["run"].tolist() == ["R7", "R7"] and runs.lengths.tolist() == [6, 6] and "R7" in notes[-1]
    with pytest.raises(InputError, match="used again after a long pause: R7"):
        folder.train(pd.concat([table(), again]), answers())


def test_every_id_used_again_next_year(folder):
    with pytest.raises(InputError, match="used again"):
        folder.train(pd.concat([table(), table(t=lambda i, k: 31_536_000 + 100 * i + k)]), answers())


@pytest.mark.parametrize("time", ["t", None])
def test_an_id_that_is_used_again_on_a_clock_that_starts_afresh(folder, time):
    rows = table(t=lambda i, k: k, run=lambda i, k: f"R{7 if i == 20 else i}")
    with pytest.raises(InputError, match=r"share an id .*: R7"):
        folder.train(rows, time=time)


def test_pauses_and_coarse_clocks_split_no_run(folder):
    for time in [
        lambda i, k: 100 * i + k + 900 * (i == 3 and k > 5),
        lambda i, k: i + k % 3 + 600 * (k // 3),
        lambda i, k: 100 * i + k // 4,
    ]:
        assert folder.train(table(steps=12, t=time)).runs.lengths.tolist() == [12] * 30


@pytest.mark.parametrize("lag", [0, 0.5, 40])
def test_two_machines_with_the_same_ids(folder, lag):
    rows = pd.concat([table(oven=lambda i, k: "A"), table(oven=lambda i, k: "B", t=lambda i, k: 100 * i + k + lag)])
    with pytest.raises(InputError, match="R0, R1, R2, … is used on more than one oven"):
        folder.train(rows, answers(), identify=["oven"])
    labels = pd.concat([answers().assign(oven="A"), answers(label=lambda i: -i - 1).assign(oven="B")])
    found = folder.train(rows, labels, identify=["oven"])
    assert found.labels[:4].tolist() == [0, -1, 1, -2] and "".join(found.identifiers["oven"]) == "AB" * 30
    assert len(folder.new(rows, found)[0]) == 60
    if lag < 1:
        with pytest.raises(InputError, match="--run oven"):
            folder.train(rows, answers())


@pytest.mark.parametrize(("name", "values"), [("site", "AB"), ("oven", [1, 2])])
def test_a_second_machine_that_was_not_there_in_training(folder, name, values):
    first, second = (
        table().assign(**{name: values[0]}),
        table(t=lambda i, k: 100 * i + k + 0.5).assign(**{name: values[1]}),
    )
    with pytest.raises(InputError, match=f"more than one {name} alternate: R0"):
        folder.new(pd.concat([first, second]), folder.train(first))


def test_steps_and_states_are_not_stacked_sensors(folder):
    steps = table(x=lambda i, k: 100 * k + i / 10, tool=lambda i, k: k, phase=lambda i, k: "abcdef"[k])
    assert folder.train(steps).runs.channels == ("x", "tool", "phase")
    assert folder.train(
        table(steps=20, t=lambda i, k: 9 * i + k // 10, valve=lambda i, k: "ab"[k % 2])
    ).runs.channels == ("x", "valve")


def test_long_ids_of_machines_and_lots_stay_apart(folder):
    labels = answers().assign(Lot=[str(10**18 + i // 10) for i in range(30)])
    found = folder.train(table(oven=lambda i, k: 20240101 + i % 4), labels, identify=["OVEN", "lot"])
    assert found.identifiers["OVEN"][:5].tolist() == ["20240101", "20240102", "20240103", "20240104", "20240101"]
    assert found.identifiers["lot"].tolist() == labels["Lot"].tolist() and len(set(column(found.runs, "oven"))) == 4


def german(rows):
    return rows.to_csv(sep=";", index=False)


def test_the_model_remembers_the_decimal_mark(folder):
    rows = table(x=lambda i, k: f"2.{500 + i}", level=lambda i, k: "20" if i == 5 else "20,5")
    training = folder.train(german(rows))
    assert column(folder.new(german(rows[30:36]), training)[0], "x").tolist() == [2505] * 6
    split = folder.train({"a.csv": german(rows[30:36]), "b.csv": german(rows[36:])})
    assert column(split.runs, "x")[0] == 2505
    english = rows[:6].assign(x="2,500", level=20.5)
    assert column(folder.new(english, training)[0], "x").tolist() == [2500] * 6
    with pytest.raises(InputError, match="'2,500', whose comma"):
        folder.new(english.assign(level=20), training)


def test_thousands_in_the_labels(folder):
    readings, labels = (
        table().to_csv(sep=";", decimal=",", index=False),
        answers(label=lambda i: ["997", "1.028"][i % 2]),
    )
    assert folder.train(readings, german(labels)).labels[:2].tolist() == [997, 1028]
    assert folder.train(readings, answers(label=lambda i: f"1.{i:03d}")).labels[1] == 1.001
    for ambiguous in (labels, german(labels), answers(label=lambda i: f"1,{i:03d}")):
        with pytest.raises(InputError, match="Give the decimal mark"):
            folder.train(table(), ambiguous)
    found = folder.train(table(x=lambda i, k: 1.125 + k / 8), labels, decimal=",")
    assert found.labels[1] == 1028 and column(found.runs, "x")[0] == 1.125


def test_text_in_parquet_follows_the_given_mark(folder):
    found = folder.train({"a.parquet": table(x=lambda i, k: f"1.23{k}")}, decimal=",")
    assert column(found.runs, "x")[4] == 1234


def in_cells(unit):
    return table(x=lambda i, k: f"{5 + k / 10}{unit}").to_csv(index=False)


UNITS = {
    "in cells": (in_cells(" bar"), in_cells(" kPa")),
    "close up": (in_cells("mV"), in_cells("MV")),
    "currencies": (in_cells(" €"), in_cells(" $")),
    "in a row": tuple(table().to_csv(index=False).replace("\n", f"\n,s,{unit}\n", 1) for unit in ("°C", "°F")),
    "of time": tuple(table().rename(columns={"t": f"t [{unit}]"}) for unit in ("s", "ms")),
    "in the header": tuple(table().rename(columns={"x": f"x ({unit})"}) for unit in ("bar", "psi")),
    "unknown ones": tuple(table(x=lambda i, k, unit=unit: f"{i}.{k} {unit}") for unit in ("turns", "clicks")),
    "per cent and fractions": (in_cells("%"), table(x=lambda i, k: k / 10)),
    "after an underscore": tuple(table().rename(columns={"x": f"x_{unit}"}) for unit in ("bar", "kPa")),
    "in a column": tuple(table().assign(x_unit=unit) for unit in ("bar", "psi")),
}


@pytest.mark.parametrize("way", UNITS)
def test_two_units_are_never_mixed(folder, way):
    first, second = UNITS[way]
    with pytest.raises(InputError, match="one unit"):
        folder.train({"a.csv": first, "b.csv": second})
    with pytest.raises(InputError, match=r"unit|lack a channel"):
        folder.new(second, folder.train(first))


def test_two_units_in_one_file_and_two_spellings_of_one(folder):
    with pytest.raises(InputError, match=r"x is in kPa .* bar"):
        folder.train(table(x=lambda i, k: f"{k} bar" if i else f"{100 * k} kPa"))
    assert column(folder.new(in_cells(" Bar"), folder.train(in_cells("bar")))[0], "x")[0] == 5


def test_words_stay_words_whichever_others_are_in_the_file(folder):
    levels = ["none", "1A", "1B", "NA", "TiN", "CrN"]
    rows = table(coat=lambda i, k: levels[i % 6], state=lambda i, k: ["on", "N/A", "off"][k // 2])
    training = folder.train(rows)
    assert training.schema.channels[1].words == sorted(map(str.lower, levels))
    assert training.schema.channels[2].words == ["off", "on"]
    for run in range(6):
        alone, _ = folder.new(rows[6 * run :][:6], training)
        np.testing.assert_array_equal(alone.readings(0), training.runs.readings(run))


@pytest.mark.parametrize("per_run", [3, 10**8])
def test_a_large_counter_keeps_its_small_steps(folder, per_run):
    rows = table(x=lambda i, k: 2_000_000_000 + per_run * i + (i % 5 + 1) * k)
    training = folder.train(rows)
    for runs in (training.runs, folder.new(rows, training)[0]):
        assert np.ptp(runs.values[:, -1].reshape(30, 6), axis=1).tolist() == [5 * (i % 5 + 1) for i in range(30)]


@pytest.mark.parametrize(
    "code", [9.9e37, -9.9e37, 1.7e308, -9999, 9999, -999.25, -99.9, 32767, 65535, 3276.7, -127, 1e10]
)
def test_an_instruments_code_is_a_gap(folder, code):
    clean, rows = table(), table()
    rows.loc[8, "x"] = code
    expected = clean["x"].mask(clean.index == 8).ffill()
    training = folder.train(rows)
    for runs, notes in [(training.runs, training.notes), folder.new(rows, folder.train(clean))]:
        np.testing.assert_allclose(column(runs, "x"), expected, rtol=1e-6)
        assert f"An instrument's codes in x, taken as gaps: 1 ({code:.10g})." in notes


def test_a_code_of_the_instruments_own_is_learnt(folder):
    rows = table()
    rows.loc[8::9, "x"] = -200
    training = folder.train(rows)
    assert column(training.runs, "x").min() > 15 and column(folder.new(rows[6:12], training)[0], "x").min() > 15


def test_true_readings_are_no_codes(folder):
    rows = table(
        counter=lambda i, k: 900 + 6 * i + k,
        switch=lambda i, k: 65535 * (k > 3),
        spike=lambda i, k: 873.4 if (i, k) == (3, 3) else np.sin(i + k),
        speed=lambda i, k: 1500 if k > 2 else np.cos(i + k),
        tail=lambda i, k: round(1.09 ** (6 * i + k)),
    )
    training = folder.train(rows)
    for runs in (training.runs, folder.new(rows, training)[0]):
        np.testing.assert_allclose(runs.values, rows[list(runs.channels)], rtol=1e-6)
        assert len(runs.channels) == 6

"""A user's files, as people really save them."""

import numpy as np
import pandas as pd
import pytest

from hpolab.datasets import furnace
from hpolab.datasets.sensor_files import files, times
from hpolab.datasets.sensor_files.layout import Layout
from hpolab.errors import InputError
from hpolab.tuning import problem

READINGS, LABELS = furnace.simulate(40)
READINGS = READINGS.assign(oxygen=(READINGS["oxygen"] - 3).round(2), element_hours=READINGS["element_hours"] * 10.5)


@pytest.fixture
def read(tmp_path):
    def read(readings=READINGS, answers=LABELS, layout=Layout(["batch"], "logged"), **options):  # noqa: B008
        for name, content in {"readings.csv": readings, "labels.csv": answers}.items():
            content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
            if content is not None:
                (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return problem.read(problem.Source([tmp_path], tmp_path / "labels.csv", layout, "hardness", **options))

    return read


def assert_is_the_simulation(found):
    runs = found.runs.packed()
    assert runs.keys["batch"].tolist() == LABELS["batch"].tolist() and runs.keys["batch"][7] == "007"
    np.testing.assert_array_equal(found.labels, LABELS["hardness"])
    np.testing.assert_array_equal(runs.times, READINGS["logged"].map(pd.Timestamp.timestamp))
    table = pd.DataFrame(runs.values, columns=[files.plain(name).replace(" ", "_") for name in runs.channels])
    filled = READINGS.groupby("batch").ffill().groupby(READINGS["batch"]).bfill()
    filled["step"] = filled["step"].map({"cool": 0, "ramp": 1, "soak": 2})
    columns = ["temperature", "oxygen", "element_hours", "step"]
    np.testing.assert_allclose(table[columns], filled[columns], rtol=1e-6)


def csv(table=READINGS, **options):
    return table.to_csv(index=False, **options)


def spelt(column, spelling):
    return READINGS.assign(**{column: READINGS[column].map(spelling, na_action="ignore")})


SAVED_AS = {
    "clean": csv(),
    "semicolons and decimal commas": csv(sep=";", decimal=","),
    "UTF-16 with tabs": csv(sep="\t").encode("utf-16"),
    "Windows": ("Ofen Süd, 850 °C\r\n" + csv(lineterminator="\r\n")).encode("cp1252"),
    "a byte order mark": csv().encode("utf-8-sig"),
    "a title and empty rows": "Log of each batch,,,\n\n" + csv().replace("\n003,", "\n\n,,,,,,,,\n003,") + "Total\n",
    "trailing separators": csv().replace("400\n", "400,\n"),
    "headers in capitals": csv(READINGS.rename(columns=lambda name: f" {name.upper().replace('_', ' ')}")),
    "a row number": READINGS.to_csv(),
    "shuffled rows": csv(READINGS.sample(frac=1, random_state=0)),
    "a repeated header": csv(READINGS[:99]) + csv(READINGS[99:]),
    "day first": csv(date_format="%d.%m.%Y %H:%M"),
    "month first": csv(date_format="%m/%d/%y %I:%M:%S %p"),
    "month names": csv(date_format="%d %b %Y %H:%M"),
    "thousands": csv(spelt("element_hours", "{:,.1f}".format)),
    "accounting": csv(spelt("oxygen", lambda x: f"({-x})" if x < 0 else x), na_rep="N/A"),
    "typographic minus": csv(spelt("oxygen", lambda x: str(x).replace("-", "−")).rename(columns={"voltage": "°V"})),
    "units": csv(spelt("temperature", "{} °C".format)),
    "words in any case": csv(
        READINGS.assign(step=READINGS["step"].where(READINGS.index % 2 > 0, READINGS["step"].str.upper()))
    ),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_each_way_of_saving_reads_the_same(read, way):
    assert_is_the_simulation(read(SAVED_AS[way]))


def test_parquet_and_csv_share_a_folder(read, tmp_path):
    READINGS[:500].to_parquet(tmp_path / "a.parquet")
    (tmp_path / "header only.tsv").write_text(csv(READINGS[:0], sep="\t"))
    assert_is_the_simulation(read(READINGS[500:][READINGS.columns[::-1]]))


def test_labels_whose_zeros_a_spreadsheet_dropped(read):
    assert_is_the_simulation(read(answers=csv(LABELS.assign(batch=range(40)), sep=";", decimal=",")))


def test_007_and_7_are_two_runs(read):
    found = read(READINGS.replace({"batch": {"008": "7"}}), LABELS.replace({"batch": {"008": "7"}}))
    assert (
        found.runs.keys["batch"][7:9].tolist() == ["007", "7"] and found.labels.tolist() == LABELS["hardness"].tolist()
    )


def test_ambiguous_dates_and_numbers_are_asked_about(read):
    with pytest.raises(InputError, match="--dates day-first"):
        times.seconds(pd.Series(["01/02/2024"]), None)
    assert times.seconds(pd.Series(["01/02/1970", "1970-01-02"]), "day-first")[0].tolist() == [31 * 86400, 86400]
    with pytest.raises(InputError, match="day first in some rows"):
        times.seconds(pd.Series(["13/02/2024", "02/13/2024"]), None)
    answers = LABELS.assign(hardness=[f"1,{number:03d}" for number in range(40)])
    with pytest.raises(InputError, match="'1,000', whose comma"):
        read(answers=answers)
    for mark, last in [(",", 1.039), (".", 1039)]:
        assert read(csv(sep=";", decimal=mark), answers, Layout(["batch"], "logged", mark)).labels[-1] == last


def test_each_fault_is_told_and_dealt_with(read):
    readings = READINGS.merge(LABELS.assign(gauge=2 * LABELS["hardness"] + 1)[["batch", "gauge"]])
    answers = LABELS.assign(hardness=LABELS["hardness"].mask(LABELS["batch"] == "005", 4200))[1:]
    answers = pd.concat([answers, LABELS[9:10], pd.DataFrame({"batch": ["002", "999"], "hardness": 333.0})])
    found = read(readings, answers)
    assert set(LABELS["batch"]) - set(found.runs.keys["batch"]) == {"000", "002", "005"}
    assert not {"gauge", "voltage"} & set(found.runs.channels)
    for told in [
        "constant or empty: voltage",
        f"Gaps in oxygen, filled from the run's reading before: {READINGS['oxygen'].isna().sum()}.",
        "Labels without readings, left out: 1 (999)",
        "Runs without a label, left out: 1 (000)",
        "conflicting labels, left out: 1 (002)",
        "wild label such as 4200",
        "gauge gives hardness away",
    ]:
        assert told in " ".join(found.notes)
    kept = read(readings, answers, keep=["GAUGE"], keep_wild=True, ignore=["oxygen"])
    assert "gauge" in kept.runs.channels and "oxygen" not in kept.runs.channels and kept.labels.max() == 4200


def test_a_second_mode_and_a_long_tail_are_not_wild():
    rng = np.random.default_rng(0)
    assert not problem.is_wild(np.r_[rng.normal(70, 3, 950), rng.normal(500, 3, 50)]).any()
    assert not problem.is_wild(rng.lognormal(0, 1.5, 2000)).any()
    assert problem.is_wild(np.r_[rng.normal(70, 3, 950), [-999] * 50]).sum() == 50


def test_a_clock_that_starts_afresh_keeps_the_order_of_the_files(read):
    found = read(READINGS.assign(logged=READINGS.groupby("batch").cumcount())[::-1])
    assert found.runs.keys["batch"].tolist() == LABELS["batch"].tolist()[::-1]


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"readings": READINGS.rename(columns={"logged": "loged"})}, "Unknown column 'logged'. Did you mean 'loged'"),
        ({"readings": READINGS.rename(columns={"oxygen": "Step"})}, "more than one column"),
        ({"readings": READINGS.assign(logged="soon")}, "no logged that is a number or a date"),
        ({"readings": csv() + "039,1,2,3,4,5,6,7,8,9\n"}, "more cells than the header"),
        ({"readings": b"PK\3\4 a workbook"}, "not a text file"),
        ({"readings": ""}, "no rows"),
        ({"readings": "batch,logged" + ",c" * 600}, "limit of 500"),
        ({"answers": LABELS.assign(batch="x")}, "No label belongs to a run"),
        ({"answers": LABELS.assign(hardness="good")}, "holds no numbers"),
        ({"answers": LABELS.assign(hardness=1)}, "All labels are equal"),
        ({"answers": LABELS[:9]}, "needs 24 labelled runs"),
        ({"ignore": ["oxigen"]}, "Did you mean 'oxygen'"),
    ],
)
def test_bad_input_is_named(read, given, named):
    with pytest.raises(InputError, match=named):
        read(**given)


def test_the_rows_of_narrow_files_add_up(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_CELLS", 10 * 250)
    paths = [tmp_path / f"{name}.csv" for name in "abc"]
    for path in paths:
        path.write_text("run,x\n" + "1,2\n" * 100)
    assert len(list(files.tables(paths[:2], ["run"]))) == 2
    with pytest.raises(InputError, match=r"c\.csv, the files are past the limit of 250 rows"):
        list(files.tables(paths, ["run"]))


def test_too_much_is_refused_before_it_is_read(read, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    with pytest.raises(InputError, match="past the limit"):
        read()

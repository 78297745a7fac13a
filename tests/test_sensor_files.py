"""A user's files, as people really save them."""

import bz2
import gzip
import io
import lzma
import uuid

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from sensor_support import Folder, answers, column, table

from hpolab.datasets import furnace
from hpolab.datasets.sensor_files import files, header, reader, workbooks
from hpolab.datasets.sensor_files.layout import Layout
from hpolab.errors import InputError

READINGS, LABELS = furnace.simulate(26)
READINGS = READINGS.assign(oxygen=(READINGS["oxygen"] - 3).round(2), element_hours=READINGS["element_hours"] * 20.5)
LABELS = LABELS.rename(columns={"hardness": "y"})


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture
def read(folder):
    def read(readings=READINGS, labels=LABELS, **options):
        return folder.train(readings, labels, **{"run": "batch", "time": "logged"} | options)

    return read


def assert_is_the_simulation(found):
    runs = found.runs.packed()
    assert runs.keys["batch"].tolist() == LABELS["batch"].tolist() and runs.keys["batch"][7] == "007"
    np.testing.assert_array_equal(found.labels, LABELS["y"])
    np.testing.assert_array_equal(runs.times, READINGS["logged"].map(pd.Timestamp.timestamp))
    values = pd.DataFrame(runs.values, columns=[header.plain(name).replace(" ", "_") for name in runs.channels])
    filled = READINGS.groupby("batch").ffill().groupby(READINGS["batch"]).bfill()
    filled["step"] = filled["step"].map({"cool": 0, "ramp": 1, "soak": 2})
    columns = ["temperature", "oxygen", "element_hours", "step"]
    np.testing.assert_allclose(values[columns], filled[columns], rtol=1e-6)


def csv(rows=READINGS, **options):
    return rows.to_csv(index=False, **options)


def spelt(name, spelling):
    return READINGS.assign(**{name: READINGS[name].map(spelling, na_action="ignore")})


def workbook(merge=(), **sheets):
    with pd.ExcelWriter(buffer := io.BytesIO(), engine="openpyxl") as writer:
        for name, rows in sheets.items():
            rows.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
            writer.sheets[name]["B1"] = "A title"
            for cells in merge:
                writer.sheets[name].merge_cells(cells)
    return buffer.getvalue()


UNITS = "\n,,,,,[°C],%,h,V\n,,,,,Avg,Smp,Smp,Smp\n"
SAVED_AS = {
    "clean": csv(),
    "semicolons and decimal commas": csv(sep=";", decimal=","),
    "UTF-16 with tabs": csv(sep="\t").encode("utf-16"),
    "Windows": ("Ofen Süd, 850 °C\r\n" + csv(lineterminator="\r\n")).encode("cp1252"),
    "a byte order mark": csv().encode("utf-8-sig"),
    "carriage returns": csv(lineterminator="\r"),
    "a title and empty rows": "Log of each batch,,,\n\n" + csv().replace("\n003,", "\n\n,,,,,,,,\n003,") + "Total\n",
    "trailing separators": csv().replace("400\n", "400,\n"),
    "some short rows": csv().replace(",400\n", "\n", 40),
    "headers in capitals": csv(READINGS.rename(columns=lambda name: f" {name.upper().replace('_', ' ')}")),
    "a long title": "Setting,1\n" * 300 + csv(),
    "a commented header": "# Furnace 3\n# " + csv(),
    "a row number": READINGS.to_csv(),
    "shuffled rows": csv(READINGS.sample(frac=1, random_state=0)),
    "the latest row first": csv(READINGS[::-1]),
    "a repeated header": csv(READINGS[:99]) + csv(READINGS[99:]),
    "rows of units": csv().replace("\n", UNITS, 1),
    "a space before each quote": csv(quoting=1).replace('","', '", "'),
    "single spaces": csv(sep=" "),
    "more spaces further down": csv(sep=" ", na_rep="NA").replace("\n020 ", "\n020    "),
    "aligned columns": READINGS.rename(columns={"element_hours": "element hours"}).to_string(index=False, col_space=22),
    "aligned columns, close together": READINGS.to_string(index=False),
    "day first": csv(date_format="%d.%m.%Y %H:%M").replace("12.01.2024", "2024-01-12"),
    "month first": csv(date_format="%m/%d/%y %I:%M:%S %p"),
    "month names": csv(date_format="%d %b %Y %H:%M"),
    "long month names": csv(date_format="%B %d, %Y %I:%M %p"),
    "a weekday": csv(date_format="%a %b %d %H:%M:%S UTC %Y"),
    "digits alone": csv(date_format="%Y%m%d%H%M%S"),
    "a date as in a file's name": csv(date_format="%Y%m%d_%H%M%S"),
    "milliseconds after a comma": csv(date_format="%Y/%m/%d %H:%M:%S,000"),
    "thousands": csv(spelt("element_hours", "{:,.1f}".format)),
    "accounting": csv(spelt("oxygen", lambda x: f"({-x})" if x < 0 else x), na_rep="N/A"),
    "typographic minus": csv(spelt("oxygen", lambda x: str(x).replace("-", "−")).rename(columns={"voltage": "°V"})),
    "units": csv(spelt("temperature", "{} °C".format)),
    "units without a space": csv(spelt("oxygen", "{}ppm".format)),
    "words in any case": csv(
        READINGS.assign(step=READINGS["step"].where(READINGS.index % 2 > 0, READINGS["step"].str.upper()))
    ),
    "gzip": {"a.csv.gz": gzip.compress(csv().encode())},
    "bzip2 and xz": {
        "a.csv.bz2": bz2.compress(csv(READINGS[:99]).encode()),
        "b.csv.xz": lzma.compress(csv(READINGS[99:]).encode()),
    },
    "Parquet beside CSV": {
        "a.parquet": READINGS[:500],
        "b.csv": READINGS[500:][READINGS.columns[::-1]],
        "header only.tsv": csv(READINGS[:0], sep="\t"),
    },
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_each_way_of_saving_reads_the_same(read, way):
    assert_is_the_simulation(read(SAVED_AS[way]))


@pytest.mark.parametrize("separator", [",", " ", "\t"])
def test_without_a_header(read, separator):
    text = csv(header=False, sep=separator).replace("\n", f"{separator}\n")
    assert_is_the_simulation(read(text, columns=list(READINGS)))
    with pytest.raises(InputError, match=r"--columns gives 8 names, but the rows of .* have 9 cells"):
        read(text, columns=list(READINGS)[:8])
    with pytest.raises(InputError, match=r"has no header. Name its columns with --columns"):
        read(csv(READINGS.select_dtypes("number"), header=False, sep=separator))


def test_a_date_column_and_a_time_column(read):
    apart = READINGS.assign(day=READINGS["logged"].dt.strftime("%d.%m.%Y"), logged=READINGS["logged"].dt.time)
    assert_is_the_simulation(read(apart, time=["day", "logged"]))
    assert_is_the_simulation(read({"a.xlsx": apart.assign(day=READINGS["logged"].dt.date)}, time=["logged", "day"]))
    assert_is_the_simulation(read(apart))


def test_a_two_digit_year_in_front(read):
    assert_is_the_simulation(read(csv(date_format="%y/%m/%d %H:%M"), dates="year-first"))


def test_two_devices_with_a_sensor_of_one_name(folder):
    rows = pd.concat(table().melt(["run", "t"]).assign(plc=device) for device in "ab")
    with pytest.raises(InputError, match="add --channel plc"):
        folder.train(rows, channel="variable", value="value")
    assert folder.train(rows, channel=["plc", "variable"], value="value").runs.channels == ("a / x", "b / x")


def test_one_column_with_decimal_commas_and_unknown_units(folder):
    assert column(folder.train("x\n1,5\n2,5\n", run=None, time=None).runs, "x").tolist() == [1.5, 2.5]
    found = folder.train("x,y,z\nknobs,turns,clicks\n1,2,3\n4,5,6\n", run=None, time=None)
    assert found.runs.readings(0).to_dict("list") == {"x": [1, 4], "y": [2, 5], "z": [3, 6]}


def test_the_right_sheet_is_found(folder):
    mixed = READINGS.assign(oxygen=READINGS["oxygen"].astype(object).fillna("Bad"))
    path = folder.save(workbook(Notes=pd.DataFrame({"batch": ["x"]}), Results=LABELS, Log=mixed), "all.xlsx")
    assert_is_the_simulation(reader.read_training([path], Layout("batch", "logged"), path, "y"))
    assert len(reader.read_training([path], Layout("batch"), path, "y").runs.values) == len(READINGS)


def test_several_sheets_are_joined_unless_they_repeat_runs(folder):
    rows = table()
    assert len(folder.train({"a.xlsx": workbook(May=rows[:60], June=rows[60:])}).runs) == 30
    book = {"a.xlsx": workbook(Raw=rows, Smoothed=rows.assign(x=rows["x"] + 1))}
    with pytest.raises(InputError, match=r"'Raw', 'Smoothed' could each be meant. Name one with --sheet"):
        folder.train(book)
    with pytest.raises(InputError, match="Did you mean 'Smoothed'"):
        folder.train(book, sheet="Smothed")
    training = folder.train(book, sheet="smoothed")
    for new in (book, {"b.xlsx": rows.assign(x=rows["x"] + 1)}):
        np.testing.assert_allclose(column(folder.new(new, training)[0], "x"), rows["x"] + 1, rtol=1e-6)


def test_an_id_in_merged_cells_belongs_to_each_of_their_rows(folder):
    runs = folder.train({"a.xlsx": workbook(["B4:B9", "B10:B15"], Log=table(2))}).runs
    assert runs.lengths.tolist() == [6, 6]


@pytest.mark.parametrize("name", ["trial_{:02d}", "trial_{:02d}.csv", "TRIAL_{:02d}", "{}"])
def test_a_file_per_run(folder, name):
    rows = table(12)
    parts = {f"trial_{i:02d}.csv": "Rate,10\nBy,Ann\n" + csv(rows[6 * i : 6 * i + 6][["x", "t"]]) for i in range(12)}
    labels = pd.DataFrame({"No": map(name.format, range(12)), "y": range(12)})[::-1]
    training = folder.train(parts, labels, run=None, time=None)
    assert training.labels.tolist() == list(range(12)) and training.runs.times[:7].tolist() == [0, 1, 2, 3, 4, 5, 0]
    np.testing.assert_allclose(column(training.runs, "x"), rows["x"], rtol=1e-6)
    assert folder.new({"next.csv.gz": rows[:6]}, training)[0].keys.to_dict("list") == {"No": ["next"]}


def test_files_of_one_name_are_two_runs(folder):
    found = folder.train({"may/a.csv": table(1), "june/a.csv": table(1)}, run=None)
    assert sorted(found.runs.keys["file"]) == ["june/a", "may/a"]


def test_stacked_rows_with_a_clock_per_sensor(folder):
    text = "run,t,tag,value,quality,unit\nA,0,p,1.5,good,bar\nA,1,door,open,good,\nA,2,p,2.5,fair,bar\n"
    text += "A,3,door,shut,good,\nA,3,p,4,good,bar\nB,9,p,7,good,bar\nB,9,door,shut,good,\n"
    training = folder.train(text, channel="tag", value="value")
    assert training.runs.channels == ("p", "door", "run") and training.runs.times.tolist() == [0, 1, 2, 3, 9]
    assert training.runs.values[:, :2].T.tolist() == [[1.5, 1.5, 2.5, 4, 7], [0, 0, 0, 1, 1]]
    with pytest.raises(InputError, match=r"p is in kPa .* in bar"):
        folder.new(text.replace("bar", "kPa"), training)


@pytest.mark.parametrize(("name", "tags", "lag"), [("tag", "ab", 0.5), ("what", "ab", 0), ("sensor_id", [7, 8], 0.5)])
def test_stacked_rows_are_not_taken_for_one_sensor(folder, name, tags, lag):
    rows = pd.concat(
        [table().assign(**{name: tags[0]}), table(t=lambda i, k: 100 * i + k + lag).assign(**{name: tags[1]})]
    )
    with pytest.raises(InputError, match=f"--channel {name} --value"):
        folder.train(rows)
    assert len(folder.train(rows, channel=name, value="x").runs.channels) == 2


def test_dataframes_in_place_of_files():
    mixed = READINGS.assign(
        oxygen=READINGS["oxygen"].astype(object).fillna("Bad"), step=READINGS["step"].astype("category")
    )
    assert_is_the_simulation(reader.read_training(mixed.set_index("logged"), Layout("batch", "logged"), LABELS, "y"))


def test_parquet_with_all_sorts_of_columns(folder, tmp_path):
    rows = pa.Table.from_pandas(table(run=lambda i, k: 20240101123.0 + i))
    odd = {"list": [[1]], "record": [{"a": 1}], "bytes": [b"\xff"], "uuid": [uuid.uuid4()]}
    for name, cell in odd.items():
        rows = rows.append_column(name, pa.array(cell * len(rows)))
    for line, part in [("x", rows[:90]), ("y", rows[90:])]:
        (tmp_path / f"line={line}").mkdir()
        pyarrow.parquet.write_table(part, tmp_path / f"line={line}" / "part-0.parquet")
    found = reader.read_training(tmp_path, Layout("run", "t"))
    assert found.runs.keys["run"][0] == "20240101123" and column(found.runs, "line").tolist() == [0] * 90 + [1] * 90
    assert all(f"neither numbers nor words: {name}" in " ".join(found.notes) for name in odd)


def test_a_linked_folder_is_read_once(folder):
    top, other = folder.save({"a.csv": table()[:90]}), folder.save({"b.csv": table()[90:]})
    (top / "linked").symlink_to(other)
    (other / "back").symlink_to(top)
    assert reader.read_training(top, Layout("run", "t")).runs.lengths.tolist() == [6] * 30


def test_a_file_cut_in_the_middle_of_a_character_is_still_utf_8(folder):
    content = csv(table(state=lambda i, k: ["kühl", "heiß"][i % 2])).encode()[:-2]
    assert folder.train(content).schema.channels[1].words == ["hei", "heiß", "kühl"]


def test_short_rows_keep_their_place(folder):
    found = folder.train("x,y\n1,5\n2\n3,6\n\n4\n5,7\nTotal,18\n", run=None, time=None)
    assert column(found.runs, "x").tolist() == [1, 2, 3, 4, 5]


def test_labels_whose_zeros_a_spreadsheet_dropped(read):
    assert_is_the_simulation(read(labels=csv(LABELS.assign(batch=range(26)), sep=";", decimal=",")))


def test_007_and_7_are_two_runs(read):
    found = read(READINGS.replace({"batch": {"008": "7"}}), LABELS.replace({"batch": {"008": "7"}}))
    assert found.runs.keys["batch"][7:9].tolist() == ["007", "7"] and found.labels.tolist() == LABELS["y"].tolist()


def test_labels_that_are_classes(folder):
    found = folder.train(table(), answers(label=lambda i: ["Worn", "none", "worn ", "N/A"][i % 4]))
    assert found.labels[:4].tolist() == ["Worn", "none", "Worn", "Worn"] and len(found.runs) == 23
    assert folder.train(table(), answers(label=lambda i: i % 2 * 90.0), classes=True).labels[:2].tolist() == ["0", "90"]
    releases = folder.train(table(), answers(label=lambda i: ["1.1", "1.10", "2", "2.0"][i % 4]), classes=True)
    assert releases.labels[:4].tolist() == ["1.1", "1.10", "2", "2"]


def test_labels_have_no_rows_of_units_or_totals(folder):
    rows, labels = (part.replace("R29", "Max") for part in (table(), answers(label=lambda i: i % 2 if i else "C")))
    assert folder.train(rows, labels, classes=True).labels[[0, 1, 29]].tolist() == ["C", "1", "1"]


def test_each_fault_of_the_labels_is_told(read):
    found = read(labels=pd.concat([LABELS[1:], LABELS[9:10], pd.DataFrame({"batch": ["002", "999"], "y": 333.0})]))
    assert set(LABELS["batch"]) - set(found.runs.keys["batch"]) == {"000", "002"}
    assert found.label_notes == [
        "Labels without readings, left out: 1 (999).",
        "Runs without a label, left out: 1 (000).",
        "Runs with conflicting labels, left out: 1 (002).",
    ]
    assert f"Gaps in oxygen, filled from the run's reading before: {READINGS['oxygen'].isna().sum()}." in found.notes
    assert "Left out as constant or empty: voltage." in found.notes


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"readings": READINGS.rename(columns={"logged": "loged"})}, "Unknown column 'logged'. Did you mean 'loged'"),
        ({"readings": READINGS.rename(columns={"oxygen": "Step"})}, "more than one column .* letter case"),
        ({"readings": READINGS.assign(logged="soon")}, "no logged that is a number or a date"),
        ({"readings": csv(date_format="%d %b %Y %H:%M").replace("13 Jan", "13 Ene")}, "No logged of a whole run"),
        ({"readings": csv(date_format="%d/%m/%Y %H:%M").replace("13/01", "01/02")}, "--dates day-first"),
        ({"readings": csv(date_format="%d/%m/%Y %H:%M").replace("12/01", "01/14")}, "day first in some rows"),
        ({"readings": csv(date_format="%y-%m-%d %H:%M")}, "--dates year-first"),
        ({"readings": READINGS.assign(batch="2.02401E+13")}, "A spreadsheet has rounded ids"),
        ({"readings": csv() + "039,1,2,3,4,5,6,7,8,9\n"}, "more cells than the header"),
        ({"readings": csv() + csv(READINGS[READINGS.columns[::-1]])}, "the header changes"),
        ({"readings": csv().replace(",soak,", ',"soak,', 1)}, "quote"),
        ({"readings": csv().replace(",soak,", ',"soak,', 2)}, "the quote before 'soak,"),
        ({"readings": READINGS.to_string(index=False, na_rep="")}, "spaces do not show which"),
        ({"readings": b"\x89PNG\r\n\x1a\n\1\2\3"}, "not a text file"),
        ({"readings": b"PK\3\4 a workbook"}, "cannot be read"),
        ({"readings": gzip.compress(csv().encode())[:-99]}, "cannot be read"),
        ({"readings": ""}, "no rows"),
        ({"readings": "batch,logged" + ",c" * 2100}, "limit of 2,000"),
        ({"labels": LABELS.assign(batch="x")}, "No label belongs to a run"),
        ({"labels": LABELS.assign(y=None)}, "y is empty"),
        ({"ignore": ["oxigen"]}, "Did you mean 'oxygen'"),
        ({"identify": ["furnaces"]}, "Did you mean 'furnace'"),
        ({"channel": "step"}, "both --channel"),
    ],
)
def test_bad_input_is_named(read, given, named):
    with pytest.raises(InputError, match=named):
        read(**given)


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "xlsx", "parquet"])
def test_the_rows_of_narrow_files_add_up(folder, monkeypatch, suffix):
    monkeypatch.setattr(files, "MAX_CELLS", 10 * 150)
    parts = {f"{number}.{suffix}": table()[60 * number :][:60] for number in range(3)}
    assert len(folder.train(dict(list(parts.items())[:2])).runs) == 20
    with pytest.raises(InputError, match=rf"2\.{suffix}, the files are past the limit of 150 rows"):
        folder.train(parts)


def test_too_much_is_refused_before_it_is_read(folder, tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    with pytest.raises(InputError, match="past the limit"):
        reader.read_training(tmp_path, Layout())
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "run", "stray"
    book.save(buffer := io.BytesIO())
    with pytest.raises(InputError, match="Delete any stray cell"):
        folder.train({"a.xlsx": buffer.getvalue()})
    monkeypatch.setattr(files, "MAX_BYTES", 20_000)
    monkeypatch.setattr(workbooks, "MAX_UNPACKED", 20_000)
    with pytest.raises(InputError, match=r"Unpacked, .* past the limit"):
        folder.train({"a.csv.gz": gzip.compress(b"1,2\n" * 10_000)})
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        folder.train({"a.xlsx": table()})

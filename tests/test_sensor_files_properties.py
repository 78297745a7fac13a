"""Whichever way a table is saved, and however its runs are spread over files, a model is given the same."""

import gzip
from itertools import pairwise

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from sensor_support import Folder, column

from hpolab.models.forest import BlockForest

QUICK = settings(max_examples=20, deadline=None, derandomize=True, database=None)
WORDS = ["none", "TiN", "heiß", "a b", 'say "x"', "1A", "x,y;z"]


@st.composite
def tables(draw):
    """Each run has a true reading of each channel in its first row, and may have gaps below."""
    lengths = draw(st.lists(st.integers(3, 6), min_size=3, max_size=6))
    rng, size = np.random.default_rng(draw(st.integers(0, 999))), sum(lengths)
    run = np.repeat(np.arange(len(lengths)), lengths)
    ids = draw(st.sampled_from(["R{}", "{:03d}", "2024010112345678{}", "lot {}"]))
    scale, decimals = draw(st.sampled_from([1, 30, 2000])), draw(st.integers(0, 3))
    return pd.DataFrame(
        {
            "run": list(map(ids.format, run)),
            "t": pd.Timestamp("2024-05-13 23:58") + pd.to_timedelta(3600 * run + 20 * np.arange(size), "s"),
            "x": (scale * rng.normal(1, 1, size)).round(decimals) + np.arange(size),
            "p": np.where((rng.random(size) < 0.2) & (np.diff(run, prepend=-1) == 0), np.nan, 0.25 + np.arange(size)),
            "state": np.array(["idle", *draw(st.permutations(WORDS))])[run],
        }
    )


def csv(rows, **options):
    return rows.to_csv(index=False, **options)


def grouped(rows):
    x = rows["x"].map(lambda x: f"{x:,.3f}".rstrip("0").rstrip(".").translate(str.maketrans(".,", ",.")))
    return csv(rows.assign(x=x), sep=";", decimal=",")


def stacked(rows):
    return rows.melt(["run", "t"], var_name="tag").dropna().sort_values("t", kind="stable")


WAYS = {
    "commas": lambda rows: ({"a.csv": rows}, {}),
    "German": lambda rows: ({"a.csv": grouped(rows).encode("cp1252")}, {}),
    "tabs": lambda rows: ({"a.tsv": csv(rows, sep="\t", date_format="%d/%m/%Y %I:%M:%S %p").encode("utf-16")}, {}),
    "spaces": lambda rows: ({"a.txt": csv(rows, sep=" ")}, {}),
    "gzip": lambda rows: ({"a.csv.gz": gzip.compress(csv(rows).encode())}, {}),
    "units": lambda rows: ({"a.dat": "Logger,7\n" + csv(rows).replace("\n", "\n,,mm,bar,\n", 1)}, {}),
    "workbook": lambda rows: ({"a.xlsx": rows}, {}),
    "Parquet": lambda rows: ({"a.parquet": rows}, {}),
    "no header": lambda rows: ({"a.csv": csv(rows, header=False)}, {"columns": list(rows)}),
    "no time": lambda rows: ({"a.csv": rows.drop(columns="t")}, {"time": None}),
    "date and time": lambda rows: (
        {"a.csv": rows.assign(d=rows["t"].dt.date, t=rows["t"].dt.time)},
        {"time": ["d", "t"]},
    ),
    "stacked": lambda rows: ({"a.csv": stacked(rows)}, {"channel": "tag", "value": "value"}),
    "a file per run": lambda rows: (
        {f"{name}.csv": part.drop(columns="run") for name, part in rows.groupby("run")},
        {"run": None},
    ),
}


@settings(QUICK, max_examples=6)
@given(tables())
def test_a_table_reads_back_equal_from_every_layout(tmp_path_factory, rows):
    folder = Folder(tmp_path_factory.mktemp("layouts"))
    for way, save in WAYS.items():
        content, layout = save(rows)
        found = folder.train(content, **layout)
        runs = found.runs.packed()
        assert np.repeat(runs.keys.iloc[:, 0], runs.lengths).tolist() == rows["run"].tolist(), way
        assert way == "no time" or runs.times.tolist() == rows["t"].map(pd.Timestamp.timestamp).tolist(), way
        np.testing.assert_allclose(column(runs, "x"), rows["x"], rtol=1e-6, atol=1e-9, err_msg=way)
        np.testing.assert_array_equal(column(runs, "p"), rows["p"].ffill(), err_msg=way)
        words = np.array(found.schema.channels[runs.channels.index("state")].words)
        assert words[column(runs, "state").astype(int)].tolist() == rows["state"].str.lower().tolist(), way


@QUICK
@given(tables(), st.sampled_from(["commas", "German", "tabs", "Parquet", "stacked"]), st.data())
def test_predictions_do_not_depend_on_how_runs_are_spread_over_files(tmp_path_factory, rows, way, data):
    folder = Folder(tmp_path_factory.mktemp("spread"))
    content, layout = WAYS[way](rows)
    training = folder.train(content, **layout)
    model = BlockForest(num_blocks=2, block_length=1, n_trees=3).fit(training.runs, np.arange(len(training.runs)))
    expected = dict(zip(training.runs.keys["run"], model.predict(training.runs), strict=True))
    rows = rows[rows["run"].isin(data.draw(st.sets(st.sampled_from(list(expected)), min_size=1)))]
    cuts = [0, *sorted(data.draw(st.sets(st.integers(1, len(rows) - 1), max_size=4))), len(rows)]
    parts = [WAYS[way](rows[start:end])[0] for start, end in pairwise(cuts)]
    spread = {
        f"{number}{name}": part[name] for number, part in enumerate(data.draw(st.permutations(parts))) for name in part
    }
    runs, _ = folder.new(spread, training)
    assert dict(zip(runs.keys["run"], model.predict(runs), strict=True)) == {run: expected[run] for run in rows["run"]}
    places = pd.Index(training.runs.keys["run"]).get_indexer(runs.keys["run"])
    np.testing.assert_array_equal(runs.packed().values, training.runs[places].packed().values)

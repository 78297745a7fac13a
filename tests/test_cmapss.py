import gzip
import io
import zipfile

import numpy as np
import pytest

from hpolab.datasets import cmapss, engines
from hpolab.datasets.dataset import digest_of
from hpolab.errors import DataUnavailableError, InputError

ARRAYS = engines.simulate(n_units=1)


def text_of(array):
    return "".join(" ".join(map(str, row)) + "  \r\n" for row in array).encode()


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


FILES = {name: text_of(array) for name, array in ARRAYS.items()}
OFFICIAL_ZIP = zipped({"6. Turbofan/CMAPSSData.zip": zipped(FILES | {"readme.txt": b"Read me."})})


@pytest.fixture
def raw(home, monkeypatch):
    """An empty data folder. The simulated files count as the official ones."""
    monkeypatch.setattr(cmapss, "FILES", {name: cmapss.file_digest(content) for name, content in FILES.items()})
    monkeypatch.setattr(cmapss, "DIGEST", digest_of(ARRAYS))
    monkeypatch.setattr(cmapss, "MIRRORS", [])
    (home / "data" / "raw").mkdir(parents=True)
    return home / "data" / "raw"


def write(folder, files):
    for name, content in files.items():
        (folder / name).write_bytes(content)


@pytest.mark.parametrize(
    "files",
    [
        {name: content.replace(b"  \r", b"") for name, content in FILES.items()},
        {f"{name}.gz": gzip.compress(content) for name, content in FILES.items()},
        {"6.+Turbofan+Engine.zip": OFFICIAL_ZIP, "N-CMAPSS.zip": zipped({"other.h5": b""})},
    ],
    ids=["text", "gzip", "zip"],
)
def test_every_form_gives_the_same_fleets(raw, files):
    write(raw, files)
    fleet = cmapss.open_cmapss().load()["FD003"]
    np.testing.assert_array_equal(fleet.training, ARRAYS["train_FD003.txt"])
    np.testing.assert_array_equal(fleet.test, ARRAYS["test_FD003.txt"])
    assert fleet.life_left.tolist() == ARRAYS["RUL_FD003.txt"][0].tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"RUL_FD002.txt": b"7\n"}, "RUL_FD002.txt differs"),
        ({"RUL_FD002.txt.gz": gzip.compress(b"7\n")[:-5]}, "RUL_FD002.txt.gz is damaged"),
        ({}, "RUL_FD002.txt is missing"),
    ],
)
def test_a_wrong_copy_is_refused_and_not_replaced(raw, change, message):
    write(raw, {name: content for name, content in FILES.items() if name != "RUL_FD002.txt"} | change)
    with pytest.raises(InputError, match=message):
        cmapss.open_cmapss(allow_stand_in=True)


def test_only_a_verified_download_is_kept(raw, server):
    folder, address = server
    write(folder, {"wrong.zip": zipped(FILES | {"RUL_FD001.txt": b"7\n"}), "right.zip": OFFICIAL_ZIP})
    cmapss.MIRRORS.append({"cmapss.zip": f"{address}/wrong.zip"})
    with pytest.raises((InputError, DataUnavailableError), match=r"RUL_FD001\.txt differs"):
        cmapss.open_cmapss().load()
    assert not list(raw.rglob("*.zip"))
    cmapss.MIRRORS.append({"cmapss.zip": f"{address}/right.zip"})
    assert list(cmapss.open_cmapss().load()) == list(cmapss.FLEETS)
    assert (raw / "cmapss" / "cmapss.zip").read_bytes() == OFFICIAL_ZIP


def test_absent_data_is_named_or_stood_in_for():
    with pytest.raises(DataUnavailableError, match="C-MAPSS was neither found"):
        cmapss.open_cmapss().load()
    data = cmapss.open_cmapss(allow_stand_in=True)
    assert "not C-MAPSS" in data.stand_in_notice
    assert data.digest != cmapss.DIGEST
    for fleet in data.load().values():
        assert len(fleet.life_left) == fleet.test["unit"].nunique() == 16

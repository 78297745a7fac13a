"""Generated files play the official ones: the expected digests are set to theirs."""

import gzip
import hashlib
import http.server
import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from hpolab.datasets import dataset, images, phm, phm_files, polisher
from hpolab.datasets.dataset import digest_of
from hpolab.datasets.runs import Runs
from hpolab.errors import DataUnavailableError, InputError

FILES = polisher.simulate(18)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(f"mirror/data/{name}", content)
            archive.writestr(f"__MACOSX/._{name}", b"\0\5")
    return buffer.getvalue()


@pytest.fixture
def raw(tmp_path, monkeypatch):
    manifest = tmp_path / "digests"
    manifest.write_text("".join(f"{name} {phm_files.file_digest(content)}\n" for name, content in FILES.items()))
    monkeypatch.setattr(phm_files, "MANIFEST", manifest)
    monkeypatch.setattr(phm, "DIGEST", digest_of(phm.parse(FILES)))
    monkeypatch.setenv("HPOLAB_DATA", str(tmp_path / "raw"))
    (tmp_path / "raw").mkdir()
    return tmp_path / "raw"


def test_runs_are_the_files_rows_in_time_order():
    table = pd.read_csv(io.BytesIO(FILES["CMP-test-000.csv"]))
    shuffled = table.sample(frac=1, random_state=0)
    files = FILES | {
        f"CMP-test-00{number}.csv": part.to_csv(index=False).encode()
        for number, part in enumerate([shuffled[:100], shuffled[100:], shuffled[:0]])
    }
    runs, labels = phm.assemble(phm.parse(files)).split("test")
    answers = pd.read_csv(io.BytesIO(FILES["CMP-test-removalrate.csv"]))
    assert len(runs.channels) == 22 and labels.tolist() == answers["AVG_REMOVAL_RATE"].tolist()
    for number, (_, rows) in enumerate(table.groupby(phm.KEYS)):
        expected = rows.assign(STAGE=rows["STAGE"] == "B")[list(runs.channels)].to_numpy(np.float32)
        np.testing.assert_array_equal(runs.readings(number), expected)


def test_an_archive_is_parsed_once(raw, monkeypatch):
    (raw / "any name.zip").write_bytes(zipped(FILES))
    first = phm.open_phm().load()
    monkeypatch.setattr(phm, "parse", None)
    np.testing.assert_array_equal(phm.open_phm().load().runs.values, first.runs.values)


def test_loose_files_with_windows_line_ends_and_a_damaged_cache(raw, home):
    for name, content in FILES.items():
        (raw / name).write_bytes(content.replace(b"\n", b"\r\n"))
    phm.open_phm().load()
    (cache,) = home.rglob("*.npz")
    cache.write_bytes(cache.read_bytes()[:999])
    assert len(phm.open_phm().load().runs) == 18


@pytest.mark.parametrize(
    ("archive", "named"),
    [
        (zipped(FILES | {"CMP-test-removalrate.csv": b"WAFER_ID\n1\n"}), "CMP-test-removalrate.csv differs"),
        (zipped(dict(list(FILES.items())[1:])), "CMP-training-000.csv is missing"),
        (zipped(FILES)[:5000], "phm2016.zip is damaged"),
    ],
    ids=["wrong", "partial", "damaged"],
)
def test_a_bad_copy_is_refused_despite_cache_and_stand_in(raw, archive, named):
    (raw / "phm2016.zip").write_bytes(zipped(FILES))
    phm.open_phm().load()
    (raw / "phm2016.zip").write_bytes(archive)
    with pytest.raises(InputError, match=named):
        phm.open_phm(allow_stand_in=True)


def test_download_passes_over_dead_and_wrong_mirrors(raw, server, monkeypatch):
    folder, url = server
    (folder / "good").write_bytes(zipped(FILES))
    (folder / "wrong").write_bytes(zipped(dict(list(FILES.items())[1:])))
    mirrors = [{"phm2016.zip": f"{url}/{name}"} for name in ("dead", "wrong", "good")]
    monkeypatch.setattr(phm_files, "MIRRORS", mirrors[:2])
    with pytest.raises(InputError, match="/wrong is refused"):
        phm.open_phm().load()
    assert not list(raw.iterdir())
    monkeypatch.setattr(phm_files, "MIRRORS", mirrors)
    monkeypatch.setenv("HPOLAB_OFFLINE", "1")
    with pytest.raises(DataUnavailableError):
        phm.open_phm().load()
    monkeypatch.setenv("HPOLAB_OFFLINE", "0")
    assert len(phm.open_phm().load().runs) == 18 and (raw / "phm2016.zip").exists()


def test_a_busy_server_is_asked_again_and_each_failure_is_told(raw, server, monkeypatch):
    folder, url = server
    statuses, serve = [503] * 6, http.server.SimpleHTTPRequestHandler.do_GET

    def answer(request):
        return request.send_error(statuses.pop()) if statuses else serve(request)

    monkeypatch.setattr(http.server.SimpleHTTPRequestHandler, "do_GET", answer)
    monkeypatch.setattr(dataset, "RETRY_SECONDS", 0)
    monkeypatch.setattr(phm_files, "MIRRORS", [{"phm2016.zip": f"{url}/data"}])
    for content, error, told in [
        (b"", DataUnavailableError, "/data failed: it answered 503"),
        (b"<!DOCTYPE html><p>Sign in", DataUnavailableError, "/data failed: it sent a web page"),
        (zipped(FILES)[:5000], InputError, r"/data is refused. phm2016.zip is damaged \([^)]*\).$"),
    ]:
        (folder / "data").write_bytes(content)
        with pytest.raises(error, match=told):
            phm.open_phm().load()
    statuses.extend([503] * 3)
    (folder / "data").write_bytes(zipped(FILES))
    assert len(phm.open_phm().load().runs) == 18


@pytest.mark.parametrize("unit", [None, "m8[s]", "M8[s]"])
def test_runs_from_a_shuffled_table_with_a_series_of_times(unit):
    table = pd.DataFrame({"run": list("aaabbb"), "time": range(6), "x": range(6)}).sample(frac=1, random_state=0)
    runs = Runs.from_table(table[["run"]], table["time"].astype(unit or float), table[["x"]])
    assert runs.times.tolist() == runs.values[:, 0].tolist() == list(range(6)) and runs.start_times.tolist() == [0, 3]


@pytest.mark.parametrize("open_data", [phm.open_phm, images.open_mnist])
def test_a_stand_in_only_where_allowed_and_it_says_so(open_data):
    with pytest.raises(DataUnavailableError, match="HPOLAB_DATA"):
        open_data().load()
    stand_in = open_data(allow_stand_in=True)
    assert "HPOLAB_DATA" in stand_in.stand_in_notice and stand_in.digest != open_data().digest


def test_mnist_is_downloaded_and_verified(server, home, monkeypatch):
    folder, url = server
    pixels, labels = np.arange(24, dtype=np.uint8).reshape(4, 2, 3), np.array([7, 1, 0, 3], np.uint8)
    for name, array in zip(images.FILES, [pixels, labels] * 2, strict=True):
        header = bytes([0, 0, 8, array.ndim]) + b"".join(size.to_bytes(4) for size in array.shape)
        (folder / name).write_bytes(gzip.compress(header + array.tobytes()))
        monkeypatch.setitem(images.FILES, name, hashlib.sha256((folder / name).read_bytes()).hexdigest())
    expected = images.Images(*[pixels.reshape(4, 6), labels] * 2)
    monkeypatch.setattr(images, "DIGEST", digest_of(expected._asdict()))
    monkeypatch.setattr(images, "MIRRORS", [f"{url}/dead/", f"{url}/"])
    np.testing.assert_array_equal(images.open_mnist().load().test_images, expected.test_images)
    next(home.rglob("t10k-labels*")).write_bytes(b"")
    with pytest.raises(InputError, match=r"t10k-labels-idx1-ubyte.gz differs"):
        images.open_mnist(allow_stand_in=True)


def test_the_simulator_follows_prestons_law(simulated):
    def mean(channel):
        return np.array([simulated.runs.readings(run)[channel][30:90].mean() for run in range(len(simulated.runs))])

    channels = ["PRESSURIZED_CHAMBER_PRESSURE", "WAFER_ROTATION", "USAGE_OF_POLISHING_TABLE", "USAGE_OF_DRESSER"]
    errors = simulated.labels - polisher.preston_rate(*map(mean, channels))
    assert errors.std() == pytest.approx(polisher.NOISE, rel=0.25) and abs(errors.mean()) < 0.5

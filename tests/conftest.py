import functools
import http.server
import os
import signal
import threading

os.environ.update(HPOLAB_OFFLINE="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import pytest

from hpolab.datasets import phm, polisher

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores Ctrl-C, and so would its children.


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees real data, or writes to the checkout."""
    monkeypatch.setenv("HPOLAB_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("HPOLAB_DATA", raising=False)
    return tmp_path / "home"


@pytest.fixture(scope="session")
def simulated():
    return phm.assemble(phm.parse(polisher.simulate(120)))


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A folder, and the loopback address that serves it. Downloads are allowed, so set the mirrors first."""
    folder = tmp_path / "served"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr("hpolab.datasets.phm_files.MIRRORS", [])
        monkeypatch.setattr("hpolab.datasets.images.MIRRORS", [])
        monkeypatch.setenv("HPOLAB_OFFLINE", "0")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield folder, f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()

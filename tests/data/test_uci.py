import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pooch
import pytest

from bnn_tutorial.data import uci

CONTENT = b"1 2 3 4 5 6 7\n8 9 10 11 12 13 14\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A local server in the place of the real one. Yields the file that it serves, and itself."""
    file = tmp_path / "site/yacht/data/data.txt"
    file.parent.mkdir(parents=True)
    file.write_bytes(CONTENT)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setattr(uci, "BASE_URL", f"http://127.0.0.1:{server.server_port}")
        source = replace(uci.SOURCES["yacht"], sha256=hashlib.sha256(CONTENT).hexdigest())
        monkeypatch.setitem(uci.SOURCES, "yacht", source)
        monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
        monkeypatch.delenv("BNN_TUTORIAL_DATA", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield file, server
        server.shutdown()


def refusal():
    with pytest.raises(ValueError, match="Fetch") as caught:
        uci.load("yacht")
    assert f"{uci.BASE_URL}/yacht/data/data.txt" in str(caught.value)
    assert str(uci.path("yacht")) in str(caught.value)
    return str(caught.value)


def test_downloads_once(served):
    assert not uci.available("yacht")
    assert uci.load("yacht")[1].tolist() == [7, 14]
    served[0].unlink()
    assert uci.load("yacht")[0].shape == (2, 6)


def test_a_damaged_cache_is_fetched_again(served):
    uci.load("yacht")
    uci.path("yacht").write_bytes(CONTENT[:9])
    assert uci.load("yacht")[1].tolist() == [7, 14]


def test_a_damaged_download_is_not_kept(served):
    served[0].write_bytes(CONTENT[:9])
    assert "damaged" in refusal()
    assert not uci.path("yacht").exists()


def test_offline(served):
    served[1].shutdown()
    served[1].server_close()
    assert "could not be downloaded" in refusal()


def test_the_user_s_folder_is_read_and_never_written(served, tmp_path, monkeypatch):
    monkeypatch.setenv("BNN_TUTORIAL_DATA", str(tmp_path))
    assert "missing" in refusal()
    uci.path("yacht").write_bytes(b"1 2")
    assert "damaged" in refusal()
    assert uci.path("yacht").read_bytes() == b"1 2"


@pytest.mark.parametrize(
    ("name", "shape"),
    [("naval", (11934, 14)), ("yacht", (308, 6)), ("energy", (768, 8)), ("concrete", (1030, 8))],
)
def test_the_real_files(uci_data, name, shape):
    x, y = uci.load(name)
    assert x.shape == shape and (x.std(0) > 1e-6).all() and y.std() > 0

import hashlib
import http.server
import threading

import pytest

import cuelearn as cl
from cuelearn import datasets
from cuelearn.datasets.catalogue import DATASETS

CONTENT = b"a,b\n1,2\n"


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A server on loopback that stands in for GitHub, and a data set `tiny` on it."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(server.content)

        def log_message(self, *_):
            pass

    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.content, server.status = [], CONTENT, 200
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    tiny = DATASETS["danks"]._replace(file="tiny.csv", sha256=hashlib.sha256(CONTENT).hexdigest())
    monkeypatch.setitem(DATASETS, "tiny", tiny)
    monkeypatch.setattr(datasets, "_SERVER", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.delenv("CUELEARN_DATA", raising=False)
    monkeypatch.setenv("CUELEARN_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()


def test_a_set_is_downloaded_once_from_its_commit(server):
    for _ in range(2):
        assert cl.datasets.load("tiny").to_dict("list") == {"a": [1], "b": [2]}
    assert server.asked == ["/cran/ndl/52291ac2f05d4591d139240501c87b888093892b/data/tiny.csv"]


def test_a_damaged_copy_is_downloaded_again(server):
    datasets.path("tiny").write_bytes(b"a,b\n9,9\n")
    assert datasets.path("tiny").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("status", "content", "message"), [(200, b"a,b\n9,9\n", "wrong hash"), (404, b"", "404")]
)
def test_a_failed_download_leaves_nothing(server, tmp_path, status, content, message):
    server.status, server.content = status, content
    with pytest.raises(OSError, match=f"{message}.*CUELEARN_DATA"):
        datasets.load("tiny")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_nothing_is_downloaded_when_a_folder_is_given(server, tmp_path, monkeypatch):
    monkeypatch.setenv("CUELEARN_DATA", str(tmp_path))
    with pytest.raises(cl.InputError, match=r"tiny\.csv does not exist"):
        datasets.load("tiny")
    (tmp_path / "tiny.csv").write_bytes(CONTENT)
    assert datasets.path("tiny") == tmp_path / "tiny.csv"
    assert server.asked == []


def test_derived_and_unknown_sets(server):
    with pytest.raises(cl.InputError, match=r"in no repository.*CUELEARN_DATA"):
        datasets.load("shj_600_learners")
    with pytest.raises(cl.InputError, match="the names are danks, plurals"):
        datasets.load("serbain")
    assert server.asked == []


def test_credits():
    assert "Nosofsky" in repr(datasets.info("nosof94"))
    assert datasets.available().loc["serbian", "licence"] == "GPL-3.0-only"


@pytest.mark.parametrize("name", DATASETS)
def test_the_pinned_hashes_are_those_of_the_files(public, name):
    assert hashlib.sha256(datasets.path(name).read_bytes()).hexdigest() == DATASETS[name].sha256


@pytest.mark.parametrize(
    ("name", "length"),
    [
        ("serbian", 3240),
        ("dative", 3263),
        ("think", 3404),
        ("lexample", 10),
        ("numbers", 15),
        ("nosof94", 96),
        ("shj_600_learners", 600 * 256),
        ("event_file_simple", 17),
        ("orig_4x4", 27),
        ("test_slpSUSTAIN", 7),
    ],
)
def test_sizes(public, name, length):
    assert len(datasets.load(name)) == length


def test_conditions(public):
    conditions = datasets.load("xsl_datasets")
    assert len(conditions) == 53
    assert isinstance(conditions[0], cl.xsl.Condition)

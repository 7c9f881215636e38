"""`cbir serve` on a new collection, when the model cannot be downloaded."""

import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cbir import Collection
from tests.server.running import Server
from tests.server.test_hangs import without_model


@pytest.fixture
def failing_hub():
    """Yield a model host that is out of service, with its `url` and the list of what it was `asked`."""

    class Host(BaseHTTPRequestHandler):
        def do_HEAD(self):
            host.asked.append(self.path)
            self.send_error(503)

    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as host:
        host.url, host.asked = f"http://127.0.0.1:{host.server_port}", []
        threading.Thread(target=host.serve_forever, daemon=True).start()
        yield host
        host.shutdown()


@pytest.fixture
def serve(samples, tmp_path):
    """Return a function that starts the server on three pictures, and gives its status after indexing."""
    (folder := tmp_path / "pictures").mkdir()
    for name in "cat", "dog", "fig":
        shutil.copy(samples / "originals" / f"{name}.jpg", folder)

    def start(*options, **environment):
        with Server(folder, "--no-detail", "--collection", tmp_path / "c", *options, **environment) as server:
            return server.indexed()

    return start


def test_classic_stands_in_until_a_later_start_gets_the_model(serve, failing_hub, tmp_path, capfd):
    for _ in range(2):
        status = serve(**without_model(tmp_path, failing_hub.url))
        assert (status["preset"], status["images"], status["indexing_error"]) == ("classic", 3, None)
        assert "Cannot download google/siglip-base-patch16-224" in status["missing_model"]
        assert status["missing_model"] in capfd.readouterr().err
    assert sum(path.endswith("model.safetensors") for path in failing_hub.asked) == 2
    with Collection.open(tmp_path / "c") as collection:
        search = collection.search(tmp_path / "pictures/cat.jpg")
        search.mark(tmp_path / "pictures/fig.jpg", relevant=False)
        search_id, tally = search.id, search.tally()

    status = serve()
    assert (status["preset"], status["images"], status["indexing_error"]) == ("standard", 3, None)
    assert status["missing_model"] is None
    with Collection.open(tmp_path / "c") as collection:
        assert collection.open_search(search_id).tally() == tally
        assert collection.search(text="a fig").results(1)[0].path.endswith("fig.jpg")


def test_classic_stays_once_it_is_asked_for(serve, failing_hub, tmp_path):
    offline = without_model(tmp_path, failing_hub.url)
    serve(**offline)
    failing_hub.asked.clear()
    serve("--preset", "classic", **offline)
    assert serve(**offline)["preset"] == "classic"
    assert not failing_hub.asked

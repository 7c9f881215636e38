"""Neither slow clients nor a slow model host keep the server from answering."""

import os
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import requests

from cbir import Collection
from cbir.core.presets import PRESETS
from server.connections import MAX_CONNECTIONS, THREADS
from tests.indexer.helpers import picture, put
from tests.server.running import Server


def test_idle_connections_make_way(server):
    with ExitStack() as stack:
        for _ in range(2 * MAX_CONNECTIONS + 20):
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port), timeout=60))
        assert server.get("status")["images"] > 0


def test_paused_downloads_leave_threads_for_the_rest(tmp_path):
    data = picture(1) + bytes(20_000_000)
    put(tmp_path / "photos" / "a.png", data)
    with (
        Server(tmp_path / "photos", "--preset", "classic", "--collection", tmp_path / "c") as server,
        ExitStack() as stack,
    ):
        server.indexed()
        with Collection.open(tmp_path / "c") as collection:
            search = collection.search(tmp_path / "photos" / "a.png").id
        url = f"{server.url}api/searches/{search}/export?format=zip"
        paused = [stack.enter_context(requests.get(url, stream=True, timeout=60)) for _ in range(THREADS + 4)]
        assert server.get("status")["images"] == 1
        assert data in paused[0].content


@contextmanager
def hub(answers):
    """A model host that sends half of a file and then waits, or that never answers."""
    ended = threading.Event()

    class Host(BaseHTTPRequestHandler):
        def do_HEAD(self):
            if not answers:
                ended.wait()
            self.send_response(200)
            self.send_header("X-Repo-Commit", PRESETS["fast"].revision)
            self.send_header("ETag", '"weights"')
            self.send_header("Content-Length", "30000000")
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(bytes(15_000_000))
            ended.wait()

    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{host.server_port}"
        finally:
            ended.set()
            host.shutdown()


def without_model(tmp_path, endpoint):
    places = {name: str(tmp_path / name) for name in ("HF_HOME", "HF_HUB_CACHE", "CBIR_CACHE")}
    return {
        **places,
        "HF_ENDPOINT": endpoint,
        "HF_HUB_OFFLINE": "",
        "CBIR_MODEL_DIR": "",
        "NO_PROXY": "127.0.0.1",
    }


def test_a_download_shows_on_the_page_and_in_the_terminal_and_can_be_stopped(samples, tmp_path, capfd):
    arguments = samples, "--preset", "fast", "--collection", tmp_path / "c"
    with hub(answers=True) as url, Server(*arguments, **without_model(tmp_path, url)) as server:
        progress = server.wait_until(lambda status: status["indexing"]["done"])["indexing"]
        assert (progress["stage"], progress["done"], progress["total"]) == (
            "Downloading facebook/dinov2-small",
            10,
            30,
        )
        server.process.terminate()
        assert server.process.wait(60) == 0
    assert "Downloading facebook/dinov2-small" in capfd.readouterr().err


def test_a_host_that_hangs_ends_an_empty_server_with_the_cause(samples, tmp_path):
    code = "from cbir import cli; from cbir.models import download; download.ANSWER_SECONDS = 1; cli.main()"
    command = [
        sys.executable,
        "-c",
        code,
        "serve",
        samples,
        "--preset=fast",
        "--port=0",
        "--collection",
        tmp_path,
    ]
    with hub(answers=False) as url:
        environment = os.environ | without_model(tmp_path, url)
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    assert "Cannot download facebook/dinov2-small (no answer for 1 seconds)" in done.stderr

"""Real servers for the tests: `cbir serve` in a process of its own, and nginx to put in front of it."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import requests

from tests.programs import program

CBIR = [sys.executable, "-c", "from cbir.cli import main; main()"]


class Server:
    def __init__(self, *arguments, port=0, **environment):
        self.process = subprocess.Popen(
            [*CBIR, "serve", "--port", str(port), *map(str, arguments)],
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, "CBIR_TOKEN": "", **environment},
        )
        self.printed = re.search(r"http://\S+", self.process.stdout.readline())[0]
        self.url, self.port = self.printed.partition("?")[0], urlsplit(self.printed).port

    def __enter__(self):
        return self

    def __exit__(self, *error):
        with self.process:
            self.process.terminate()

    def get(self, path, **query):
        return self.send("GET", path, params=query)

    def send(self, method, path, **options):
        response = requests.request(method, f"{self.url}api/{path}", timeout=60, **options)
        assert response.ok, response.text
        return response.json() if response.content else None

    def wait_until(self, condition):
        """Polls the status, and returns the first that meets the condition."""
        for _ in range(1200):
            if condition(status := self.get("status")):
                return status
            time.sleep(0.1)
        raise TimeoutError(status)

    def indexed(self):
        return self.wait_until(lambda status: not status["indexing"])


@contextmanager
def nginx(directory, location):
    """nginx with one `location` block. Yields its address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    paths = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (directory / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {} "
        f"http {{ access_log off; {paths} server {{ listen 127.0.0.1:{port}; {location} }} }}"
    )
    with subprocess.Popen([program("nginx"), "-p", directory, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            # It writes this file once it listens.
            while not (directory / "nginx.pid").exists():
                assert process.poll() is None
                time.sleep(0.05)
            yield f"http://localhost:{port}"
        finally:
            process.terminate()

"""Keeps waitress answering when some clients are idle, or stop reading."""

import json
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from waitress.channel import HTTPChannel
from waitress.task import ErrorTask

from server import limits

THREADS = 8
MAX_CONNECTIONS = 128


class LendingThreads:
    """A streamed download keeps its thread until the client has read it, so each gets one of its own."""

    def __init__(self, app: WSGIApplication) -> None:
        self._app = app
        self._lock = threading.Lock()
        self._threads = THREADS
        self.set_thread_count: Callable[[int], None]

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        names: list[str] = []

        def start(status: str, headers: list[tuple[str, str]], error: Any = None) -> Any:
            names.extend(name.lower() for name, _ in headers if status.startswith("200"))
            return start_response(status, headers, error)

        body = self._app(environ, start)
        return self._streamed(body) if names and "content-length" not in names else body

    def _streamed(self, body: Iterable[bytes]) -> Iterator[bytes]:
        self._add(1)
        try:
            yield from body  # This closes it too, if the client goes away.
        finally:
            self._add(-1)

    def _add(self, count: int) -> None:
        with self._lock:
            self._threads += count
            self.set_thread_count(self._threads)


class _JsonErrorTask(ErrorTask):
    """Waitress refuses an oversized or malformed request from its headers, before Flask sees it."""

    def execute(self) -> None:
        error = self.request.error
        message = limits.TOO_LARGE if error.code == 413 else f"{error.reason}."
        body = json.dumps({"message": message, "detail": {}}).encode()
        self.status, self.content_length = f"{error.code} {error.reason}", len(body)
        self.response_headers.append(("Content-Type", "application/json"))
        self.set_close_on_finish()
        self.write(body)


class Channel(HTTPChannel):
    """In a full server, a new connection takes the place of the one that has kept it waiting longest."""

    error_task_class: Any = _JsonErrorTask

    def __init__(self, server: Any, *arguments: Any, **options: Any) -> None:
        others = list(server.active_channels.values())
        waiting = [each for each in others if not each.requests or each.total_outbufs_len]
        if len(others) >= MAX_CONNECTIONS and waiting:
            min(waiting, key=lambda each: each.last_activity).handle_close()
        super().__init__(server, *arguments, **options)

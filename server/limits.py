"""How much a request may send."""

import threading

from apiflask import APIFlask
from flask import g, request

MAX_UPLOAD = 100_000_000
MAX_BODY = MAX_UPLOAD + 10_000
"""Room for the form around an upload."""
_MAX_JSON = 10_000_000
_LARGE = 1_000_000
TOO_LARGE = f"That is too large: an upload may be up to {MAX_UPLOAD // 1_000_000} MB. Save a smaller copy."


def install(app: APIFlask) -> None:
    uploading = threading.Lock()

    @app.before_request
    def limit_body() -> None:
        is_upload = request.path.endswith("/uploads")
        request.max_content_length = MAX_BODY if is_upload else _MAX_JSON
        # A body waits on disk until it is read. Large ones come into memory one at a time.
        if (request.content_length or 0) > _LARGE:
            g.uploading = uploading.acquire()

    @app.teardown_request
    def let_next_in(error: BaseException | None) -> None:
        if g.pop("uploading", False):
            uploading.release()

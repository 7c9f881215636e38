"""Every error is JSON with a one-line `message`."""

from typing import Any

from apiflask import APIFlask, HTTPError

from cbir.core.errors import CbirError, InvalidInput, NotFound, Outdated, UnreadableImage
from server.names import readable

_STATUS = {InvalidInput: 422, UnreadableImage: 422, NotFound: 404, Outdated: 409}
_UNAVAILABLE = 503


def install(app: APIFlask) -> None:
    @app.error_processor
    def as_json(error: HTTPError) -> Any:
        problems = [
            f"{field}: {' '.join(messages)}."
            for fields in dict(error.detail).values()
            for field, messages in fields.items()
        ]
        body = {"message": readable(" ".join(problems) or error.message or ""), "detail": error.detail}
        return body, error.status_code, error.headers

    @app.errorhandler(CbirError)
    def explain(error: CbirError) -> Any:
        status = next((code for kind, code in _STATUS.items() if isinstance(error, kind)), _UNAVAILABLE)
        return as_json(HTTPError(status, str(error)))

    @app.errorhandler(RecursionError)
    def too_deep(error: RecursionError) -> Any:
        return as_json(HTTPError(400, "The JSON is nested too deeply."))

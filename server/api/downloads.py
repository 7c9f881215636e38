"""Downloads, streamed as they are made."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from flask import Response

TYPES = {"csv": "text/csv", "json": "application/json", "zip": "application/zip"}


def download(chunks: Iterator[bytes], name: str, extension: str) -> Response:
    stem = re.sub(r"[^\w ]+", "-", name).strip("- ")[:60] or "matches"
    disposition = f"attachment; filename*=UTF-8''{quote(stem)}.{extension}"
    return Response(chunks, mimetype=TYPES[extension], headers={"Content-Disposition": disposition})

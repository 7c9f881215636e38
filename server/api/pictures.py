"""One picture, always named by its digest."""

from typing import Any

from apiflask import APIBlueprint
from flask import Response
from pydantic import Field

from cbir.images import PictureId
from cbir.reading.decode import PREVIEW_TYPE, encode_preview
from cbir.storage import pictures
from server.api.shapes import Digest, Output, Part, Path, file_response, part_of
from server.site import site

blueprint = APIBlueprint("pictures", __name__, url_prefix="/api/pictures/<picture>")
_PREVIEW_SIDE = 2048
_MOST_PATHS = 20


class Details(Output):
    picture: Digest
    width: int
    height: int
    files: int = Field(description="How many files hold exactly this picture.")
    paths: list[Path] = Field(description=f"The first {_MOST_PATHS} of them.")
    regions: list[Part]


def _find(picture: str) -> int:
    return site().collection.images.find(PictureId(picture))


@blueprint.get("")
@blueprint.output(Details)
def details(picture: str) -> dict[str, Any]:
    """Describe a picture: its size, its files and its regions."""
    collection, found = site().collection, _find(picture)
    row, holders = pictures.rows(collection.db, [found])[found], site().catalogue.holding(found)
    return {
        "picture": picture,
        "width": row.width,
        "height": row.height,
        "files": len(holders),
        "paths": [entry.path for entry in holders[:_MOST_PATHS]],
        "regions": [part_of(region) for region in collection.images.regions(found)],
    }


@blueprint.get("/thumbnail")
@blueprint.doc(responses=file_response(PREVIEW_TYPE))
def thumbnail(picture: str) -> Response:
    """Get a small copy. It never changes, and carries no metadata."""
    return _image(site().collection.images.thumbnail(_find(picture)), "max-age=31536000, immutable")


@blueprint.get("/preview")
@blueprint.doc(responses=file_response(PREVIEW_TYPE))
def preview(picture: str) -> Response:
    """Get a copy of up to 2048 pixels that any browser can show. It carries no metadata."""
    pixels = site().collection.images.pixels(_find(picture), _PREVIEW_SIDE)
    # Not for ever: while the file's drive is unplugged, this is only the thumbnail.
    return _image(encode_preview(pixels, _PREVIEW_SIDE, quality=85), "max-age=600")


def _image(data: bytes, keeping: str) -> Response:
    return Response(data, mimetype=PREVIEW_TYPE, headers={"Cache-Control": f"private, {keeping}"})

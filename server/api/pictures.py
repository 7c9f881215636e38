"""One picture, always named by its digest."""

from typing import Any

from apiflask import APIBlueprint
from flask import Response
from pydantic import Field

from cbir.core.boxes import checked_box
from cbir.decoding.decode import PREVIEW_TYPE, encode_preview
from cbir.images import PictureId
from cbir.storage import pictures
from server.api.shapes import Card, Digest, Input, Output, Part, Path, file_response, part_of
from server.site import site

blueprint = APIBlueprint("pictures", __name__, url_prefix="/api/pictures/<picture>")
_PREVIEW_SIDE = 2048


class FileFacts(Output):
    path: Path
    taken: str | None = Field(description="The local time; as much of 2017-06-01T12:30:00 as is known.")
    taken_from: str | None = Field(description="One of exif, xmp, iptc, video, sidecar, takeout and name.")
    is_utc: bool = Field(description="Whether `taken` is in UTC, because nothing told the time zone.")
    places: list[str] = Field(description="The narrowest first.")
    camera: str | None
    rating: int | None
    caption: str | None
    keywords: list[str]


class Details(Output):
    picture: Digest
    width: int
    height: int
    files: int = Field(description="How many files hold exactly this picture.")
    paths: list[Path]
    near: list[Card] = Field(
        description="The files that hold a resized or recompressed version, the largest first."
    )
    regions: list[Part]
    facts: list[FileFacts] = Field(description="What each of its files says of it.")


class CropQuery(Input):
    box: str = Field(description="X0,Y0,X1,Y1, in fractions of the upright picture.")
    side: int = Field(512, ge=16, le=4096, description="The most pixels each way. It is never enlarged.")


def _find(picture: str) -> int:
    return site().collection.images.find(PictureId(picture))


@blueprint.get("")
@blueprint.output(Details)
def details(picture: str) -> dict[str, Any]:
    """Describe a picture: its size, its files, its near copies and its regions."""
    collection, found = site().collection, _find(picture)
    row, holders = pictures.rows(collection.db, [found])[found], site().catalogue.holding(found)
    copies = collection.duplicates.groups([found]).get(found, [])
    return {
        "picture": picture,
        "width": row.width,
        "height": row.height,
        "files": len(holders),
        "paths": [entry.path for entry in holders],
        "near": [entry for copy in copies if copy != found for entry in site().catalogue.holding(copy)],
        "facts": [
            {
                **facts._asdict(),
                "path": entry.path,
                "places": list(dict.fromkeys(name for _, name in facts.places)),
            }
            for entry in holders
            if (facts := collection.facts(entry.path))
        ],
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


@blueprint.get("/crop")
@blueprint.input(CropQuery, location="query", arg_name="query")
@blueprint.doc(responses=file_response(PREVIEW_TYPE))
def crop(picture: str, query: CropQuery) -> Response:
    """Get a part of it, from the original's pixels. It carries no metadata."""
    box = checked_box(query.box.split(","))
    assert box
    pixels = site().collection.images.part(_find(picture), box, query.side)
    return _image(encode_preview(pixels, query.side, quality=85), "max-age=600")


def _image(data: bytes, keeping: str) -> Response:
    return Response(data, mimetype=PREVIEW_TYPE, headers={"Cache-Control": f"private, {keeping}"})

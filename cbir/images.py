"""The pictures that a collection knows: finding them, taking new ones in, and showing them."""

import contextlib
import io
import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from cbir.core.boxes import Box
from cbir.core.errors import InvalidInput, NotFound, StoreError, UnreadableImage
from cbir.core.presets import Preset
from cbir.decoding.decode import Picture, decode
from cbir.features.outline import Part, Region, Thing
from cbir.features.records import unpacked_masks
from cbir.features.thing_records import SALIENT, THING, thing_boxes
from cbir.features.things import side_needed
from cbir.models.nouns import Words, translated
from cbir.storage import files, identities, pictures, things
from cbir.storage.database import Database
from cbir.storage.files import PathLike

if TYPE_CHECKING:
    from cbir.features.describe import Describer


_CROPPED_FROM = 1024
_LARGEST_SIDE = 8192


@dataclass(frozen=True)
class PictureId:
    """Names a picture that the collection already holds, by the `picture` of a hit, question or mark."""

    digest: str


Source = PathLike | bytes | PictureId
"""An image: a file (indexed or not), a file's bytes, or a picture in the collection."""


def _describer(preset: Preset) -> Describer:
    from cbir.features.describe import Describer  # Loads ONNX Runtime, which most searches never need.

    return Describer(preset, threads=0)


def _decoded(source: PathLike | bytes, max_side: int = 512) -> Picture:
    """Decode a file or its bytes. An error names the file."""
    if isinstance(source, bytes):
        return decode(source, max_side)
    if not os.path.lexists(source):
        raise NotFound(f"There is no file {os.fspath(source)}.")
    try:
        return decode(source, max_side)
    except UnreadableImage as error:
        raise UnreadableImage(f"Cannot read {os.fspath(source)}: {error}", error.passing) from error


class Images:
    """Methods take and return the database's picture ids."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._text_vector = lru_cache(64)(lambda describer, text: describer.encoder.text(text))
        self.words: Callable[[str], Words] = lru_cache(64)(
            lambda text: translated(self.describer.detector.words(text))
        )
        self._describer = lru_cache(1)(_describer)

    @property
    def describer(self) -> Describer:
        self._db.check_current()
        return self._describer(self._db.preset)

    def check_reads_text(self) -> None:
        if not (preset := self._db.preset).reads_text:
            raise InvalidInput(
                f"The {preset.name} preset has no model that reads words. Use an image, or switch "
                "with `cbir rebuild --preset standard`."
            )

    def text_vector(self, text: str) -> np.ndarray:
        self.check_reads_text()
        return self._text_vector(self.describer, text)

    def find(self, source: Source) -> int:
        """Return the picture of a source. A new one is described and kept, but does not become searchable."""
        found = self._resolve(source)
        return self._take_in(found) if isinstance(found, Picture) else found

    def look_up(self, source: Source) -> int | Picture:
        """Return the picture of a source if the collection has it, and else its pixels. Nothing is stored."""
        found = self._resolve(source)
        return (isinstance(found, Picture) and identities.find(self._db, found.digest, found.look)) or found

    def known(self, source: Source) -> int | None:
        """Return the picture of a source, or None if the collection does not have it. Nothing is stored."""
        return None if isinstance(found := self.look_up(source), Picture) else found

    def decoded(self, source: Source, max_side: int) -> Picture:
        """Return the pixels of any source, reduced to `max_side`. Nothing is stored."""
        if isinstance(source, PictureId):
            return self._best_copy(self.find(source), max_side)
        return _decoded(source, max_side)

    def _resolve(self, source: Source) -> int | Picture:
        """Return the picture that an id or an indexed file names. Any other source is decoded."""
        if isinstance(source, PictureId):
            picture = identities.named(self._db, source.digest)
            if picture is None:
                raise NotFound("There is no such picture in the collection.")
            return picture
        return (not isinstance(source, bytes) and files.picture_at(self._db, source)) or _decoded(source)

    def _take_in(self, picture: Picture) -> int:
        from PIL import Image

        known = identities.find(self._db, picture.digest, picture.look)
        if known is not None and files.holding(self._db, [known]):
            return known
        description = None if known else self.describer(picture)
        png = io.BytesIO()
        Image.fromarray(picture.pixels).save(png, "PNG", compress_level=1)
        with self._db.transaction():
            if description and description.preset != self._db.preset.name:  # A rebuild has just switched.
                return self._take_in(picture)
            if description:
                known = pictures.add(self._db, description)
                identities.note(self._db, known, picture.look, picture.essence)
            assert known is not None
            pictures.keep_original(self._db, known, png.getvalue())
        return known

    def crop(self, picture: int, box: Box) -> int:
        """The part of a picture inside a box, taken in as a picture of its own."""
        return self._take_in(self._best_copy(picture, _CROPPED_FROM).crop(box))

    def pixels(self, picture: int, max_side: int = 512) -> np.ndarray:
        return self._best_copy(picture, max_side).pixels

    def part(self, picture: int, box: Box, side: int) -> np.ndarray:
        """The pixels inside a box: as many as the file has, but not many more than `side` each way."""
        needed = side / max(box.x1 - box.x0, box.y1 - box.y0)
        return self._best_copy(picture, min(math.ceil(needed), _LARGEST_SIDE)).crop(box).pixels

    def _best_copy(self, picture: int, max_side: int) -> Picture:
        """From an unchanged file, a kept example, or else the thumbnail."""
        for file in files.holding(self._db, [picture]).get(picture, []):
            if files.picture_at(self._db, file.path) == picture:
                with contextlib.suppress(UnreadableImage):
                    return decode(file.path, max_side)
        return decode(pictures.original(self._db, picture) or self.thumbnail(picture), max_side)

    def thumbnail(self, picture: int) -> bytes:
        return pictures.thumbnail(self._db, picture)

    def regions(self, picture: int) -> list[Part]:
        """Return all that can be clicked on: the picture's salient things, and then its regions."""
        preset, found = self._db.preset, things.read(self._db, [picture]).instances[:SALIENT]
        masks = unpacked_masks(pictures.bags(self._db, preset, [picture]).regions, preset.grid)
        return [*(Thing(Box(*box)) for box in thing_boxes(found).tolist()), *map(Region, masks)]

    def things(self, picture: int, box: Box | None = None) -> np.ndarray:
        """Run the models for the records of a picture's things, or for that of one box. They are kept."""
        if kept := things.pointed(self._db, picture, box):
            return np.frombuffer(kept, THING)
        row = pictures.rows(self._db, [picture])[picture]
        original = self._best_copy(picture, side_needed(row.width, row.height))
        records = self.describer.things.pointed(original, box) if box else self.describer.things(original)
        with contextlib.suppress(StoreError):  # A read-only collection can still be searched.
            things.keep_pointed(self._db, picture, box, records.tobytes())
        return records

"""Tells which pictures are resized or recompressed copies of one another."""

from collections import Counter
from contextlib import suppress
from functools import lru_cache

import numpy as np

from cbir.core.errors import UnreadableImage
from cbir.decoding.decode import decode
from cbir.duplicates import likeness
from cbir.duplicates.compared import Compared
from cbir.duplicates.derivation import is_resaved, stored_pixels
from cbir.duplicates.edits import grey
from cbir.images import Images
from cbir.storage import files, fingerprints
from cbir.storage.database import Database
from cbir.storage.fingerprints import Fingerprints, Version
from cbir.storage.pictures import Ids

# Copies at a quarter of the size or JPEG quality 40 differ in up to 12 bits, and different photographs in 80
# or more. But invoices, plain pictures and the frames of a burst can differ in none.
_MOST_BITS = 16
_MOST_CANDIDATES = 300
_LEAST_NOISE = 0.4
_MOST_MISSES = 3
"""After so many look-alikes of one kind have failed on their pixels, less alike ones are not read."""


class Duplicates:
    def __init__(self, db: Database, images: Images) -> None:
        self._db, self._images, self.prints = db, images, Fingerprints(db)
        self._sketch = lru_cache(4000)(self._draw)
        self._file = lru_cache(16)(self._read)
        self._difference = lru_cache(2**16)(self._compare)
        self._alike = lru_cache(2**16)(self._find_alike)

    def warm(self) -> None:
        self.prints.hash()

    def groups(self, ids: Ids) -> dict[int, list[int]]:
        """Return the group of each picture that has searchable copies.

        One that names its camera comes first, and then the largest. A search cannot wait for `origins`.
        """
        generation = self._db.generation
        groups: dict[int, list[int]] = {}
        for picture in self.prints.near(ids, _MOST_BITS):
            if picture not in groups and (own := fingerprints.versions(self._db, [picture]).get(picture)):
                while source := self._source(own, generation):
                    own = source
                members = sorted(
                    self._made_from(own, generation),
                    key=lambda each: (each.has_camera, each.quality),
                    reverse=True,
                )
                group = [each.id for each in members]
                groups |= dict.fromkeys(group if len(group) > 1 else [], group)
        return groups

    def versions(self, ids: list[int]) -> list[int]:
        """Return some pictures' copies. For an upload, that is the searchable one with the nearest print."""
        uploads = set(ids).difference(files.searchable_among(self._db, ids))
        near = self.prints.near(list(uploads), _MOST_BITS).values()
        found = (set(files.searchable_among(self._db, each)) for each in near)
        nearest = [min(held, key=each.index) for each, held in zip(near, found, strict=True) if held]
        return list({*nearest, *self.groups([*ids, *nearest])})

    def _source(self, copy: Version, generation: int) -> Version | None:
        """The better picture that it is most like. Having only one, a small copy cannot join two invoices."""
        better = [
            (difference, other)
            for other, difference in self._alike(copy, generation).items()
            if other.quality > copy.quality and copy in self._alike(other, generation)
        ]
        return min(better)[1] if better else None

    def _made_from(self, source: Version, generation: int) -> list[Version]:
        group = [source]
        for member in group:
            group += [
                each for each in self._alike(member, generation) if self._source(each, generation) == member
            ]
        return group

    def _find_alike(self, own: Version, generation: int) -> dict[Version, float]:
        near = self.prints.near([own.id], _MOST_BITS).get(own.id, [])[:_MOST_CANDIDATES]
        glances = [
            (glance, other)
            for other in fingerprints.versions(self._db, near).values()
            if 0.95 < own.width * other.height / (own.height * other.width) < 1.05
            and (glance := likeness.at_a_glance(self._sketch(own.id), self._sketch(other.id))) is not None
        ]
        alike, misses = {}, Counter[tuple[bool, bool]]()
        for _, other in sorted(glances):
            pair = sorted((own, other), key=lambda each: each.quality)
            if misses[_kind(*pair)] == _MOST_MISSES:
                continue
            if (difference := self._difference(*pair)) is None:
                misses[_kind(*pair)] += 1
            else:
                alike[other] = difference
        return alike

    def _draw(self, picture: int) -> np.ndarray:
        return likeness.sketch(decode(self._images.thumbnail(picture)).pixels)

    def _read(self, picture: int) -> Compared | None:
        """Return None if no file is within reach. A thumbnail proves nothing."""
        for file in files.holding(self._db, [picture]).get(picture, []):
            if files.picture_at(self._db, file.path) == picture:
                with suppress(UnreadableImage):
                    return Compared.of(file.path, likeness.COMPARED_SIDE)
        return None

    def _compare(self, worse: Version, better: Version) -> float | None:
        one, other = self._file(worse.id), self._file(better.id)
        resized, much_alike = _kind(worse, better)
        if not (one and other and one.may_be_version_of(other) and one.has_alpha_of(other)):
            return None
        smaller, larger = sorted((grey(one.pixels), grey(other.pixels)), key=np.size)
        if not (difference := likeness.on_pixels(larger, smaller, resized)):
            return None
        # Two exposures from a tripod differ by their sensor's noise, and take about as many bytes.
        if much_alike and difference.spread > _LEAST_NOISE and not _is_resaved(one.path, other.path):
            return None
        return difference.worst


def _is_resaved(path: str, other: str) -> bool:
    try:
        return is_resaved(stored_pixels(path), stored_pixels(other))
    except OSError, UnreadableImage:
        return False


def _kind(worse: Version, better: Version) -> tuple[bool, bool]:
    """Return whether two pictures differ in size, and whether they agree in it and nearly in their bytes."""
    resized = (worse.width, worse.height) != (better.width, better.height)
    return resized, not resized and worse.size > 0.9 * better.size

"""Finds the original among some duplicates. People delete the others, so a doubt names no file."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from cbir.core.errors import UnreadableImage
from cbir.duplicates import edits, evidence, videos
from cbir.duplicates.derivation import Pixels, source_of, stored_pixels
from cbir.storage.stock import Stocked

_WHOLE, _CROPPED = 0.98, 0.93
"""A picture that covers the first share of another shows all of it, and one under the second is a crop."""

Judge = Callable[[Stocked, Stocked], Stocked | None]
"""Return the one of two files that is nearer to the original, or None if they do not show which."""


def original(files: Sequence[Stocked], judge: Judge) -> tuple[Stocked, bool]:
    """Return the likeliest original, and whether the judge prefers it to every other file."""
    leader, beaten = files[0], set[Stocked]()
    with suppress(OSError, UnreadableImage):  # A file that has just gone may have been the original.
        for other in files[1:]:
            if (winner := judge(leader, other)) == leader:
                beaten.add(other)
            elif winner:
                leader, beaten = winner, {leader}
        rest = (each for each in files if each != leader and each not in beaten)
        return leader, len(files) > 1 and all(judge(leader, other) == leader for other in rest)
    return leader, False


class Judges:
    """Each method is the `Judge` for one kind of duplicate."""

    def __init__(self, view: Callable[[int], edits.View]) -> None:
        self._view, self._pixels = view, lru_cache(3)(stored_pixels)

    def copies(self, one: Stocked, other: Stocked) -> Stocked | None:
        documented = _documented(one, other)
        if documented and documented.area >= max(one.area, other.area):
            return documented
        if (
            one.id == other.id
            and not one.is_video
            and evidence.is_lossy(one.path) == evidence.is_lossy(other.path)
        ):
            return None
        if one.is_video:
            frames = videos.same_frame(one.path, other.path) if one.area != other.area else ()
            pixels = {
                Pixels(frame, is_lossy=True): each for frame, each in zip(frames, (one, other), strict=False)
            }
        else:
            pixels = {self._pixels(each.path): each for each in (one, other)}
        source = source_of(*pixels) if pixels else None
        return _agreed(documented, pixels[source] if source else None)

    def edits(self, one: Stocked, other: Stocked) -> Stocked | None:
        """Only a crop shows in the pixels: a mirrored or brightened picture could as well have come first."""
        views, wider = (self._view(one.id), self._view(other.id)), None
        if (placed := edits.placing(*views)) is not None:
            own, others = (
                edits.coverage(views[0], views[1], placed),
                edits.coverage(views[1], views[0], np.linalg.inv(placed)),
            )
            if max(own, others) > _WHOLE and min(own, others) < _CROPPED:
                wider = one if own > others else other
        return _agreed(_documented(one, other), wider)


def _documented(one: Stocked, other: Stocked) -> Stocked | None:
    """Return the file that has the camera's metadata, if the other has lost it."""
    found = [each for each in (one, other) if evidence.has_camera_data(each.path)]
    return found[0] if len(found) == 1 else None


def _agreed(by_metadata: Stocked | None, by_pixels: Stocked | None) -> Stocked | None:
    """Where the two kinds of evidence differ, each file has something that the other lacks."""
    return None if by_metadata and by_pixels and by_metadata != by_pixels else by_metadata or by_pixels

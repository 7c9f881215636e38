"""Recognises the clip of a live photo, which is left out because its still is indexed."""

import os
from contextlib import closing, suppress
from datetime import datetime, timedelta

from cbir.core.errors import UnreadableImage
from cbir.decoding.companions import beside
from cbir.decoding.placeholders import is_placeholder

STILLS, CLIPS = (".heic", ".heif", ".jpg", ".jpeg"), (".mov", ".mp4")
_LONGEST_SECONDS, _SIDE = 5, 256
_APPLE_ID, _MAKER_NOTE = "com.apple.quicktime.content.identifier", 37500
_MOST_APART = timedelta(days=1)
"""A clip may give its time in UTC, while its still gives the local time."""


def is_live_clip(path: str) -> bool:
    """Cameras reuse names, so a short video beside a still of the same name must also be of its moment."""
    stem, suffix = os.path.splitext(path)
    if suffix.lower() not in CLIPS or not (still := beside(stem, *STILLS)):
        return False
    from cbir.decoding.metadata import blocks

    with suppress(UnreadableImage, OSError), open(path, "rb") as clip:
        tags = blocks(clip).tags
        if not 0 < float(tags.get("duration", 0)) <= _LONGEST_SECONDS or is_placeholder(os.stat(still)):
            return False
        with open(still, "rb") as file:
            if tags.get(_APPLE_ID) and tags[_APPLE_ID].encode() in blocks(file).photo.raw(_MAKER_NOTE):
                return True
        return not _are_days_apart(path, still) and _shows(path, still)
    return False


def _are_days_apart(clip: str, still: str) -> bool:
    from cbir.metadata.gather import read_facts

    taken = read_facts(clip, is_video=True).taken, read_facts(still).taken
    times = [datetime.fromisoformat(each) for each in taken if each and "T" in each]
    return len(times) == 2 and abs(times[0] - times[1]) > _MOST_APART


def _shows(clip: str, still: str) -> bool:
    """Return whether every frame that would be indexed has the still's scene, so that nothing is missed."""
    from cbir.decoding.decode import decode, decode_all
    from cbir.duplicates.edits import View, grey, placing

    scene = View(grey(decode(still, _SIDE).pixels))
    with closing(decode_all(clip, _SIDE)) as frames:
        return all(placing(View(grey(frame.pixels)), scene) is not None for _, frame in frames)

"""Files that go with a picture by their names: its XMP sidecars, and the clip of a live photo."""

import os
from contextlib import suppress

from cbir.core.errors import UnreadableImage

LIVE_STILLS, LIVE_CLIPS = (".heic", ".heif", ".jpg", ".jpeg"), (".mov", ".mp4")
_LONGEST_LIVE_CLIP = 5


def beside(stem: str, *suffixes: str) -> str | None:
    """A file with one of these suffixes, in small letters or capitals."""
    names = (stem + form for suffix in suffixes for form in (suffix, suffix.upper()))
    return next(filter(os.path.isfile, names), None)


def sidecars(path: str) -> list[str]:
    """Those that exist of `a.jpg.xmp` and `a.xmp`, in that order."""
    stems = dict.fromkeys([path, os.path.splitext(path)[0]])
    return [found for stem in stems if (found := beside(stem, ".xmp"))]


def is_live_clip(path: str) -> bool:
    """Cameras reuse names, so a long video is never one."""
    stem, suffix = os.path.splitext(path)
    if suffix.lower() in LIVE_CLIPS and beside(stem, *LIVE_STILLS):
        from cbir.decoding.metadata import blocks

        with suppress(UnreadableImage), open(path, "rb") as file:
            return 0 < float(blocks(file).tags.get("duration", 0)) <= _LONGEST_LIVE_CLIP
    return False

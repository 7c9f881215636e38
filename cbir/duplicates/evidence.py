"""What a file's header says of its history. Sidecars and names are not used, since copies share those."""

from contextlib import suppress

from PIL import Image

from cbir.decoding.metadata import blocks
from cbir.decoding.signatures import HEAD_BYTES, VIDEOS, sniff

_MAKE, _MODEL, _DATE_TAKEN = 271, 272, 36867
_CAMERA_TAGS = ("make", "model", "location", "com.android.version")
_SIMPLE_FORMATS = {
    "BMP": b"",
    "PPM": b"",
    "QOI": b"",
    "PNG": b"IEND\xaeB`\x82",
    "JPEG": b"\xff\xd9",
    "TIFF": b"",
    "WEBP": b"",
}
"""Pillow reports all the metadata of these formats. Each is listed with any bytes that it must end with."""
_LAYOUT_KEYS = {
    *("aspect", "background", "compression", "dpi", "duration", "interlace", "loop", "resolution"),
    *("timestamp", "transparency"),
}
_LAYOUT_TAGS = {
    *range(254, 260),
    262,
    266,
    273,
    274,
    *range(277, 285),
    296,
    305,
    317,
    *range(320, 326),
    338,
    339,
}


def is_lossy(path: str) -> bool:
    with open(path, "rb") as file:
        kind = sniff(head := file.read(HEAD_BYTES))
    return kind in ("JPEG", "HEIC", "AVIF", *VIDEOS) or (kind == "WEBP" and b"VP8L" not in head)


def has_camera_data(path: str) -> bool:
    """Return whether the file names its camera or its date. Copying may lose those, but never adds them."""
    with open(path, "rb") as file:
        found = blocks(file)
        in_exif = found.main.raw(_MAKE) or found.main.raw(_MODEL) or found.photo.raw(_DATE_TAKEN)
        return bool(in_exif) or any(name.endswith(_CAMERA_TAGS) for name in found.tags)


def is_bare(path: str) -> bool:
    """Return whether the file surely holds nothing but its pixels: no metadata, and nothing appended."""
    with (
        suppress(OSError, SyntaxError, ValueError, Image.DecompressionBombError),
        open(path, "rb") as file,
        Image.open(file, formats=list(_SIMPLE_FORMATS)) as image,
    ):
        if image.format == "JPEG":
            extras = [name for name, _ in getattr(image, "applist", ()) if name not in ("APP0", "APP14")]
        else:
            extras = [*getattr(image, "text", ()), *(image.info.keys() - _LAYOUT_KEYS)]
            extras += set(getattr(image, "tag_v2", ())) - _LAYOUT_TAGS
        ending = _SIMPLE_FORMATS.get(image.format or "")
        file.seek(-len(ending or b""), 2)
        return not extras and file.read() == ending
    return False

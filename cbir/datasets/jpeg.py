"""Takes the metadata out of a JPEG without touching its pixels."""

_START, _SCAN, _END = b"\xff\xd8", b"\xff\xda", b"\xff\xd9"
_OF_COLOUR = (b"JFIF\0", b"ICC_PROFILE\0", b"Adobe")


def bare_jpeg(data: bytes) -> bytes | None:
    """Without EXIF, XMP, IPTC, comments, or what follows the picture. None if it is not a plain JPEG."""
    kept, at = [_START], 2
    while data.startswith(_START) and data.startswith(b"\xff", at):
        if data.startswith(_SCAN, at):
            end = data.find(_END, at)
            return b"".join([*kept, data[at : end + 2]]) if end > 0 else None
        segment = data[at : at + 2 + int.from_bytes(data[at + 2 : at + 4])]
        if segment[1:2] < b"\xe0" or segment[4:].startswith(_OF_COLOUR):
            kept.append(segment)
        at += len(segment)
    return None

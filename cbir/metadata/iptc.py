"""IPTC's IIM records, which press agencies and older editors write."""

from collections import defaultdict

KEYWORDS, DATE, TIME, BYLINE = 25, 55, 60, 80
CITY, LOCATION, STATE, COUNTRY = 90, 92, 95, 101
HEADLINE, COPYRIGHT, CAPTION = 105, 116, 120


def read(data: bytes) -> dict[int, list[bytes]]:
    """The values of each field of the application record, up to any damage."""
    found, at = defaultdict(list), 0
    while data.startswith(b"\x1c", at) and at + 5 <= len(data):
        record, number, length, at = data[at + 1], data[at + 2], int.from_bytes(data[at + 3 : at + 5]), at + 5
        if length & 0x8000:  # The rest is the length of the length.
            length, at = int.from_bytes(data[at : at + (length & 0xF)]), at + (length & 0xF)
        if record == 2:
            found[number].append(data[at : at + length])
        at += length
    return found

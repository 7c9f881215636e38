"""Which files may be pictures. Walking a folder needs only this, so it imports nothing heavy."""

import re

EXTENSIONS = frozenset(
    "." + suffix
    for suffixes in (
        "jpg jpeg jpe jfif jif jfi pjpeg pjp mpo png apng webp gif bmp dib tif tiff btf tf8",
        "heic heics heif heifs hif avif avifs",
        "3fr arw cr2 cr3 crw dcr dng erf fff iiq k25 kdc mef mos mrw nef nrw orf ori pef",
        "raf raw rw2 rwl sr2 srf srw",
    )
    for suffix in suffixes.split()
)

HEAD_BYTES = 64
"""How much of a file's start `sniff` and `looks_like_image` need."""

_SIGNATURES = [
    (name, re.compile(pattern, re.DOTALL))
    for name, pattern in (
        ("JPEG", rb"\xff\xd8\xff"),
        ("PNG", rb"\x89PNG\r\n\x1a\n"),
        ("WEBP", rb"RIFF....WEBP"),
        ("GIF", rb"GIF8[79]a"),
        # "BM" also starts plain text, so the size of the second header must be a known one.
        ("BMP", rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0"),
        ("DIB", rb"[\x28\x34\x38\x6c\x7c]\0\0\0.{8}\x01\0[\x01\x04\x08\x10\x18\x20]\0"),
        # Canon (three kinds), Olympus, Panasonic, Fujifilm, Minolta. Other makers' RAWs begin as TIFFs.
        ("RAW", rb"II\*\0.{4}CR\x02|....ftypcrx |II.{4}HEAPCCDR|IIR[OS]|MMOR|IIU\0|FUJIFILMCCD|\0MRM"),
        ("TIFF", rb"II[*+]\0|MM\0[*+]"),
        # Either may give only the generic brand first, and its codec among the compatible brands.
        ("AVIF", rb"....ftyp(?:....){0,10}?avi[fs]"),
        ("HEIC", rb"....ftyp(?:hei[cxms]|hev[cxms]|m[is]f1)"),
    )
]


def sniff(head: bytes) -> str | None:
    """Name the format that a file's first bytes announce, if it is one that cbir reads."""
    return next((name for name, signature in _SIGNATURES if signature.match(head)), None)


def looks_like_image(head: bytes) -> bool:
    """Whether a file that starts with `head` is worth decoding, whatever its name."""
    return sniff(head) is not None

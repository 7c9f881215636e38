"""Which files may be pictures. Walking a folder needs only this, so it imports nothing heavy."""

import re

RAW_EXTENSIONS = frozenset(
    "." + suffix
    for suffixes in (
        "3fr arw cr2 cr3 crw dcr dng erf fff iiq k25 kdc mef mos mrw nef nrw orf ori pef",
        "raf raw rw2 rwl sr2 srf srw",
    )
    for suffix in suffixes.split()
)
EXTENSIONS = RAW_EXTENSIONS | frozenset(
    "." + suffix
    for suffixes in (
        "jpg jpeg jpe jfif jif jfi pjpeg pjp mpo png apng webp gif bmp dib tif tiff btf tf8",
        "heic heics heif heifs hif avif avifs jxl jp2 j2k j2c jpc jpf jpx psd psb",
        "pbm pgm ppm pnm pfm tga qoi pcx dds ico sgi ras xbm xpm",
        "mp4 m4v mov qt 3gp 3g2 mkv webm avi m2ts mpg mpeg vob wmv flv mxf",
        # These are not read. They are listed so that each is named as skipped.
        "bpg dcm emf eps exr fits fts hdp hdr icns jxr kra ora pct pict svg svgz wdp wmf x3f xcf",
    )
    for suffix in suffixes.split()
)

VIDEOS = {
    "MP4": "mov",
    "Matroska": "matroska",
    "AVI": "avi",
    "MPEG-TS": "mpegts",
    "MPEG": "mpeg",
    "WMV": "asf",
    "FLV": "flv",
    "MXF": "mxf",
}
"""Each with FFmpeg's name for it."""
_OFTEN_SOUND = ("Matroska", "WMV")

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
        ("JPEG XL", rb"\xff\x0a|\0\0\0\x0cJXL \r\n\x87\n"),
        ("JPEG 2000", rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  \r\n\x87\n"),
        ("MP4", rb"\0\0..ftyp(?!M4[ABP] )|\0...(?:moov|wide|pnot)|....mdat"),
        ("Matroska", rb"\x1a\x45\xdf\xa3"),
        ("AVI", rb"RIFF....AVI "),
        # It starts with a table of programmes. AVCHD puts a time before each packet.
        ("MPEG-TS", rb"(?:....)?\x47[\x40\x60](?:\0[\x10-\x1f]\0\0|\x11[\x10-\x1f]\0\x42)"),
        ("MPEG", rb"\0\0\x01\xba"),
        ("WMV", rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11"),
        ("FLV", rb"FLV\x01"),
        ("MXF", rb"\x06\x0e\x2b\x34\x02\x05\x01\x01"),
        ("PSD", rb"8BPS\0[\x01\x02]"),
        ("PNM", rb"P[1-6f]\s+(?:#|\d+\s+(?:#|\d+\s))"),
        ("QOI", rb"qoif.{8}[\x03\x04][\0\x01]"),
        ("DDS", rb"DDS \x7c\0\0\0"),
        ("SGI", rb"\x01\xda[\0\x01][\x01\x02]\0[\x01-\x03]"),
        ("SUN", rb"\x59\xa6\x6a\x95"),
        ("XBM", rb"#define \S*_width \d+\s+#define "),
        ("XPM", rb"/\* XPM \*/"),
        ("OpenEXR", rb"\x76\x2f\x31\x01"),
        ("Radiance HDR", rb"#\?(?:RADIANCE|RGBE)"),
        ("JPEG XR", rb"II\xbc"),
        ("FITS", rb"SIMPLE  = "),
        ("GIMP's XCF", rb"gimp xcf "),
        # These have little or no signature, so every field of the header must make sense.
        ("ICO", rb"\0\0\x01\0[\x01-\x40]\0...[\0\xff][\0\x01]\0[\0-\x20]\0(?!\0{4})...\0..\0\0"),
        ("PCX", rb"\x0a[\0\x02-\x05]\x01[\x01\x02\x04\x08]"),
        (
            "TGA",
            rb".(?:\0[\x02\x03\x0a\x0b].{4}[\0\x10\x18\x20]|\x01[\x01\x09].{4}[\x0f\x10\x18\x20])"
            rb".{4}(?!\0\0)..(?!\0\0)..[\x01\x08\x0f\x10\x18\x20][\0-\x3f]",
        ),
    )
]


def sniff(head: bytes) -> str | None:
    """Name the format that a file's first bytes announce. cbir reads most of them."""
    return next((name for name, signature in _SIGNATURES if signature.match(head)), None)


def looks_like_image(head: bytes) -> bool:
    """Whether a file that starts with `head` is worth decoding, whatever its name."""
    return sniff(head) not in (None, *_OFTEN_SOUND)

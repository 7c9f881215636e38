"""Makes image files, and compares what is read from them."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image

from cbir.core.errors import UnreadableImage
from cbir.decoding.decode import decode

ROWS, COLUMNS = np.mgrid[:64, :96]
# Smooth enough for lossy formats, and unlike each of its turns and mirror images.
CLEAN = np.dstack([COLUMNS * 255 // 95, ROWS * 255 // 63, 220 - ROWS - COLUMNS]).astype(np.uint8)
GREY = CLEAN[..., 0]
# The mean error that each format's loss explains.
LOSS = {"JPEG": 2, "PNG": 0, "WEBP": 3, "GIF": 6, "BMP": 0, "DIB": 0, "TIFF": 0, "AVIF": 3, "HEIC": 3}
# How a camera stores an upright picture under each EXIF orientation.
STORED = {
    1: CLEAN,
    2: CLEAN[:, ::-1],
    3: CLEAN[::-1, ::-1],
    4: CLEAN[::-1],
    5: CLEAN.swapaxes(0, 1),
    6: np.rot90(CLEAN),
    7: CLEAN[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(CLEAN, -1),
}


def save(pixels, kind, **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    out = io.BytesIO()
    if kind == "HEIC":
        pillow_heif.from_pillow(image).save(out, quality=90, **options)
    else:
        image.save(out, kind, **options)
    return out.getvalue()


def tiff(samples, **options):
    out = io.BytesIO()
    tifffile.imwrite(out, samples, **{"photometric": "rgb" if samples.ndim == 3 else "minisblack", **options})
    return out.getvalue()


def png(samples):
    return bytes(imagecodecs.png_encode(np.ascontiguousarray(samples)))


def chunk(kind, data):
    return struct.pack(">I4s", len(data), kind) + data + struct.pack(">I", zlib.crc32(kind + data))


def png_of(width, height, depth, colour_type, rows, extra=b"", interlaced=0):
    header = chunk(b"IHDR", struct.pack(">IIBBxxB", width, height, depth, colour_type, interlaced))
    return b"\x89PNG\r\n\x1a\n" + header + extra + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def exif(orientation=1, artist=""):
    tags = Image.Exif()
    tags.update({0x0112: orientation, 0x013B: artist})
    return tags.tobytes()


def error(data, expected=CLEAN):
    pixels = decode(data).pixels
    assert pixels.dtype == np.uint8
    assert pixels.shape == (*expected.shape[:2], 3)
    return np.abs(pixels.astype(int) - np.atleast_3d(expected)).mean()


def refusal(source):
    with pytest.raises(UnreadableImage) as caught:
        decode(source)
    assert "\n" not in str(caught.value)
    return caught.value


def dng(pixels, orientation=1, preview=None, **preview_options):
    scene = (pixels.repeat(2, 0).repeat(2, 1) / 255) ** 2.2 * 65535
    y, x = np.indices(scene.shape[:2])
    mosaic = scene[y, x, y % 2 + x % 2].astype(np.uint16)
    camera = [
        (50706, "B", 4, (1, 4, 0, 0)),
        (271, "s", 0, "Maker"),
        (272, "s", 0, "M1"),
        (274, "H", 1, orientation),
    ]
    bayer = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    out = io.BytesIO()
    with tifffile.TiffWriter(out) as writer:
        if preview is not None:
            writer.write(
                preview, photometric="rgb", subfiletype=1, subifds=1, extratags=camera, **preview_options
            )
        writer.write(mosaic, photometric="cfa", extratags=bayer + (camera if preview is None else []))
    return out.getvalue()

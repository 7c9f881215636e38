"""Read the first page of a TIFF, strip by strip where its layout allows."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import BinaryIO

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import ImageOps, TiffImagePlugin
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from cbir.decoding.frame import Frame, band_rows, bands_of, frame_of
from cbir.decoding.light import from_lab
from cbir.decoding.orientation import stated_orientation
from cbir.decoding.raster import Raster, cut
from cbir.decoding.sizes import Allowance, check_size

# Pillow warns of each broken tag, which harms no picture. `catch_warnings` is not thread-safe.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.TiffImagePlugin")
# tifffile logs each odd tag, which would otherwise be printed across the progress bar.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

_MODES: dict[int, str] = {
    PHOTOMETRIC.MINISWHITE: "L",
    PHOTOMETRIC.MINISBLACK: "L",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.SEPARATED: "CMYK",
    PHOTOMETRIC.CIELAB: "RGB",
    PHOTOMETRIC.ICCLAB: "RGB",
}
_PHOTOSHOP_LAYERS = 37724
_ALPHA: dict[int, str] = {EXTRASAMPLE.ASSOCALPHA: "a", EXTRASAMPLE.UNASSALPHA: "A"}


def read_tiff(file: BinaryIO, allowance: Allowance) -> Frame:
    with tifffile.TiffFile(file, offset=0) as tiff:
        page = tiff.pages.first
        if _may_be_raw(page):
            from cbir.decoding.read_raw import read_if_raw

            if frame := read_if_raw(file, allowance):
                return frame
        check_size((page.imagewidth, page.imagelength))
        mode = _mode(page)
        frame = _read_samples(page, mode, allowance) if mode else _read_with_pillow(file, page, allowance)
        # ImageJ lists only the first page of a large stack.
        several = page.imagedepth > 1 or "images=" in page.description or _has_second_page(tiff)
        return replace(frame, several=several, partial=frame.partial or _PHOTOSHOP_LAYERS in page.tags)


def _may_be_raw(page: tifffile.TiffPage) -> bool:
    """Whether a TIFF is laid out as cameras lay out RAW files: the first page is then not the picture."""
    if "DNGVersion" in page.tags or page.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW):
        return True
    return "Make" in page.tags and bool(page.subifds or page.is_reduced or not page.imagewidth)


def _has_second_page(tiff: tifffile.TiffFile) -> bool:
    """A thumbnail or an overview is not one."""
    try:
        return any(not page.keyframe or not page.keyframe.is_reduced for page in islice(tiff.pages, 1, None))
    except Exception:  # A damaged later page is no reason to lose the first.
        return True


def _read_samples(page: tifffile.TiffPage, mode: str, allowance: Allowance) -> Frame:
    raster = _raster(page, mode)
    # A strip or a row of tiles is held packed, decoded and joined.
    rows = 1 if page.is_final else page.tilelength if page.is_tiled else page.rowsperstrip
    depth = page.tiledepth * page.samplesperpixel * raster.dtype.itemsize
    held = 2 * rows * (page.imagewidth + page.tilewidth) * depth + (
        0 if page.is_final else max(page.databytecounts)
    )
    frame = raster.reduce(allowance.target(raster.size, held * (1 if rows >= page.imagelength else 2)))
    stated, xmp = page.tags.valueof("Orientation"), page.tags.valueof("XMP")
    if not isinstance(stated, int):
        stated = stated_orientation(None, xmp if isinstance(xmp, bytes | str) else None)
    image = ImageOps.invert(frame.image) if page.photometric == PHOTOMETRIC.MINISWHITE else frame.image
    return replace(
        frame, image=image, orientation=stated, profile=None if raster.convert else page.iccprofile
    )


def _mode(page: tifffile.TiffPage) -> str | None:
    """Pillow's name for the channels, or None if they are not plain samples (fax, palette...)."""
    if not isinstance(page.bitspersample, int) or page.bitspersample < 8:
        return None
    if page.compression == COMPRESSION.OJPEG:
        return None
    if page.compression == COMPRESSION.JPEG and page.photometric == PHOTOMETRIC.YCBCR:
        return "RGB" if page.shaped[0] == 1 else None  # The JPEG decoder converts interleaved samples.
    mode, spare = _MODES.get(page.photometric), page.extrasamples
    if (
        page.photometric == PHOTOMETRIC.MINISBLACK
        and page.samplesperpixel >= 3
        and not _ALPHA.keys() & spare[:2]
    ):
        mode, spare = "RGB", spare[2:]  # Bands of a map or a microscope: the first three are shown.
    if mode and page.photometric not in (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.SEPARATED) and spare:
        return mode + _ALPHA.get(spare[0], "")
    return mode


def _raster(page: tifffile.TiffPage, mode: str) -> Raster:
    read = _uncompressed_bands if page.is_final else _decoded_bands
    size, dtype, convert = (page.imagewidth, page.imagelength), np.dtype(page.dtype), None
    if page.photometric in (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB):
        convert = partial(from_lab, bits=page.bitspersample, signed=page.photometric == PHOTOMETRIC.CIELAB)
    # A depth such as 12 is a statement, and so is a colour space. A bare 16 may be only the container.
    stated = dtype.kind == "u" and (page.bitspersample % 8 or convert or page.iccprofile or mode == "CMYK")
    no_data = None
    with suppress(TypeError, ValueError):
        no_data = float(page.tags.valueof("GDAL_NODATA"))
    white = 2**page.bitspersample - 1 if stated else None
    return Raster(lambda: read(page), size, mode, dtype, white, convert, no_data)


def _uncompressed_bands(page: tifffile.TiffPage) -> Iterator[NDArray]:
    """Read rows straight from the file, since such a page is often one huge strip."""
    planes, depth, height, width, channels = page.shaped
    dtype = np.dtype(page.dtype).newbyteorder(page.parent.byteorder)
    row_bytes = width * channels * dtype.itemsize
    for top, bottom in band_rows((width * -(-planes * channels * dtype.itemsize // 8), height)):
        starts = (page.dataoffsets[0] + (plane * depth * height + top) * row_bytes for plane in range(planes))
        parts = (_read(page, start, (bottom - top) * row_bytes) for start in starts)
        yield np.dstack([np.frombuffer(part, dtype).reshape(bottom - top, width, channels) for part in parts])


def _decoded_bands(page: tifffile.TiffPage) -> Iterator[NDArray]:
    """Decode one strip, or one row of tiles, at a time, gathering planes that are stored apart."""
    planes, _, height, width, _ = page.shaped
    rows = page.tilelength if page.is_tiled else page.rowsperstrip
    across = -(-width // page.tilewidth) if page.is_tiled else 1
    per_plane = len(page.dataoffsets) // planes
    for number, top in enumerate(range(0, height, rows)):
        firsts = (plane * per_plane + number * across for plane in range(planes))
        parts = [_join([_segment(page, first + i) for i in range(across)], axis=1) for first in firsts]
        yield from cut(_join(parts, axis=2)[: height - top, :width])


def _join(parts: list[NDArray], axis: int) -> NDArray:
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis)


def _segment(page: tifffile.TiffPage, index: int) -> NDArray:
    length = page.databytecounts[index]
    data = _read(page, page.dataoffsets[index], length) if length else None
    samples, _, shape = page.decode(
        data, index, jpegtables=page.jpegtables, jpegheader=page.jpegheader, _fullsize=page.is_tiled
    )
    # Sparse files leave out their blank tiles.
    return np.zeros(shape[1:], page.dtype) if samples is None else samples[0]


def _read(page: tifffile.TiffPage, start: int, length: int) -> bytes:
    handle = page.parent.filehandle
    if start + length > handle.size:
        raise EOFError("the pixels end early")
    handle.seek(start)
    return handle.read(length)


def _read_with_pillow(file: BinaryIO, page: tifffile.TiffPage, allowance: Allowance) -> Frame:
    file.seek(0)
    image = TiffImagePlugin.TiffImageFile(file)
    # The picture, its turned copy and a strip, which may be all of it; and libtiff may get the whole file.
    pixels = max(image.width * image.height, page.tilewidth * page.tilelength)
    held = pixels * (2.5 if image.mode in ("1", "L", "P") else 12) + page.parent.filehandle.size
    allowance.target(image.size, held)
    image.load()  # For TIFF alone, this also turns the picture upright.
    frame = frame_of(bands_of(image), image.size, allowance.target(image.size, held))
    return replace(frame, profile=image.info.get("icc_profile"))

"""Read the first page of a TIFF, strip by strip where its layout allows."""

import dataclasses
import logging
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import ImageOps, TiffImagePlugin
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from cbir.reading.frame import Frame, band_rows, check_size, fit, shrink_image
from cbir.reading.raster import Raster, cut

# tifffile logs each odd tag, which would otherwise be printed across the progress bar.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

_MODES: dict[int, str] = {
    PHOTOMETRIC.MINISWHITE: "L",
    PHOTOMETRIC.MINISBLACK: "L",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.SEPARATED: "CMYK",
}
_ALPHA: dict[int, str] = {EXTRASAMPLE.ASSOCALPHA: "a", EXTRASAMPLE.UNASSALPHA: "A"}


def may_be_raw(file: BinaryIO) -> bool:
    """Whether a TIFF is laid out as cameras lay out RAW files: the first page is then not the picture."""
    with tifffile.TiffFile(file, offset=0) as tiff:
        page = tiff.pages.first
        if "DNGVersion" in page.tags or page.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW):
            return True
        return "Make" in page.tags and bool(page.subifds or page.is_reduced or not page.imagewidth)


def read_tiff(file: BinaryIO, max_side: int) -> Frame:
    with tifffile.TiffFile(file, offset=0) as tiff:
        page = tiff.pages.first
        size = (page.imagewidth, page.imagelength)
        check_size(size)
        if page.is_tiled:
            check_size((page.tilewidth, page.tilelength))
        mode = _mode(page)
        if mode is None:
            return _read_with_pillow(file, max_side)
        small = _raster(page, mode).reduce(max_side)
        if page.photometric == PHOTOMETRIC.MINISWHITE:
            small = ImageOps.invert(small)
        orientation = page.tags.valueof("Orientation")
        return Frame(small, size, orientation if isinstance(orientation, int) else 1, page.iccprofile)


def _mode(page: tifffile.TiffPage) -> str | None:
    """Pillow's name for the channels, or None if they are not plain samples (fax, palette, Lab...)."""
    if not isinstance(page.bitspersample, int) or page.bitspersample < 8:
        return None
    if page.compression == COMPRESSION.OJPEG:
        return None
    if page.compression == COMPRESSION.JPEG and page.photometric == PHOTOMETRIC.YCBCR:
        return "RGB" if page.shaped[0] == 1 else None  # The JPEG decoder converts interleaved samples.
    mode = _MODES.get(page.photometric)
    if page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB) and page.extrasamples:
        return f"{mode}{_ALPHA.get(page.extrasamples[0], '')}"
    return mode


def _raster(page: tifffile.TiffPage, mode: str) -> Raster:
    read = _uncompressed_bands if page.is_final else _decoded_bands
    raster = Raster(lambda: read(page), (page.imagewidth, page.imagelength), mode, page.dtype != np.uint8)
    # A depth such as 12 is a statement; 16 may be only the container.
    stated = page.bitspersample % 8 and page.sampleformat == tifffile.SAMPLEFORMAT.UINT
    return dataclasses.replace(raster, white=2**page.bitspersample - 1) if stated else raster


def _uncompressed_bands(page: tifffile.TiffPage) -> Iterator[NDArray]:
    """Read rows straight from the file, since such a page is often one huge strip."""
    planes, depth, height, width, channels = page.shaped
    dtype = np.dtype(page.dtype).newbyteorder(page.parent.byteorder)
    row_bytes = width * channels * dtype.itemsize
    for top, bottom in band_rows((width, height)):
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


def _read_with_pillow(file: BinaryIO, max_side: int) -> Frame:
    file.seek(0)
    image = TiffImagePlugin.TiffImageFile(file)
    check_size(image.size)
    image.load()  # For TIFF alone, this also turns the picture upright.
    return Frame(shrink_image(image, fit(image.size, max_side)), image.size, 1, image.info.get("icc_profile"))

"""Read camera RAW files by their embedded preview, and develop those that have none."""

import dataclasses
import io
from typing import BinaryIO

import rawpy

from cbir.core.errors import UnreadableImage
from cbir.decoding.frame import Frame
from cbir.decoding.raster import Raster
from cbir.decoding.read_jpeg import read_jpeg
from cbir.decoding.sizes import Allowance, Size, check_size

_ORIENTATION_OF_FLIP = {0: 1, 1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}  # LibRaw's numbers to EXIF's.
_MIN_PREVIEW = 256  # A 160-pixel thumbnail is too coarse to search by.


def read_raw(file: BinaryIO, allowance: Allowance) -> Frame:
    if frame := read_if_raw(file, allowance):
        return frame
    raise UnreadableImage("damaged RAW file, or a camera that LibRaw does not know: export it as JPEG")


def read_if_raw(file: BinaryIO, allowance: Allowance) -> Frame | None:
    """The picture, or None if LibRaw does not take the file for a RAW it knows."""
    allowance.hold_file(file.seek(0, io.SEEK_END) // 2)  # LibRaw makes no copy.
    file.seek(0)
    with rawpy.RawPy() as raw:
        try:
            raw.open_buffer(file)
        except rawpy.LibRawFileUnsupportedError, rawpy.LibRawIOError:
            return None
        sensor = (raw.sizes.width, raw.sizes.height)
        check_size(sensor)
        orientation = _ORIENTATION_OF_FLIP.get(raw.sizes.flip, 1)
        frame = _preview(raw, allowance)
        if frame is None or max(frame.size) < min(_MIN_PREVIEW, max(sensor) / 4):
            frame = _develop(raw, sensor, allowance)
    return dataclasses.replace(
        frame, size=_full_size(frame.size, sensor), orientation=_orientation(frame, sensor, orientation)
    )


def _preview(raw: rawpy.RawPy, allowance: Allowance) -> Frame | None:
    try:
        thumb = raw.extract_thumb()
        if isinstance(thumb.data, bytes):
            return read_jpeg(io.BytesIO(thumb.data), allowance)
    except (
        rawpy.LibRawError,
        EOFError,
        OSError,
        SyntaxError,
        ValueError,
    ):  # The sensor data may still be sound.
        return None
    raster = Raster.of(thumb.data)
    return raster.reduce(allowance.target(raster.size, thumb.data.nbytes))


def _develop(raw: rawpy.RawPy, sensor: Size, allowance: Allowance) -> Frame:
    # At most: the sensor's samples and the working copy at 8 bytes a pixel, and two of the result at 3.
    allowance.target(sensor, raw.sizes.raw_width * raw.sizes.raw_height * 22)
    # Half size skips demosaicing, which is most of the time.
    pixels = raw.postprocess(half_size=max(sensor) >= 2 * allowance.max_side, use_camera_wb=True, user_flip=0)
    raster = Raster.of(pixels)
    return raster.reduce(allowance.target(raster.size, 7 * pixels.nbytes))


def _orientation(preview: Frame, sensor: Size, of_sensor: int) -> int:
    """Most previews lie as the sensor does; some carry their own orientation, and some are turned already."""
    turned = (preview.size[0] - preview.size[1]) * (sensor[0] - sensor[1]) < 0
    return preview.orientation if of_sensor == 1 or turned else of_sensor


def _full_size(preview: Size, sensor: Size) -> Size:
    """The sensor's size, in the preview's shape when the camera cropped or turned it."""
    scale = max(sensor) / max(preview)
    size = (round(preview[0] * scale), round(preview[1] * scale))
    alike = abs(size[0] - sensor[0]) + abs(size[1] - sensor[1]) <= 0.02 * max(sensor)
    return preview if scale < 1 else sensor if alike else size

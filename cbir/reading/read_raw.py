"""Read camera RAW files by their embedded preview, and develop those that have none."""

import dataclasses
import io
from typing import BinaryIO

import rawpy
from PIL import Image

from cbir.reading.frame import Frame, Size, check_size, fit, shrink_image
from cbir.reading.read_plain import read_plain

_ORIENTATION_OF_FLIP = {0: 1, 1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}  # LibRaw's numbers to EXIF's.
_MIN_PREVIEW = 256  # A 160-pixel thumbnail is too coarse to search by.


def read_raw(file: BinaryIO, max_side: int) -> Frame | None:
    """The picture, or None if LibRaw does not take the file for a RAW it knows."""
    file.seek(0)
    with rawpy.RawPy() as raw:
        try:
            raw.open_buffer(file)
        except (rawpy.LibRawFileUnsupportedError, rawpy.LibRawIOError):
            return None
        sensor = (raw.sizes.width, raw.sizes.height)
        check_size(sensor)
        orientation = _ORIENTATION_OF_FLIP.get(raw.sizes.flip, 1)
        frame = _preview(raw, max_side)
        if frame is None or max(frame.size) < min(_MIN_PREVIEW, max(sensor) / 4):
            frame = _develop(raw, sensor, max_side)
    return dataclasses.replace(
        frame, size=_full_size(frame.size, sensor), orientation=_orientation(frame, sensor, orientation)
    )


def _preview(raw: rawpy.RawPy, max_side: int) -> Frame | None:
    try:
        thumb = raw.extract_thumb()
        if isinstance(thumb.data, bytes):
            return read_plain(io.BytesIO(thumb.data), "JPEG", max_side)
    except (rawpy.LibRawError, OSError, SyntaxError):  # The sensor data may still be sound.
        return None
    image = Image.fromarray(thumb.data[..., 0] if thumb.data.shape[2] == 1 else thumb.data)
    return Frame(shrink_image(image, fit(image.size, max_side)), image.size)


def _develop(raw: rawpy.RawPy, sensor: Size, max_side: int) -> Frame:
    # Half size skips demosaicing, which is most of the time.
    pixels = raw.postprocess(half_size=max(sensor) >= 2 * max_side, use_camera_wb=True, user_flip=0)
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    return Frame(shrink_image(image, fit(image.size, max_side)), image.size)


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

"""Read the formats that imagecodecs decodes whole, in less memory or to more bits than Pillow."""

import io
import struct
from dataclasses import replace
from typing import BinaryIO

import imagecodecs
import numpy as np
from imagecodecs import JPEGXL
from PIL import WebPImagePlugin

from cbir.decoding.containers import find
from cbir.decoding.frame import Frame, bands_of, frame_of, whole_file
from cbir.decoding.light import from_code_points
from cbir.decoding.orientation import stated_orientation
from cbir.decoding.raster import Raster
from cbir.decoding.sizes import Allowance


def read_webp(file: BinaryIO, allowance: Allowance) -> Frame:
    data = whole_file(file, allowance)
    image = WebPImagePlugin.WebPImageFile(io.BytesIO(data))
    several, info = image.n_frames > 1, image.info
    target = allowance.target(image.size, image.width * image.height * (16 if several else 9))
    if several:  # The first frame may cover only a part of the canvas.
        frame = frame_of(bands_of(image), image.size, target)
    else:
        frame = Raster.of(imagecodecs.webp_decode(data)).reduce(target)
    orientation = stated_orientation(info.get("exif"), info.get("xmp"))
    return replace(frame, several=several, orientation=orientation, profile=info.get("icc_profile"))


def read_qoi(file: BinaryIO, allowance: Allowance) -> Frame:
    data = whole_file(file, allowance)
    width, height = struct.unpack_from(">4xII", data)
    target = allowance.target((width, height), 8 * width * height)
    if not data.endswith(b"\0\0\0\0\0\0\0\1"):
        raise EOFError("the pixels end early")
    return Raster.of(imagecodecs.qoi_decode(data)).reduce(target)


def read_jpeg_2000(file: BinaryIO, allowance: Allowance) -> Frame:
    data = whole_file(file, allowance)
    bare = data.startswith(b"\xff\x4f")
    stream = data if bare else find(data, b"jp2c")
    right, bottom, left, top, channels, depth = struct.unpack_from(">8x4I16xHB", stream)
    size, bits, signed = (right - left, bottom - top), (depth & 127) + 1, depth > 127
    header = b"" if bare else find(data, b"jp2h")
    channels = 4 if find(header, b"pclr") else channels
    target = allowance.target(size, size[0] * size[1] * channels * (4.2 + -(-bits // 8)))
    samples = imagecodecs.jpeg2k_decode(data, planar=False)
    samples = samples[..., :3] if channels > 4 else samples
    raster = Raster.of(samples, None if signed or bits >= 16 or find(header, b"pclr") else 2**bits - 1)
    colour = find(header, b"colr")
    if colour[:1] == b"\1" and colour[3:7] == b"\0\0\0\x0c":
        raster = replace(raster, mode="CMYK")
    frame, profile = raster.reduce(target), bytes(colour[3:]) if colour[:1] in (b"\2", b"\3") else None
    return replace(frame, profile=profile, partial=frame.partial or channels > 4)


def read_jpeg_xl(file: BinaryIO, allowance: Allowance) -> Frame:
    data = whole_file(file, allowance)
    info = imagecodecs.jpegxl_info(data, keeporientation=True)
    height, width = info["shape"][1:3] if info["frames"] > 1 else info["shape"][:2]
    colours, extras = 1 if info["colorspace"] == JPEGXL.COLOR_SPACE.GRAY else 3, info["extrachannels"]
    per_pixel = (colours + len(extras)) * (4.2 + info["dtype"].itemsize)
    target = allowance.target((width, height), width * height * per_pixel)
    samples = imagecodecs.jpegxl_decode(data, index=0, keeporientation=True, numthreads=1)
    # Of the extra channels, such as a depth map, only the first alpha is a part of the picture.
    alpha = [i for i, kind in enumerate(extras, colours) if kind == JPEGXL.CHANNEL.ALPHA][:1]
    if has_spare := len(extras) > len(alpha):
        samples = np.take(samples, [*range(colours), *alpha], axis=2)
    primaries, transfer = info["primaries"], info["transfer"]
    if transfer in (None, JPEGXL.TRANSFER_FUNCTION.GAMMA) or primaries == JPEGXL.PRIMARIES.CUSTOM:
        convert, profile = None, info["iccprofile"]
    else:
        convert, profile = from_code_points(primaries, transfer), None
    white = 1 if samples.dtype.kind == "f" else 2 ** info["bitspersample"] - 1
    frame = Raster.of(samples, white, convert).reduce(target)
    frame = replace(frame, profile=profile, partial=frame.partial or has_spare)
    return replace(frame, several=info["animation"], orientation=info["orientation"])

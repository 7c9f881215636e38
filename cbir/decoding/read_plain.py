"""Read the formats that Pillow decodes as they are."""

import importlib
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import IcoImagePlugin, Image

from cbir.decoding.frame import Frame, band_rows, bands_of, frame_of
from cbir.decoding.raster import Raster
from cbir.decoding.sizes import Allowance

# Named one by one, since `Image.open` would also try formats such as EPS, which starts another program.
# With each, the bytes that its decoder holds for a pixel.
PLUGINS = {
    "BMP": ("Bmp", "Bmp", 5),
    "DDS": ("Dds", "Dds", 12),
    "DIB": ("Bmp", "Dib", 5),
    "GIF": ("Gif", "Gif", 3),
    "ICO": ("Ico", "Ico", 12),
    "PCX": ("Pcx", "Pcx", 4),
    "PNM": ("Ppm", "Ppm", 16),
    "PSD": ("Psd", "Psd", 4),
    "SGI": ("Sgi", "Sgi", 12),
    "SUN": ("Sun", "Sun", 4),
    "TGA": ("Tga", "Tga", 4),
    "XBM": ("Xbm", "Xbm", 2),
    "XPM": ("Xpm", "Xpm", 12),
}


def open_plain(file: BinaryIO, kind: str) -> Image.Image:
    """Reads the header only."""
    file.seek(0)
    if kind == "ICO":  # Its own opener decodes at once. The largest icon comes first.
        return IcoImagePlugin.IcoFile(file).frame(0)
    module, name, _ = PLUGINS[kind]
    return getattr(importlib.import_module(f"PIL.{module}ImagePlugin"), f"{name}ImageFile")(file)


def read_plain(file: BinaryIO, allowance: Allowance, kind: str) -> Frame:
    image = open_plain(file, kind)
    target = allowance.target(image.size, image.width * image.height * PLUGINS[kind][2])
    if image.mode in ("I", "F"):
        samples = np.asarray(image, np.float32 if image.mode == "F" else np.uint16)
        frame = Raster.of(samples).reduce(target)
    else:
        frame = frame_of(bands_of(image), image.size, target)
    several = kind == "GIF" and getattr(image, "is_animated", False)
    return replace(frame, several=several, profile=image.info.get("icc_profile"))


def read_pnm(file: BinaryIO, allowance: Allowance) -> Frame:
    """Binary files are read a band at a time. Pillow would rescale deep ones itself, and slowly."""
    image = open_plain(file, "PNM")
    codec, _, start, arguments = image.tile[0]  # type: ignore[attr-defined]
    if codec == "ppm_plain" or image.mode not in ("L", "I", "RGB"):
        return read_plain(file, allowance, "PNM")
    white = arguments[-1] if codec == "ppm" else 65535 if image.mode == "I" else 255
    mode, dtype = image.mode.replace("I", "L"), np.dtype(">u2" if white > 255 else "u1")
    shape = (image.width, len(mode))

    def bands() -> Iterator[NDArray]:
        file.seek(start)
        for top, bottom in band_rows(image.size):
            data = file.read((bottom - top) * shape[0] * shape[1] * dtype.itemsize)
            yield np.frombuffer(data, dtype).reshape(bottom - top, *shape)

    raster = Raster(bands, image.size, mode, dtype, white if white < 65535 else None)
    return raster.reduce(allowance.target(image.size, 0))

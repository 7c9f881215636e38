"""Read HEIC and AVIF, which are two codecs in one container."""

import io
import re
import struct
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import AvifImagePlugin

from cbir.core.errors import UnreadableImage
from cbir.decoding.containers import find, heif_properties
from cbir.decoding.frame import Frame, whole_file
from cbir.decoding.light import HLG, PQ, from_code_points
from cbir.decoding.orientation import exif_size, stated_orientation, turned_size
from cbir.decoding.raster import Convert, Raster
from cbir.decoding.sizes import Allowance, Size

# The orientation that each `irot` angle gives: with no `imir`, and with one of each axis.
_ORIENTATIONS = {None: (1, 8, 3, 6), 0: (4, 5, 2, 7), 1: (2, 7, 4, 5)}
_EXIF_ITEM = re.compile(rb"\0\0\0(?:\0|\x06Exif\0\0)(?=II\*\0|MM\0\*)")  # A prefix, after its length.


def read_heic(file: BinaryIO, allowance: Allowance) -> Frame:
    try:
        import pillow_heif
    except ImportError as error:
        reason = "HEIC needs the `heic` extra: install cbir[heic], or the pillow-heif package"
        raise UnreadableImage(reason, passing=True) from error
    data = whole_file(file, allowance)
    item = _Item(data)
    heif = pillow_heif.open_heif(data, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    bits, info = heif.info["bit_depth"], heif.info
    channels = 4 if heif.has_alpha else 3
    allowance.target(heif.size, item.pixels(heif.size) * channels * (3.1 if bits == 8 else 6.2))
    # libheif crops and turns as the container says. Decoding can correct the size, so it comes first.
    samples = np.asarray(heif)[:, : heif.size[0]]
    code = info.get("nclx_profile", {})
    item.code = item.code or (code.get("color_primaries", 2), code.get("transfer_characteristics", 2))
    frame = item.reduce(samples, bits, info, allowance)
    return replace(frame, several=len(heif) > 1, orientation=1 if item.turn else frame.orientation)


def read_avif(file: BinaryIO, allowance: Allowance) -> Frame:
    import imagecodecs

    data = whole_file(file, allowance)
    item = _Item(data)
    try:
        image = AvifImagePlugin.AvifImageFile(io.BytesIO(data))
    except OSError, SyntaxError, ValueError:
        # libavif refuses a whole file over its EXIF item. Rotation is stored apart from it.
        data = data.replace(b"Exif", b"skip", 1)
        image = AvifImagePlugin.AvifImageFile(io.BytesIO(data))
    # Pillow gives only 8 bits. Of a sequence, it is the one that decodes a single frame.
    bits, several = 8 if image.n_frames > 1 else item.bits, image.n_frames > 1
    allowance.target(image.size, item.pixels(image.size) * (16 if bits == 8 else 20))
    samples = np.asarray(image) if bits == 8 else imagecodecs.avif_decode(data, numthreads=1)
    # Pillow overwrites the EXIF orientation with the container's, so that is read from the file.
    info = {**image.info, "exif": _exif_item(data) if "exif" in image.info else None}
    image.close()
    return replace(item.reduce(item.cropped(samples), bits, info, allowance), several=several)


def _exif_item(data: bytes) -> bytes | None:
    found = _EXIF_ITEM.search(data)
    return data[found.end() : found.end() + 65_536] if found else None


class _Item:
    """What the container says of its primary picture."""

    def __init__(self, data: bytes) -> None:
        listed = heif_properties(data)
        self._found = found = dict(listed)
        codes = (content for kind, content in listed if kind == b"colr" and content[:4] == b"nclx")
        self.code = next((struct.unpack(">HH", content[4:8]) for content in codes), None)
        angle, axis = found.get(b"irot", b"\0")[0] & 3, found[b"imir"][0] & 1 if b"imir" in found else None
        self.turn = _ORIENTATIONS[axis][angle] if {b"irot", b"imir"} & found.keys() else None
        # A grid's codec is described on its tiles, which come first.
        codec = found.get(b"av1C") or find(find(find(find(data, b"meta")[4:], b"iprp"), b"ipco"), b"av1C")
        self.bits = 8 if not (codec and codec[2] & 0x40) else 12 if codec[2] & 0x20 else 10

    def pixels(self, size: Size) -> int:
        """How many are decoded: cropping comes afterwards."""
        width, height = struct.unpack(">4xII", self._found[b"ispe"]) if b"ispe" in self._found else size
        return max(width * height, size[0] * size[1])

    def cropped(self, samples: NDArray) -> NDArray:
        """The clean aperture: a size and its centre's offset, as fractions. A senseless one is ignored."""
        if b"clap" not in self._found:
            return samples
        numbers = struct.unpack(">IIIIiIiI", self._found[b"clap"])
        width, height, x, y = (numbers[i] / (numbers[i + 1] or 1) for i in range(0, 8, 2))
        left, top = int((samples.shape[1] - width) / 2 + x), int((samples.shape[0] - height) / 2 + y)
        part = samples[max(top, 0) : top + round(height), max(left, 0) : left + round(width)]
        return part if part.size else samples

    def reduce(self, samples: NDArray, bits: int, info: dict[Any, Any], allowance: Allowance) -> Frame:
        profile = info.get("icc_profile")
        convert: Convert | None = None
        # No profile describes HDR; one that comes with it is for viewers that know nothing else.
        if self.code and (not profile or self.code[1] in (PQ, HLG)):
            convert, profile = from_code_points(*self.code), None
        raster = Raster.of(samples, 2**bits - 1, convert)
        frame = raster.reduce(allowance.target(raster.size, 2 * samples.nbytes))
        return replace(frame, orientation=self.turn or _in_metadata(info, frame.size), profile=profile)


def _in_metadata(info: dict[Any, Any], size: Size) -> int:
    """The orientation, unless a converter has turned the pixels and left the EXIF as it was."""
    orientation = stated_orientation(info.get("exif"), info.get("xmp"))
    written_for = exif_size(info.get("exif"))
    return 1 if written_for != size and turned_size(written_for, orientation) == size else orientation

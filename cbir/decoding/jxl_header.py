"""The start of a JPEG XL codestream (ISO/IEC 18181-1), which imagecodecs does not hand over."""

from dataclasses import dataclass

from cbir.decoding.containers import boxes
from cbir.decoding.light import BT709, LINEAR, SRGB
from cbir.decoding.sizes import Size

_RATIOS = [None, (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1)]
_LENGTH = ((1, 9), (1, 13), (1, 18), (1, 30))
_PREVIEW_LENGTH = [((1, 6), (65, 8), (321, 10), (1345, 12)), ((16, 0), (32, 0), (1, 5), (33, 9))]
_ENUM = ((0, 0), (1, 0), (2, 4), (18, 6))
_COORDINATE = ((0, 19), (2**19, 19), (2**20, 20), (2**21, 21))
_ALPHA, _SPOT, _CFA = 0, 2, 5
_GREY, _XYB, _CUSTOM = 1, 2, 2
_HEADER_BYTES = 4096


@dataclass
class Header:
    """`primaries` and `transfer` are code points, for the pixels as libjxl gives them."""

    size: Size
    orientation: int = 1
    animated: bool = False
    bits: int = 8
    channels: int = 3
    lossy: bool = True
    primaries: int = BT709
    transfer: int = SRGB


class _Bits:
    def __init__(self, data: bytes | memoryview) -> None:
        self._left = int.from_bytes(data[:_HEADER_BYTES], "little")

    def take(self, count: int = 1) -> int:
        value, self._left = self._left % 2**count, self._left >> count
        return value

    def choose(self, *ways: tuple[int, int]) -> int:
        """Two bits pick one of four ways, each an offset and the number of bits to add to it."""
        offset, count = ways[self.take(2)]
        return offset + self.take(count)


def read(data: bytes) -> Header:
    stream: bytes | memoryview = data
    if not data.startswith(b"\xff\x0a"):
        parts = {b"jxlc": 0, b"jxlp": 4}
        stream = b"".join(
            content[parts[kind] : _HEADER_BYTES] for kind, content in boxes(data) if kind in parts
        )
    bits = _Bits(stream[2:_HEADER_BYTES])
    header = Header(_size(bits))
    if bits.take():  # All else is as by default.
        return header
    if bits.take():
        _extra_fields(bits, header)
    header.bits = _depth(bits)
    bits.take()
    spare = bits.choose((0, 0), (1, 0), (2, 4), (1, 12))
    header.channels += spare
    for _ in range(spare):
        _skip_channel(bits)
    header.lossy = bool(bits.take())
    if not bits.take():
        _colour(bits, header)
    return header


def _size(bits: _Bits) -> Size:
    small = bits.take()

    def length() -> int:
        return 8 * (bits.take(5) + 1) if small else bits.choose(*_LENGTH)

    height, ratio = length(), _RATIOS[bits.take(3)]
    return height * ratio[0] // ratio[1] if ratio else length(), height


def _extra_fields(bits: _Bits, header: Header) -> None:
    header.orientation = 1 + bits.take(3)
    if bits.take():  # The size to show it at.
        _size(bits)
    if bits.take():  # A preview's size.
        ways = _PREVIEW_LENGTH[bits.take()]
        bits.choose(*ways)
        if not bits.take(3):
            bits.choose(*ways)
    header.animated = bool(bits.take())
    if header.animated:  # Its rate, loops and time codes.
        bits.choose((100, 0), (1000, 0), (1, 10), (1, 30))
        bits.choose((1, 0), (1001, 0), (1, 8), (1, 10))
        bits.choose((0, 0), (0, 3), (0, 16), (0, 32))
        bits.take()


def _depth(bits: _Bits) -> int:
    if not bits.take():
        return bits.choose((8, 0), (10, 0), (12, 0), (1, 6))
    depth = bits.choose((32, 0), (16, 0), (24, 0), (1, 6))
    bits.take(4)
    return depth


def _skip_channel(bits: _Bits) -> None:
    if bits.take():
        return
    kind = bits.choose(*_ENUM)
    _depth(bits)
    bits.choose((0, 0), (3, 0), (4, 0), (1, 3))
    bits.take(8 * bits.choose((0, 0), (0, 4), (16, 5), (48, 10)))  # Its name.
    bits.take({_ALPHA: 1, _SPOT: 64}.get(kind, 0))
    if kind == _CFA:
        bits.choose((1, 0), (0, 2), (3, 4), (19, 8))


def _colour(bits: _Bits, header: Header) -> None:
    has_profile, space = bits.take(), bits.choose(*_ENUM)
    if has_profile or space == _XYB:
        header.transfer = LINEAR if header.lossy else SRGB
        return
    if bits.choose(*_ENUM) == _CUSTOM:  # The white point.
        _skip_coordinates(bits, 2)
    if space != _GREY:
        header.primaries = bits.choose(*_ENUM)
        _skip_coordinates(bits, 6 if header.primaries == _CUSTOM else 0)
    if not bits.take():  # Otherwise it is a plain gamma, which is near enough to sRGB.
        header.transfer = bits.choose(*_ENUM)


def _skip_coordinates(bits: _Bits, count: int) -> None:
    for _ in range(count):
        bits.choose(*_COORDINATE)

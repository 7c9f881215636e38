"""No file, however small, makes decoding take a gigabyte."""

import struct
import subprocess
import sys
import threading

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from cbir.decoding.sizes import MAX_HELD, Allowance
from tests.decoding.making import CLEAN, refusal, save, tiff

SIDE = 15_000


def flat_webp(side):
    data = bytearray(save(Image.new("RGB", (4, 4), "red"), "WEBP", lossless=True))
    data[21:25] = struct.pack("<I", side - 1 | side - 1 << 14)
    return bytes(data)


def flat_jpeg_xl():
    return bytes(imagecodecs.jpegxl_encode(np.zeros((SIDE, SIDE), np.uint8), lossless=True, effort=1))


def resized(data, layout, *size):
    """The file, claiming to be huge."""
    assert struct.pack(layout, *size) in data
    return data.replace(struct.pack(layout, *size), struct.pack(layout, SIDE, SIDE))


def one_strip_tiff():
    data = tiff(CLEAN, compression="zlib", rowsperstrip=64, byteorder="<")
    for tag, value in ((256, 96), (257, 64), (278, 64)):
        data = data.replace(struct.pack("<HHII", tag, 4, 1, value), struct.pack("<HHII", tag, 4, 1, SIDE))
    return data


HUGE = {
    "WEBP": lambda: flat_webp(SIDE),
    "JPEG": lambda: resized(save(CLEAN, "JPEG", progressive=True), ">HH", 64, 96),
    "GIF": lambda: resized(save(CLEAN, "GIF"), "<HH", 96, 64),
    "BMP": lambda: resized(save(CLEAN, "BMP"), "<II", 96, 64),
    "TGA": lambda: resized(save(CLEAN, "TGA", rle=True), "<HH", 96, 64),
    "QOI": lambda: resized(save(CLEAN, "QOI"), ">II", 96, 64),
    "AVIF": lambda: resized(save(CLEAN, "AVIF"), ">II", 96, 64),
    "HEIC": lambda: resized(save(CLEAN, "HEIC"), ">II", 96, 64),
    "JPEG 2000": lambda: resized(bytes(imagecodecs.jpeg2k_encode(CLEAN, codecformat="j2k")), ">II", 96, 64),
    "JPEG XL": flat_jpeg_xl,
    "TIFF": one_strip_tiff,
}


@pytest.mark.parametrize("kind", HUGE)
def test_a_small_file_of_a_huge_picture_is_refused_with_the_limit(kind):
    assert f"the limit is {MAX_HELD // 10**6} MB" in str(refusal(HUGE[kind]()))


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_several_of_the_largest_at_once_stay_under_a_gigabyte():
    code = (
        "from concurrent.futures import ThreadPoolExecutor; from cbir.decoding.decode import decode;"
        f"sizes = ThreadPoolExecutor().map(lambda side: decode({flat_webp(8192)}, side).width, [512, 8192]);"
        "print(*sizes, open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    *widths, peak_kb = map(int, subprocess.check_output([sys.executable, "-c", code]).split())
    assert widths == [8192, 8192]
    assert peak_kb < 900_000


def test_a_decoder_waits_until_there_is_room():
    order = []

    def second():
        with Allowance(512) as allowance:
            allowance.target((99, 99), MAX_HELD)
            order.append("second")

    with Allowance(512) as first:
        first.target((99, 99), MAX_HELD)
        (thread := threading.Thread(target=second)).start()
        thread.join(0.1)
        order.append("first")
    thread.join()
    assert order == ["first", "second"]

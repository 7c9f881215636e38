"""Files that look the same and are not."""

import struct

import numpy as np
from PIL import Image

from cbir.decoding.decode import decode
from tests.archive import still
from tests.decoding.making import save, tiff


def layered_psd(pixels, layers):
    header = struct.pack(">4sH6xHIIHH8xI", b"8BPS", 1, 3, *pixels.shape[:2], 8, 3, len(layers))
    return header + layers + bytes(2) + np.moveaxis(pixels, 2, 0).tobytes()


def alike_files():
    """Pairs of files that show the same pixels and hold different things."""
    pages = [Image.fromarray(still(i)) for i in range(3)]
    cut_out = np.dstack([still(3) // 2, np.tri(192, 256, dtype=np.uint8) * 255])
    return {
        "pages.tif": [save(pages[0], "TIFF", save_all=True, append_images=[each]) for each in pages[1:]],
        "bands.tif": [
            tiff(np.dstack([still(1), still(i)]), photometric="minisblack", planarconfig="contig")
            for i in (0, 2)
        ],
        "layers.psd": [layered_psd(still(2), b"\0\0\0\4\0\1" + each) for each in (b"ab", b"cd")],
        "alpha.png": [data := save(cut_out, "PNG"), save(decode(data).pixels, "PNG")],
        "heights.tif": [tiff(still(4)[..., 0].astype(np.float32) * scale) for scale in (0.375, 3.0)],
    }

import io

import numpy as np
import pytest
from PIL import Image

from cbir.datasets.jpeg import bare_jpeg


@pytest.mark.parametrize("progressive", [False, True])
def test_the_pixels_and_the_profile_stay_and_all_else_goes(progressive):
    exif, out = Image.Exif(), io.BytesIO()
    exif.get_ifd(0x8825)[18] = "secret"
    Image.fromarray(np.random.default_rng(0).integers(256, size=(40, 60, 3), dtype=np.uint8)).save(
        out, "JPEG", exif=exif, xmp=b"secret", comment=b"secret", icc_profile=b"tint", progressive=progressive
    )
    assert out.getvalue().count(b"secret") == 3
    bare = bare_jpeg(out.getvalue() + b"a video with a secret")
    assert b"secret" not in bare
    assert Image.open(io.BytesIO(bare)).info["icc_profile"] == b"tint"
    assert Image.open(io.BytesIO(bare)).tobytes() == Image.open(out).tobytes()
    assert bare_jpeg(bare[:-9]) is bare_jpeg(bare[:30]) is bare_jpeg(b"\x89PNG") is None

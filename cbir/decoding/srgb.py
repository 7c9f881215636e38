"""Turn a reduced picture into opaque sRGB."""

import functools
import io

import numpy as np
from PIL import Image, ImageCms

_WHITE, _GREY = (255, 255, 255), (128, 128, 128)
_LIGHT = 216  # Grey levels from here up are hard to see on white.
_LIGHT_SHARE = 0.02
_SAME_COLOUR = 3  # Vendors' sRGB profiles differ from each other by rounding.


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Convert an L, LA, RGB, RGBA or CMYK image. A profile that is broken or does not fit is ignored."""
    if image.mode.endswith("A"):
        return _flatten(to_srgb(image.convert(image.mode[:-1]), profile), image.getchannel("A"))
    transform = _transform(profile, image.mode) if isinstance(profile, bytes) and profile else None
    return transform.apply(image) if transform else image if image.mode == "RGB" else image.convert("RGB")


@functools.lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """The conversion to sRGB, or None where there is none to make. A folder's files share a few."""
    try:
        # Without its one-pixel cache, a LittleCMS transform can serve several threads.
        transform = ImageCms.buildTransform(
            io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except ImageCms.PyCMSError:
        return None
    return None if _changes_nothing(transform, mode) else transform


def _changes_nothing(transform: ImageCms.ImageCmsTransform, mode: str) -> bool:
    """True for sRGB itself, so that tagging a file as sRGB leaves its pixels exactly as they were."""
    grid = np.indices((16, 16, 16), dtype=np.uint8).reshape(3, 64, 64).transpose(1, 2, 0) * 17
    probe = Image.fromarray(grid).convert(mode)
    change = np.asarray(transform.apply(probe), dtype=int) - np.asarray(probe.convert("RGB"))
    return bool(np.abs(change).max() <= _SAME_COLOUR)


def _flatten(colour: Image.Image, alpha: Image.Image) -> Image.Image:
    """Lay a picture on white, or, if it has light parts, on a grey that shows both black and white."""
    weight = np.asarray(alpha)
    light = weight[np.asarray(colour.convert("L")) >= _LIGHT].sum()
    background = _GREY if light > _LIGHT_SHARE * weight.sum() else _WHITE
    flat = Image.new("RGB", colour.size, background)
    flat.paste(colour, mask=alpha)
    return flat

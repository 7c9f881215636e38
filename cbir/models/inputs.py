"""What the graphs take. It is kept apart from what builds them, which is slow to import."""

import numpy as np
from PIL import Image

SIDE = 224
TEXT_LENGTH = 64
OWL_CELLS, OWL_PATCH, OWL_TEXT_LENGTH = 24, 32, 16


def squashed(pixels: np.ndarray) -> np.ndarray:
    """(h, w, 3) uint8 to a vision graph's input. A crop would lose what is at the picture's edges."""
    return np.asarray(Image.fromarray(pixels).resize((SIDE, SIDE), Image.Resampling.BICUBIC))

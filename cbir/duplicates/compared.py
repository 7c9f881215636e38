"""A file's pixels as duplicates are compared, with what those pixels leave out."""

from typing import NamedTuple, Self

import numpy as np

from cbir.decoding.decode import decode_stored, finished
from cbir.decoding.orientation import turned
from cbir.decoding.sizes import Size
from cbir.duplicates import likeness


class Compared(NamedTuple):
    """`alpha` is a sketch of the transparency, if there is any. `size` is the original's.

    A file `hides_more` if it has pages, layers, bands or measured values that its pixels do not show.
    It `is_stretched` if the range of its samples set their brightness.
    """

    path: str
    pixels: np.ndarray
    size: Size
    alpha: np.ndarray | None
    hides_more: bool
    is_stretched: bool

    @classmethod
    def of(cls, path: str, max_side: int) -> Self:
        frame, alpha = decode_stored(path, max_side), None
        if frame.transparent:
            alpha = likeness.sketch(np.asarray(turned(frame.image.getchannel("A"), frame.orientation)))
        return cls(
            path, finished(frame).pixels, frame.size, alpha, frame.several or frame.partial, frame.stretched
        )

    def may_be_version_of(self, other: Compared) -> bool:
        """Return whether alike pixels would show the files to be alike."""
        may_differ_in_scale = self.is_stretched and other.is_stretched and self.size == other.size
        one_is_flattened = (self.alpha is None) != (other.alpha is None)
        return not (self.hides_more or other.hides_more or may_differ_in_scale or one_is_flattened)

    def has_alpha_of(self, other: Compared) -> bool:
        if self.alpha is None or other.alpha is None:
            return self.alpha is other.alpha
        return likeness.at_a_glance(self.alpha, other.alpha) is not None

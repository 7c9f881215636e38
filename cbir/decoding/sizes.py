"""How large a picture may be, and how large it is made, so that decoding is bounded by memory."""

import threading
from typing import ClassVar, Self

from cbir.core.errors import UnreadableImage

MAX_PIXELS = 250_000_000
MAX_LENGTH = 1_000_000  # Of one side. libpng stops here too; beyond it, rows cost more than pixels.
MAX_HELD = 640_000_000
"""The bytes that a decoder may hold."""
_BUDGET = 720_000_000  # For all of a process's decoders together, with their results.
_WIDEST, _LONGEST = 4, 8

Size = tuple[int, int]


def fit(size: Size, max_side: int) -> Size:
    """`size` scaled down, never up, to fit a square.

    A picture over four times as long as wide, such as a scrolling screenshot, would become a sliver. It
    keeps a quarter of the square's side across, and may be up to eight sides long.
    """
    length = min(max(size), _WIDEST * min(size))
    scale = min(1.0, max_side / length, _LONGEST * max_side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def check_size(size: Size) -> None:
    width, height = size
    if min(size) < 1:
        raise ValueError("the header gives no size")
    if width * height > MAX_PIXELS or max(size) > MAX_LENGTH:
        raise too_many_pixels(f"{width} x {height}")


def too_many_pixels(found: str) -> UnreadableImage:
    return UnreadableImage(
        f"too many pixels ({found}; the limit is {MAX_PIXELS // 10**6} megapixels"
        f" and {MAX_LENGTH:,} on a side): save a smaller copy"
    )


class Allowance:
    """One decoding's share of the budget. A reader asks for it before it allocates, and may have to wait."""

    _changed = threading.Condition()
    _taken: ClassVar[int] = 0

    def __init__(self, max_side: int) -> None:
        self.max_side = max_side
        self.file_bytes = 0  # What the reader keeps in memory of the file itself.
        self._share = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._take(0)

    def hold_file(self, length: int) -> None:
        """Make room for a file and the decoder's copy of it."""
        self.file_bytes = 2 * length
        if self.file_bytes > MAX_HELD:
            raise UnreadableImage(
                f"too large ({length // 10**6:,} MB; this format's limit is {MAX_HELD // 2 // 10**6} MB):"
                " save a smaller copy"
            )
        self._take(self.file_bytes)

    def target(self, size: Size, held: float, rows: int | None = None) -> Size:
        """The size to reduce a picture to, whose decoder holds `held` bytes and hands over `rows` rows.

        It is less than `max_side` asks only where the result itself would not fit the budget.
        """
        check_size(size)
        held += self.file_bytes
        if held > MAX_HELD:
            raise UnreadableImage(
                f"too many pixels for its format ({size[0]} x {size[1]} would take {held / 10**6:,.0f} MB"
                f" to decode; the limit is {MAX_HELD // 10**6} MB): save a smaller copy, or a plain JPEG"
            )
        side = self.max_side
        while (share := _peak(target := fit(size, side), held, rows or size[1])) > _BUDGET:
            side = min(side, max(size)) * 9 // 10
        self._take(share)
        return target

    def _take(self, share: int) -> None:
        """The old share is given up first, so that no two threads wait for each other."""
        with self._changed:
            Allowance._taken -= self._share
            self._share = 0
            self._changed.notify_all()
            self._changed.wait_for(lambda: Allowance._taken + share <= _BUDGET)
            Allowance._taken += share
            self._share = share


def _peak(target: Size, held: float, rows: int) -> int:
    """Resampling holds the narrowed rows and the result, at 4 bytes a pixel; finishing, a few results."""
    narrowed, result = 4 * target[0] * rows, 4 * target[0] * target[1]
    return round(max(held + narrowed + max(narrowed / 2, result), 4 * result))

"""Limited-memory BFGS (Nocedal and Wright, chapter 7).

SciPy's takes longer to import than a search takes to run.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]
"""Parameters to a value and its gradient."""

_MEMORY = 10
_TRIES = 20
_DECREASE, _CURVATURE = 1e-3, 0.9


def _direction(gradient: np.ndarray, past: deque[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """past: the latest moves, each with the gradient's change."""
    if not past:
        return -gradient / np.linalg.norm(gradient)
    direction, shares = -gradient, []
    for move, change in reversed(past):
        shares.append(move @ direction / (move @ change))
        direction -= shares[-1] * change
    move, change = past[-1]
    direction *= move @ change / (change @ change)
    for (move, change), share in zip(past, reversed(shares), strict=True):
        direction += (share - change @ direction / (move @ change)) * move
    return direction


def _step(
    loss: Loss, place: np.ndarray, value: float, slope: float, direction: np.ndarray
) -> tuple[np.ndarray, float, np.ndarray] | None:
    """A move along the direction that meets Wolfe's conditions, and the loss there."""
    short, long, length = 0.0, np.inf, 1.0
    for _ in range(_TRIES):
        found, gradient = loss(place + length * direction)
        if not found <= value + _DECREASE * length * slope:
            long = length
        elif gradient @ direction < _CURVATURE * slope:
            short = length
        else:
            return length * direction, found, gradient
        length = min(5 * length, (short + long) / 2)
    return None


def descend(loss: Loss, start: np.ndarray, steps: int, tolerance: float) -> np.ndarray:
    """The nearest minimum. It stops after so many steps, or one that gains less than the tolerance."""
    place, (value, gradient) = start, loss(start)
    past: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=_MEMORY)
    for _ in range(steps):
        if not gradient.any():
            break
        direction = _direction(gradient, past)
        if not (step := _step(loss, place, value, gradient @ direction, direction)):
            break
        move, lower, steeper = step
        past.append((move, steeper - gradient))
        gain, place, value, gradient = value - lower, place + move, lower, steeper
        if gain <= tolerance * max(1, abs(value)):
            break
    return place

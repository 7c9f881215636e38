"""Turns a picture's many scored proposals into one box for each object."""

import numpy as np

from cbir.core.overlaps import areas, overlaps, shared_areas, sides
from cbir.learning.bags import Bags

_L2_STRENGTH = 4.0
"""With few boxes to learn from, this keeps the regression from moving any proposal far."""
_SAME_OBJECT = 0.4
"""Proposals whose IoU is above this are taken to be round one object."""
_NESTED, _NESTING_COST = 0.7, 1.2
"""A box that lies so far inside a better one, or holds it, is often a part or a group, and loses so much."""
_VOTING_RANGE = 4.0
"""A proposal's vote on an object's edges falls to nothing as its score falls this far below the best."""


def fit_edges(features: np.ndarray, proposals: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Fit a ridge regression from the (n, t) features of proposals to the edges of their objects' boxes.

    Return (4, t + 1) weights and a constant for each edge's shift, in units of the proposal's side.
    """
    rows = np.column_stack([features, np.ones(len(features), features.dtype)])
    shifts = ((boxes - proposals) / np.tile(sides(proposals), 2).clip(1e-4)).astype(rows.dtype)
    kernel = rows @ rows.T + _L2_STRENGTH * np.eye(len(rows), dtype=rows.dtype)
    return np.linalg.solve(kernel, shifts).T @ rows


def shifted(proposals: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Move the edges of (n, 4) proposals as the regression says. No box can turn inside out."""
    return (
        proposals + shifts.clip([-1, -1, -0.45, -0.45], [0.45, 0.45, 1, 1]) * np.tile(sides(proposals), 2)
    ).clip(0, 1)


def contenders(bags: Bags, scores: np.ndarray, threshold: float) -> np.ndarray:
    """Return the rows of the proposals that can be an object above the threshold or a bag's best, or vote."""
    return np.flatnonzero(scores > np.minimum(bags.max(scores), threshold)[bags.owner] - _VOTING_RANGE)


def suppress(
    proposals: Bags, scores: np.ndarray, threshold: float, most: int
) -> tuple[Bags, np.ndarray, np.ndarray]:
    """Run non-maximum suppression with box voting on the bags of many pictures at once.

    Each bag of (n, 4) boxes gives its best object, and then up to `most` in all that score above the
    threshold. Return the objects' boxes, best first, their scores, and the rows of their proposals.
    """
    boxes, own = proposals.padded(proposals.instances, 0), proposals.padded(scores)
    left, active = own.copy(), np.flatnonzero(proposals.sizes)
    found: list[tuple[np.ndarray, ...]] = []
    while len(active) and len(found) < most:
        best, rivals = left[active].argmax(axis=1), boxes[active]
        box, score = boxes[active, best, None], left[active, best]
        same = overlaps(box, rivals)[:, 0] > _SAME_OBJECT
        same[np.arange(len(best)), best] = True
        votes = same * (1 - np.abs(own[active] - own[active, best, None]) / _VOTING_RANGE).clip(0) ** 2
        voted = np.einsum("nk,nkj->nj", votes, rivals) / votes.sum(axis=1, keepdims=True)
        found.append((active, voted, score, proposals.starts[active] + best))
        nested = shared_areas(box, rivals)[:, 0] > _NESTED * np.minimum(areas(box), areas(rivals))
        left[active] -= np.where(same, np.inf, _NESTING_COST * nested)
        active = active[left[active].max(axis=1) > threshold]
    if not found:
        return proposals, scores, np.zeros(0, np.intp)
    owners, kept, kept_scores, rows = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(owners, kind="stable")
    return Bags.bare(kept[order], np.bincount(owners, minlength=len(own))), kept_scores[order], rows[order]

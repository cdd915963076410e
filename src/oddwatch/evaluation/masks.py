"""Labels and true boxes from masks, which mark what is unusual in each frame."""

from collections.abc import Iterable
from itertools import count

import cv2
import numpy as np

from oddwatch.evaluation.clips import UNUSUAL, Label
from oddwatch.evaluation.regions import overlap


def marked_spans(marked: np.ndarray) -> list[Label]:
    """One label for each run of marked frames."""
    edges = np.flatnonzero(np.diff(marked.astype(bool), prepend=False, append=False)).reshape(-1, 2)
    return [Label(first, end - 1, UNUSUAL) for first, end in edges.tolist()]


def marked_regions(masks: Iterable[np.ndarray], size: tuple[int, int] | None) -> np.ndarray:
    """The connected parts of each frame's mask, as `Clip.regions` for a picture of `size`.

    A part goes on the track of the one that it overlaps most in the frame before.
    """
    regions, new_tracks = [], count()
    last_boxes, last_tracks = np.zeros((0, 4)), list[int]()
    for frame, mask in enumerate(masks):
        boxes = np.zeros((0, 4))
        if mask.any():
            stats = cv2.connectedComponentsWithStats(np.ascontiguousarray(mask != 0).view(np.uint8))[2]
            boxes = stats[1:, :4] * np.tile(np.divide(size or mask.shape[::-1], mask.shape[::-1]), 2)
        shared = overlap(boxes[:, None], last_boxes[None])
        tracks = [last_tracks[row.argmax()] if row.any() else next(new_tracks) for row in shared]
        regions += [(frame, track, *box) for track, box in zip(tracks, boxes.tolist(), strict=True)]
        last_boxes, last_tracks = boxes, tracks
    return np.array(regions, float).reshape(-1, 6)

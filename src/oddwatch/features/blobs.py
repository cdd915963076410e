"""Connected regions in which a picture differs from the background, and whether each has an outline.

Light and shadow differ from the background too, but fade out gradually. A thing has sharp edges.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from oddwatch.compiled import kernel
from oddwatch.features.geometry import Corners, all_corners

# What a pixel shows, as bits.
DIFFERS, NEW_EDGE, LOST_EDGE, MOVED, BRIGHTER = 1, 2, 4, 8, 16

_CONTRAST = 0.085  # log brightness; a smaller difference may be compression
_EDGE = 0.055  # log brightness; the least step that is an outline
_NOISE_MARGIN = 2.5  # times a pixel's usual flicker
_JITTER = 0.3  # share of an existing edge that shake and light can change
_RELIT_EDGE = 3.0  # times its strength that light can make an edge, in the dark
_OUTLINED = 0.3  # share of a region's rim that must be an edge, or else it is light
_CORE = 0.35  # share of a region's tallest column that its other columns need to be in its core
_SQUARE = np.ones((3, 3), np.uint8)


@dataclass(slots=True)
class Blob:
    """A region that has an outline. Pixels throughout."""

    box: Corners
    """Round its edges, which leaves out a soft shadow."""
    core: Corners
    """Round its tall columns, which leaves out a hard shadow on the ground, or an arm held out."""
    area: float
    new: float
    """The share of its rim that is an edge in the picture, as on a thing in front of the background."""
    lost: float
    """The share that is an edge in the background only, as on the spot that a thing has left."""
    moved: float
    """Pixels that changed since the last frame."""
    label: int


class Blobs(NamedTuple):
    found: list[Blob]
    labels: np.ndarray
    bodies: np.ndarray
    """The part of each blob that lies between its edges, and so not a patch of light beside it."""


def classify_pixels(
    picture: np.ndarray, background: np.ndarray, before: np.ndarray, noise: np.ndarray
) -> np.ndarray:
    """The bits above for each pixel. All arguments are float32 log brightness, of one shape."""
    flags = np.zeros(picture.shape, np.uint8)
    _classify(picture, background, before, noise, picture - background, flags)
    return flags


def half_mask(flags: np.ndarray, bit: int) -> np.ndarray:
    """At half size, where at least two pixels in four have `bit`. Lone pixels drop out."""
    mask = np.empty((flags.shape[0] // 2, flags.shape[1] // 2), np.uint8)
    _halve(flags, bit, mask)
    return mask


def foreground(flags: np.ndarray, speckled: bool = False) -> np.ndarray:
    """The half-size mask of what differs, with narrow gaps closed.

    If `speckled`, it leaves out small bright things, which is what snow and rain are.
    """
    mask = half_mask(flags, DIFFERS)
    if speckled:
        bright = half_mask(flags, BRIGHTER)
        mask = mask - bright + cv2.morphologyEx(bright, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    return cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _SQUARE)


def find_blobs(mask: np.ndarray, whole: np.ndarray, flags: np.ndarray) -> Blobs:
    """The outlined regions of a half-size `mask`. Only what borders the outside of `whole` is rim."""
    if not cv2.countNonZero(mask):
        return Blobs([], mask, mask)
    count, labels = cv2.connectedComponents(mask)
    boxes, counts = np.zeros((count, 4), np.float32), np.zeros((count, 5), np.float32)
    kept = np.flatnonzero(_measure(labels, whole, flags, boxes, counts))
    boxes, cores, bodies = boxes[kept], np.zeros((len(kept), 4), np.float32), np.zeros_like(mask)
    _find_bodies(labels, flags, kept, boxes, cores, bodies)
    rows = zip(all_corners(boxes), all_corners(cores), counts[kept].tolist(), kept.tolist(), strict=True)
    found = [Blob(box, core, a, n / r, lo / r, m, label) for box, core, (a, r, n, lo, m), label in rows]
    return Blobs(found, labels, bodies)


def edge_likeness(labels: np.ndarray, picture: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """For each half-size label, the correlation between the gradients of two pictures; 0 for the label 0."""
    sums = np.zeros((labels.max() + 1, 3), np.float32)
    _sum_gradients(labels, picture, reference, sums)
    return sums[:, 0] / (np.sqrt(sums[:, 1] * sums[:, 2]) + np.float32(0.01))


@kernel
def _halve(flags: np.ndarray, bit: int, mask: np.ndarray) -> None:
    for row in range(mask.shape[0]):
        upper, lower, out = flags[2 * row], flags[2 * row + 1], mask[row]
        for column in range(len(out)):
            left, right = np.uint64(2 * column), np.uint64(2 * column + 1)
            total = (upper[left] & bit) + (upper[right] & bit) + (lower[left] & bit) + (lower[right] & bit)
            out[column] = np.uint8(total) > np.uint8(bit)


@kernel
def _sum_gradients(labels: np.ndarray, p: np.ndarray, r: np.ndarray, sums: np.ndarray) -> None:
    for row in range(1, labels.shape[0] - 1):
        for column in range(1, labels.shape[1] - 1):
            label = labels[row, column]
            if label:
                y, x = 2 * row, 2 * column
                px, py = p[y, x + 2] - p[y, x - 1], p[y + 2, x] - p[y - 1, x]
                rx, ry = r[y, x + 2] - r[y, x - 1], r[y + 2, x] - r[y - 1, x]
                sums[label, 0] += px * rx + py * ry
                sums[label, 1] += px * px + py * py
                sums[label, 2] += rx * rx + ry * ry


@kernel
def _classify(
    picture: np.ndarray,
    background: np.ndarray,
    before: np.ndarray,
    noise: np.ndarray,
    difference: np.ndarray,
    flags: np.ndarray,
) -> None:
    height, width = picture.shape
    p, b, d, last = picture.ravel(), background.ravel(), difference.ravel(), before.ravel()
    usual, out = noise.ravel(), flags.ravel()
    third, row, one, three = np.float32(1 / 3), np.uint64(width), np.uint64(1), np.uint64(3)
    for y in range(3, height - 3):
        for x in range(3, width - 3):
            i = np.uint64(y * width + x)
            margin = np.float32(_NOISE_MARGIN) * usual[i]
            # A step less the slope round it: zero on any even gradient, however steep.
            step = abs(d[i + one] - d[i - one] - third * (d[i + three] - d[i - three])) + abs(
                d[i + row] - d[i - row] - third * (d[i + three * row] - d[i - three * row])
            )
            px, py, bx, by = (
                p[i + one] - p[i - one],
                p[i + row] - p[i - row],
                b[i + one] - b[i - one],
                b[i + row] - b[i - row],
            )
            now, was = abs(px) + abs(py), abs(bx) + abs(by)
            jitter = np.float32(_JITTER) * min(now, was)
            edge = step > np.float32(_EDGE) + np.float32(0.5) * margin + jitter
            edge &= max(now, was) > np.float32(0.8) * step
            # Light makes an edge stronger or weaker, but leaves it lying the same way.
            same_way = px * bx + py * by > np.float32(3) * abs(px * by - py * bx)
            edge &= not (same_way & (max(now, was) < np.float32(_RELIT_EDGE) * min(now, was)))
            least = np.float32(_CONTRAST) + margin + np.float32(0.5) * jitter
            out[i] = (
                DIFFERS * (abs(d[i]) > least)
                + NEW_EDGE * (edge & (now > was))
                + LOST_EDGE * (edge & (now <= was))
                + BRIGHTER * (d[i] > least)
                + MOVED * (abs(p[i] - last[i]) > least)
            )


@kernel
def _measure(
    labels: np.ndarray, whole: np.ndarray, flags: np.ndarray, boxes: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Whether each label is outlined.

    It fills in the box of its edges; and its area, rim, new and lost edges, and moved pixels.
    """
    for row in range(1, labels.shape[0] - 1):
        for column in range(1, labels.shape[1] - 1):
            label = np.uint64(labels[np.uint64(row), np.uint64(column)])
            if not label:
                continue
            area = moved = new = lost = 0
            for pixel in range(4):
                bits = flags[np.uint64(2 * row + pixel // 2), np.uint64(2 * column + pixel % 2)]
                area, moved = area + (bits & DIFFERS), moved + ((bits & MOVED) > 0)
                new, lost = new + ((bits & NEW_EDGE) > 0), lost + ((bits & LOST_EDGE) > 0)
            counts[label, 0] += np.float32(area)
            counts[label, 4] += np.float32(moved)
            inside = whole[row - 1, column] and whole[row + 1, column]
            if not (inside and whole[row, column - 1] and whole[row, column + 1]):
                counts[label, 1] += 1
                counts[label, 2] += new > lost
                counts[label, 3] += lost > new
            if new + lost > 1:
                if not boxes[label, 2]:
                    boxes[label, 0], boxes[label, 1] = 2 * column, 2 * row
                boxes[label, 0] = min(boxes[label, 0], 2 * column)
                boxes[label, 2], boxes[label, 3] = max(boxes[label, 2], 2 * column + 2), 2 * row + 2
    outlined = np.zeros(len(counts), np.bool_)
    for i in range(len(counts)):
        edges, needed = counts[i, 2] + counts[i, 3], max(np.float32(_OUTLINED) * counts[i, 1], 2)
        outlined[i] = edges >= needed and counts[i, 0] >= 6 and boxes[i, 2] > 0
    return outlined


@kernel
def _find_bodies(
    labels: np.ndarray,
    flags: np.ndarray,
    kept: np.ndarray,
    boxes: np.ndarray,
    cores: np.ndarray,
    bodies: np.ndarray,
) -> None:
    """Mark what lies between each column's first and last edge, and box the tall columns."""
    heights, feet = np.empty(labels.shape[1], np.int32), np.empty(labels.shape[1], np.int32)
    for i in range(len(kept)):
        first, stop, tallest = int(boxes[i, 0]) // 2, int(boxes[i, 2]) // 2, 0
        for column in range(first, stop):
            heights[column] = feet[column] = head = 0
            for row in range(int(boxes[i, 1]) // 2, int(boxes[i, 3]) // 2):
                y, x = 2 * row, 2 * column
                bits = flags[y, x] | flags[y, x + 1] | flags[y + 1, x] | flags[y + 1, x + 1]
                if labels[row, column] == kept[i] and bits & (NEW_EDGE | LOST_EDGE):
                    head, feet[column] = head if head else row, row + 1
            for row in range(head, feet[column]):
                if labels[row, column] == kept[i]:
                    bodies[row, column] = 1
                    heights[column] += 1
            tallest = max(tallest, heights[column])
        left, right, bottom = stop, first, 0
        for column in range(first, stop):
            if heights[column] >= _CORE * tallest:
                left, right, bottom = min(left, column), column + 1, max(bottom, feet[column])
        cores[i, 0], cores[i, 1], cores[i, 2], cores[i, 3] = 2 * left, boxes[i, 1], 2 * right, 2 * bottom

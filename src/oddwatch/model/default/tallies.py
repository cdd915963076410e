"""What each place has seen, as an array of (rows, columns, channels) that can be added up and faded."""

import cv2
import numpy as np

from oddwatch.model.default.courses import ATOMS
from oddwatch.model.default.percepts import Percept

PERIOD = 3.0  # seconds that one tally covers

WATCHED = 0  # seconds
# Visits: 1 for a period in which it happened at or beside the cell, however much. So a crowd or a lorry
# counts no more than one walker.
ODD, MOVED, COVERED, STAYED = 1, 2, 3, 4
USED = slice(5, 5 + ATOMS)
VISITS = slice(ODD, USED.stop)
PLACES = slice(WATCHED, USED.stop)  # what is worthless once the camera looks elsewhere
# Sums over cuboids: of weights, of the two measures and their squares, and by atom of weights and pace.
MOMENTS = slice(USED.stop, USED.stop + 5)
ATOM_WEIGHT = slice(MOMENTS.stop, MOMENTS.stop + ATOMS)
ATOM_PACE = slice(ATOM_WEIGHT.stop, ATOM_WEIGHT.stop + ATOMS)
SUMS = slice(MOMENTS.start, ATOM_PACE.stop)

_ODD_PACE_WEIGHT = 0.3  # measures are clipped already, so odd ones need less holding back than visits


def empty_tally(shape: tuple[int, int]) -> np.ndarray:
    return np.zeros((*shape, SUMS.stop), np.float32)


def count(
    tally: np.ndarray,
    percept: Percept,
    measures: np.ndarray,
    pace: np.ndarray,
    likeness: np.ndarray,
    odd: np.ndarray,
    welcome: np.ndarray,
) -> None:
    """Add a percept to a period's tally. `welcome` is each cell's weight, low where the scene is `odd`."""
    tally[..., WATCHED] += percept.seconds
    passing = percept.covered**4 * (cv2.dilate(percept.dwell, np.ones((5, 5), np.uint8)) < 1.5)
    # A stay counts once, when it is over, so that no one becomes usual by staying on.
    for channel, present in (
        (ODD, odd),
        (COVERED, welcome * passing),
        (STAYED, welcome * (percept.left > 0)),
    ):
        np.maximum(tally[..., channel], present, out=tally[..., channel])

    flat = tally.reshape(-1, SUMS.stop)
    rows, here = flat[percept.cells], welcome.ravel()[percept.cells]
    visit = percept.going * here
    rows[:, MOVED] = np.maximum(rows[:, MOVED], visit)
    rows[:, USED] = np.maximum(rows[:, USED], visit[:, None] * (percept.shares @ likeness))
    sure = 0.9 * percept.going + 0.1 * percept.trust  # leaves and ripples must not set the pace of walkers
    weight = (sure * np.maximum(here, _ODD_PACE_WEIGHT) * percept.seconds)[:, None]
    ones, shares = np.ones_like(weight), percept.shares
    rows[:, SUMS] += weight * np.hstack([ones, measures, measures**2, shares, shares * pace[:, None]])
    flat[percept.cells] = rows


def close(tally: np.ndarray) -> np.ndarray:
    """End a period: its visits spread to the cells beside them."""
    tally[..., VISITS] = cv2.dilate(np.ascontiguousarray(tally[..., VISITS]), np.ones((3, 3), np.uint8))
    return tally


def shifted(tally: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """The tally after the camera moved. What came into view is unwatched, with the nearest edge's pace."""
    rows, columns = tally.shape[:2]
    y, x = np.mgrid[:rows, :columns] + 0.5
    x, y = np.floor(np.tensordot(cv2.invertAffineTransform(shift), [x, y, np.ones_like(x)], 1)).astype(int)
    moved = tally[np.clip(y, 0, rows - 1), np.clip(x, 0, columns - 1)]
    moved[(x < 0) | (x >= columns) | (y < 0) | (y >= rows), PLACES] = 0
    return moved

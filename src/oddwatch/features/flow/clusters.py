"""Groups of points that move together. They measure speed in a crowd whose members cannot be told apart."""

import numpy as np

from oddwatch.compiled import kernel
from oddwatch.features.flow.field import Flow
from oddwatch.features.tracks import CLUSTER

_REACH = 12.0  # pixels from a cluster's strongest point
_LEAST_MASS = 0.75  # trusted points
_PASSER_MASS = 2.0
_CLOSE_UP = 70  # pixels of height
_AGREEMENT = 0.3  # share of its speed by which a point's velocity may differ


def cluster_table(flow: Flow, tracks: np.ndarray, clock: float) -> tuple[np.ndarray, list[int]]:
    """One frame's `CLUSTER` rows, in pixels, and the index of the track that each lies on, or -1.

    `tracks` has a float32 row for each: the corners of its box, and its velocity.
    """
    if not len(flow.x):
        return np.zeros(0, CLUSTER), []
    values = np.array([flow.x, flow.y, *flow.velocity.T, flow.travel, np.log1p(flow.bulk)]).T.copy()
    means, mass = np.zeros(values.shape, np.float32), np.zeros(len(values), np.float32)
    count = _cluster((-flow.trust).argsort(kind="stable"), values, flow.trust.copy(), means, mass)
    owners = np.empty(count, np.int64)
    count = _select(means, mass, tracks, owners)

    table, means = np.zeros(count, CLUSTER), means[:count]
    table["clock"], table["position"], table["velocity"] = clock, means[:, :2], means[:, 2:4]
    table["mass"], table["travel"], table["bulk"] = mass[:count], means[:, 4], means[:, 5]
    return table, owners[:count].tolist()


@kernel
def _cluster(
    order: np.ndarray, values: np.ndarray, trust: np.ndarray, means: np.ndarray, mass: np.ndarray
) -> int:
    """Fill in each cluster's mean values and mass, and count them. Values start with x, y, vx and vy."""
    taken, count = np.zeros(len(values), np.bool_), 0
    for i in order:
        if taken[i] or trust[i] <= 0:
            continue
        x, y, vx, vy = values[i, 0], values[i, 1], values[i, 2], values[i, 3]
        slack = _AGREEMENT**2 * (vx * vx + vy * vy) + 4
        for j in range(len(values)):
            near = (values[j, 0] - x) ** 2 + 0.5 * (values[j, 1] - y) ** 2 < _REACH**2
            if near and not taken[j] and (values[j, 2] - vx) ** 2 + (values[j, 3] - vy) ** 2 < slack:
                taken[j] = True
                mass[count] += trust[j]
                for column in range(values.shape[1]):
                    means[count, column] += trust[j] * values[j, column]
        for column in range(values.shape[1]):
            means[count, column] /= mass[count]
        count += 1
    return count


@kernel
def _select(means: np.ndarray, mass: np.ndarray, tracks: np.ndarray, owners: np.ndarray) -> int:
    """Move the clusters that are worth keeping to the front, fill in their owners, and count them."""
    count = 0
    for i in range(len(owners)):
        x, y, vx, vy = means[i, 0], means[i, 1], means[i, 2], means[i, 3]
        owner = _owner(x, y, vx, vy, tracks)
        # On a small subject, much that moves another way is no limb but someone who passes.
        if owner >= 0 and mass[i] > _PASSER_MASS and tracks[owner, 3] - tracks[owner, 1] < _CLOSE_UP:
            apart = np.hypot(vx - tracks[owner, 4], vy - tracks[owner, 5])
            owner = -1 if apart > 0.55 * np.hypot(vx, vy) + 3 else owner
        for column in range(means.shape[1]):  # what is coarse compresses well
            means[count, column] = means[i, column] if column < 4 else np.rint(16 * means[i, column]) / 16
        mass[count], owners[count] = np.rint(16 * mass[i]) / 16, owner
        # A thing of little contrast has no box, but its points travel together.
        travels = mass[count] >= _LEAST_MASS and means[count, 4] > 0.5
        if owner >= 0 or travels:
            count += 1
    return count


@kernel
def _owner(x: float, y: float, vx: float, vy: float, tracks: np.ndarray) -> int:
    """Of the tracks whose box holds a cluster, the index of the one that moves most like it, or -1."""
    owner, best = -1, np.inf
    for j in range(len(tracks)):
        left, top, right, bottom = tracks[j, 0], tracks[j, 1], tracks[j, 2], tracks[j, 3]
        apart = (vx - tracks[j, 4]) ** 2 + (vy - tracks[j, 5]) ** 2
        reach = 4 + 0.1 * (bottom - top)  # a point may lie just beside the edge that it follows
        if left - reach < x < right + reach and top - reach < y < bottom + reach and apart < best:
            owner, best = j, apart
    return owner

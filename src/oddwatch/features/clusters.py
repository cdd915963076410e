"""Groups of points that move together. They measure speed in a crowd whose members cannot be told apart."""

import numpy as np

from oddwatch.compiled import kernel
from oddwatch.features.geometry import Corners
from oddwatch.features.track import Track
from oddwatch.features.tracker import Flow
from oddwatch.features.tracks import CLUSTER

_REACH = 12.0  # pixels from a cluster's strongest point
_LEAST_MASS = 0.75  # trusted points
_PASSER_MASS = 2.0
_CLOSE_UP = 70  # pixels of height
_AGREEMENT = 0.3  # share of its speed by which a point's velocity may differ


def cluster_table(
    flow: Flow, movers: list[Track], specks: list[Corners], clock: float
) -> tuple[np.ndarray, list[int]]:
    """One frame's `CLUSTER` rows, in pixels, and the index of the mover that each lies on, or -1.

    Those on `specks`, such as snowflakes and insects, are left out.
    """
    if not len(flow.x):
        return np.zeros(0, CLUSTER), []
    values = np.column_stack([flow.x, flow.y, flow.velocity, flow.travel, np.log1p(flow.bulk)])
    means, mass = np.zeros_like(values), np.zeros(len(values), np.float32)
    count = _cluster(np.argsort(-flow.trust, kind="stable"), values, flow.trust.copy(), means, mass)
    tracks = np.array([(*t.box, t.vx, t.vy) for t in movers], np.float32).reshape(-1, 6)
    owners = np.full(count, -1)
    _find_owners(means, tracks, owners)
    if movers:
        velocity, owner = means[:count, 2:4], tracks[owners]
        apart = np.hypot(*(velocity - owner[:, 4:]).T)
        strays = (owners >= 0) & (apart > 0.55 * np.hypot(*velocity.T) + 3)
        # On a small subject, much that moves another way is no limb but someone who passes.
        owners[strays & (mass[:count] > _PASSER_MASS) & (owner[:, 3] - owner[:, 1] < _CLOSE_UP)] = -1

    table = np.zeros(count, CLUSTER)
    table["clock"], table["position"], table["velocity"] = clock, means[:count, :2], means[:count, 2:4]
    coarse = np.rint(np.column_stack([mass[:count], means[:count, 4:]]) * 16) / 16  # so they compress
    table["mass"], table["travel"], table["bulk"] = coarse.T
    # A thing of little contrast has no blob, but its points travel together.
    kept = (owners >= 0) | ((table["mass"] >= _LEAST_MASS) & (table["travel"] > 0.5))
    if specks and (owners < 0)[kept].any():
        on_speck = np.full(count, -1)
        _find_owners(means, np.array([(*box, 0, 0) for box in specks], np.float32), on_speck)
        kept &= (owners >= 0) | (on_speck < 0)
    return table[kept], owners[kept].tolist()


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
def _find_owners(means: np.ndarray, tracks: np.ndarray, owners: np.ndarray) -> None:
    """Of the tracks whose box holds a cluster, the one that moves most like it."""
    for i in range(len(owners)):
        x, y, best = means[i, 0], means[i, 1], np.inf
        for j in range(len(tracks)):
            left, top, right, bottom = tracks[j, 0], tracks[j, 1], tracks[j, 2], tracks[j, 3]
            apart = (means[i, 2] - tracks[j, 4]) ** 2 + (means[i, 3] - tracks[j, 5]) ** 2
            reach = 4 + 0.15 * (bottom - top)  # limbs are often missing from a box
            if left - reach < x < right + reach and top - reach < y < bottom + reach and apart < best:
                owners[i], best = j, apart

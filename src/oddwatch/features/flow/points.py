"""Follows points on everything that moves. Pixels and seconds throughout."""

import numpy as np

from oddwatch.compiled import kernel
from oddwatch.features.flow.matching import Layers, match_patches
from oddwatch.features.sizes import CELL

# The columns of a table of tracks, which is kept oldest first.
X, Y = 0, 1
LAST_X, LAST_Y = 2, 3  # velocity over the last step
NOW_X, NOW_Y = 4, 5  # velocity over about one stride
NET_X, NET_Y = 6, 7  # displacement since the track began
REACH = 8  # the longest that displacement has been
AGE = 9
STEADY = 10  # time since the velocity last jumped
IDLE = 11  # time since it last moved
COLUMNS = 12

_NOW = 0.4  # time constant
_MOST_SEEDS = 120  # in one frame; bounds the cost of rain or water
_LOST = 0.35  # residual


def no_tracks() -> np.ndarray:
    return np.zeros((0, COLUMNS), np.float32)


def advance(tracks: np.ndarray, before: Layers, after: Layers, step: float) -> np.ndarray:
    """Move the tracks on by one frame, start new ones where the picture changed, and drop the lost."""
    height, width = after.grey.shape
    rows, columns = height // CELL, width // CELL
    seeds, change = np.zeros((rows * columns, COLUMNS), np.float32), np.zeros(rows * columns, np.float32)
    count = _seed(before.grey, after.grey, tracks, np.full((rows, columns), -1, np.int32), seeds, change)
    strongest = np.argsort(-change[:count], kind="stable")[:_MOST_SEEDS]
    tracks = np.concatenate([tracks, seeds[strongest]])
    found = match_patches(before, after, tracks[:, :2].copy(), tracks[:, LAST_X : LAST_Y + 1] * step, step)
    kept = _follow(tracks, found, step, np.zeros((2 * rows, 2 * columns), np.uint8))
    return tracks[kept]


@kernel
def _band_sums(old: np.ndarray, new: np.ndarray, top: int, sums: np.ndarray) -> None:
    """Down each column of a row of cells: the sums of both frames, of their squares and of their product."""
    for x in range(old.shape[1]):
        a = b = aa = bb = ab = np.float32(0)
        for down in range(CELL):
            p, q = np.float32(old[np.uint64(top + down), x]), np.float32(new[np.uint64(top + down), x])
            a, b, aa, bb, ab = a + p, b + q, aa + p * p, bb + q * q, ab + p * q
        sums[0, x], sums[1, x], sums[2, x], sums[3, x], sums[4, x] = a, b, aa, bb, ab


@kernel
def _seed(
    old: np.ndarray,
    new: np.ndarray,
    tracks: np.ndarray,
    owner: np.ndarray,
    seeds: np.ndarray,
    change: np.ndarray,
) -> int:
    """Start a track in each cell that has none and changed by more than noise or light explains."""
    rows, columns = owner.shape
    for i in range(len(tracks) - 1, -1, -1):
        row, column = int(tracks[i, Y] / CELL), int(tracks[i, X] / CELL)
        if 0 <= row < rows and 0 <= column < columns:
            owner[row, column] = i
    count, area = 0, CELL * CELL
    sums = np.empty((5, old.shape[1]), np.float32)
    for row in range(rows):
        _band_sums(old, new, row * CELL, sums)
        for column in range(columns):
            if owner[row, column] >= 0:
                continue
            a = b = aa = bb = ab = 0.0
            for across in range(CELL):
                at = np.uint64(column * CELL + across)
                a, b = a + sums[0, at], b + sums[1, at]
                aa, bb, ab = aa + sums[2, at], bb + sums[3, at], ab + sums[4, at]
            old_contrast, new_contrast = aa - a * a / area, bb - b * b / area
            gain = min(max(np.sqrt((old_contrast + 100) / (new_contrast + 100)), 0.7), 1.4)
            change[count] = old_contrast - 2 * gain * (ab - a * b / area) + gain * gain * new_contrast
            if change[count] < 6 * area + 0.01 * old_contrast:
                continue
            for y in range(row * CELL, (row + 1) * CELL):
                for x in range(column * CELL, (column + 1) * CELL):
                    share = (old[y, x] - a / area - gain * (new[y, x] - b / area)) ** 2 / change[count]
                    seeds[count, X] += share * x
                    seeds[count, Y] += share * y
            # The oldest neighbour is most likely on the same thing, so its step is the first guess.
            oldest = len(tracks)
            for y in range(max(row - 1, 0), min(row + 2, rows)):
                for x in range(max(column - 1, 0), min(column + 2, columns)):
                    if 0 <= owner[y, x] < oldest:
                        oldest = owner[y, x]
                        seeds[count, LAST_X], seeds[count, LAST_Y] = (
                            tracks[oldest, LAST_X],
                            tracks[oldest, LAST_Y],
                        )
            count += 1
    return count


@kernel
def _follow(tracks: np.ndarray, found: np.ndarray, step: float, taken: np.ndarray) -> np.ndarray:
    """Apply the matches in place and say which tracks go on. Of two in half a cell, the older does."""
    kept = np.zeros(len(tracks), np.bool_)
    for i in range(len(tracks)):
        track = tracks[i]
        dx, dy, residual, still = found[i, 0], found[i, 1], found[i, 2], found[i, 3]
        row, column = int((track[Y] + dy) * 2 / CELL), int((track[X] + dx) * 2 / CELL)
        if residual > _LOST or not (0 < row < taken.shape[0] - 1 and 0 < column < taken.shape[1] - 1):
            continue
        # A patch on a plain edge fits anywhere along it, so a long step must be a clearly better fit.
        distance = np.hypot(dx, dy)
        moved = residual < 0.7 * still - min(0.01 * distance**2, 0.06) and distance > 1.5 * step
        if not moved and distance > 1:
            found[i, 0] = found[i, 1] = dx = dy = np.float32(0)
        vx, vy = dx / step, dy / step
        track[IDLE] = 0.0 if moved else track[IDLE] + step
        if track[IDLE] > min(0.5 * track[AGE], 1.5) or taken[row, column]:
            continue
        kept[i], taken[row, column] = True, 1
        jump = np.hypot(vx - track[LAST_X], vy - track[LAST_Y])
        if jump > 2 / step + 0.6 * np.hypot(track[LAST_X], track[LAST_Y]):
            track[STEADY] = 0
        track[AGE] += step
        track[STEADY] += step
        now = max(step / track[STEADY], 1 - np.exp(-step / _NOW))
        for axis in range(2):
            shift = found[i, axis]
            track[X + axis] += shift
            track[NET_X + axis] += shift
            track[LAST_X + axis] = shift / step
            track[NOW_X + axis] += now * (shift / step - track[NOW_X + axis])
        track[REACH] = max(track[REACH], np.hypot(track[NET_X], track[NET_Y]))
    return kept


@kernel
def consensus(tracks: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """For each track: its velocity over the neighbours that agree, their weight, its bulk.

    This is the paper's smoothness term, put on the velocities. Bulk counts the tracks that move as one
    rigid body with it, which a cart has many of and a group of walkers few.
    """
    out = np.zeros((len(tracks), 4), np.float32)
    for i in range(len(tracks)):
        own = tracks[i]
        speed = np.hypot(own[NOW_X], own[NOW_Y])
        loose, tight = 1 / (3.0 * (0.7 * speed + 1) ** 2), 1 / (8.0 * (0.1 * speed + 0.5) ** 2)
        vx = vy = weight = bulk = 0.0
        for j in range(len(tracks)):
            apart = (own[X] - tracks[j, X]) ** 2 + (own[Y] - tracks[j, Y]) ** 2
            if apart >= 1400:
                continue
            differ = (own[NOW_X] - tracks[j, NOW_X]) ** 2 + (own[NOW_Y] - tracks[j, NOW_Y]) ** 2
            wobble = (own[LAST_X] - tracks[j, LAST_X]) ** 2 + (own[LAST_Y] - tracks[j, LAST_Y]) ** 2
            near = trust[j] * (max(1 - apart / 220, 0.0) * max(1 - differ * loose / 2, 0.0)) ** 2
            vx, vy, weight = vx + near * tracks[j, NOW_X], vy + near * tracks[j, NOW_Y], weight + near
            bulk += trust[j] * ((1 - apart / 1400) * max(1 - (differ + wobble) * tight, 0.0)) ** 2
        out[i, 0], out[i, 1], out[i, 2], out[i, 3] = vx / weight, vy / weight, weight, bulk
    return out

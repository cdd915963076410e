"""Tells a recorder that repeats one frame from a scene in which nothing happens.

A clean encoder gives exactly equal pictures of a still scene too, so repeats alone prove nothing. A freeze
shows at its ends: steady noise or movement stops dead, and later the picture jumps ahead.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

_CHANGE = 4  # grey levels; encoding one picture again changes a thumbnail by less
_KEY_FRAME_CHANGE = 12  # except at a key frame, which changes much of it a little
_REFINEMENT = 2  # grey levels by which an encoder with bits to spare goes on improving a repeated picture
_REGIONS = (6, 4)  # noise is the share of changed pixels in the median one of these
_SOME_NOISE, _HEAVY_NOISE = 0.003, 0.15
_MOSTLY = 0.6  # of the time
_MEMORY = 3.0  # seconds over which noise and movement are averaged
_SETTLING = 1.2  # seconds for which an encoder goes on refining a repeated picture
_FROZEN_AFTER = 2.0  # seconds, so that a slow source in a faster stream is not frozen
_NEVER_SO_STILL = 600.0  # seconds for which no sensor gives exactly the same picture
_SMALLEST = 4  # pixels of a moving thing
_APART = 0.3  # picture widths between things that are surely not parts of one
_NEAR = np.ones((9, 9), np.uint8)


@dataclass
class FreezeDetector:
    """Takes thumbnails in order."""

    frozen: bool = False
    repeated: bool = False
    """Whether no pixel of the last picture changed by more than noise."""
    seconds: float = 0.0
    """The length of the current run of repeats."""
    equal_seconds: float = 0.0
    """How much of that run was equal to the last bit."""
    identical_for: float = 0.0
    """Seconds since any pixel changed at all."""
    halted: bool = False
    """Whether something stopped dead, away from the edges, as the run began."""
    abrupt: bool = False
    """Whether the run began as only a freeze does."""
    telling: bool = False
    """Whether it stopped together with things far from it, or in a picture with heavy noise."""
    noise: float = 0.0
    noisy_share: float = 0.0
    noisy_for: float = 0.0
    activity: float = 0.0
    """The usual number of pixels that move in a step."""
    peak: float = 0.0
    """The most that did in the last second or so."""
    moving_for: float = 0.0
    still_for: float = 0.0
    movement: np.ndarray | None = None
    """The pixels that moved in the last step in which any did."""
    previous: np.ndarray | None = None

    def update(self, thumbnail: np.ndarray, seconds: float) -> float:
        """Take the picture that came `seconds` after the last, or after a break if that is 0.

        Returns the length of the freeze that it ends, or 0.
        """
        previous, self.previous = self.previous, thumbnail
        if previous is None:
            return 0.0
        difference = cv2.absdiff(thumbnail, previous)
        movement = (difference > _CHANGE).view(np.uint8)
        moved, changed = cv2.countNonZero(movement), cv2.countNonZero(difference)
        largest = difference.max()
        if largest <= _KEY_FRAME_CHANGE and (moved < _SMALLEST or (self.seconds and changed > 20 * moved)):
            moved = 0
        if not moved and not self.still_for:
            self._judge_halt()
        refining = self.telling and largest <= _REFINEMENT and not moved
        noise = 0.0 if refining else _noise(thumbnail, previous, difference, changed)
        self.repeated = not moved
        self.identical_for = 0.0 if changed else self.identical_for + seconds
        self.noisy_for = self.noisy_for + seconds if noise > _SOME_NOISE else 0.0

        skipped = 0.0
        if moved or self.noisy_for >= _SETTLING:
            if self.seconds >= _FROZEN_AFTER and self._jumps(movement, moved, noise):
                skipped = self.seconds + seconds
            self.frozen, self.seconds, self.equal_seconds = False, 0.0, 0.0
        else:
            if not self.seconds:
                self.halted &= self.still_for <= _SETTLING
                self.telling &= self.halted
                noisy = self.noisy_share > _MOSTLY and (self.halted or self.noise > _HEAVY_NOISE)
                self.abrupt = self.telling or noisy
            self.seconds += seconds
            self.equal_seconds += 0.0 if changed else seconds
            mostly_equal = self.telling or self.equal_seconds >= self.seconds / 3
            settled = self.identical_for >= _SETTLING and self.equal_seconds >= _FROZEN_AFTER and mostly_equal
            self.frozen |= (self.abrupt and settled) or self.identical_for >= _NEVER_SO_STILL

        if moved:
            self.moving_for = self.moving_for + seconds if seconds and self.still_for < _SETTLING else 0.0
            self.movement, self.still_for = movement, 0.0
            self.peak = max(moved, self.peak * math.exp(-seconds))
            if moved > 4 * self.activity + 0.1 * movement.size:
                self.noisy_share = 0.0  # the light has changed, and the noise may cease with the dark
        else:
            self.still_for += seconds
        if not self.frozen:
            rate = min(seconds / _MEMORY, 1)
            self.noise += rate * (noise - self.noise)
            self.noisy_share += rate * ((noise > _SOME_NOISE) - self.noisy_share)
            self.activity += rate * (moved - self.activity)
        return skipped

    def _judge_halt(self) -> None:
        """Nothing moves any more. Whoever leaves or comes to rest tapers off first."""
        self.halted = self.telling = False
        if self.movement is None or self.moving_for < 1 or cv2.countNonZero(self.movement) < 0.4 * self.peak:
            return
        height, width = self.movement.shape
        x, y, w, h, area = cv2.connectedComponentsWithStats(self.movement)[2][1:].T
        inside = (area >= _SMALLEST) & (x > 0) & (y > 0) & (x + w < width) & (y + h < height)
        if inside.any():
            span = max(np.ptp((x + w / 2)[inside]), np.ptp((y + h / 2)[inside]))
            self.halted = True
            several = bool(span > max(_APART * width, 3 * np.maximum(w, h)[inside].max()))
            self.telling = several or (self.noisy_share > _MOSTLY and self.noise > _HEAVY_NOISE)

    def _jumps(self, movement: np.ndarray, moved: int, noise: float) -> bool:
        if self.frozen:  # unless all that happens is that someone walks in
            return noise > _SOME_NOISE or moved > (
                0.5 * self.activity if self.abrupt else 0.05 * movement.size
            )
        if not self.halted or self.movement is None:
            return False
        here = cv2.countNonZero(movement & cv2.dilate(self.movement, _NEAR))
        return min(here, moved - here) > 0.3 * cv2.countNonZero(self.movement)  # gone, and now elsewhere


def _noise(picture: np.ndarray, previous: np.ndarray, difference: np.ndarray, changed: int) -> float:
    """Noise is all over the picture, which movement is not, and goes both ways, which light does not."""
    if not 0.15 * changed < np.count_nonzero(picture > previous) < 0.85 * changed:
        return 0.0
    height, width = difference.shape
    columns, rows = min(_REGIONS[0], width), min(_REGIONS[1], height)
    # Averaging by a whole factor is quick.
    whole = difference[: height - height % rows, : width - width % columns]
    regions = cv2.resize((whole > 0).astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA)
    return sorted(regions.ravel().tolist())[regions.size // 2]

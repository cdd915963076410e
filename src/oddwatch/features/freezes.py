"""Tells a recorder that repeats one frame from a scene in which nothing happens.

A clean encoder gives exactly equal pictures of a still scene too, so repeats alone prove nothing. A freeze
shows at its ends: steady noise or movement stops dead, and later the picture jumps ahead.
"""

from dataclasses import dataclass

import cv2
import numpy as np

_CHANGE = 4  # grey levels; encoding one picture again changes a thumbnail by less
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
    noise: float = 0.0
    noisy_share: float = 0.0
    noisy_for: float = 0.0
    activity: float = 0.0
    """The usual number of pixels that move in a step."""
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
        noise = _noise(thumbnail, previous, difference, changed)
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
                self._judge_start()
            self.seconds += seconds
            self.equal_seconds += 0.0 if changed else seconds
            self.frozen |= self.identical_for >= _NEVER_SO_STILL or (
                self.abrupt and self.equal_seconds >= max(_FROZEN_AFTER, self.seconds / 3)
            )

        if moved:
            self.moving_for = 0.0 if self.still_for or not seconds else self.moving_for + seconds
            self.movement, self.still_for = movement, 0.0
        else:
            self.still_for += seconds
        if not self.frozen:
            rate = min(seconds / _MEMORY, 1)
            self.noise += rate * (noise - self.noise)
            self.noisy_share += rate * ((noise > _SOME_NOISE) - self.noisy_share)
            self.activity += rate * (moved - self.activity)
        return skipped

    def _judge_start(self) -> None:
        noisy = self.noisy_share > _MOSTLY
        self.halted, self.abrupt = False, noisy and self.noise > _HEAVY_NOISE
        if self.movement is None or self.still_for > _SETTLING:
            return
        last, (height, width) = cv2.countNonZero(self.movement), self.movement.shape
        if last > 4 * self.activity + 0.1 * height * width:  # a change of light, after which noise may cease
            self.abrupt = False
        elif self.moving_for >= 1 and last > 0.3 * self.activity:  # whoever leaves or stops, tapers off
            x, y, w, h, area = cv2.connectedComponentsWithStats(self.movement)[2][1:].T
            inside = (area >= _SMALLEST) & (x > 0) & (y > 0) & (x + w < width) & (y + h < height)
            if inside.any():
                span = max(np.ptp((x + w / 2)[inside]), np.ptp((y + h / 2)[inside]))
                several = span > max(_APART * width, 3 * np.maximum(w, h)[inside].max())
                self.halted, self.abrupt = True, bool(self.abrupt or noisy or several)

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

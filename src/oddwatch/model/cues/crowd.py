"""Many subjects that hurry at once.

oddness = Σ haste of all in view but the two hastiest / (their number + pseudo-count) / bar
"""

from dataclasses import dataclass

import numpy as np

from oddwatch.features.tracks import Tracks
from oddwatch.model.cues.base import Context, Cue
from oddwatch.model.cues.speed import SpeedCue, softplus


@dataclass(frozen=True)
class Parameters:
    bar: float = 0.1
    """The mean haste, in standard deviations beyond `calm`, that is an event."""
    calm: float = 1.5
    """Standard deviations of speed up to which no one is in haste."""
    pseudo_count: float = 6.0
    """Calm subjects added to those in view, so that a few are not a crowd."""
    fading: float = 3.0
    """Seconds in which it fades to a third: a crowd that has fled has not gone back to usual."""


class CrowdCue(Cue):
    name, table = "crowd", "clusters"
    window = 6.0

    def __init__(self, speed: SpeedCue) -> None:
        self.parameters, self._speed = Parameters(), speed

    def score(self, tracks: Tracks, context: Context) -> np.ndarray:
        pace, bulk = self._speed.departures(tracks.clusters, context)
        return softplus(pace - self.parameters.calm - np.maximum(bulk - 1, 0))  # one long vehicle is no crowd

    def pool(self, tracks: Tracks, scores: np.ndarray, ahead: float) -> np.ndarray:
        """Unlike other cues, it gives a value for each frame."""
        p, points, clock = self.parameters, tracks.points, tracks.frames["clock"]
        mass = tracks.clusters["mass"]
        hastes = np.bincount(tracks.owners, mass * scores, len(points)) / (
            np.bincount(tracks.owners, mass, len(points)) + 2
        )
        hastes = np.clip(hastes - 0.05, 0, 2)
        frame = clock.searchsorted(points["clock"])
        order = np.lexsort((-hastes, frame))
        rank = np.arange(len(points)) - frame.searchsorted(frame)
        sums = np.bincount(frame, hastes[order] * (rank >= 2), len(clock))
        strength = sums / (np.bincount(frame, minlength=len(clock)) + p.pseudo_count) / p.bar
        if not strength.any():
            return strength
        totals = np.append(0, np.cumsum(strength))
        first, stop = clock.searchsorted(clock - 0.8), clock.searchsorted(clock + min(ahead, 0.8), "right")
        means = (totals[stop] - totals[first]) / np.maximum(stop - first, 3)
        faded = means.copy()
        for index in np.flatnonzero(means > 0.2):
            after = slice(index, clock.searchsorted(clock[index] + self.window - 0.8))
            faded[after] = np.maximum(
                faded[after], means[index] * np.exp((clock[index] - clock[after]) / p.fading)
            )
        return faded

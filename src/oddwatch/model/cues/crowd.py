"""Many subjects that hurry at once.

oddness = Σ excess speed of all in view but the two fastest / (their number + pseudo-count) / threshold
"""

from dataclasses import dataclass

import numpy as np

from oddwatch.features.tracks import MOTION, Tracks
from oddwatch.model.cues.base import Context, Cue, Visit
from oddwatch.model.cues.speed import SpeedCue, softplus
from oddwatch.state import State


@dataclass(frozen=True)
class Parameters:
    threshold: float = 0.1
    """The mean excess speed, in standard deviations beyond `calm`, that is an event."""
    calm: float = 1.0
    """Standard deviations of speed up to which no one is hurrying."""
    pseudo_count: float = 5.0
    """Calm subjects added to those in view, so that a few are not a crowd."""
    spared: float = 2.0
    """The fastest, who are left out: a runner or two are no crowd."""
    fading: float = 3.0
    """Seconds in which it fades to a third: a crowd that has fled has not gone back to usual."""


class CrowdCue(Cue):
    name, table = "crowd", "clusters"
    window = 6.0

    def __init__(self, speed: SpeedCue) -> None:
        self.parameters, self._speed = Parameters(), speed
        self._log_area, self._visits = np.log(0.05), 0.5  # of one subject's box, in square picture heights

    def learn(self, visit: Visit, context: Context) -> None:
        whole = visit.pieces[visit.pieces["whole"]]
        if len(whole):
            self._visits = min(self._visits + 1, 200)
            self._log_area += (
                np.log(whole["width"] * whole["height"]).mean() - self._log_area
            ) / self._visits

    def state(self) -> State:
        return {"log_area": self._log_area, "visits": self._visits}

    def restore(self, state: State) -> None:
        self._log_area, self._visits = state["log_area"], state["visits"]

    def score(self, tracks: Tracks, context: Context) -> np.ndarray:
        pace, bulk = self._speed.departures(tracks.clusters, context)
        # One long vehicle is no crowd.
        return self._speed.followable(tracks) * softplus(
            pace - self.parameters.calm - np.maximum(bulk - 1, 0)
        )

    def pool(self, tracks: Tracks, scores: np.ndarray, ahead: float) -> np.ndarray:
        """Unlike other cues, it gives a value for each frame."""
        p, points, clock = self.parameters, tracks.points, tracks.frames["clock"]
        mass = tracks.clusters["mass"]
        owners, frame = tracks.owners, clock.searchsorted(points["clock"])
        moving = np.bincount(owners, mass, len(points))
        excess = np.clip(np.bincount(owners, mass * scores, len(points)) / (moving + 2) - 0.05, 0, 2)
        # A box that is not plainly one subject stands for as many as would fill it.
        single = ~points["grouped"] & (points["confidence"] > 0.7)
        filling = points["width"] * points["height"] / (2 * np.exp(self._log_area))
        heads = np.where(
            single, 1, np.clip(filling, 1, np.maximum(np.bincount(owners, minlength=len(points)), 1))
        ) * (moving > 0.5)
        heads *= (points["kind"] != MOTION) | (points["confidence"] > 0)
        order = np.lexsort((-excess, frame))
        ahead_of_it = np.cumsum(heads[order]) - heads[order]
        ahead_of_it -= ahead_of_it[frame.searchsorted(frame)]
        counted = np.clip(ahead_of_it + heads[order] - p.spared, 0, heads[order]) * (ahead_of_it > 0)
        sums = np.bincount(frame, excess[order] * counted, len(clock))
        strength = sums / (np.bincount(frame, heads, len(clock)) + p.pseudo_count) / p.threshold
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

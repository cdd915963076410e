"""Points that go against a one-way flow. It serves where boxes cannot be followed, as on a road seen end on.

oddness = strength × confidence × how one-way the place is × (1 − share that went this way / usual share)
"""

from dataclasses import dataclass

import cv2
import numpy as np

from oddwatch.events.results import Evidence
from oddwatch.features.tracks import Tracks
from oddwatch.model.cues.base import Context, Explanation, confidence, measure
from oddwatch.model.cues.speed import SpeedCue
from oddwatch.state import State


@dataclass(frozen=True)
class Parameters:
    strength: float = 4.5
    """The oddness of points that go against a flow that never has an exception."""
    usual_share: float = 0.12
    """Of a place's periods with movement, from which a heading is usual."""
    one_way: tuple[float, float] = (0.6, 0.85)
    """The share that went the opposite way, from which it begins to count, and at which it counts in full."""
    periods_needed: float = 5.0
    """With movement at the place, at which it counts by half."""
    visits_needed: float = 9.0
    """The same for visits, since one subject may fill many periods."""
    trackable: tuple[float, float] = (0.72, 0.85)
    """The trackability up to which it counts in full, and from which the dictionary alone serves."""


_ROWS, _HEADINGS = 12, 8
_PERIOD = 3.0  # seconds in which a place and heading count once, however much moves
_OWN_PERIODS = 2.0  # that one passage has added, with hindsight
_MEMORY = 2000  # periods with movement


class WrongWayCue(SpeedCue):
    """Pooled along the clusters' course, as speed is. `aspect` is the picture's width over its height."""

    name = "wrong way"

    def __init__(self, speed: SpeedCue, aspect: float) -> None:
        super().__init__(speed.statistics)
        self.limits = Parameters()
        # For each heading, and last for any: the periods in which something moved at or beside each cell.
        self._counts = np.zeros((_ROWS, round(_ROWS * aspect), _HEADINGS + 1), np.float32)

    def score(self, tracks: Tracks, context: Context) -> np.ndarray:
        p, experience = self.limits, context.experience
        sure = np.interp(experience.trackability, p.trackable, (1, 0)) * confidence(
            experience.visits, p.visits_needed
        )
        if not sure:
            return np.zeros(len(tracks.clusters), np.float32)
        same, opposite, total = self._periods(tracks.clusters, context)
        odd = np.interp(opposite / total, p.one_way, (0, 1)) * np.maximum(1 - same / total / p.usual_share, 0)
        return (
            p.strength
            * sure
            * confidence(total, p.periods_needed)
            * odd
            * tracks.clusters["travel"]
            * self.trackable(tracks)
        )

    def pool(self, tracks: Tracks, scores: np.ndarray, ahead: float) -> np.ndarray:
        return (
            super().pool(tracks, scores, ahead) if scores.any() else np.zeros(len(tracks.points), np.float32)
        )

    def observe(self, tracks: Tracks, context: Context) -> None:
        clusters = tracks.clusters[(tracks.clusters["travel"] > 0.5) & (tracks.clusters["mass"] > 1)]
        periods = clusters["clock"] // _PERIOD
        for period in np.unique(periods):
            moved = np.zeros_like(self._counts)
            row, column, heading = self._locate(clusters[periods == period])
            for beside in (-1, 0, 1):
                moved[row, column, (heading + beside) % _HEADINGS] = 1
            moved[row, column, -1] = 1
            self._counts = self._counts * np.float32(1 - 1 / _MEMORY) + cv2.dilate(
                moved, np.ones((3, 3), np.uint8)
            )

    def review(self, context: Context) -> None:
        """Counts need no second look."""

    def explain(self, tracks: Tracks, index: int, context: Context) -> Explanation:
        same, opposite, _ = self._periods(tracks.clusters[tracks.owners == index], context)
        times = measure(
            "times seen going this way here", "3 s periods", same.min(initial=0), opposite.max(initial=0)
        )
        return Explanation("direction", Evidence([times]))

    def state(self) -> State:
        return {"counts": self._counts}

    def restore(self, state: State) -> None:
        self._counts[:] = state["counts"]

    def _locate(self, clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        (x, y), (vx, vy) = clusters["position"].T * _ROWS, clusters["velocity"].T
        heading = np.rint(np.arctan2(vy, vx) * (_HEADINGS / (2 * np.pi))).astype(np.intp) % _HEADINGS
        rows, columns = self._counts.shape[:2]
        return np.clip(y, 0, rows - 1).astype(np.intp), np.clip(x, 0, columns - 1).astype(np.intp), heading

    def _periods(self, clusters: np.ndarray, context: Context) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """At each cluster's place: the other periods with movement its way, the opposite way, and any way."""
        row, column, heading = self._locate(clusters)
        same = self._counts[row, column, heading]
        own = np.minimum(same, _OWN_PERIODS * (context.hindsight + context.own_copy))
        opposite = self._counts[row, column, (heading + _HEADINGS // 2) % _HEADINGS]
        return same - own, opposite, np.maximum(self._counts[row, column, -1] - own, 1)

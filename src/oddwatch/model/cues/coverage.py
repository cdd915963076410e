"""Something large where few things ever are. It needs only boxes, so it serves in crowds.

oddness = Σ over the cells of its box of area × exp(−other visits that covered the cell / usual) / bar
"""

from dataclasses import dataclass

import numpy as np

from oddwatch.events.results import Evidence
from oddwatch.features.tracks import SUBJECT, Tracks
from oddwatch.model.cues.base import Context, Cue, Explanation, Visit, confidence, measure
from oddwatch.state import State


@dataclass(frozen=True)
class Parameters:
    bar: float = 0.032
    """Square picture heights of ground that no one covers, which is an event."""
    usual_share: float = 0.06
    """Of the visits: where this many have been, a cell counts by a third."""
    moving_points: float = 30.0
    """In a square picture height of its box, at which it counts in full."""
    visits_needed: float = 15.0
    """Visits seen at which it counts by half."""
    trackable: tuple[float, float] = (0.55, 0.7)
    """The trackability up to which it counts in full, and from which it does not count."""
    most_visits: float = 2000.0
    """Beyond this many, the counts fade."""


_CELLS = 24  # to a picture height


class CoverageCue(Cue):
    """`aspect` is the picture's width over its height."""

    name = "coverage"
    window = 2.0

    def __init__(self, aspect: float) -> None:
        self.parameters = Parameters()
        self._counts = np.zeros((_CELLS, round(_CELLS * aspect)), np.float32)
        self._visits = 0.0

    def score(self, tracks: Tracks, context: Context) -> np.ndarray:
        p, points = self.parameters, tracks.points
        # Where subjects can be followed, the dictionary knows better.
        crowded = min(
            max((p.trackable[1] - context.experience.trackability) / (p.trackable[1] - p.trackable[0]), 0), 1
        )
        if not crowded:
            return np.zeros(len(points), np.float32)
        sure = (
            crowded
            * confidence(self._visits, p.visits_needed)
            * (points["kind"] == SUBJECT)
            * points["credence"]
        )
        sure *= points["width"] < 1.5 * points["height"]  # a wide box is several things and the gaps between
        # A tall patch that nothing moves in is a fault of the background.
        moving = np.bincount(tracks.owners, tracks.clusters["mass"], len(points))
        sure *= np.minimum(moving / (p.moving_points * points["width"] * points["height"] + 1e-6), 1)
        return np.minimum(sure * self._rare_area(points, context) / p.bar, 2)

    def learn(self, visit: Visit, context: Context) -> None:
        if visit.pieces["kind"][0] != SUBJECT:
            return
        covered = np.zeros_like(self._counts)
        for left, top, right, bottom in self._cells(visit.pieces).T.tolist():
            covered[top:bottom, left:right] = 1
        fade = 1 - 1 / self.parameters.most_visits
        self._counts, self._visits = fade * self._counts + covered, fade * self._visits + 1

    def explain(self, tracks: Tracks, index: int, context: Context) -> Explanation:
        area = self._rare_area(tracks.points[index : index + 1], context)[0]
        return Explanation(
            "place", Evidence([measure("area where few go", "square picture heights", area, 0)])
        )

    def state(self) -> State:
        return {"counts": self._counts, "visits": self._visits}

    def restore(self, state: State) -> None:
        self._counts[:], self._visits = state["counts"], state["visits"]

    def _cells(self, points: np.ndarray) -> np.ndarray:
        """(4, n): the left, top, right and bottom cell edges of each body."""
        (x, y), half = points["foot"].T, points["width"] / 2
        edges = np.rint(np.array([x - half, y - points["height"], x + half, y]) * _CELLS)
        return np.clip(edges, 0, np.tile(self._counts.shape[::-1], 2)[:, None]).astype(np.intp)

    def _rare_area(self, points: np.ndarray, context: Context) -> np.ndarray:
        others = np.maximum(self._counts - (context.hindsight or context.own_copy), 0)
        rarity = np.exp(-others / (1 + self.parameters.usual_share * self._visits))
        sums = np.pad(rarity.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0))) / _CELLS**2
        left, top, right, bottom = self._cells(points)
        return sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]

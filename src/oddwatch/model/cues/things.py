"""Something left and something taken: events, unless they are usual at that spot.

oddness = min(seconds / (patience × crowding), most) / (1 + (like incidents / 2)²)
"""

import numpy as np

from oddwatch.events.classes import a_or_an, group_of
from oddwatch.events.results import Evidence, Label
from oddwatch.features.tracks import LEFT, TAKEN, Tracks
from oddwatch.model.cues.base import Context, Cue, Explanation, Visit, crowding, measure
from oddwatch.model.pooling import reach_back
from oddwatch.model.spots import Spots
from oddwatch.state import State

_USUAL_AFTER = 2.0  # like incidents, at which one counts by half


class ThingCue(Cue):
    kind: int
    column: str
    """The column of `POINT` that says for how long it has lasted."""
    patience: float
    """Seconds that it must last to be an event."""
    most: float
    """The oddness that it reaches in time, which ranks it among other events."""

    def __init__(self) -> None:
        self._spots = Spots()

    def score(self, tracks: Tracks, context: Context) -> np.ndarray:
        points = tracks.points
        scores = np.minimum(self._seconds(points) / (self.patience * crowding(points, context)), self.most)
        for subject in set(points["subject"][scores > 0].tolist()):
            rows = np.flatnonzero(points["subject"] == subject)
            alike = self._alike(points[rows[0]], context)
            scores[rows] *= self._belief(context.labels.get(subject)) / (1 + (alike / _USUAL_AFTER) ** 2)
        return scores

    def pool(self, tracks: Tracks, scores: np.ndarray, ahead: float) -> np.ndarray:
        # Live, only what has happened counts; with hindsight it was odd from the moment it began.
        points = tracks.points
        return reach_back(points, scores, self._seconds(points) + 0.5, ahead) if scores.any() else scores

    def learn(self, visit: Visit, context: Context) -> None:
        if (self._seconds(visit.pieces) >= self.patience).any():
            self._spots.add(visit.pieces["box"][0], visit.pieces["clock"][[0, -1]])

    def explain(self, tracks: Tracks, index: int, context: Context) -> Explanation:
        alike = self._alike(tracks.points[index], context)
        return Explanation(self.name, rarity=context.experience.rarity(1 + alike))

    def state(self) -> State:
        return self._spots.state()

    def restore(self, state: State) -> None:
        self._spots.restore(state)

    def _seconds(self, points: np.ndarray) -> np.ndarray:
        return points[self.column] * (points["kind"] == self.kind)

    def _belief(self, label: Label | None) -> float:
        """From 0 to 1: whether something with this label can be such a thing."""
        return 1.0

    def _alike(self, point: np.void, context: Context) -> float:
        return self._spots.count(point["box"], point["clock"], context.own_copy)


class LeftCue(ThingCue):
    name, kind, column, patience, most = "left", LEFT, "stay", 3.0, 4.0

    def explain(self, tracks: Tracks, index: int, context: Context) -> Explanation:
        why, point = super().explain(tracks, index, context), tracks.points[index]
        why.evidence = Evidence([measure("time with no one by it", "seconds", point["stay"], 0)])
        if label := context.labels.get(int(point["subject"])):
            why.detail = f"{a_or_an(label.name)} left behind"
        return why

    def _belief(self, label: Label | None) -> float:
        moves = label and (
            label.name in ("person", "car", "bus", "truck", "train") or group_of(label.name) == "animal"
        )
        return 0.1 if moves else 1.0


class TakenCue(ThingCue):
    name, kind, column, patience, most = "taken", TAKEN, "age", 1.0, 2.5

    def score(self, tracks: Tracks, context: Context) -> np.ndarray:
        """A thing that is left proves itself by staying. Nothing proves a theft in a crowd."""
        return np.minimum(super().score(tracks, context), self.most / crowding(tracks.points, context))

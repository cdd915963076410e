"""Someone who goes down, something left and something taken: events unless they are usual at that spot.

oddness = strength / (1 + (like incidents / usual_after)²), where strength grows with how long it has lasted.
"""

from dataclasses import dataclass

import numpy as np

from oddwatch.events.classes import a_or_an, group_of
from oddwatch.events.results import Evidence, Label
from oddwatch.features.tracks import LEFT, TAKEN, Tracks
from oddwatch.model.cues.base import Context, Cue, Explanation, Visit, measure
from oddwatch.model.dictionary import Dictionary, Pieces
from oddwatch.model.pooling import reach_back
from oddwatch.state import State


@dataclass(frozen=True)
class Parameters:
    patience: float
    """Seconds that it must last to be an event."""
    most: float
    """The oddness that it reaches in time, which ranks it among other events."""
    usual_after: float
    """Like incidents at which it counts by half."""
    trackability: float
    """Below this, in crowds, it soon counts for nothing."""


_MOST_REMEMBERED = 256


class IncidentCue(Cue):
    parameters: Parameters
    measured = ""
    """What `_seconds` counts, in words."""

    def __init__(self) -> None:
        self.dictionary = Dictionary(3, _MOST_REMEMBERED, _MOST_REMEMBERED)

    def score(self, tracks: Tracks, context: Context) -> np.ndarray:
        p, points = self.parameters, tracks.points
        scores = np.minimum(self._seconds(points) / self._patience(points), p.most).astype(np.float32)
        scores *= min(context.experience.trackability / p.trackability, 1) ** 4
        for subject in np.unique(points["subject"][scores > 0]).tolist():
            rows = np.flatnonzero((points["subject"] == subject) & (scores > 0))
            alike = self._alike(points[rows[:1]], context)
            scores[rows] *= self._belief(context.labels.get(subject)) / (1 + (alike / p.usual_after) ** 2)
        return scores

    def pool(self, tracks: Tracks, scores: np.ndarray, ahead: float) -> np.ndarray:
        # Live, only what has happened counts; with hindsight it was odd from the moment it began.
        return (
            reach_back(tracks.points, scores, self._seconds(tracks.points) + 0.5, ahead)
            if scores.any()
            else scores
        )

    def learn(self, visit: Visit, context: Context) -> None:
        during = visit.pieces[self._seconds(visit.pieces) >= self.parameters.patience]
        if len(during):
            piece = _describe(during[[0, 0]])
            piece.clock[:] = visit.pieces["clock"][[0, -1]]
            self.dictionary.learn(piece, float(piece.clock[-1]))
            self.dictionary.trim(0)

    def explain(self, tracks: Tracks, index: int, context: Context) -> Explanation:
        point = tracks.points[index : index + 1]
        label = context.labels.get(int(point["subject"][0]))
        evidence = Evidence(
            [measure(self.measured, "seconds", self._seconds(point)[0], 0)] if self.measured else []
        )
        rarity = context.experience.rarity(1 + self._alike(point, context))
        return Explanation(self.name, evidence, self._detail(label) if label else None, rarity)

    def state(self) -> State:
        return self.dictionary.state()

    def restore(self, state: State) -> None:
        self.dictionary.restore(state)

    def _seconds(self, points: np.ndarray) -> np.ndarray:
        """For how long the incident has lasted at each point; 0 where there is none."""
        raise NotImplementedError

    def _patience(self, points: np.ndarray) -> np.ndarray:
        return np.full(len(points), self.parameters.patience)

    def _belief(self, label: Label | None) -> float:
        """From 0 to 1: whether something with this label can be such an incident."""
        return 1.0

    def _detail(self, label: Label) -> str | None:
        return None

    def _alike(self, point: np.ndarray, context: Context) -> float:
        like = np.exp(-(self.dictionary.distances(_describe(point)) ** 4))
        return float(like.sum() - context.own_copy * like.max(initial=0))


class FallenCue(IncidentCue):
    name, measured = "fallen", "time on the ground"
    parameters = Parameters(patience=1.0, most=6.0, usual_after=6.0, trackability=0.7)

    def _seconds(self, points: np.ndarray) -> np.ndarray:
        return points["down"] * (points["credence"] > 0.4)

    def _patience(self, points: np.ndarray) -> np.ndarray:
        """The posture of a small figure is less sure, so it must last longer."""
        return self.parameters.patience * np.clip(
            0.5 / (points["box"][:, 2] - points["box"][:, 0] + 1e-3), 1, 4
        )

    def _belief(self, label: Label | None) -> float:
        if label is None:
            return 1.0
        return (
            0.1
            if group_of(label.name) in ("animal", "bag") or label.name in _MOTORS or label.lying is False
            else 1.0
        )

    def _detail(self, label: Label) -> str | None:
        return "a person lying on the ground" if label.name == "person" else None


class LeftCue(IncidentCue):
    name, measured = "left", "time with no one by it"
    parameters = Parameters(patience=3.0, most=4.0, usual_after=2.0, trackability=0.8)

    def _seconds(self, points: np.ndarray) -> np.ndarray:
        return points["stay"] * (points["kind"] == LEFT)

    def _belief(self, label: Label | None) -> float:
        return (
            0.1 if label and (label.name in ("person", *_MOTORS) or group_of(label.name) == "animal") else 1.0
        )

    def _detail(self, label: Label) -> str | None:
        return f"{a_or_an(label.name)} left behind"


class TakenCue(IncidentCue):
    name = "taken"
    parameters = Parameters(patience=1.0, most=2.5, usual_after=2.0, trackability=1.0)

    def _seconds(self, points: np.ndarray) -> np.ndarray:
        return points["age"] * (points["kind"] == TAKEN)


_MOTORS = ("car", "bus", "truck", "train")


def _describe(points: np.ndarray) -> Pieces:
    """Place, to within its own size, and size."""
    left, top, right, bottom = points["box"].T
    size = np.maximum(np.maximum(right - left, bottom - top), 1e-3)
    values = np.column_stack([(left + right) / 2, (top + bottom) / 2, np.log(size)])
    near = 1 / (0.05 + 0.5 * size)
    weights = np.column_stack([near, 2 * near, np.full_like(size, 1.2)])
    return Pieces(values, weights, weights, points["clock"].copy())

"""A kind of subject that is rare here, such as a bicycle among walkers or a first dog. It needs labels.

oddness = strength × confidence(labelled visits) × (1 − share of like visits / usual share)²
"""

from dataclasses import dataclass

import numpy as np

from oddwatch.events.classes import GROUPS, RIDDEN, a_or_an, group_of
from oddwatch.features.tracks import SUBJECT, Tracks
from oddwatch.model.cues.base import Context, Cue, Explanation, Visit, confidence
from oddwatch.state import State


@dataclass(frozen=True)
class Parameters:
    strength: float = 2.2
    """The oddness of a kind never seen before."""
    usual_share: float = 0.12
    """The share of the other labelled visits from which a kind is not odd at all."""
    visits_needed: float = 25.0
    """Labelled visits at which it counts by half."""


class KindCue(Cue):
    name = "shape"

    def __init__(self) -> None:
        self.parameters = Parameters()
        self._counts: dict[str, int] = {}

    def score(self, tracks: Tracks, context: Context) -> np.ndarray:
        p, points = self.parameters, tracks.points
        scores = np.zeros(len(points), np.float32)
        for subject in set(points["subject"][points["kind"] == SUBJECT].tolist()) if context.labels else ():
            if label := context.labels.get(subject):
                alike, total = self._others(label.name, context)
                sure = label.confidence * confidence(total, p.visits_needed)
                rarity = max(1 - alike / max(total, 1) / p.usual_share, 0) ** 2
                oddness = sure * p.strength * rarity
                # One wrong label is common, so a kind that is only somewhat rare says nothing.
                scores[points["subject"] == subject] = oddness * (oddness > 0.9)
        return scores

    def learn(self, visit: Visit, context: Context) -> None:
        if (label := context.labels.get(visit.subject)) and visit.pieces["kind"][0] == SUBJECT:
            self._counts[_kind(label.name)] = self._counts.get(_kind(label.name), 0) + 1

    def explain(self, tracks: Tracks, index: int, context: Context) -> Explanation:
        if not (label := context.labels.get(int(tracks.points["subject"][index]))):
            return Explanation(self.name)
        alike, total = self._others(label.name, context)
        detail = f"{a_or_an(label.name)}, which is rare here"
        return Explanation(self.name, detail=detail, rarity=context.experience.rarity(alike + 1, total + 1))

    def state(self) -> State:
        return dict(self._counts)

    def restore(self, state: State) -> None:
        self._counts = {name: int(count) for name, count in state.items()}

    def _others(self, name: str, context: Context) -> tuple[int, int]:
        """How many other visits were of this kind, and how many had a label."""
        kind, own = _kind(name), int(context.hindsight or context.own_copy)
        # A bare group's name means that the kind was unclear, so it is like any of the group.
        alike = sum(n for k, n in self._counts.items() if kind in (k, group_of(k)) or k == group_of(kind))
        if kind == "person":  # seen from the front, a rider shows little of the cycle
            alike += self._counts.get(RIDDEN[0], 0)
        return max(alike - own, 0), max(sum(self._counts.values()) - own, 0)


def _kind(name: str) -> str:
    """Detectors confuse cars, vans and buses, and a bicycle with a motorcycle."""
    return RIDDEN[0] if name in RIDDEN else "car" if name in GROUPS["vehicle"] else name

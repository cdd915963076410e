"""Someone at an hour when nothing of their kind comes.

oddness = √(residual² − the residual² without the hour), over a dictionary of occasions: who came, and when.
"""

import math
import zlib
from dataclasses import dataclass

import numpy as np

from oddwatch.events.classes import a_or_an, group_of
from oddwatch.events.results import Evidence
from oddwatch.features.tracks import SUBJECT, Tracks
from oddwatch.model.cues.base import DAY, Context, Cue, Explanation, Visit, measure
from oddwatch.model.dictionary import Dictionary, Pieces
from oddwatch.state import State


@dataclass(frozen=True)
class Parameters:
    hours: float = 1.9
    """From the nearest usual hour, at which a visit is just unusual."""
    height: float = 0.45
    """The tolerance in log height that tells a cat from a person."""
    proportions: float = 0.8
    """The same in log width over height, which tells a car from a person."""
    depth: float = 0.3
    """The same in picture heights down the picture, since what is far looks small."""
    occasions_a_day: float = 0.25
    """An hour is usual for a kind that comes then on this share of days, and once more."""
    occasions_needed: float = 16.0
    """Of its kind, before their hours are known in full."""
    occasion: float = 1800.0
    """Seconds within which like visits are one occasion, so that a gang does not make its own hour usual."""
    most_occasions: int = 1024


_NO_HOUR = np.array([0, 0, 1, 1, 1, 1], np.float32)


class TimeCue(Cue):
    name = "time"
    window = 2.0

    def __init__(self) -> None:
        self.parameters = Parameters()
        self.dictionary = Dictionary(
            len(_NO_HOUR), self.parameters.most_occasions, self.parameters.most_occasions
        )

    def score(self, tracks: Tracks, context: Context) -> np.ndarray:
        points = tracks.points
        scores = np.full(len(points), np.nan, np.float32)
        # Until a whole day has passed, every hour is new.
        sure = min(context.experience.span / DAY * 4 - 3, 1)
        rows = np.flatnonzero(
            points["piece"] & (points["kind"] == SUBJECT) & (points["whole"] | points["grouped"])
        )
        if sure > 0 and len(rows) and not math.isnan(tracks.start):
            pieces = self._describe(points[rows], tracks.when(rows), context)
            days = min(context.experience.span / DAY, 20)
            needed = 1 + self.parameters.occasions_a_day * days
            both, kind = (
                self.dictionary.code(p, needed, own_copy=context.own_copy)
                for p in (pieces, pieces.weighted(_NO_HOUR))
            )
            alike = np.minimum(((kind.offsets**2).sum(axis=2) < 1.5).sum(axis=1), kind.others)
            known = np.minimum(alike / self.parameters.occasions_needed, 1) * points["confidence"][rows] ** 2
            scores[rows] = sure * known * np.sqrt(np.maximum(both.residual**2 - kind.residual**2, 0))
        return scores

    def learn(self, visit: Visit, context: Context) -> None:
        whole = visit.pieces[visit.pieces["whole"] | visit.pieces["grouped"]]
        if math.isnan(visit.when) or not len(whole) or whole["kind"][0] != SUBJECT:
            return
        # The far end, the middle and the near end of its way.
        chosen = np.sort(
            np.argsort(whole["height"])[np.rint(np.array([0.2, 0.5, 0.8]) * (len(whole) - 1)).astype(int)]
        )
        pieces = self._describe(whole[chosen], np.full(3, visit.when), context)
        pieces.clock[0], pieces.clock[-1] = visit.pieces["clock"][[0, -1]]
        lately = np.abs(self.dictionary.visits["priority"] - visit.when) < self.parameters.occasion
        if not (self.dictionary.distances(pieces[1:2], concurrent=True)[lately] < 0.8).any():
            self.dictionary.learn(pieces, visit.when)
            self.dictionary.trim(0)

    def explain(self, tracks: Tracks, index: int, context: Context) -> Explanation:
        rows = np.array([index])
        when = tracks.when(rows)
        piece = self._describe(tracks.points[rows], when, context)
        hour = float(when[0]) % DAY / 3600
        label = context.labels.get(int(tracks.points["subject"][index]))
        who, others = (a_or_an(label.name), _plural(label.name)) if label else ("someone", "others")
        detail = f"{who} here at {_on_the_clock(hour)}"
        kin = self.dictionary.visits["priority"][self.dictionary.distances(piece.weighted(_NO_HOUR)) < 1.2]
        alike = int((self.dictionary.distances(piece) < 1).sum())
        # The usual hours run from the first after this one to the last before it, leaving out the rare.
        after = np.sort((kin % DAY / 3600 - hour) % 24)
        after = after[(after > 1.5) & (after < 22.5)]
        usual = hour
        if len(after) >= 4:
            first, last = ((hour + after[i]) % 24 for i in (len(after) // 50, -1 - len(after) // 50))
            detail += f"; {others} come between {_on_the_clock(first, 30)} and {_on_the_clock(last, 30)}"
            usual = first if after[0] < 24 - after[-1] else last
        evidence = Evidence([measure("time of day", "hours", hour, usual)])
        return Explanation(self.name, evidence, detail, context.experience.rarity(1 + alike))

    def state(self) -> State:
        return self.dictionary.state()

    def restore(self, state: State) -> None:
        self.dictionary.restore(state)

    def _describe(self, points: np.ndarray, when: np.ndarray, context: Context) -> Pieces:
        p, angle = self.parameters, when % DAY / DAY * 2 * np.pi
        labels = [context.labels.get(subject) for subject in points["subject"].tolist()]
        kinds = [zlib.crc32(group_of(label.name).encode()) % 9973 if label else np.nan for label in labels]
        width, height = np.maximum(points["width"], 1e-3), np.maximum(points["height"], 1e-3)
        columns = [
            np.cos(angle),
            np.sin(angle),
            np.log(height),
            np.log(width / height),
            points["foot"][:, 1],
            kinds,
        ]
        values = np.column_stack(columns).astype(np.float32)
        hour = 24 / (2 * np.pi) / p.hours
        weights = np.tile(
            np.array([hour, hour, 1 / p.height, 1 / p.proportions, 1 / p.depth, 3], np.float32),
            (len(points), 1),
        )
        return Pieces(values, weights, weights, points["clock"].copy())


def _on_the_clock(hour: float, step: int = 1) -> str:
    minutes = (int(hour * 60) if step == 1 else round(hour * 60 / step) * step) % 1440
    return f"{minutes // 60:02}:{minutes % 60:02}"


def _plural(name: str) -> str:
    return {"person": "people", "bus": "buses", "sheep": "sheep"}.get(name, f"{name}s")

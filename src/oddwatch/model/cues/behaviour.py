"""How badly the camera's dictionary rebuilds what a subject does.

oddness = residual / max(1, margin × the residual that this camera's usual visits reach)
"""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from oddwatch.errors import OddwatchError
from oddwatch.events.results import Evidence, Measure, Patch
from oddwatch.features.detect.detections import VEHICLE
from oddwatch.features.tracks import SUBJECT, Tracks
from oddwatch.model.cues.base import (
    DAY,
    LEARNED,
    Context,
    Cue,
    Explanation,
    Visit,
    confidence,
    crowding,
    measure,
)
from oddwatch.model.descriptor import VALUES, Tolerances, describe, plain_values
from oddwatch.model.dictionary import Codes, Dictionary, Pieces
from oddwatch.model.pooling import reach_back, window_means
from oddwatch.model.routines import Routines
from oddwatch.state import State


@dataclass(frozen=True)
class Parameters:
    tolerances: Tolerances = field(default_factory=Tolerances)
    rare_share: float = 0.025
    """Of the visits: fewer than this, and one more, do not make a behaviour usual."""
    few: float = 3.0
    few_share: float = 0.06
    """Nor do this many, unless they are this share of the visits: the third trespasser is still rare."""
    routine_visits: float = 5.0
    """Among the `recent` visits, this many make a behaviour usual however much came before."""
    recent: int = 64
    visits_for_place: float = 3.5
    """Visits seen at which an unvisited place counts by half."""
    visits_for_manner: float = 8.0
    """The same for a direction, speed, size or stay, since a few visits are often all alike by chance."""
    empty_as_visit: float = 600.0
    """Seconds of an empty view that say as much as one visit about where no one goes."""
    proof: float = 1.3
    """Seconds for which a subject must have been in view to be an event..."""
    proof_distance: float = 0.4
    """...or picture heights that it must have gone."""
    lone_after: float = 20.0
    """Seconds of an empty view after which its only visit is an event."""
    incidents: float = 2.5
    incident_share: float = 0.04
    """This many visits, and this share of them, may be incidents. The residual of the next is usual."""
    margin: float = 1.4
    """Times that residual, which is just unusual. It keeps varied or badly tracked scenes quiet."""
    typical_margin: float = 2.2
    """The same for the median visit's whole residual, which is high where people wander."""
    calibration_visits: int = 300
    """The latest, from which that is worked out."""
    memory: float = 21 * DAY
    """Seconds in which a visit's chance of being remembered falls to a third, once there are too many."""
    most_visits: int = 512
    most_atoms: int = 1536


USUAL = 0.7
"""The oddness below which a visit may be shown as a usual one."""
_OVER = 60.0  # seconds after which most events are over
_ALIKE = 1.0  # the distance within which a visit counts as like another


class BehaviourCue(Cue):
    """
    Args:
        features: The width of each of the user's extractors, by name.
        reasons: Their reasons, by name.
    """

    name = "behaviour"
    window = 1.2

    def __init__(self, features: Mapping[str, int], reasons: Mapping[str, str]) -> None:
        self.parameters = p = Parameters()
        self._cues = np.array([*VALUES.values(), *(n for n, width in features.items() for _ in range(width))])
        self._features, self._reasons = dict(features), dict(reasons)
        self._is_place = (self._cues == "place").astype(np.float32)
        self.dictionary = Dictionary(len(self._cues), p.most_atoms, p.most_visits)
        self._groups = (self._cues[:, None] == np.array(list(dict.fromkeys(self._cues)))).astype(np.float32)
        """(values, cues): which cue each value belongs to."""
        self._calibrate(np.zeros((0, self._groups.shape[1])))
        self._routines = Routines()
        self._studied: deque[tuple[Pieces, np.ndarray]] = deque(maxlen=p.calibration_visits)

    def score(self, tracks: Tracks, context: Context) -> np.ndarray:
        points = tracks.points
        scores = np.full(len(points), np.nan, np.float32)
        rows = np.flatnonzero(points["piece"] & (points["kind"] == SUBJECT))
        if not len(rows):
            return scores
        # A crowd makes going against it stand out more, and all else less sure.
        trust = np.where(self._cues == "direction", 1, 1 / crowding(points, context)[:, None])
        scores[rows] = self._oddness(self._code(self._describe(tracks, rows), context), context, trust[rows])
        if context.hindsight:
            for subject, began in self._routines.first_visits(points["subject"][rows]):
                own = rows[points["subject"][rows] == subject]
                scores[own] = self._oddness(
                    self._code(self._describe(tracks, own), context, began), context, trust[own]
                )
            scores[rows[self._routines.were_usual(points["subject"][rows])]] *= 0.3
        # A track that has only just begun, and has not gone far, proves little however odd.
        p, speed = self.parameters, np.hypot(*points["velocity"].T)
        proven = points["age"] * np.maximum(1 / p.proof, speed / p.proof_distance)
        proven *= np.where(points["whole"] | points["grouped"], 1, 0.6)  # a glimpse at the edge proves less
        # However odd, a track that is too doubtful to be learned raises nothing, or it would do so for ever.
        scores = scores * points["confidence"] ** 2
        return np.minimum(scores, np.where(points["confidence"] > LEARNED, proven, USUAL))

    def pool(self, tracks: Tracks, scores: np.ndarray, ahead: float) -> np.ndarray:
        points = tracks.points
        means = window_means(points, scores, self.window, min(self.window, ahead))
        # A slight novelty is nearly always chance, whereas a slight excess of speed is real.
        means *= np.minimum(means, 1) ** 3
        if ahead <= self.window:
            return means
        # With hindsight, a stay that proves too long was odd from its start, and so was a newcomer who is.
        since = np.where(points["stay"] > 5, points["stay"] - 1, points["age"] * (points["age"] < 3))
        return reach_back(points, means, since * (means > 1), ahead - self.window)

    def learn(self, visit: Visit, context: Context) -> None:
        if visit.pieces["kind"][0] != SUBJECT:
            return
        p, pieces, seen = self.parameters, self._describe_visit(visit), context.experience.visits
        # Every other piece is enough to tell how odd a visit was.
        every = slice(None, None, len(visit.pieces) // 40 + 1 + (len(visit.pieces) > 8))
        some, sure = pieces[every], visit.pieces["confidence"][every] ** 2
        codes = self._code(some, context)
        held = _held(self._oddness(codes, context) * sure)
        oddest, peak = int(held.argmax()), float(held.max())
        self._routines.note(visit.subject, some[oddest : oddest + 1], peak, seen, p.most_visits)
        self._calibrate(np.vstack([self._peaks, self._greatest(codes, sure)]))
        if context.studying:
            self._studied.append((some, sure))
        # A sample weighted towards the present keeps shares true on a busy camera. The draw is repeatable.
        draw = (seen * 0.6180339887 + 0.5) % 1 + 1e-9
        time = pieces.clock[-1] if math.isnan(visit.when) else visit.when
        examples = np.column_stack([visit.times, visit.boxes])
        self.dictionary.learn(pieces, time / p.memory - math.log(draw), visit.source, examples, peak)
        self.dictionary.trim(p.recent)

    def review(self, context: Context) -> None:
        """Work out again how far the latest visits are from the others, now that all are known."""
        if peaks := [self._greatest(self._code(pieces, context), sure) for pieces, sure in self._studied]:
            self._calibrate(np.vstack([self._peaks[: -len(peaks)], *peaks]))
        self._studied.clear()
        self._routines.review(self.dictionary, context.experience.visits, _ALIKE)

    def explain(self, tracks: Tracks, index: int, context: Context) -> Explanation:
        points = tracks.points
        own = np.flatnonzero((points["subject"] == points["subject"][index]) & points["piece"])
        index = own[np.abs(points["clock"][own] - points["clock"][index]).argmin()] if len(own) else index
        piece = self._describe(tracks, np.array([index]))
        routine = self._routines.of(int(points["subject"][index])) if context.hindsight else None
        before = routine.began if routine else math.inf
        codes = self._code(piece, context, before)
        if not codes.others[0]:
            return Explanation("place", detail="the only visit so far", rarity=context.experience.rarity(1))

        here = self._code(piece.weighted(self._is_place), context, before)
        cue = self._leading_cue(codes, here, points[index])
        nearby = self.dictionary.distances(piece.weighted(self._is_place))
        scale = context.experience.visits / len(self.dictionary.visits)
        evidence = self._evidence(cue, piece, here, nearby, scale)
        evidence.code = sorted((round(w, 3) for w in codes.weights[0].tolist() if w > 5e-4), reverse=True)
        rarity = self.rarity(tracks, index, cue, context, before)
        return Explanation(cue, evidence, self._reasons.get(cue), rarity, routine.repeats if routine else 0)

    def rarity(
        self, tracks: Tracks, index: int, cue: str, context: Context, before: float = math.inf
    ) -> str | None:
        """How many visits that began `before` that clock went as far here in what `cue` is about."""
        if cue not in self._cues:
            return None
        piece = self._describe(tracks, np.array([index])).weighted(
            np.where(self._is_place, 1, 2 * (self._cues == cue))
        )
        alike = (self.dictionary.distances(piece) < _ALIKE)[self.dictionary.visits["began"] < before]
        visits = context.experience.visits * len(alike) / max(len(self.dictionary.visits), 1)
        others = max(int(alike.sum()) - context.own_copy, 0) * visits / max(len(alike), 1)
        return context.experience.rarity(1 + others, visits + (not context.hindsight))

    def usual_visit(self, tracks: Tracks, index: int) -> Patch | None:
        """A visit to the same place in which nothing was odd."""
        piece = self._describe(tracks, np.array([index])).weighted(self._is_place)
        # Not while this visit lasts, or its picture would show the intruder too.
        point, visits = tracks.points[index], self.dictionary.visits
        earlier, later = (
            visits["ended"] < point["clock"] - point["age"],
            visits["began"] > point["clock"] + _OVER,
        )
        usual = visits["oddness"] < USUAL
        return self.dictionary.example(piece, _ALIKE, usual & earlier) or self.dictionary.example(
            piece, _ALIKE, usual & later
        )

    def state(self) -> State:
        return {"dictionary": self.dictionary.state(), "peaks": self._peaks, "features": self._features}

    def restore(self, state: State) -> None:
        if list(state["features"].items()) != list(self._features.items()):
            learned, given = (
                ", ".join(f"{name} ({width} values)" for name, width in features.items()) or "none"
                for features in (state["features"], self._features)
            )
            raise OddwatchError(f"learned with the extractors: {learned}; given: {given}")
        self.dictionary.restore(state["dictionary"])
        self._calibrate(state["peaks"])

    def _describe(self, tracks: Tracks, rows: np.ndarray) -> Pieces:
        features = {name: values[rows] for name, values in tracks.features.items()}
        return describe(tracks.points[rows], self._filled(features, len(rows)), self.parameters.tolerances)

    def _describe_visit(self, visit: Visit) -> Pieces:
        return describe(
            visit.pieces, self._filled(visit.features, len(visit.pieces)), self.parameters.tolerances
        )

    def _filled(self, features: Mapping[str, np.ndarray], count: int) -> dict[str, np.ndarray]:
        """Footage that was tracked without an extractor has no values from it."""
        return {
            name: features[name] if name in features else np.full((count, width), np.nan)
            for name, width in self._features.items()
        }

    def _greatest(self, codes: Codes, sure: np.ndarray) -> np.ndarray:
        """The greatest residual of a visit's pieces, for each cue."""
        return _held(np.sqrt(codes.costs @ self._groups) * sure[:, None]).max(axis=0)

    def _calibrate(self, peaks: np.ndarray) -> None:
        """Where many visits are unlike all others in some way, being so is not rare."""
        p = self.parameters
        self._peaks = peaks[-p.calibration_visits :]
        ranked = np.vstack([-np.sort(-self._peaks, axis=0), np.zeros((2, peaks.shape[1]))])
        count = len(self._peaks)
        rank = min(max(min(p.incidents, 0.12 * count) + p.incident_share * count, 1), count)
        usual = ranked[int(rank)] + rank % 1 * (ranked[int(rank) + 1] - ranked[int(rank)])
        typical = np.median(np.sqrt((self._peaks**2).sum(axis=1))) if count >= p.visits_for_manner else 0
        self._weights = self._groups @ np.maximum(p.margin * usual, max(p.typical_margin * typical, 1)) ** -2

    def _code(self, pieces: Pieces, context: Context, before: float = math.inf) -> Codes:
        """Over the visits that began `before` that clock. Values weigh less while little is seen."""
        p, visits = self.parameters, self.dictionary.visits
        weights = (visits["began"] < before).astype(np.float32)
        seen = max(float(weights.sum()) - context.hindsight, 0)
        needed = 1 + max(p.rare_share * seen, min(p.few_share * seen, p.few))
        weights[-p.recent :] *= 1 if context.hindsight else max(needed / p.routine_visits, 1)
        others = np.minimum(self.dictionary.others(pieces.clock, weights > 0), seen)[:, None]
        chances = others + context.experience.empty_seconds / p.empty_as_visit
        sure = confidence(chances, np.where(self._is_place, p.visits_for_place, p.visits_for_manner))
        # Places mean little to a camera that keeps moving on.
        sure = sure * (1 - self._is_place * min(1.5 * context.experience.adrift_share, 1))
        return self.dictionary.code(pieces.weighted(np.asarray(sure)), needed, weights, context.own_copy)

    def _oddness(self, codes: Codes, context: Context, trust: np.ndarray | float = 1) -> np.ndarray:
        lone = min(context.experience.empty_seconds / self.parameters.lone_after, 1.6)
        return np.where(codes.others > 0, np.sqrt((codes.costs * trust) @ self._weights), lone)

    def _leading_cue(self, codes: Codes, here: Codes, point: np.void) -> str:
        """A place where few go explains all else, since nothing there is usual."""
        if here.residual[0] > max(0.45 * codes.residual[0], 0.6):
            return "place"
        # Where the nearest match is elsewhere, what differs from the visits here is the cause.
        costs = {
            cue: float((codes.costs[0] * self._weights)[self._cues == cue].sum())
            for cue in self._cues.tolist()
        }
        cue = max(costs, key=lambda name: costs[name] * (name != "place"))
        if point["turning"] and cue in ("direction", "turning"):
            # A vehicle that reverses against the traffic is going the wrong way.
            return "direction" if point["category"] == 1 + VEHICLE and costs["direction"] > 0.5 else "turning"
        return cue

    def _evidence(self, cue: str, piece: Pieces, here: Codes, nearby: np.ndarray, scale: float) -> Evidence:
        """`here` codes the piece by its place alone, so its atoms show what is usual there."""
        visits = round(int((nearby < _ALIKE).sum()) * scale)
        if cue == "place":
            return Evidence([measure("other visits to this place", "visits", visits, 0)])
        atoms = here.atoms[0, : min(int(here.others[0]), 7)]
        now, usual = (
            plain_values(piece.values[0]),
            plain_values(np.median(self.dictionary.atoms[:, atoms], axis=1)),
        )
        measures: list[Measure] = [
            measure(name, unit, now[key], np.nan_to_num(usual[key]))
            for name, unit, key, cues in _MEASURES
            if cue in cues
        ]
        velocity = [
            round(float(np.nan_to_num(usual[key] * usual["speed"])), 4) for key in ("heading_x", "heading_y")
        ]
        return Evidence(measures, usual_velocity=(velocity[0], velocity[1]))


def _held(scores: np.ndarray) -> np.ndarray:
    """The level that each two pieces in a row reach, which one tracking error cannot raise."""
    return np.minimum(scores[:-1], scores[1:])


_MEASURES = (
    ("speed", "picture heights a second", "speed", ("fast", "direction", "turning")),
    ("height", "picture heights", "height", ("shape",)),
    ("width", "picture heights", "width", ("shape",)),
    ("time on this spot", "seconds", "stay", ("lingering",)),
    ("time in view", "seconds", "age", ("lingering",)),
)

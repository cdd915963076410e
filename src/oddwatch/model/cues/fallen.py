"""A person on the floor. Repeats never make that usual.

oddness = seconds on the floor / patience

Someone is down who keeps still, and whom the detector sees lying or whose head has suddenly dropped. They are
on the floor unless they lie higher than their feet were, or lie without a fall where others have climbed up.
"""

import math
from dataclasses import asdict, dataclass, field, replace
from statistics import median

import numpy as np

from oddwatch.events.classes import group_of
from oddwatch.events.results import Evidence, Label
from oddwatch.features.detect.detections import PERSON
from oddwatch.features.geometry import Corners, extent, overlap
from oddwatch.features.tracks import GONE, SUBJECT, Tracks
from oddwatch.model.cues.base import Context, Cue, Experience, Explanation, Visit, measure
from oddwatch.model.pooling import reach_back
from oddwatch.model.spots import Spots
from oddwatch.state import State

_PATIENCE = 1.0  # seconds, for someone as long as 0.3 of the picture's height; up to 4 times that if smaller
_MOST = 6.0  # the oddness that it reaches, above all else
_LYING = 0.6  # the detector's chance
_UPRIGHT = 1.7  # height over width
_SMALLEST = 0.08  # picture heights; the posture of anyone smaller cannot be told
_SUDDEN = 2.0  # seconds within which a fall is over, and within which someone who stirs has not got up
# In heights of the person as they last stood:
_DROP = 0.6  # by which the head comes down in a fall, and not in a crouch
_RAISED = 0.15  # above the feet, from which they lie on furniture; more after a fall
_STILL = 0.3  # a second

_COLUMNS = ("clock", "subject", "box", "velocity", "piece", "category", "lying", "whole")


@dataclass(slots=True)
class _Posture:
    clock: float
    box: Corners
    """At its latest point."""
    votes: int = 0
    """For being a person, less those against, while it did not lie: on the floor a dog looks like one."""
    poses: list[tuple[float, float]] = field(default_factory=list)
    """Top and bottom, the last few times that they stood."""
    stood: float = -math.inf
    up: float = -math.inf
    """The clock at the latest of those, and when they last stood or sat."""
    fell: bool = False
    """Whether they went down suddenly, and have stayed low."""
    raised: bool = False
    since: float = math.inf
    last: float = -math.inf
    """The first and the latest clock at which they were on the floor."""

    def follow(
        self, clock: float, box: Corners, speed: float, lying: float, whole: bool, on_bed: bool
    ) -> None:
        width, height, lies = box[2] - box[0], box[3] - box[1], lying > _LYING
        top, feet = (
            map(median, zip(*self.poses, strict=True)) if self.poses else (box[3] - extent(box), box[3])
        )
        tall, upright = feet - top, height > _UPRIGHT * width
        # The head of someone who walks towards the camera comes down too, but they get no shorter.
        # What is less than half their size is not all of them.
        dropped = (
            box[1] - top > (_DROP - lying / 4) * tall
            and height < (1 - _RAISED) * tall < 2 * extent(box)
            and not upright
        )
        # A box also shrinks when part of its subject is hidden, but they then look no more as if they lay.
        sudden = clock - self.up < _SUDDEN and (lies or (dropped and lying > (0 if whole else 0.1)))
        self.fell = (lies or dropped) and (self.fell or sudden)
        # Someone who sat down first is more likely on a bed than someone who fell from their feet.
        slack = 1.7 if self.fell and self.up - self.stood < _SUDDEN / 3 else 0.6 if self.raised else 1
        self.raised = feet - box[3] > slack * _RAISED * tall
        if not self.raised and (self.fell or lies) and not on_bed:
            if speed < _STILL * tall:
                self.since, self.last = min(self.since, clock), clock
        elif upright and lying < 1 - _LYING:
            self.up, self.last = clock, -math.inf
            if height > (1 - _RAISED) * tall or speed > _STILL * tall:  # or they have sat down
                self.poses, self.stood = [*self.poses[-2:], (box[1], box[3])], clock


class FallenCue(Cue):
    name = "fallen"

    def __init__(self) -> None:
        self._beds, self._falls = Spots(), 0
        self._open: dict[int, _Posture] = {}

    def begin_pass(self) -> None:
        self._open = {}

    def derive(self, tracks: Tracks) -> None:
        """Set `down`. Tracks of 0.2.0, which have no `lying`, bring their own."""
        points = tracks.points
        rows = np.flatnonzero((points["kind"] == SUBJECT) & (points["lying"] >= 0))
        columns = (points[name][rows].tolist() for name in _COLUMNS)
        for row, clock, subject, box, velocity, piece, category, lying, whole in zip(
            rows, *columns, strict=True
        ):
            if not piece and subject not in self._open:
                continue
            posture = self._open.get(subject) or self._begin(subject, clock, box, lying)
            vote = 1 if category == 1 + PERSON else -1 if category else 0
            posture.votes += vote * (piece and lying < _LYING)
            posture.clock, posture.box = clock, box
            if piece and (posture.votes or vote) > 0 and extent(box) > _SMALLEST:
                on_bed = lying > _LYING and not posture.fell and self._beds.count(box) > 0.5
                posture.follow(clock, box, math.hypot(*velocity), lying, whole, on_bed)
            if clock - posture.last > _SUDDEN:
                posture.since = math.inf
            else:
                points["down"][row] = posture.last - posture.since
        if len(rows):
            self._open = {s: posture for s, posture in self._open.items() if clock - posture.clock < GONE}

    def score(self, tracks: Tracks, context: Context) -> np.ndarray:
        points = tracks.points
        # The posture of a small figure is less sure, so it must last longer.
        patience = _PATIENCE * np.clip(0.3 / (np.maximum(points["width"], points["height"]) + 1e-3), 1, 4)
        scores = np.minimum(points["down"] / patience, _MOST) * (points["confidence"] > 0.4)
        for subject in set(points["subject"][scores > 0].tolist()):
            scores[points["subject"] == subject] *= _belief(context.labels.get(subject))
        return scores

    def first_frame(self, tracks: Tracks) -> int:
        """The index of the first frame in which someone is on the floor, or else the number of frames."""
        if not tracks.frames["follows"][0]:
            self.begin_pass()
        tracks = replace(tracks, points=tracks.points.copy())
        self.derive(tracks)
        clocks = tracks.points["clock"][self.score(tracks, Context(Experience(), {})) >= 1]
        return int(tracks.frames["clock"].searchsorted(clocks.min(initial=math.inf)))

    def pool(self, tracks: Tracks, scores: np.ndarray, ahead: float) -> np.ndarray:
        # Live, only what has happened counts; with hindsight it was odd from the moment it began.
        return (
            reach_back(tracks.points, scores, tracks.points["down"] + 0.5, ahead) if scores.any() else scores
        )

    def learn(self, visit: Visit, context: Context) -> None:
        """Where someone was seen to climb up and lie, there is a bed."""
        pieces = visit.pieces
        self._falls += bool(pieces["down"].max() >= _PATIENCE)
        if np.count_nonzero(pieces["lying"] > _LYING) > 3:
            posture, raised = _Posture(0, (0, 0, 0, 0)), []
            columns = (pieces[name].tolist() for name in ("clock", "box", "velocity", "lying"))
            for clock, box, velocity, lying in zip(*columns, strict=True):
                posture.follow(clock, box, math.hypot(*velocity), lying, True, False)
                raised.append(posture.raised and lying > _LYING)
            if sum(raised) > 3 and not pieces["down"].any():
                self._beds.add(np.median(pieces["box"][raised], axis=0).tolist(), pieces["clock"][[0, -1]])

    def explain(self, tracks: Tracks, index: int, context: Context) -> Explanation:
        point = tracks.points[index]
        evidence = Evidence([measure("time on the ground", "seconds", point["down"], 0)])
        label = context.labels.get(int(point["subject"]))
        detail = "a person lying on the ground" if label and label.name == "person" else None
        rarity = context.experience.rarity(max(self._falls + (not context.hindsight), 1))
        return Explanation(self.name, evidence, detail, rarity)

    def state(self) -> State:
        postures = {str(subject): asdict(posture) for subject, posture in self._open.items()}
        return {"beds": self._beds.state(), "falls": self._falls, "open": postures}

    def restore(self, state: State) -> None:
        self._beds.restore(state["beds"])
        self._falls = state["falls"]
        self._open = {int(subject): _Posture(**posture) for subject, posture in state["open"].items()}

    def _begin(self, subject: int, clock: float, box: Corners, lying: float) -> _Posture:
        """Going down can break or split a track, so a new one takes over from one that was just there."""
        near = (p for p in self._open.values() if clock - p.clock < _SUDDEN and overlap(p.box, box))
        near = (posture for posture in near if posture.clock < clock or lying > 1 - _LYING)
        earlier = max(near, key=lambda posture: overlap(posture.box, box), default=None)
        self._open[subject] = (
            replace(earlier, votes=int(np.sign(earlier.votes))) if earlier else _Posture(clock, box)
        )
        return self._open[subject]


def _belief(label: Label | None) -> float:
    """From 0 to 1: whether something with this label can be a person on the floor."""
    if label is None:
        return 1.0
    is_other = group_of(label.name) in ("animal", "bag") or label.name in ("car", "bus", "truck", "train")
    return 0.1 if is_other or label.lying is False else 1.0

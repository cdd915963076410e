"""Links boxes into tracks, after ByteTrack (Zhang et al., 2022). Pixels and seconds throughout.

Each frame, a Kalman filter predicts every track, and the point tracks in its box correct its velocity. In
frames that the detector has looked at, strong boxes are assigned first, and weak ones to the tracks that are
left. A track is tentative until it has shown itself to be a subject, and lost while it has no box.
"""

import math
from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np

from oddwatch.compiled import kernel
from oddwatch.features.detect.detections import ANIMAL, PERSON, RECOGNISABLE, Detections
from oddwatch.features.flow.field import Flow
from oddwatch.features.geometry import Corners, area, extent, overlap
from oddwatch.features.track.assignment import best_pairs
from oddwatch.features.track.kalman import BoxFilter
from oddwatch.state import State

STRONG = 0.4
"""The score from which a box can start a track."""
PIECE = 0.3
"""The least seconds between the points of a track that the dictionary codes."""
NEVER = -1e9

_SURE = 0.65  # the score of a box that is beyond doubt
_DOUBTFUL = 0.25  # the score at which a track has no confidence
_TRAVEL = 0.5  # own sizes that confirm a track whose boxes prove nothing
_LOST = (0.5, 3.0)  # seconds for which a track is kept without a box: if tentative, and if confirmed
_COASTING = 0.5  # seconds for which a track without a box is still reported
_MEMORY = 1.5  # seconds over which scores are averaged
_FADING = 0.9  # of its score, for each look at which a track has no box and is not hidden
_CROSSED_ERROR = 2.5  # times the usual error of a box
_ALIVE = 0.6  # the chance of being a person or an animal, from which a subject is taken for one
_SWERVE = 0.35  # own sizes a second: the deviation of the step of someone who has changed course
_GATE = 3.5  # deviations from the prediction beyond which a box that does not overlap it is another
_FARTHEST = 0.35  # own sizes: the most that deviation can be while a track is lost
_CROSSING = 0.25  # share of its box that another covers, from which they may be mistaken for each other
_SETTLE = (
    4.0,
    45.0,
    1800.0,
)  # seconds without motion that end a track: tentative, of a thing, and of someone
_EDGE = 2  # pixels; a box this near the picture's edge may be cut off by it


class _Sighting(NamedTuple):
    """One row of `Detections`, and what else is known of its box."""

    box: Corners
    score: float
    categories: list[float]
    lying: float
    look: list[float]
    moving: bool

    def added_to(self, evidence: float) -> float:
        """Two sure boxes prove someone. A thing must also go somewhere, or it may be scenery."""
        someone = _is_alive(self.categories) and (self.moving or extent(self.box) > RECOGNISABLE)
        return min(max(evidence + 3 * (self.score - 0.5), -0.4), 1 if someone else 0.5)


@dataclass(slots=True, eq=False)
class Track:
    filter: BoxFilter
    origin: Corners
    last: Corners
    """The first and the latest box that it was given."""
    score: float
    categories: list[float]
    lying: float
    look: list[float]
    """These four are averages of what the detector said."""
    evidence: float
    """With how far it has gone, this must come to 1 for it to be confirmed."""
    usual_size: float
    """Its longer side over the last few seconds, which part of it being hidden hardly changes."""
    born: float
    seen: float
    """The clock when it last had a box."""
    hits: int = 1
    missed: bool = False
    """Whether it had none at the last look."""
    crossed: float = NEVER
    """The clock when another last covered part of it."""
    moved: float = NEVER
    """The clock when it last moved. If it is tentative, that is when it got farther than its `reach`."""
    reach: float = 0.0
    """The farthest that it has been from its origin."""
    piece: float = NEVER
    """The clock at its latest point for the dictionary."""
    id: int = 0
    """0 while it is tentative."""

    @classmethod
    def of(cls, seen: _Sighting, clock: float) -> "Track":
        said = (seen.score, seen.categories, seen.lying, seen.look, seen.added_to(0), extent(seen.box))
        return cls(BoxFilter.of(seen.box), seen.box, seen.box, *said, born=clock, seen=clock, moved=clock)

    @property
    def confidence(self) -> float:
        """From 0 to 1: how surely it is one subject."""
        sure = _SURE * min((self.usual_size + 3) / 15, 1)  # a few pixels never get a high score
        scored = min(max(self.score - _DOUBTFUL, 0) / max(sure - _DOUBTFUL, 0.1), 1)
        # Something small that has gone nowhere may be a leaf, whatever it looks like.
        gone = max(self.reach / self.usual_size, (1.4 * self.usual_size / RECOGNISABLE) ** 2)
        return scored * min(0.55 + 0.45 * gone, 1) if self.id else 0.0

    @property
    def is_alive(self) -> bool:
        """Whether it looks like a person or an animal."""
        return _is_alive(self.categories)

    def is_in_view(self, clock: float) -> bool:
        return not self.missed or clock - self.seen < _COASTING


class Tracker:
    """`size` is the picture's width and height."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        self.tracks: list[Track] = []
        self.next_id = 1

    def predict(self, flow: Flow, clock: float, seconds: float) -> None:
        """Move the tracks on to a frame that comes `seconds` after the last."""
        for track in self.tracks:
            track.filter.predict(seconds)
        self._note_crossings(clock)
        self._follow_points(
            [track for track in self.tracks if not track.missed and track.crossed < clock], flow
        )

    def correct(
        self, found: Detections, looks: np.ndarray, moving: np.ndarray, flow: Flow, clock: float
    ) -> None:
        """Take the boxes of the present frame, with the `appearances` of each and whether it is `moving`."""
        columns = (*vars(found).values(), looks, moving)
        sightings = [_Sighting(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]
        owners = self._assign(found, looks, clock)
        for index, track in enumerate(self.tracks):
            track.missed = index not in owners
            if index in owners:
                self._take(track, sightings[owners[index]], clock)
            elif track.crossed < clock:  # it should have been seen
                track.score *= _FADING
        free = (seen for index, seen in enumerate(sightings) if index not in owners.values())
        new = [Track.of(seen, clock) for seen in free if seen.score >= STRONG]
        self._follow_points(new, flow)
        self.tracks = [track for track in self.tracks if self._is_kept(track, clock)] + new

    def end_still(self, clock: float) -> list[Corners]:
        """End the tracks that have been still for so long that they are scenery, and return their boxes."""
        still = [t for t in self.tracks if clock - t.moved > _SETTLE[bool(t.id) * (1 + t.is_alive)]]
        # Someone who lies still may be there for hours, and matters most.
        still = [t for t in still if not (t.id and t.lying > 0.5 and t.categories[PERSON] > 0.3)]
        self.tracks = [track for track in self.tracks if track not in still]
        return [track.filter.box for track in still if not track.missed]

    def end_all(self) -> None:
        self.tracks = []

    def end_within(self, box: Corners) -> None:
        self.tracks = [t for t in self.tracks if overlap(t.filter.box, box) < 0.5 * area(t.filter.box)]

    def travel(self, track: Track) -> float:
        """How far it is from where it began. Opposite sides must agree, or it has only changed its shape."""
        moves = [now - then for now, then in zip(track.filter.box, track.origin, strict=True)]
        cut = self.cut_off(track.origin)
        shifts = []
        for near, far in ((0, 2), (1, 3)):
            if cut[near] != cut[far]:  # it is entering, and only one side is its own
                shifts.append(moves[far] if cut[near] else moves[near])
            else:
                shifts.append(min(moves[near], moves[far], key=abs) * (moves[near] * moves[far] > 0))
        return math.hypot(*shifts)

    def new_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    def cut_off(self, box: Corners) -> tuple[bool, bool, bool, bool]:
        """Which sides of a box touch the picture's edge."""
        width, height = self.size
        return box[0] < _EDGE, box[1] < _EDGE, box[2] > width - _EDGE, box[3] > height - _EDGE

    def state(self) -> State:
        return {"tracks": [asdict(track) for track in self.tracks]}

    def restore(self, state: State) -> None:
        self.tracks = [Track(**track | {"filter": BoxFilter(**track["filter"])}) for track in state["tracks"]]

    def _assign(self, found: Detections, looks: np.ndarray, clock: float) -> dict[int, int]:
        """The index of the box of each track that has one."""
        tracks, strong, boxes = self.tracks, found.scores >= STRONG, np.ascontiguousarray(found.boxes)
        known = np.array([track.look for track in tracks], np.float32).reshape(-1, 1, looks.shape[1])
        likeness = 0.3 + 0.7 * np.exp(-0.5 * ((known - looks) ** 2).sum(axis=2))
        ratios = (boxes[:, 2:] - boxes[:, :2]).max(axis=1) / np.array([t.usual_size for t in tracks])[:, None]
        table, missed = _table([t.filter for t in tracks]), np.array([t.missed for t in tracks], bool)
        # A lost track must not reach for whoever is next to turn up.
        table[missed, 4] = np.minimum(table[missed, 4], _FARTHEST * table[missed, 2:4].max(axis=1) + 1)
        gains = _affinities(table, boxes)
        gains *= likeness * np.minimum(ratios, 1 / ratios) ** 2
        confirmed = np.array([track.id > 0 for track in tracks], bool)
        recent = confirmed & np.array([not t.missed or clock - t.seen < 1 for t in tracks], bool)
        owners: dict[int, int] = {}
        free_tracks, free_boxes = np.ones(len(tracks), bool), np.ones(len(boxes), bool)

        def assign(gains: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> list[tuple[int, int]]:
            pairs = best_pairs(gains * (rows & free_tracks)[:, None] * (columns & free_boxes))
            for row, column in pairs:
                owners[row], free_tracks[row], free_boxes[column] = column, False, False
            return pairs

        # Someone who stops or turns sharply is near their last box, and not near the prediction.
        stopped = [BoxFilter.of(track.last) for track in tracks]
        for box, track in zip(stopped, tracks, strict=True):
            box.position_variance = (_SWERVE * min(clock - track.seen, 1)) ** 2
        near = 0.6 * _affinities(_table(stopped), boxes) * likeness * (likeness > 0.6)
        near[~recent | np.array([any(self.cut_off(t.filter.box)[::2]) for t in tracks], bool)] = (
            0  # it has left
        )
        for row, column in assign(np.maximum(gains, near), confirmed, strong):
            if near[row, column] > gains[row, column]:
                tracks[row].filter.swerve(tracks[row].last, boxes[column].tolist(), clock - tracks[row].seen)
        assign(gains, recent, ~strong)
        assign(gains, ~confirmed, free_boxes.copy())
        return owners

    def _take(self, track: Track, seen: _Sighting, clock: float) -> None:
        box, seconds, crossed = seen.box, clock - track.seen, track.crossed == clock
        # Where two overlap, a box may hold parts of both.
        track.filter.see_box(
            box, max(_SURE / seen.score, 1) ** 2 * (_CROSSED_ERROR if crossed else 1), seconds
        )
        track.hits, track.seen, track.last = track.hits + 1, clock, box
        rate = max(1 - math.exp(-seconds / _MEMORY), 1 / track.hits)
        track.score += rate * (seen.score - track.score)
        track.look = track.look if crossed else _towards(track.look, seen.look, rate)
        growth = extent(box) - track.usual_size
        track.usual_size += (1 if growth > 0 else 0.25) * rate * growth
        track.lying += min(3 * rate, 1) * (seen.lying - track.lying)
        rate = max(rate / 3, 1 / track.hits) * min(seen.score / _SURE, 1)
        track.categories = _towards(track.categories, seen.categories, rate)
        if clock - track.piece >= PIECE:
            track.piece = clock
        if (travel := self.travel(track)) > track.reach + 1:
            track.moved, track.reach = clock, travel
        if track.id:
            track.moved = clock if seen.moving else track.moved
            return
        track.evidence = seen.added_to(track.evidence)
        proven = track.evidence + travel / (_TRAVEL * track.filter.size + 3) >= 1
        # An arm and a leg come round the picture's edge before their owner does.
        if proven and (track.hits > 2 or not any(self.cut_off(box))) and not self._is_part(track):
            track.id = self.new_id()

    def _is_part(self, track: Track) -> bool:
        """Whether it lies within a larger subject, as an arm or a bag does."""
        box, others = track.last, (t.filter.box for t in self.tracks if t is not track and not t.missed)
        # The larger the other, the less of it need be inside.
        return any(
            overlap(box, other) / area(box) > max(0.9 * area(box) / area(other), 0.5) for other in others
        )

    def _is_kept(self, track: Track, clock: float) -> bool:
        left, top, right, bottom = self.cut_off(track.filter.box)
        vx, vy = track.filter.vx / track.filter.size, track.filter.vy / track.filter.size
        leaving = max(-vx * left, -vy * top, vx * right, vy * bottom) > 0.1
        if leaving and track.missed:
            return False  # or it would take over whoever enters there
        return not track.missed or clock - track.seen < _LOST[bool(track.id)]

    def _follow_points(self, tracks: list[Track], flow: Flow) -> None:
        if tracks and len(flow.x):
            sums = _sum_points(
                _table([track.filter for track in tracks]), flow.x, flow.y, flow.velocity, flow.trust
            )
            for track, (weight, vx, vy) in zip(tracks, sums.tolist(), strict=True):
                if weight > 0.3:
                    # A few points on a large subject may be only its arm.
                    box = track.filter
                    box.see_velocity(
                        vx / weight, vy / weight, 0.2 + (0.3 + box.width * box.height / 1500) / weight
                    )

    def _note_crossings(self, clock: float) -> None:
        tracks = [track for track in self.tracks if track.id]
        boxes = [track.filter.box for track in tracks]
        for i, box in enumerate(boxes):
            for j in range(i):
                if shared := overlap(box, boxes[j]):
                    for k in (i, j):
                        if shared > _CROSSING * area(boxes[k]):
                            tracks[k].crossed = clock


def _is_alive(categories: list[float]) -> bool:
    return categories[PERSON] + categories[ANIMAL] > _ALIVE


def _towards(values: list[float], targets: list[float], rate: float) -> list[float]:
    return [value + rate * (target - value) for value, target in zip(values, targets, strict=True)]


def _table(filters: list[BoxFilter]) -> np.ndarray:
    rows = [(f.x, f.y, f.width, f.height, f.deviation, f.vx, f.vy, f.velocity_variance) for f in filters]
    return np.array(rows, np.float32).reshape(-1, 8)


@kernel
def _affinities(tracks: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(tracks, boxes): their intersection over union, plus the likelihood of the box's place and size.

    The likelihood links what is small or fast, and so does not overlap its prediction.
    """
    gains = np.zeros((len(tracks), len(boxes)))
    for i in range(len(tracks)):
        x, y, width, height, deviation = tracks[i, 0], tracks[i, 1], tracks[i, 2], tracks[i, 3], tracks[i, 4]
        for j in range(len(boxes)):
            left, top, right, bottom = boxes[j, 0], boxes[j, 1], boxes[j, 2], boxes[j, 3]
            across = max(min(x + width / 2, right) - max(x - width / 2, left), 0)
            shared = across * max(min(y + height / 2, bottom) - max(y - height / 2, top), 0)
            iou = shared / (width * height + (right - left) * (bottom - top) - shared)
            apart = (((left + right) / 2 - x) ** 2 + 2 * ((top + bottom) / 2 - y) ** 2) / deviation**2
            apart += (math.log(max(right - left, bottom - top) / max(width, height)) / 0.2) ** 2
            if iou > 0.2 or apart < _GATE**2:
                gains[i, j] = iou + math.exp(-apart / 8) * min(0.2 * max(width, height) / deviation, 1)
    return gains


@kernel
def _sum_points(
    tracks: np.ndarray, xs: np.ndarray, ys: np.ndarray, velocity: np.ndarray, trust: np.ndarray
) -> np.ndarray:
    """For each track: the weight of the points in its box, and their weighted velocities.

    Points that disagree with its velocity are more likely on someone who passes, and count less.
    """
    sums = np.zeros((len(tracks), 3))
    for i in range(len(tracks)):
        x, y, width, height, vx, vy = (
            tracks[i, 0],
            tracks[i, 1],
            tracks[i, 2],
            tracks[i, 3],
            tracks[i, 5],
            tracks[i, 6],
        )
        slack = 4 * (tracks[i, 7] + 0.05) * max(width, height) ** 2
        for j in range(len(xs)):
            if abs(xs[j] - x) < width / 2 + 1 and abs(ys[j] - y) < height / 2 + 1:
                weight = trust[j] * math.exp(
                    -((velocity[j, 0] - vx) ** 2 + (velocity[j, 1] - vy) ** 2) / slack
                )
                sums[i, 0] += weight
                sums[i, 1] += weight * velocity[j, 0]
                sums[i, 2] += weight * velocity[j, 1]
    return sums

"""Things that a subject leaves behind or takes away. Pixels and seconds throughout."""

from dataclasses import asdict, dataclass

from oddwatch.features.blobs import Blob
from oddwatch.features.geometry import Corners, area, extent, gaps, grown, overlap
from oddwatch.features.tracker import Track, Tracker
from oddwatch.state import State

_SIZES = (0.15, 0.8)  # of the author's height: what someone can carry, and is not litter
_RECENT = 6.0  # seconds for which a subject can be the author of a change where it was
_SETTLING = 2.0  # seconds to wait for someone to walk off from a vacated spot
_NEW_SCENERY = 60.0  # seconds for which what was taken into the background is not missed
_SHOWN = {"left": 300.0, "taken": 8.0}  # seconds for which a change is followed


@dataclass(slots=True)
class Change:
    kind: str
    """ "left" or "taken"."""
    box: Corners
    author: int
    found: float
    id: int = 0
    """0 while it may still prove to be nothing."""
    alone: float = 0.0
    """Seconds for which no one has stood by it."""
    next_piece: float = 0.0


@dataclass(slots=True)
class _Visitor:
    """Where a subject has lately been."""

    origin: Corners
    boxes: list[tuple[float, Corners]]


class ChangeFinder:
    def __init__(self) -> None:
        self.changes: list[Change] = []
        self._visitors: dict[int, _Visitor] = {}
        self._absorbed: list[tuple[float, Corners]] = []

    def update(self, tracker: Tracker, vacated: list[Blob], clock: float, seconds: float) -> None:
        """`vacated` are the spots where something has just gone from the background."""
        subjects = [track for track in tracker.tracks if track.id]
        self._remember(subjects, clock)
        for blob in vacated:
            self._vacate(blob, clock)
        self.changes = [change for change in self.changes if clock - change.found < _SHOWN[change.kind]]
        for change in list(self.changes):
            if not change.id and clock - change.found >= _SETTLING:
                if self._walked_off(change.box):
                    self.changes.remove(change)
                else:
                    change.id = tracker.new_id()
            if not any(_attends(track, change) for track in subjects):
                change.alone += seconds

    def settle(self, track: Track, tracker: Tracker, clock: float) -> None:
        """Take note that a still blob has become part of the background. Someone may have left it there."""
        self._absorbed.append((clock, track.box))
        solid = track.in_front and track.fill > 0.45 and not any(tracker.cut_off(track.box))
        if (
            not track.id
            and solid
            and track.parent in self._visitors
            and self._could_carry(track.parent, track.box)
        ):
            self.changes.append(Change("left", track.box, track.parent, clock, tracker.new_id()))

    def state(self) -> State:
        return {
            "changes": [asdict(change) for change in self.changes],
            "visitors": {str(subject): asdict(visitor) for subject, visitor in self._visitors.items()},
            "absorbed": self._absorbed,
        }

    def restore(self, state: State) -> None:
        self.changes = [Change(**change) for change in state["changes"]]
        self._visitors = {int(subject): _Visitor(**visitor) for subject, visitor in state["visitors"].items()}
        self._absorbed = list(state["absorbed"])

    def _remember(self, subjects: list[Track], clock: float) -> None:
        for track in subjects:
            boxes = self._visitors.setdefault(track.id, _Visitor(track.origin, [])).boxes
            boxes.append((clock, track.box))
            while clock - boxes[0][0] > _RECENT:
                del boxes[0]
        self._visitors = {k: v for k, v in self._visitors.items() if clock - v.boxes[-1][0] < _RECENT}
        while self._absorbed and clock - self._absorbed[0][0] > _NEW_SCENERY:
            del self._absorbed[0]

    def _vacate(self, blob: Blob, clock: float) -> None:
        if gone := [change for change in self.changes if _coincide(change.box, blob.box)]:
            self.changes = [change for change in self.changes if change.kind == "taken" or change not in gone]
            return
        if blob.lost < 0.4 or blob.area < 0.4 * area(blob.box):
            return
        if any(_coincide(box, blob.box) for _, box in self._absorbed):
            return
        for subject, visitor in self._visitors.items():
            touched = any(overlap(box, blob.box) > 0.5 * area(blob.box) for _, box in visitor.boxes)
            if touched and self._could_carry(subject, blob.box):
                self.changes.append(Change("taken", blob.box, subject, clock))
                return

    def _could_carry(self, subject: int, thing: Corners) -> bool:
        heights = sorted(box[3] - box[1] for _, box in self._visitors[subject].boxes)
        return _SIZES[0] < extent(thing) / heights[len(heights) // 2] < _SIZES[1] and extent(thing) >= 8

    def _walked_off(self, spot: Corners) -> bool:
        """Whether what stood on `spot` was itself a subject, which set out from there."""
        return any(overlap(grown(visitor.origin, 4), spot) for visitor in self._visitors.values())


def _coincide(a: Corners, b: Corners) -> bool:
    return overlap(a, b) > 0.3 * min(area(a), area(b))


def _attends(track: Track, change: Change) -> bool:
    """Its author near it, or anyone who stands beside it. Passers-by do not count."""
    near = max(gaps(track.box, change.box)) < 0.5 * track.height
    return near and (track.id == change.author or track.speed < 0.15 * track.size)

"""Things left or taken: how the scene after a visit differs from the scene before.

Pixels and seconds throughout.
"""

from dataclasses import asdict, dataclass

from oddwatch.features.background import BackgroundModel
from oddwatch.features.blobs import Blob
from oddwatch.features.geometry import Corners, area, extent, gaps, grown, overlap
from oddwatch.features.track import Track
from oddwatch.features.tracker import Tracker
from oddwatch.state import State

_SIZES = (0.17, 0.8)  # of the author's height: what someone can carry, and is not litter
_SMALLEST = 12  # pixels
_OUTLINED = 0.33  # share of its rim that must be an edge, of the one kind
_RECENT = 10.0  # seconds for which a subject can be the author of a change where it was
_PAUSING = 0.45  # own heights a second
_NEW_SCENERY = 120.0  # seconds for which something that came unnoticed is not missed
_RESTLESS = 0.03  # flicker, in log brightness, of leaves and water
_INTERVAL = 1.0  # seconds between looks at the scene
_SHOWN = {"left": 300.0, "taken": 6.0}  # seconds for which a change is followed


@dataclass(slots=True)
class Change:
    kind: str
    """ "left" or "taken"."""
    box: Corners
    author: int
    id: int
    since: float
    """When the author was last there."""
    found: float
    alone: float = 0.0
    """Seconds for which no one has stood by it."""
    next_piece: float = 0.0


@dataclass(slots=True)
class _Visitor:
    """Where a subject has lately been."""

    origin: Corners
    boxes: list[tuple[float, Corners, bool]]
    """Clock, box, and whether it was slow enough to put something down or pick it up."""


class ChangeFinder:
    def __init__(self) -> None:
        self.changes: list[Change] = []
        self._visitors: dict[int, _Visitor] = {}
        self._looked, self._step = 0.0, 1.0
        self._recent: list[tuple[float, Corners]] = []  # changes of any kind

    def update(self, tracker: Tracker, background: BackgroundModel, clock: float, seconds: float) -> None:
        subjects = [track for track in tracker.tracks if track.credence > 0.7]
        self._remember(subjects, clock)
        self._step = seconds
        self.changes = [change for change in self.changes if clock - change.found < _SHOWN[change.kind]]
        for change in self.changes:
            change.alone += seconds * (not any(_attends(track, change) for track in subjects))
        if clock - self._looked >= _INTERVAL:
            self._looked = clock
            for blob in background.lasting_changes(track.box for track in tracker.tracks if track.id):
                if background.flicker(blob.box) < _RESTLESS:
                    self._consider(blob, tracker, clock)
                self._recent.append((clock, blob.box))
            self._recent = [(then, box) for then, box in self._recent[-400:] if clock - then < _NEW_SCENERY]

    def distrust(self, boxes: list[Corners], clock: float) -> None:
        """Something was on the move in these places as the footage began, so they held no scenery."""
        self._recent += [(clock, box) for box in boxes]

    def state(self) -> State:
        return {
            "changes": [asdict(change) for change in self.changes],
            "visitors": {str(subject): asdict(visitor) for subject, visitor in self._visitors.items()},
            "looked": self._looked,
            "recent": self._recent,
        }

    def restore(self, state: State) -> None:
        self.changes, self._looked = [Change(**change) for change in state["changes"]], state["looked"]
        self._recent = list(state["recent"])
        self._visitors = {int(subject): _Visitor(**visitor) for subject, visitor in state["visitors"].items()}

    def _remember(self, subjects: list[Track], clock: float) -> None:
        for track in subjects:
            boxes = self._visitors.setdefault(track.id, _Visitor(track.origin, [])).boxes
            boxes.append(
                (
                    clock,
                    track.box,
                    track.speed < _PAUSING * track.height and track.members == 1 and track.sureness > 0.8,
                )
            )
            while clock - boxes[0][0] > _RECENT:
                del boxes[0]
        self._visitors = {k: v for k, v in self._visitors.items() if clock - v.boxes[-1][0] < _RECENT}

    def _consider(self, blob: Blob, tracker: Tracker, clock: float) -> None:
        box, kind = blob.box, "left" if blob.new > blob.lost else "taken"
        if same := [c for c in self.changes if overlap(c.box, box) > 0.3 * min(area(c.box), area(box))]:
            # Fetched again, or put back.
            self.changes = [change for change in self.changes if change not in same or change.kind == kind]
            return
        clear = max(blob.new, blob.lost) > max(_OUTLINED, 2.5 * min(blob.new, blob.lost))
        thick = min(box[2] - box[0], box[3] - box[1]) > 0.3 * extent(box) and extent(box) >= _SMALLEST
        if not (clear and thick and blob.area > 0.5 * area(blob.core)) or any(tracker.cut_off(box)):
            return
        if any(
            overlap(box, was) > 0.5 * area(box) and (kind == "taken" or area(was) < 3 * area(box))
            for _, was in self._recent
        ):
            return  # it comes and goes
        # What set out from the spot was itself a subject.
        if kind == "taken" and any(overlap(v.origin, box) > 0.3 * area(box) for v in self._visitors.values()):
            return
        passers = sum(any(overlap(was, box) for _, was, _ in v.boxes) for v in self._visitors.values())
        if kind == "taken" and passers > 2:
            return  # in a crowd, what goes is far more often someone who had been standing there
        for subject, visitor in self._visitors.items():
            there = [
                (then, slow)
                for then, was, slow in visitor.boxes
                if overlap(grown(was, 4), box) > 0.3 * area(box)
            ]
            tall = sorted(was[3] - was[1] for _, was, _ in visitor.boxes)[len(visitor.boxes) // 2]
            paused = sum(slow for _, slow in there) >= min(2, 1 / self._step)
            if paused and _SIZES[0] < extent(blob.core) / tall < _SIZES[1]:
                self.changes.append(Change(kind, box, subject, tracker.new_id(), there[-1][0], clock))
                return


def _attends(track: Track, change: Change) -> bool:
    """Its author near it, or anyone who stands beside it. Passers-by do not count."""
    near = max(gaps(track.box, change.box)) < 0.5 * track.height
    return near and (track.id == change.author or track.speed < 0.15 * track.size)

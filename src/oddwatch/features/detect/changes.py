"""Things left or taken: how a place where someone paused differs once they have gone.

The network compares the two pictures both ways round. Pixels and seconds throughout.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from oddwatch.features.detect import network
from oddwatch.features.detect.background import BackgroundModel
from oddwatch.features.detect.detections import PERSON, THING
from oddwatch.features.detect.planes import (
    CONTRAST,
    LogImage,
    Window,
    cell_differences,
    cells_under,
    exposure,
)
from oddwatch.features.detect.windows import tiles_round
from oddwatch.features.geometry import Corners, area, extent, gaps, grown, overlap, shifted
from oddwatch.features.track.tracker import Track, Tracker
from oddwatch.state import State

_SIZES = (0.17, 0.8)  # of the author's height: what someone can carry, and is not litter
_SMALLEST = 10  # pixels
_PAUSING = 0.3  # own heights a second
_REACH = 0.25  # own heights from a subject's box within which it can put a thing down
_WAIT = 15.0  # seconds after the author has gone in which the place may come clear
_SETTLED = 0.2  # share of the time in which a place may differ with no one there
_LEAST_SCORE = 0.3  # of a box, times its chance of being a thing and not someone who stood there
_MOST_PAUSES = 16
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
class _Pause:
    author: int
    box: Corners
    height: float
    last: float
    """When the author was last there."""
    window: Window
    scene: LogImage
    """The background in `window` as the author came."""


class ChangeFinder:
    def __init__(self) -> None:
        self.changes: list[Change] = []
        self._pauses: list[_Pause] = []

    def update(
        self, tracker: Tracker, picture: LogImage, background: BackgroundModel, clock: float, seconds: float
    ) -> list[Change]:
        """Follow the subjects to the next look, and return the changes that are new."""
        subjects = [track for track in tracker.tracks if track.id and track.is_in_view(clock)]
        for track in subjects:
            slow = track.filter.speed < _PAUSING * track.usual_size and clock - track.born > 1
            if slow and not track.missed and track.categories[PERSON] > 0.2:
                self._note_pause(track, background.scene, tracker.size, clock)
        self.changes = [change for change in self.changes if clock - change.found < _SHOWN[change.kind]]
        for change in self.changes:
            change.alone += seconds * (not any(_attends(track, change) for track in subjects))

        new = []
        self._pauses = [pause for pause in self._pauses[-_MOST_PAUSES:] if clock - pause.last < _WAIT]
        for pause in list(self._pauses):
            blocking = _blocking(pause, tracker.tracks)
            if any(track.id == pause.author for track in blocking):
                pause.last = clock
            elif not blocking:
                found = _compare(pause, picture, background)
                if not found or any(tracker.cut_off(found[1])):
                    self._pauses.remove(pause)
                elif _is_at_rest(found[1], tracker, background):  # or it is looked at again
                    self._pauses.remove(pause)
                    new += self._accept(pause, *found, tracker, clock)
        return new

    def state(self) -> State:
        return {"changes": [asdict(c) for c in self.changes], "pauses": [asdict(p) for p in self._pauses]}

    def restore(self, state: State) -> None:
        self.changes = [Change(**change) for change in state["changes"]]
        self._pauses = [_Pause(**pause | {"scene": LogImage(**pause["scene"])}) for pause in state["pauses"]]

    def _note_pause(self, track: Track, scene: LogImage, size: tuple[int, int], clock: float) -> None:
        box, height = track.filter.box, track.usual_size
        for pause in self._pauses:
            if pause.author == track.id and overlap(pause.box, box) > 0.5 * area(box):
                pause.height = max(pause.height, height)
                return
        window = tiles_round(grown(box, 0.6 * height + 8), size)
        self._pauses.append(_Pause(track.id, box, height, clock, window, scene.cropped(window).copy()))

    def _accept(self, pause: _Pause, kind: str, box: Corners, tracker: Tracker, clock: float) -> list[Change]:
        if same := [c for c in self.changes if overlap(c.box, box) > 0.3 * min(area(c.box), area(box))]:
            # Fetched again, or put back.
            self.changes = [change for change in self.changes if change not in same or change.kind == kind]
            return []
        self.changes.append(Change(kind, box, pause.author, tracker.new_id(), pause.last, clock))
        return self.changes[-1:]


def _compare(pause: _Pause, picture: LogImage, background: BackgroundModel) -> tuple[str, Corners] | None:
    """The kind and the box of the surest thing within reach that has come or gone."""
    now, then = picture.cropped(pause.window).copy(), pause.scene
    then.level += exposure(now.level, then.level)
    reach = shifted(grown(pause.box, _REACH * pause.height), -pause.window[0], -pause.window[1])
    if np.count_nonzero(cell_differences(now, then)[cells_under(reach)] > 2 * CONTRAST) < 3:
        return None
    candidates = []
    for kind, (with_it, without) in {"left": (now, then), "taken": (then, now)}.items():
        found = network.detect(with_it, without, with_it.level, [network.whole(now)])
        found = found[found.scores * found.categories[:, THING] >= _LEAST_SCORE]
        for box, score in zip(found.boxes.tolist(), found.scores.tolist(), strict=True):
            portable = max(_SIZES[0] * pause.height, _SMALLEST) < extent(box) < _SIZES[1] * pause.height
            near, box = overlap(reach, box) > 0.3 * area(box), shifted(box, *pause.window[:2])
            if portable and near and background.unsettled([box])[0] < _SETTLED:
                candidates.append((score, kind, box))
    return max(candidates)[1:] if candidates else None


def _is_at_rest(box: Corners, tracker: Tracker, background: BackgroundModel) -> bool:
    passing = (t.filter.box for t in tracker.tracks if t.id and t.filter.speed > _PAUSING * t.filter.size)
    return not (any(overlap(box, other) for other in passing) or background.moving([box])[0])


def _blocking(pause: _Pause, tracks: Sequence[Track]) -> list[Track]:
    """The subjects that hide the place. A small one may be the thing, even if it has its author's track."""
    place, least = grown(pause.box, 0.1 * pause.height), _SIZES[1] * pause.height
    return [t for t in tracks if t.id and overlap(place, t.filter.box) and t.filter.size > least]


def _attends(track: Track, change: Change) -> bool:
    """Its author near it, or anyone who stands beside it. Passers-by do not count."""
    box = track.filter
    near = max(gaps(box.box, change.box)) < 0.5 * box.height
    stands = box.speed < 0.15 * box.size and track.categories[PERSON] > 0.5 and track.confidence > 0.7
    return near and (track.id == change.author or stands)

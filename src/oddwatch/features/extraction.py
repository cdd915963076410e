"""From observations to tracks: the half of the default method that needs the pictures."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from oddwatch.errors import OddwatchError
from oddwatch.events.results import Background, Condition, Update
from oddwatch.features import tracks
from oddwatch.features.camera.motion import STILL, move
from oddwatch.features.camera.views import ViewTracker
from oddwatch.features.detect.background import BackgroundModel
from oddwatch.features.detect.detections import SubjectDetector
from oddwatch.features.detect.planes import LogImage
from oddwatch.features.flow.describer import BULK, TRAVEL, TRUST
from oddwatch.features.flow.field import Flow
from oddwatch.features.geometry import window
from oddwatch.features.observer import Observation
from oddwatch.features.subjects import SubjectFinder
from oddwatch.features.tables import columns_of, from_columns
from oddwatch.features.track.rows import frame_rows
from oddwatch.features.track.visits import VisitLog
from oddwatch.features.tracks import Tracks, shown_boxes
from oddwatch.state import State

_BRIDGED = 2.5  # seconds of unwatchable picture through which subjects are followed
_AHEAD = 20.0  # seconds of footage from which a new background is taken, where there is time to wait
_SAMPLES = 11  # of its frames
_BACKGROUND_EVERY = (10.0, 600.0)  # least and most seconds between stored backgrounds
_BUSY_BACKGROUND = 60.0  # seconds between them where the view is never empty


class Extractor(Protocol):
    """A user's own measures of a subject, which join its descriptor."""

    name: str
    """The cue of an event that these measures explain best."""
    reason: str

    def extract(self, crop: np.ndarray) -> Sequence[float]:
        """From the grey uint8 picture of a subject, values in which a difference of 1 is just unusual."""
        ...


def feature_widths(extractors: Sequence[Extractor]) -> dict[str, int]:
    """How many values each gives, by name."""
    return {
        extractor.name: len(extractor.extract(np.full((16, 16), 128, np.uint8))) for extractor in extractors
    }


@dataclass
class _Placed:
    """An observation whose view is known."""

    seen: Observation
    start: float
    frames: np.ndarray
    """Its one row of `FRAME`."""
    breaks: bool
    """Whether no subject can be followed into it."""
    watched: bool
    view: int
    drift: np.ndarray | None


class TrackExtractor:
    """Takes one camera's observations in order.

    Args:
        size: Width and height of the analysed pictures.
        extractors: The user's own.
        detector: The user's own, in place of the network.
    """

    def __init__(
        self,
        size: tuple[int, int],
        extractors: Sequence[Extractor] = (),
        detector: SubjectDetector | None = None,
    ) -> None:
        self.finder = SubjectFinder(size, detector)
        self.views = ViewTracker()
        self._size = size
        self._extractors = list(extractors)
        self._widths = feature_widths(extractors)
        self._visits = VisitLog()
        self._place = _Place()
        self._waiting: deque[_Placed] = deque()

    def take(
        self,
        seen: Observation,
        condition: Condition,
        jumped: bool,
        start: float,
        patient: bool,
        update: Update,
    ) -> Iterator[Tracks]:
        """The tracks of each frame that is due. Finished visits and backgrounds go into `update`.

        If `patient`, the first frames after a break wait, so that later ones can show what is behind whoever
        stands in them.
        """
        placed = self._locate(seen, condition, jumped, start)
        if placed.breaks:
            yield from self.catch_up(update)
            self.interrupt(update)
            self.finder.backgrounds = {
                v: b for v, b in self.finder.backgrounds.items() if v in self.views.views
            }
        self._waiting.append(placed)
        if self.finder.is_open or not patient or seen.clock - self._waiting[0].seen.clock >= _AHEAD:
            yield from self.catch_up(update)

    def catch_up(self, update: Update) -> Iterator[Tracks]:
        """The tracks of the frames that wait."""
        while self._waiting:
            placed = self._waiting[0]
            if placed.watched and not self.finder.is_open:
                self.finder.open(self._samples(), placed.view, placed.seen.clock)
            yield self._track(self._waiting.popleft(), update)

    def interrupt(self, update: Update) -> None:
        """End every visit, because the next picture does not follow the last."""
        self.finder.interrupt()
        self._close_visits(update)
        self._show_background(update)

    def state(self) -> State:
        """What outlasts any visit: the views, their empty scenes, and how many subjects there have been."""
        return {
            "views": self.views.state(),
            "scenes": {str(view): vars(model.scene) for view, model in self.finder.backgrounds.items()},
            "next_id": self.finder.tracker.next_id,
            "place": vars(self._place),
            "visits": self._visits.state(),
        }

    def checkpoint(self) -> State:
        waiting = [vars(p) | {"seen": p.seen.state(), "frames": columns_of(p.frames)} for p in self._waiting]
        return {"subjects": self.finder.state(), "waiting": waiting}

    def restore(self, state: State, checkpoint: State | None) -> None:
        """Without a `checkpoint`, visits that were going on end at the next frame."""
        self.views.restore(state["views"])
        self.finder.backgrounds = {int(v): BackgroundModel(LogImage(**s)) for v, s in state["scenes"].items()}
        if any(
            (b.scene.level.shape[::-1], b.scene.tint.shape)
            != (self._size, (2, self._size[1] // 2, self._size[0] // 2))
            for b in self.finder.backgrounds.values()
        ):
            raise ValueError("a scene does not fit the view's size")  # the kernels do not check bounds
        self.finder.tracker.next_id, self._place = state["next_id"], _Place(**state["place"])
        self._visits.restore(state["visits"])
        if checkpoint:
            self.finder.restore(checkpoint["subjects"])
            self._waiting = deque(
                _Placed(
                    **p
                    | {
                        "seen": Observation.from_state(p["seen"]),
                        "frames": from_columns(p["frames"], tracks.FRAME),
                    }
                )
                for p in checkpoint["waiting"]
            )

    def _locate(self, seen: Observation, condition: Condition, jumped: bool, start: float) -> _Placed:
        place, follows = self._place, seen.follows and not jumped
        view = self.views.update(
            seen.thumbnail, seen.cuboids.camera, seen.clock - place.clock, follows, condition
        )
        watched = condition in ("ok", "uncompared") and not view.moving
        breaks = (
            not follows
            or view.renewed
            or view.view != place.view
            or (not watched and seen.clock - place.watched > _BRIDGED)
        )
        place.clock, place.view, place.watched = (
            seen.clock,
            view.view,
            seen.clock if watched else place.watched,
        )
        row = (
            seen.clock,
            seen.time,
            seen.step,
            seen.frame,
            *seen.size,
            view.view,
            seen.follows,
            watched,
            view.alarm,
        )
        frames = np.array([(*row, STILL if view.drift is None else view.drift)], tracks.FRAME)
        return _Placed(seen, start, frames, breaks, watched, view.view, view.drift)

    def _samples(self) -> list[LogImage]:
        watched = [placed for placed in self._waiting if placed.watched]
        chosen = np.linspace(
            0, len(watched) - 1, min(_SAMPLES, len(watched) - 1 + len(watched) % 2), dtype=int
        )
        first = LogImage.of(*self._steadied(watched[0], None))
        return [first, *(LogImage.of(*self._steadied(watched[index], first)) for index in chosen[1:])]

    def _track(self, placed: _Placed, update: Update) -> Tracks:
        seen = placed.seen
        points, clusters = np.zeros(0, tracks.POINT), np.zeros(0, tracks.CLUSTER)
        features = {name: np.zeros((0, width), np.float32) for name, width in self._widths.items()}
        if placed.watched:
            grey, chroma = self._steadied(placed, self.finder.backgrounds[placed.view].scene)
            flow = self._flow(placed)
            self.finder.update(grey, chroma, flow, placed.view, seen.clock)
            camera_moved = seen.cuboids.camera.tolist() != STILL.tolist()
            points, clusters = frame_rows(self.finder, flow, seen.clock, camera_moved)
            features = self._measure(points, grey)
            self._log(points, grey, placed, update)
        return Tracks(seen.source, placed.start, placed.frames, points, clusters, features)

    def _steadied(self, placed: _Placed, unseen: LogImage | None) -> tuple[np.ndarray, np.ndarray]:
        """The grey and the chroma, laid over their view. Where they do not reach, they show `unseen`."""
        grey, chroma = placed.seen.grey, placed.seen.chroma
        assert grey is not None and chroma is not None
        if placed.drift is None:
            return grey, chroma
        canvases = (unseen.grey(), unseen.chroma()) if unseen else (grey.copy(), chroma.copy())
        for plane, canvas in zip((grey, *chroma), (canvases[0], *canvases[1]), strict=True):
            drift = placed.drift * np.array([1, 1, len(plane)], np.float32)
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            cv2.warpAffine(plane, drift, plane.shape[::-1], canvas, flags, cv2.BORDER_TRANSPARENT)
        return canvases

    def _flow(self, placed: _Placed) -> Flow:
        cuboids, height = placed.seen.cuboids, self._size[1]
        places = cuboids.points * np.array(self._size, np.float32)
        if placed.drift is not None:
            places = move(
                places, cv2.invertAffineTransform(placed.drift * np.array([1, 1, height], np.float32))
            )
        (x, y), traits = places.T.copy(), cuboids.traits.T.copy()
        return Flow(x, y, cuboids.velocity * np.float32(height), traits[TRUST], traits[TRAVEL], traits[BULK])

    def _measure(self, points: np.ndarray, grey: np.ndarray) -> dict[str, np.ndarray]:
        features = {name: np.full((len(points), n), np.nan, np.float32) for name, n in self._widths.items()}
        for extractor in self._extractors:
            for index in np.flatnonzero(points["piece"] & points["whole"]):
                values = extractor.extract(grey[window(tuple(points["box"][index] * len(grey) + 0.5))])
                if len(values) != self._widths[extractor.name]:
                    raise OddwatchError(f"the extractor {extractor.name} must always give as many values")
                features[extractor.name][index] = values
        return features

    def _log(self, points: np.ndarray, grey: np.ndarray, placed: _Placed, update: Update) -> None:
        place, (width, height), seen = self._place, self._size, placed.seen
        place.source, place.frame, place.time, place.tracked_view = (
            seen.source,
            seen.frame,
            seen.time,
            placed.view,
        )
        if len(
            due := points[
                [
                    self._visits.is_due(subject, piece, seen)
                    for subject, piece in points[["subject", "piece"]].tolist()
                ]
            ]
        ):
            shown = shown_boxes(due["box"], placed.frames.repeat(len(due)), width / height).tolist()
            for point, box, corners in zip(due, shown, (due["box"] * height).tolist(), strict=True):
                self._visits.add(point, tuple(box), corners, grey, seen)
        self._close_visits(update)

        soonest = _BUSY_BACKGROUND if self.finder.tracker.tracks else _BACKGROUND_EVERY[0]
        if seen.clock - place.shown >= (soonest if place.visited else _BACKGROUND_EVERY[1]):
            self._show_background(update, seen.clock)

    def _close_visits(self, update: Update) -> None:
        alive = {track.id for track in self.finder.tracker.tracks} | {
            c.id for c in self.finder.changes.changes
        }
        ended = self._visits.close_all_but(alive)
        update.subjects += ended
        self._place.visited |= bool(ended)

    def _show_background(self, update: Update, clock: float = -math.inf) -> None:
        place = self._place
        if place.frame >= 0 and (background := self.finder.backgrounds.get(place.tracked_view)):
            grey = background.scene.grey()
            update.backgrounds.append(
                Background(place.source, place.frame, place.time, place.tracked_view, grey)
            )
            place.visited, place.frame = False, -1
        place.shown = clock


@dataclass
class _Place:
    """Where in the footage the extractor is."""

    clock: float = 0.0
    view: int = 0
    watched: float = 0.0
    """The clock at the last picture that could be watched."""
    tracked_view: int = 0
    """With the next three, of the last picture that was tracked."""
    source: str = ""
    frame: int = -1
    time: float = 0.0
    shown: float = -math.inf
    """The clock when a background was last handed out."""
    visited: bool = False
    """Whether a visit has ended since."""

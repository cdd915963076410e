"""From observations to tracks: the half of the default method that needs the pictures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from oddwatch.errors import OddwatchError
from oddwatch.events.results import Background, Condition, Update
from oddwatch.features import tracks
from oddwatch.features.camera import STILL, move
from oddwatch.features.geometry import window
from oddwatch.features.motion import BULK, TRAVEL, TRUST
from oddwatch.features.observer import Observation
from oddwatch.features.rows import frame_rows
from oddwatch.features.subjects import SubjectFinder
from oddwatch.features.tracker import Flow
from oddwatch.features.tracks import Tracks, shown_boxes
from oddwatch.features.view import ViewTracker
from oddwatch.features.visits import VisitLog
from oddwatch.state import State

_BRIDGED = 2.5  # seconds of unwatchable picture through which subjects are followed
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


class TrackExtractor:
    """Takes one camera's observations in order.

    Args:
        size: Width and height of the analysed pictures.
        extractors: The user's own.
    """

    def __init__(self, size: tuple[int, int], extractors: Sequence[Extractor] = ()) -> None:
        self.finder = SubjectFinder(size)
        self.views = ViewTracker()
        self._extractors = list(extractors)
        self._widths = feature_widths(extractors)
        self._visits = VisitLog()
        self._place = _Place()

    def take(
        self, seen: Observation, condition: Condition, jumped: bool, start: float, update: Update
    ) -> Tracks:
        """The tracks of one frame. Finished visits and backgrounds go into `update`."""
        place, follows = self._place, seen.follows and not jumped
        view = self.views.update(
            seen.thumbnail, seen.cuboids.camera, seen.clock - place.clock, follows, condition
        )
        watched = condition in ("ok", "uncompared") and not view.moving
        if not follows or view.view != place.view or (not watched and seen.clock - place.watched > _BRIDGED):
            self.interrupt(update)
        if view.view != place.view:
            self.finder.backgrounds = {
                v: b for v, b in self.finder.backgrounds.items() if v in self.views.views
            }
        place.clock, place.view = seen.clock, view.view

        drift = STILL if view.drift is None else view.drift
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
            drift,
        )
        frames = np.array([row], tracks.FRAME)
        points, clusters = np.zeros(0, tracks.POINT), np.zeros(0, tracks.CLUSTER)
        features = {name: np.zeros((0, width), np.float32) for name, width in self._widths.items()}
        if watched:
            grey, flow = self._steadied(seen, view.drift)
            self.finder.update(grey, flow, view.view, seen.clock)
            camera_moved = seen.cuboids.camera.tolist() != STILL.tolist()
            points, clusters = frame_rows(self.finder, flow, seen.clock, camera_moved)
            features = self._measure(points, grey)
            self._log(points, frames, grey, seen, update)
        return Tracks(seen.source, start, frames, points, clusters, features)

    def interrupt(self, update: Update) -> None:
        """End every visit, because the next picture does not follow the last."""
        self.finder.interrupt()
        self._close_visits(update)
        self._show_background(update)
        self._place.shown = -math.inf

    def state(self) -> State:
        return {
            "subjects": self.finder.state(),
            "views": self.views.state(),
            "visits": self._visits.state(),
            "place": vars(self._place),
        }

    def restore(self, state: State) -> None:
        self.finder.restore(state["subjects"])
        self.views.restore(state["views"])
        self._visits.restore(state["visits"])
        self._place = _Place(**state["place"])

    def _steadied(self, seen: Observation, drift: np.ndarray | None) -> tuple[np.ndarray, Flow]:
        """The picture and its point tracks, in the pixels of the view."""
        cuboids, size, grey = seen.cuboids, self.finder.tracker.size, seen.grey
        assert grey is not None
        places = cuboids.points * np.array(size, np.float32)
        if drift is not None:
            pixels = drift * np.array([1, 1, size[1]], np.float32)
            grey = self.finder.steadied(grey, pixels, self._place.view)
            places = move(places, cv2.invertAffineTransform(pixels))
        traits = cuboids.traits
        velocity = cuboids.velocity * np.float32(size[1])
        return grey, Flow(
            places[:, 0], places[:, 1], velocity, traits[:, TRUST], traits[:, TRAVEL], traits[:, BULK]
        )

    def _measure(self, points: np.ndarray, grey: np.ndarray) -> dict[str, np.ndarray]:
        features = {name: np.full((len(points), n), np.nan, np.float32) for name, n in self._widths.items()}
        for extractor in self._extractors:
            for index in np.flatnonzero(points["piece"] & points["whole"]):
                values = extractor.extract(grey[window(tuple(points["box"][index] * len(grey)))])
                if len(values) != self._widths[extractor.name]:
                    raise OddwatchError(f"the extractor {extractor.name} must always give as many values")
                features[extractor.name][index] = values
        return features

    def _log(
        self, points: np.ndarray, frames: np.ndarray, grey: np.ndarray, seen: Observation, update: Update
    ) -> None:
        place, size = self._place, self.finder.tracker.size
        place.watched, place.source, place.frame, place.time = seen.clock, seen.source, seen.frame, seen.time
        if len(pieces := points[points["piece"]]):
            shown = shown_boxes(pieces["box"], frames.repeat(len(pieces)), size[0] / size[1]).tolist()
            for piece, box, corners in zip(pieces, shown, (pieces["box"] * size[1]).tolist(), strict=True):
                self._visits.add(piece, tuple(box), corners, grey, seen)
        self._close_visits(update)

        waited, empty = seen.clock - place.shown, not self.finder.tracker.tracks
        soonest = _BACKGROUND_EVERY[0] if empty else _BUSY_BACKGROUND
        settled = empty or self.finder.is_settled(seen.clock)
        if settled and waited >= (soonest if place.visited else _BACKGROUND_EVERY[1]):
            self._show_background(update)

    def _close_visits(self, update: Update) -> None:
        alive = {track.id for track in self.finder.tracker.tracks} | {
            c.id for c in self.finder.changes.changes
        }
        ended = self._visits.close_all_but(alive)
        update.subjects += ended
        self._place.visited |= bool(ended)

    def _show_background(self, update: Update) -> None:
        place = self._place
        if place.frame >= 0 and place.view in self.finder.backgrounds:
            grey = self.finder.backgrounds[place.view].grey()
            update.backgrounds.append(Background(place.source, place.frame, place.time, place.view, grey))
            place.shown, place.visited, place.frame = place.clock, False, -1


@dataclass
class _Place:
    """Where in the footage the extractor is."""

    clock: float = 0.0
    view: int = 0
    watched: float = 0.0
    """The clock at the last picture that could be watched, which the next three name."""
    source: str = ""
    frame: int = -1
    time: float = 0.0
    shown: float = -math.inf
    """The clock when a background was last handed out."""
    visited: bool = False
    """Whether a visit has ended since."""

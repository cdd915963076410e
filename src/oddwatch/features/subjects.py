"""Follows one camera's subjects: change says where to look, the network looks, and the tracker links."""

from collections.abc import Sequence

import cv2
import numpy as np

from oddwatch.features.detect import network
from oddwatch.features.detect.background import BackgroundModel
from oddwatch.features.detect.changes import ChangeFinder
from oddwatch.features.detect.detections import NOTHING, Detections, SubjectDetector
from oddwatch.features.detect.empty_scene import empty_scene
from oddwatch.features.detect.planes import LogImage, log_level
from oddwatch.features.detect.windows import windows_for
from oddwatch.features.flow.field import Flow
from oddwatch.features.idling import has_changed, thumbnail
from oddwatch.features.track.appearance import appearances
from oddwatch.features.track.tracker import NEVER, Tracker
from oddwatch.state import State

_LOOK = 0.41  # seconds between looks; in between, boxes are carried by the point tracks
_IDLE_LOOK = 1.5  # seconds between looks at an empty scene in which nothing changes
_SCREEN = 0.4  # share of the time in which a place differs with no one there, from which nothing in it counts


class SubjectFinder:
    """Works in the pixels of the camera's view, on pictures that have been steadied.

    Args:
        size: Width and height of those pictures.
        detector: The user's own, in place of the network.
    """

    def __init__(self, size: tuple[int, int], detector: SubjectDetector | None = None) -> None:
        self.tracker = Tracker(size)
        self.changes = ChangeFinder()
        self.backgrounds: dict[int, BackgroundModel] = {}
        """By view."""
        self._detector = detector
        self._before: np.ndarray | None = None
        self._clock, self._looked = 0.0, NEVER
        self._last_look: np.ndarray | None = None

    @property
    def is_open(self) -> bool:
        """False until `open` is called, and again after `interrupt`."""
        return self._before is not None

    def open(self, samples: Sequence[LogImage], view: int, clock: float) -> None:
        """Begin a stretch of footage. `samples` are its first picture, and any later ones that are known."""
        if known := self.backgrounds.get(view):
            known.scene = empty_scene(samples, known.scene)
        else:
            self.backgrounds[view] = BackgroundModel(empty_scene(samples, None))
        self._before, self._clock, self._looked = samples[0].grey(), clock - 0.2, NEVER

    def update(self, grey: np.ndarray, chroma: np.ndarray, flow: Flow, view: int, clock: float) -> None:
        """Take the next picture of the stretch, as `LogImage.of` does."""
        tracker, seconds, self._clock = self.tracker, max(clock - self._clock, 1e-3), clock
        tracker.predict(flow, clock, seconds)
        if self._is_due(grey, clock + seconds / 2):
            self._look(LogImage.of(grey, chroma), self.backgrounds[view], flow, clock)
            self._last_look = thumbnail(grey)
        self._before = grey

    def interrupt(self) -> None:
        """The next picture does not follow the last, so every visit ends."""
        self.tracker.end_all()
        self.changes, self._before = ChangeFinder(), None

    def state(self) -> State:
        return {
            "tracker": self.tracker.state(),
            "changes": self.changes.state(),
            "backgrounds": {str(view): model.state() for view, model in self.backgrounds.items()},
            "before": self._before,
            "last_look": self._last_look,
            "clock": self._clock,
            "looked": self._looked,
        }

    def restore(self, state: State) -> None:
        """After the `backgrounds` have been set."""
        self.tracker.restore(state["tracker"])
        self.changes.restore(state["changes"])
        for view, saved in state["backgrounds"].items():
            self.backgrounds[int(view)].restore(saved)
        self._before, self._clock, self._looked = state["before"], state["clock"], state["looked"]
        self._last_look = state["last_look"]

    def _is_due(self, grey: np.ndarray, clock: float) -> bool:
        """Whether the network should have looked by that clock."""
        waited, tracks = clock - self._looked, self.tracker.tracks
        if tracks or self.changes.changes:
            return waited >= _LOOK or any(not track.id and track.hits < 2 for track in tracks)
        return waited >= _IDLE_LOOK or (waited >= _LOOK and has_changed(thumbnail(grey), self._last_look))

    def _look(self, picture: LogImage, background: BackgroundModel, flow: Flow, clock: float) -> None:
        assert self._before is not None
        tracker, before = self.tracker, log_level(self._before)
        seconds, self._looked = clock - self._looked if self._looked > NEVER else _LOOK, clock
        background.compare(picture, before)
        found = self._detect(picture, background, before, clock)
        found = found[background.unsettled(found.boxes.tolist()) < _SCREEN] if len(found) else found
        if len(found) or tracker.tracks:
            moving = background.moving(found.boxes.tolist())
            tracker.correct(found, appearances(picture, found.boxes), moving, flow, clock)
            for box in tracker.end_still(clock):
                background.absorb(picture, box)
        for change in self.changes.update(tracker, picture, background, clock, seconds):
            background.absorb(picture, change.box)
            tracker.end_within(change.box)
        background.learn(picture, [track.filter.box for track in tracker.tracks], min(seconds, _IDLE_LOOK))

    def _detect(
        self, picture: LogImage, background: BackgroundModel, before: np.ndarray, clock: float
    ) -> Detections:
        expected = [track.filter.box for track in self.tracker.tracks if track.is_in_view(clock)]
        if not expected and not cv2.countNonZero(background.changed):
            return NOTHING
        if self._detector:
            return self._detector(picture.rgb(), background.scene.rgb()).checked()
        return network.detect(picture, background.scene, before, windows_for(background.changed, expected))

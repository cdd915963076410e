"""Finds the subjects in each picture: the background model, the tracker and what they tell each other."""

import cv2
import numpy as np

from oddwatch.features.background import BackgroundModel
from oddwatch.features.changes import ChangeFinder
from oddwatch.features.tracker import Flow, Track, Tracker
from oddwatch.state import State

_OPENING = 2.0  # seconds after a jump, in which a subject may already be standing in view
_STANDING = 0.25  # picture heights; something this tall that stirs in the opening is someone
_CANDIDATE = 12.0  # seconds that a blob has to show itself to be a subject
# Seconds without any movement after which a blob becomes part of the scene.
_SETTLE_OPENING, _SETTLE_SPLIT, _SETTLE_CANDIDATE, _SETTLE_SUBJECT = 1.0, 2.0, 8.0, 45.0
_LONGEST_VISIT = 1800.0  # seconds


class SubjectFinder:
    """Works in the pixels of the camera's view, on pictures that have been steadied.

    Args:
        size: Width and height of those pictures.
    """

    def __init__(self, size: tuple[int, int]) -> None:
        self.tracker = Tracker(size)
        self.changes = ChangeFinder()
        self.backgrounds: dict[int, BackgroundModel] = {}
        """By view."""
        self._clock: float | None = None
        self._opened = 0.0

    def update(self, grey: np.ndarray, flow: Flow, view: int, clock: float) -> None:
        follows = self._clock is not None
        seconds = 0.2 if self._clock is None else max(clock - self._clock, 1e-3)
        self._clock, self._opened = clock, self._opened if follows else clock
        if view not in self.backgrounds:
            self.backgrounds[view] = BackgroundModel(grey)
        background, tracker = self.backgrounds[view], self.tracker

        blobs, vacated = background.compare(grey, seconds, follows)
        tracker.update(blobs, flow, clock, seconds)
        for track in list(tracker.tracks):
            if track.seen == clock:
                self._review(track, background, clock, seconds)
        self.changes.update(tracker, vacated, clock, seconds)

        moving = [t.box for t in tracker.tracks if t.id and t.behaviour.stay < 3]
        waiting = [t.box for t in tracker.tracks if t.id or (clock - t.born < _CANDIDATE and t.fill > 0.25)]
        background.learn(moving, waiting, seconds)

    def is_settled(self, clock: float) -> bool:
        """Whether what the last jump left over has had time to become scenery."""
        return clock - self._opened > _OPENING

    def interrupt(self) -> None:
        """The next picture does not follow the last, so every visit ends."""
        self.tracker.tracks, self.changes, self._clock = [], ChangeFinder(), None

    def steadied(self, grey: np.ndarray, drift: np.ndarray, view: int) -> np.ndarray:
        """A picture laid over its view. `drift` is in pixels. Where it does not reach, nothing has changed."""
        unseen = self.backgrounds[view].grey() if view in self.backgrounds else grey.copy()
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(grey, drift, self.tracker.size, unseen, flags, cv2.BORDER_TRANSPARENT)

    def state(self) -> State:
        return {
            "tracker": self.tracker.state(),
            "changes": self.changes.state(),
            "backgrounds": {str(view): model.state() for view, model in self.backgrounds.items()},
            "clock": self._clock,
            "opened": self._opened,
        }

    def restore(self, state: State) -> None:
        self.tracker.restore(state["tracker"])
        self.changes.restore(state["changes"])
        self.backgrounds = {int(v): BackgroundModel.from_state(s) for v, s in state["backgrounds"].items()}
        self._clock, self._opened = state["clock"], state["opened"]

    def _review(self, track: Track, background: BackgroundModel, clock: float, seconds: float) -> None:
        """Take a blob that goes nowhere for a subject if it must be one, or else in time for scenery."""
        track.behaviour.update(track, clock, seconds)
        opening = track.born - self._opened < _OPENING
        if not track.id and track.steady >= 3 and self._stands(track, opening, clock):
            track.id = self.tracker.new_id()
        if track.id:
            patience = _LONGEST_VISIT if track.behaviour.down else _SETTLE_SUBJECT
        else:
            patience = _SETTLE_OPENING if opening else _SETTLE_SPLIT if track.parent else _SETTLE_CANDIDATE
        if clock - track.stirred > patience or clock - track.born > _LONGEST_VISIT:
            background.absorb(track.box)
            self.tracker.tracks.remove(track)
            self.changes.settle(track, self.tracker, clock)

    def _stands(self, track: Track, opening: bool, clock: float) -> bool:
        if opening and track.height > _STANDING * self.tracker.size[1]:
            return track.stirred == clock and track.points > 0.15 and track.width < track.height
        # One of a group who stays behind is as tall as those who go on, which a bag is not.
        parent = next((other for other in self.tracker.tracks if other.id == track.parent), None)
        return bool(
            track.parent
            and parent
            and track.in_front
            and track.fill > 0.4
            and track.height > 0.8 * parent.height
        )

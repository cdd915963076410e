"""Finds the subjects in each picture: the background model, the tracker and what they tell each other."""

import math

import cv2
import numpy as np

from oddwatch.features.background import SPECK, BackgroundModel
from oddwatch.features.changes import ChangeFinder
from oddwatch.features.geometry import area, gaps
from oddwatch.features.track import Track
from oddwatch.features.tracker import Flow, Tracker
from oddwatch.state import State

_OPENING = 2.0  # seconds after a jump, in which a subject may already be standing in view
_STANDING = 0.25  # picture heights; something this tall that stirs in the opening is someone
_TRAVEL = (12.0, 28.0)  # pixels: the least and most that a blob must travel to be a subject beyond doubt
_INCOHERENT = 4.0  # seconds for which a subject may lose its shape on one spot
_REMNANT = 0.3  # share of a subject's area, below which what stays is only a trace of it
_SPARSE = 0.8  # seconds between frames at which two sightings must do
_LEAST_CREDENCE = 0.45
_RESTLESS = 0.04  # the flicker, in log brightness, at which it must travel twice as far
_FLYING = 7.0  # own sizes a second; faster things are insects, snow or rain near the lens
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
        self._opened, self._step = 0.0, 0.2
        self.is_speckled = False

    def update(self, grey: np.ndarray, flow: Flow, view: int, clock: float) -> None:
        follows = self._clock is not None
        seconds = 0.2 if self._clock is None else max(clock - self._clock, 1e-3)
        self._clock, self._opened = clock, self._opened if follows else clock
        if view not in self.backgrounds:
            self.backgrounds[view] = BackgroundModel(grey)
        background, tracker = self.backgrounds[view], self.tracker

        tall = _STANDING * tracker.size[1]
        standing = [
            t.core for t in tracker.tracks if t.credence > 0.5 or (t.born == self._opened and t.height > tall)
        ]
        blobs = background.compare(grey, seconds, follows, standing)
        self.is_speckled = background.is_speckled
        if seconds > 3 * self._step:  # frames were left out
            for track in tracker.tracks:
                track.hidden = clock
        self._step = seconds
        tracker.update(blobs, flow, clock, seconds)
        for track in list(tracker.tracks):
            if track.seen == clock:
                self._review(track, background, clock, seconds)
        if not self.is_settled(clock):
            self.changes.distrust([track.box for track in tracker.tracks], clock)
        self.changes.update(tracker, background, clock, seconds)

        sure = [t.core for t in tracker.tracks if t.credence > 0.5 and t.fill > 0.25 and not t.swollen]
        # The grain on a thing that stands or creeps must not be learned as the flicker of its place.
        sure += [t.core for t in tracker.tracks if not t.id and _is_solid(t)]
        waiting = [t.box for t in tracker.tracks if t.credence > 0.5 or clock - t.born < _CANDIDATE]
        background.learn(sure, waiting, seconds)

    def may_be_crowd(self, track: Track) -> bool:
        """Whether a blob that is no subject yet is worth measuring the speed of."""
        if _flies(track) or track.flicker > 1.5 * _RESTLESS:
            return False
        return area(track.box) > SPECK or track.steady > 1

    def is_settled(self, clock: float) -> bool:
        """Whether what the last jump left over has had time to become scenery."""
        return clock - self._opened > _OPENING

    def interrupt(self) -> None:
        """The next picture does not follow the last, so every visit ends."""
        self.tracker.tracks, self.changes, self._clock = [], ChangeFinder(), None

    def steadied(self, grey: np.ndarray, drift: np.ndarray, view: int) -> np.ndarray:
        """A picture laid over its view, by a `drift` in pixels. Beyond its reach, nothing changes."""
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
            "step": self._step,
        }

    def restore(self, state: State) -> None:
        self.tracker.restore(state["tracker"])
        self.changes.restore(state["changes"])
        self.backgrounds = {int(v): BackgroundModel.from_state(s) for v, s in state["backgrounds"].items()}
        self._clock, self._opened = state["clock"], state["opened"]
        self._step = state["step"]

    def _review(self, track: Track, background: BackgroundModel, clock: float, seconds: float) -> None:
        """Decide whether a blob is a subject, and whether it has become scenery."""
        if track.born == clock and track.parent:
            self._take_if_lying(track)
        track.behaviour.update(track, clock, seconds)
        track.flicker = background.flicker(track.box)
        opening = track.born - self._opened < _OPENING
        if track.credence < 1 and track.steady >= (1 if seconds > _SPARSE else 2):
            track.credence = max(track.credence, self._credence(track, opening, clock))
            if not track.id and track.credence > _LEAST_CREDENCE:
                track.id = self.tracker.new_id()
        if track.sureness > 0.2 * track.credence or not track.credence:
            track.coherent = clock
        elif (
            min(clock - track.coherent, track.behaviour.stay) > _INCOHERENT
        ):  # it has caught on leaves or a crowd
            track.credence, track.net = 0.0, (0.0, 0.0)
        if track.behaviour.down:
            patience = _LONGEST_VISIT
        elif track.credence > 0.5 and not self._was_put_down(track):
            patience = _SETTLE_SUBJECT
        elif opening and self._could_be_standing(track):
            patience = _SETTLE_CANDIDATE
        else:
            patience = (
                _SETTLE_OPENING
                if opening
                else _SETTLE_SPLIT
                if track.parent or track.id
                else _SETTLE_CANDIDATE
            )
        shrunk = (
            area(track.core) < _REMNANT * track.established
            and track.behaviour.stay > 3
            and not track.behaviour.down
        )
        if shrunk or clock - track.stirred > patience or clock - track.born > _LONGEST_VISIT:
            background.absorb(track.box)
            self.tracker.tracks.remove(track)
        elif track.id and track.credence <= 0.5 and clock - track.born > 2 * _CANDIDATE:
            self.tracker.tracks.remove(track)

    def _credence(self, track: Track, opening: bool, clock: float) -> float:
        opening = opening and clock - track.born < _SETTLE_CANDIDATE
        if _flies(track):
            return 0.0
        solid = track.in_front and track.fill > 0.4
        if opening and self._could_be_standing(track) and track.stirring >= 3:
            return 1.0
        # One of a group who stays behind is as tall as those who go on, which a bag is not.
        for parent in self.tracker.tracks if solid and track.parent else ():
            if parent.id == track.parent and track.height > max(0.8 * parent.height, 1.3 * track.width):
                return parent.credence * (track.stirring >= 2)
        travel = math.hypot(*track.net)
        if travel < 4 or (
            track.mass < SPECK and any(_is_part(track, whole) for whole in self.tracker.tracks)
        ):
            return 0.0
        # Where leaves or water are always moving, or without point tracks to bear it out, it must go further.
        needed = min(max(0.7 * track.size, _TRAVEL[0]), _TRAVEL[1]) * (1 + track.flicker / _RESTLESS)
        if clock - track.born > _CANDIDATE and _is_solid(track):
            return min(travel / needed, 1)  # it creeps: its path is mostly jitter, and no point follows it
        straight = min(travel / track.path / 0.7, 1)
        return min(travel * straight**2 / needed / (1 if track.points > 0.15 else 1.5), 1)

    def _take_if_lying(self, track: Track) -> None:
        """Of two who walked as one blob, one may go down while the other keeps the track."""
        for parent in (t for t in self.tracker.tracks if t.id == track.parent and t.credence == 1):
            long = 0.8 * parent.height < track.width < 1.3 * parent.height and track.width > 2 * track.height
            upright = parent.core[3] - parent.core[1] > 2 * (parent.core[2] - parent.core[0])
            if long and upright and track.in_front and track.fill > 0.5 and track.mass > 0.7 * parent.mass:
                track.id, track.credence = self.tracker.new_id(), 1.0
                track.behaviour.fell_from = (track.core[3] - parent.height, track.core[3], track.mass)

    def _could_be_standing(self, track: Track) -> bool:
        tall = track.height > max(_STANDING * self.tracker.size[1], 1.3 * track.width)
        return tall and track.in_front and track.fill > 0.4

    def _was_put_down(self, track: Track) -> bool:
        """Whether someone taller has parted from it, so that it was their luggage that kept the track."""
        return any(
            t.parent == track.id and t.credence > 0.5 and t.height > 1.25 * track.height
            for t in self.tracker.tracks
        )


def _is_solid(track: Track) -> bool:
    """Whether it keeps a shape and an outline, as leaves and light do not."""
    return track.in_front and track.fill > 0.45 and track.coherence > 0.8 and track.mass > SPECK / 2


def _is_part(track: Track, whole: Track) -> bool:
    """Whether a speck goes along with something larger, as a head does over an unseen coat."""
    across, down = gaps(track.box, whole.box)
    alike = math.hypot(track.vx - whole.vx, track.vy - whole.vy) < 0.35 * whole.speed
    return whole.mass > 1.5 * track.mass and across < 3 and down < 1.5 * whole.height and alike


def _flies(track: Track) -> bool:
    """A speck's box is wider than the speck, so its limit is lower."""
    return track.flying > _FLYING / (2 if track.mass < SPECK and track.height < 1.5 * track.width else 1)

"""Which view a camera has, and how far the picture has drifted from it.

Each view keeps a reference, the running mean of its orientation field (see `registration`). The measured
camera motion carries the drift from frame to frame, and about once a second the picture is registered with
the reference again. If it fits no known view and has come to rest, it is a new one.
"""

from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from oddwatch.events.results import Condition
from oddwatch.features.camera.registration import (
    IDENTITY,
    Match,
    compare,
    orientation_field,
    refined,
    steadied,
)
from oddwatch.state import State

MOST_VIEWS = 16

_CHECK_EVERY = 1.0  # seconds
_BIG_CHANGE = 8.0  # mean grey levels since the last check that call for one at once
_REFERENCE_MEMORY = 120  # checks
_REACH = 0.3  # picture heights that are searched
_FARTHEST = 0.35  # picture heights of drift beyond which it is another view
_PRECISION = 0.33  # thumbnail pixels; smaller corrections are noise
_LEAP = 1.5  # thumbnail pixels; a larger correction needs better evidence

# Unrelated scenes reach an agreement of 0.02 and a correlation of 0.05 in place, and 0.06 and 0.11 at the
# best alignment that a search finds.
_IN_PLACE = 0.09  # either figure
_IN_OTHER_LIGHT = 0.05  # correlation, between day and night
_OTHER_LIGHT = 1.5  # ratio of brightness
_CLEARLY = 1.3  # times better that a distant alignment must be, since a fence fits at every post
_UNMOVED = 0.12  # agreement in place that outweighs a better match elsewhere
_AMONG_MANY = 0.15  # correlation with a view other than the current one
_SEARCHED = 0.22  # both figures
_LEAST_DETAIL = 0.15  # share of blocks, below which a mismatch proves nothing
_SELF_SIMILAR = 0.3  # agreement of successive pictures

_RESTING = 0.1  # picture heights a second
_NEW_AFTER = 2.0  # seconds at rest in an unknown view, or covered; a day/night switch is quicker
_LONGEST_MOVE = 5.0  # seconds after which watching goes on, whatever the picture does
_FIXED = 10.0  # seconds at rest in a view that make a camera a fixed one
_STEADY = 0.04  # picture heights by which a fixed camera may shake
_FAINT = 6.0  # standard deviation of grey levels below which a view is as good as gone already
_ARMED = 8.0  # seconds after its last rest in which the loss of a view is news
_ALARM = 2.0  # seconds
_ROUND = 1800.0  # seconds within which a return to a view is a patrol
_REGULAR = 3  # arrivals that make a view part of a slower patrol


class ViewState(NamedTuple):
    """What the tracker makes of one picture."""

    view: int
    """Counts from 0. A number is never used again."""
    moving: bool
    """The camera is between views, or has just leapt: nothing in this picture can be placed."""
    drift: np.ndarray | None
    """(2, 3), in picture heights: from the view's reference to the picture. None if they coincide, or
    if the picture fits no view."""
    alarm: bool
    """A fixed camera was just covered, or turned to a view that is not part of its patrol."""
    renewed: bool = False
    """The view has a new reference, so its earlier pictures no longer line up."""


@dataclass
class _View:
    id: int
    reference: np.ndarray
    brightness: float
    last_seen: float
    checks: int = 1
    rested: float = 0.0
    """Seconds for which the camera has been at rest here."""
    arrivals: int = 1


@dataclass
class _Timers:
    """In seconds."""

    clock: float = 0.0
    unchecked: float = 0.0
    steady: float = 0.0
    lost: float = 0.0
    settled: float = 0.0
    covered: float = 0.0
    armed: float = 0.0
    alarm: float = 0.0


class _Fit(NamedTuple):
    view: _View
    drift: np.ndarray
    match: Match
    found: bool


class ViewTracker:
    """Takes one camera's thumbnails in order."""

    def __init__(self) -> None:
        self._views: list[_View] = []  # the current one first
        self._next_id = 0
        self._timers = _Timers()
        self._drift = self._rest = IDENTITY  # in thumbnail pixels: now, and when the camera came to rest
        self._checked: np.ndarray | None = None

    @property
    def views(self) -> list[int]:
        """The views that are remembered."""
        return sorted(view.id for view in self._views)

    def update(
        self, thumbnail: np.ndarray, camera: np.ndarray, seconds: float, follows: bool, condition: Condition
    ) -> ViewState:
        """Place the next picture.

        Args:
            thumbnail: The picture, small, as uint8 brightness.
            camera: (2, 3), in picture heights: how the whole picture moved since the last call.
            seconds: The time since the last call, not counting gaps.
            follows: False after a gap or a jump, across which `camera` is not known.
            condition: What `ConditionMonitor` says of the picture.
        """
        timers, height = self._timers, len(thumbnail)
        follows = follows and condition != "uncompared"
        timers.clock += seconds
        timers.unchecked += seconds
        timers.armed = max(timers.armed - seconds, 0.0)
        timers.alarm = max(timers.alarm - seconds, 0.0)

        moving, current = False, self._views[:1]
        if self._checked is None:
            self.remember(thumbnail)
        elif condition == "blind":
            self._cover(seconds, follows)
        elif condition in ("frozen", "smeared"):
            timers.unchecked = _CHECK_EVERY
        else:
            motion = IDENTITY
            if follows and camera.tolist() != IDENTITY.tolist():
                motion = (camera * (1, 1, height)).astype(np.float32)
                self._drift = _then(self._drift, motion)
            if (
                motion is not IDENTITY
                or not follows
                or timers.unchecked >= _CHECK_EVERY
                or timers.lost
                or timers.covered
                or cv2.norm(thumbnail, self._checked, cv2.NORM_L1) > _BIG_CHANGE * thumbnail.size
            ):
                moving = self._check(thumbnail, motion, seconds, follows)
                self._checked = thumbnail
        placed = self._drift is not IDENTITY and not timers.lost
        drift = self._drift / np.array([1, 1, height], np.float32) if placed else None
        renewed = any(view.id == self._views[0].id and view is not self._views[0] for view in current)
        return ViewState(self._views[0].id, moving, drift, timers.alarm > 0, renewed)

    def remember(self, thumbnail: np.ndarray) -> int:
        """Add a view that is known by this picture, and return its number. The first is the current one."""
        field, clock = orientation_field(thumbnail), self._timers.clock
        self._views.append(_View(self._next_id, field, cv2.mean(thumbnail)[0], clock))
        self._next_id += 1
        if self._checked is None:
            self._checked = thumbnail
        return self._views[-1].id

    def state(self) -> State:
        return {
            "views": [dict(vars(view)) for view in self._views],
            "next_id": self._next_id,
            "timers": asdict(self._timers),
            "drift": None if self._drift is IDENTITY else self._drift,
            "rest": self._rest,
            "checked": self._checked,
        }

    def restore(self, state: State) -> None:
        self._views = [_View(**view) for view in state["views"]]
        self._next_id, self._timers = state["next_id"], _Timers(**state["timers"])
        self._drift = IDENTITY if state["drift"] is None else state["drift"]
        self._rest, self._checked = state["rest"], state["checked"]

    def _check(self, thumbnail: np.ndarray, motion: np.ndarray, seconds: float, follows: bool) -> bool:
        """Register the picture, and return whether the camera is moving between views."""
        timers, view, shape = self._timers, self._views[0], thumbnail.shape
        field, brightness = orientation_field(thumbnail), cv2.mean(thumbnail)[0]
        fit = _locate(view, field, brightness, self._drift, still=motion is IDENTITY)
        leapt = _distance(fit.drift, self._drift, shape) > _LEAP and _distance(fit.drift, IDENTITY, shape) > 0
        too_far = _distance(fit.drift, IDENTITY, shape) > _FARTHEST * len(thumbnail)

        if not fit.found and fit.match.detail < _LEAST_DETAIL and not too_far:
            if compare(view.reference, view.reference).detail < 2 * _LEAST_DETAIL:
                self._stay(fit, thumbnail, field)  # the reference is too poor to judge by, and may improve
            else:
                self._cover(seconds, follows)
            return False
        if fit.found and not too_far and not leapt and not timers.lost and fit.match.agreement >= _SEARCHED:
            self._stay(fit, thumbnail, field)
            return False

        assert self._checked is not None
        alike = compare(orientation_field(self._checked), steadied(field, motion)).agreement >= _SELF_SIMILAR
        slow = _distance(motion, IDENTITY, shape) <= max(_RESTING * len(thumbnail) * seconds, _PRECISION)
        others = self._views[1:] if (alike and slow) or leapt or not follows else []
        fits = [_locate(other, field, brightness, IDENTITY) for other in others]
        fits = [fit, *(f for f in fits if f.match.correlation >= _AMONG_MANY)]
        near = [
            f for f in fits if f.found and _distance(f.drift, IDENTITY, shape) <= _FARTHEST * len(thumbnail)
        ]
        # In mid-move a row of windows fits some view here and there, so it must have stopped.
        if follows and not (alike and slow):
            near = [f for f in near if f is fit and (alike or not (leapt or timers.lost))]
        if near:
            best = max(near, key=lambda f: f.match.correlation)
            if best.view is not view:
                self._arrive(best.view)
            self._stay(best, thumbnail, field)
            return follows and best.view is view and leapt

        if alike and motion is not IDENTITY and not too_far and not timers.lost:
            timers.steady = 0.0
            return False  # a carried camera soon sees things from another side, but its motion is known

        was_lost, timers.covered, timers.steady = timers.lost > 0, 0.0, 0.0
        timers.lost += max(seconds, 1e-3)
        timers.settled = timers.settled + seconds if alike and slow else 0.0
        panned = (
            fit.found and slow and not leapt and not was_lost
        )  # followed all the way, so there is nothing to wait for
        if panned or timers.settled >= _NEW_AFTER or (alike and timers.lost >= _LONGEST_MOVE):
            self._raise_alarm()
            self._adopt(thumbnail, field)
            if panned and not view.rested:  # a camera that never rests would never learn anything
                self._views = [
                    replace(self._views[0], id=view.id),
                    *(v for v in self._views[1:] if v is not view),
                ]
            return False
        return timers.lost < _LONGEST_MOVE

    def _stay(self, fit: _Fit, thumbnail: np.ndarray, field: np.ndarray) -> None:
        """The picture shows the current view."""
        timers, view = self._timers, fit.view
        self._drift = fit.drift
        if timers.lost or _distance(fit.drift, self._rest, field.shape) > _STEADY * len(field):
            self._rest, timers.steady = fit.drift, 0.0
        timers.lost = timers.settled = timers.covered = 0.0
        view.last_seen = timers.clock
        if timers.unchecked < _CHECK_EVERY:
            return
        timers.steady += _CHECK_EVERY
        timers.unchecked = 0.0
        brightness, contrast = (value.item() for value in cv2.meanStdDev(thumbnail))
        if contrast < _FAINT or fit.match.detail < _LEAST_DETAIL:
            timers.armed = 0.0  # a view that fades, as at dusk, is not covered
        elif timers.steady > _NEW_AFTER:
            view.rested += _CHECK_EVERY
            if view.rested + _NEW_AFTER >= _FIXED:
                timers.armed = _ARMED
        view.checks = min(view.checks + 1, _REFERENCE_MEMORY)
        # A young reference learns quickly, but not from something that hides the scene.
        hidden = fit.match.agreement < _SELF_SIMILAR and fit.match.detail >= _LEAST_DETAIL
        rate = 1 / (_REFERENCE_MEMORY if hidden else view.checks)
        seen = steadied(field, fit.drift, view.reference)
        view.reference = cv2.addWeighted(view.reference, 1 - rate, seen, rate, 0)
        view.brightness += rate * (brightness - view.brightness)

    def _cover(self, seconds: float, follows: bool) -> None:
        """The picture shows too little to tell the view by."""
        timers = self._timers
        if not follows and not timers.covered:
            timers.armed = 0.0  # night may have fallen in the gap
        timers.covered += max(seconds, 1e-3)
        timers.lost = timers.settled = timers.steady = 0.0
        if timers.covered > _NEW_AFTER:
            self._raise_alarm()

    def _arrive(self, view: _View) -> None:
        home = max(self._views, key=lambda known: known.rested)
        if view is not home and view.arrivals < _REGULAR and self._timers.clock - view.last_seen > _ROUND:
            self._raise_alarm()
        view.arrivals += 1
        self._views = [view, *(other for other in self._views if other is not view)]
        self._timers.steady = 0.0

    def _adopt(self, thumbnail: np.ndarray, field: np.ndarray) -> None:
        timers = self._timers
        if len(self._views) == MOST_VIEWS:
            # Views that were only passed through go first, and of those the one not seen for longest.
            home = max(self._views, key=lambda known: known.rested)
            dropped = min(
                self._views, key=lambda v: (v is home, v.rested + _NEW_AFTER >= _FIXED, v.last_seen)
            )
            self._views = [view for view in self._views if view is not dropped]
        self._views.insert(0, _View(self._next_id, field, cv2.mean(thumbnail)[0], timers.clock))
        self._next_id += 1
        self._drift = self._rest = IDENTITY
        self._timers = _Timers(timers.clock, alarm=timers.alarm)

    def _raise_alarm(self) -> None:
        if self._timers.armed:
            self._timers.alarm, self._timers.armed = _ALARM, 0.0


def _locate(
    view: _View, field: np.ndarray, brightness: float, expected: np.ndarray, still: bool = True
) -> _Fit:
    """The best alignment of a picture with a view, starting from the `expected` drift."""
    reference, shape = view.reference, field.shape

    def fit(drift: np.ndarray, searched: bool = False) -> _Fit:
        match = compare(reference, steadied(field, drift))
        if searched:
            return _Fit(view, drift, match, min(match.agreement, match.correlation) >= _SEARCHED)
        dimmer, brighter = sorted((brightness, view.brightness))
        least = _IN_OTHER_LIGHT if brighter > _OTHER_LIGHT * dimmer else _IN_PLACE
        agrees = match.agreement >= _IN_PLACE and match.detail >= _LEAST_DETAIL
        return _Fit(view, drift, match, agrees or match.correlation >= least)

    def search(start: np.ndarray) -> _Fit:
        drift = refined(reference, field, start, round(_REACH * len(field)))
        correction = _distance(drift, start, shape)
        if correction < _PRECISION:
            return fit(start)
        stayed, moved = fit(start), fit(drift, searched=correction > _LEAP)
        clear = correction <= _LEAP or moved.match.agreement > _CLEARLY * stayed.match.agreement
        return (
            moved if moved.found and clear and moved.match.correlation > stayed.match.correlation else stayed
        )

    best = search(expected)
    # Someone large who moves is a good match too, but the rest of the picture stays in place.
    if still and best.drift is not expected and _distance(best.drift, IDENTITY, shape) > 2 * _LEAP:
        # A fence or a kerb matches in both places, so the blocks that stayed must be others.
        unmoved = fit(IDENTITY)
        if unmoved.found and _UNMOVED <= unmoved.match.agreement <= 1.1 - best.match.agreement:
            return unmoved
    if expected is not IDENTITY:
        # The measured motion gathers errors in scale and angle, which a search does not correct.
        afresh = search(IDENTITY)
        near = _distance(afresh.drift, best.drift, shape) <= _LEAP
        # Interpolation smooths, which flatters any drift a little.
        needed = _CLEARLY if not near else 0.8 if still and afresh.drift is IDENTITY else 0.98
        if afresh.found and afresh.match.correlation >= needed * best.match.correlation:
            return afresh
    return best


def _then(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    both = second[:, :2] @ first
    both[:, 2] += second[:, 2]
    return both


def _distance(first: np.ndarray, second: np.ndarray, shape: tuple[int, ...]) -> float:
    """How far apart two maps put a corner of the picture at most, along either axis."""
    if first is second:
        return 0.0
    height, width = shape[:2]
    corners = ((0, 0), (width, 0), (0, height), (width, height))
    return max(abs(a * x + b * y + c) for a, b, c in (first - second).tolist() for x, y in corners)

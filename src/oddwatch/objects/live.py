"""Labels the subjects of live cameras on a thread of its own, so that no camera waits for it."""

import math
import os
import sys
import threading
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Self

from oddwatch.errors import OddwatchError
from oddwatch.events import rules
from oddwatch.events.results import Box, Event, Label, Update
from oddwatch.objects import budget
from oddwatch.objects.interface import ObjectDetector
from oddwatch.objects.looks import Looker, Picture, has_moved, is_whole, may_be_lying, size_of
from oddwatch.objects.voting import Ballot

if TYPE_CHECKING:
    from oddwatch.detector import Detector

_BETWEEN_LOOKS = 0.4  # seconds of footage
_CUT_OFF_FOR = 1.0  # seconds that a subject at the picture's side is given to come wholly into view
_RETRY_AFTER = 3.0  # seconds until an odd subject that could not be named is looked at again; it doubles
_STILL = 0.7  # seconds without moving before a posture means something
_MOST_WAITING = 8  # looks, over all cameras; each holds a decoded frame
_REMEMBERED = 1000  # labels, for each camera


@dataclass
class _Followed:
    """A subject in view. While `busy`, its ballot belongs to the labelling thread."""

    first_seen: float
    resting: tuple[float, Box]
    """Since when it has been where it is."""
    ballot: Ballot = field(default_factory=Ballot)
    urgent: bool = False
    paid_for: bool = False
    busy: bool = False
    next_look: float = -math.inf
    retries: int = 0
    posture_for: float | None = None
    """The start of the rest in which its posture was looked at."""


@dataclass
class _Request:
    subject: _Followed
    picture: Picture
    box: Box
    at_posture: bool


class LiveLabeller:
    """One thread and one object detector for any number of cameras. Use it in a `with` block.

    Args:
        detector: Such as `load_detector()`.
    """

    def __init__(self, detector: ObjectDetector) -> None:
        self.problem: str | None = None
        """Why the last look failed, if it did."""
        self._looker = Looker(detector)
        self._waiting: list[_Request] = []
        self._changed = threading.Condition()
        self._working = self._closed = False
        self._thread = threading.Thread(target=self._work, name="labeller", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._thread.join()

    def camera(self) -> "CameraLabeller":
        return CameraLabeller(self)

    def wait(self) -> None:
        """Block until every look asked for is done. After each frame of a file, this makes results repeat."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or not (self._waiting or self._working))

    def _ask(self, request: _Request) -> bool:
        """False if there is no room. An urgent look takes the place of one that is not."""
        with self._changed:
            if len(self._waiting) >= _MOST_WAITING:
                idle = [n for n, other in enumerate(self._waiting) if not other.subject.urgent]
                if not (request.subject.urgent and idle):
                    return False
                self._waiting.pop(idle[-1]).subject.busy = False
            request.subject.busy = True
            self._waiting.append(request)
            self._changed.notify_all()
        return True

    def _work(self) -> None:
        if sys.platform == "linux":  # elsewhere a thread has no priority of its own to set here
            os.nice(5)
        while request := self._next():
            ballot = request.subject.ballot
            try:
                if request.at_posture:
                    ballot.lying = self._looker.is_lying(request.picture, request.box, ballot.stature)
                else:
                    ballot.add(self._looker.identify(request.picture, request.box, ballot.looks))
                self.problem = None
            except Exception as error:  # a user's detector may raise anything, and cameras must go on
                self.problem = str(OddwatchError(f"the object detector failed: {error!r}"))
                ballot.add(None)
            request.subject.busy = False

    def _next(self) -> _Request | None:
        with self._changed:
            self._working = False
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._waiting or self._closed)
            if self._closed:
                return None
            self._working = True
            return self._waiting.pop(next((n for n, r in enumerate(self._waiting) if r.subject.urgent), 0))


class CameraLabeller:
    """One camera's share of a `LiveLabeller`. It is for the thread that drives that camera's detector.

    Odd subjects, and those that a rule might report, are always looked at. Others are while the budget lasts.
    """

    def __init__(self, labeller: LiveLabeller) -> None:
        self.labels: dict[int, Label] = {}
        """Of the latest subjects, by id."""
        self._labeller = labeller
        self._followed: dict[int, _Followed] = {}
        self._units = budget.AT_FIRST
        self._clock: float | None = None

    def feed(
        self, picture: Picture, detector: "Detector", update: Update, when: datetime | None = None
    ) -> list[tuple[int, Label]]:
        """Ask for the looks that are due, and tell `detector` the labels that have come. It never waits.

        Args:
            picture: The frame that was last pushed. It must not be written to afterwards.
            detector: The camera's.
            update: What that push returned.
            when: The frame's time on the camera's clock, for rules.

        Returns:
            The subjects whose labels are new or have changed.
        """
        now, in_view, settings = detector.seconds_seen, detector.in_view(), detector.settings
        size = size_of(picture)
        passed, self._clock = max(now - self._clock, 0) if self._clock is not None else 0, now
        self._units = min(self._units + passed * budget.PER_SECOND * settings.objects_budget, budget.AT_FIRST)
        odd = {found.subject for result in update.moments for found in result.detections}
        for number, box in in_view.items():
            subject = self._followed.setdefault(number, _Followed(now, (now, box)))
            subject.urgent = subject.urgent or number in odd or rules.may_report(settings, box, size, when)
            if has_moved(box, subject.resting[1]):
                subject.resting = (now, box)
            if not (subject.paid_for or subject.urgent) and self._units >= 1:
                subject.paid_for, self._units = True, self._units - 1

        new = []
        for number, subject in list(self._followed.items()):
            if subject.busy:
                continue
            if subject.posture_for != subject.resting[0]:
                subject.ballot.lying = None
            if (label := subject.ballot.label()) and label != self.labels.get(number):
                self.labels[number] = label
                detector.label(number, label)
                new.append((number, label))
            if number not in in_view:
                del self._followed[number]
            elif subject.urgent or subject.paid_for:
                self._look(subject, label, picture, in_view[number], size, now)
        while len(self.labels) > _REMEMBERED:
            del self.labels[next(iter(self.labels))]
        return new

    def pending(self, event: Event) -> bool:
        """Whether the first label of one of the event's subjects may be about to come."""
        unnamed = (self._followed.get(number) for number in event.subjects if number not in self.labels)
        return any(
            s and not s.retries and (s.busy or not s.ballot.settled or s.ballot.label()) for s in unnamed
        )

    def _look(
        self,
        subject: _Followed,
        label: Label | None,
        picture: Picture,
        box: Box,
        size: tuple[int, int],
        now: float,
    ) -> None:
        if now < subject.next_look:
            return
        since = subject.resting[0]
        if not subject.ballot.settled:
            ready = is_whole(box, size) or now - subject.first_seen >= _CUT_OFF_FOR
            if ready and self._labeller._ask(_Request(subject, picture, box, at_posture=False)):
                subject.next_look = now + _BETWEEN_LOOKS
        elif label is None:
            if subject.urgent:  # it may come nearer, or into the light
                subject.ballot, subject.next_look = Ballot(), now + _RETRY_AFTER * 2**subject.retries
                subject.retries += 1
        elif label.name == "person" and may_be_lying(box) and now - since >= _STILL:
            subject.urgent = True
            request = _Request(subject, picture, box, at_posture=True)
            if subject.posture_for != since and self._labeller._ask(request):
                subject.posture_for = since

"""The one detector that files, live cameras and the Python API all drive."""

import math
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Any, cast
from zoneinfo import ZoneInfo

import numpy as np

from oddwatch.errors import OddwatchError
from oddwatch.events.lessons import Lesson
from oddwatch.events.linking import EventLinker
from oddwatch.events.results import Box, Condition, Event, FrameResult, Label, Learned, Scale, Update
from oddwatch.events.zones import WatchedArea
from oddwatch.features.camera.condition import ConditionMonitor
from oddwatch.features.observer import LONGEST_STEP, ArrayPicture, Observation, Observer, Picture
from oddwatch.features.timeline import Timeline
from oddwatch.features.tracks import Tracks, wall_seconds
from oddwatch.model import methods
from oddwatch.model.plugins import Plugins
from oddwatch.settings import Settings
from oddwatch.state import State
from oddwatch.timezones import utc_offset

if TYPE_CHECKING:
    from oddwatch.features.detect.detections import SubjectDetector
    from oddwatch.features.extraction import Extractor
    from oddwatch.model.cues.base import Cue
    from oddwatch.model.method import SubjectMethod

CHECKPOINT_FORMAT = 1
"""Raise it when the state of frames and tracks in flight changes. An older one is dropped, not converted."""


class Detector:
    """Learns what is usual for one camera from the frames pushed into it, and reports what is not.

    Nothing is reported during warm-up; when it ends, its frames are scored all at once. Someone on the floor
    ends it early. After that a frame is scored within two seconds. A detector is for one thread at a time.

    Args:
        settings: The defaults if not given.
        scoring: If false, the default method only tracks, and `judge` does the rest.
        cues: The user's own, for the default method.
        extractors: The user's own, for the default method.
        subject_detector: The user's own, in place of the default method's network.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        scoring: bool = True,
        cues: Sequence["Cue"] = (),
        extractors: Sequence["Extractor"] = (),
        subject_detector: "SubjectDetector | None" = None,
    ) -> None:
        self.scoring = scoring
        self.source = ""
        self.view: tuple[int, int] | None = None
        """Width and height of the first picture. They fix the size at which the camera is analysed."""
        self.lessons: dict[str, Lesson] = {}
        self.footage: list[str] = []
        """Fingerprints of the sources that have been learned, kept by whoever reads them."""
        self._plugins = Plugins(cues, extractors, subject_detector)
        self._next_frame, self._first_subject = 0, 1
        self._start = self._latest = math.nan  # `wall_seconds` of the source, and of the last frame
        self._unix_start = self._unix_latest = math.nan  # the same as Unix times, if `cut` was given a zone
        self._observer: Observer | None = None
        self._made: methods.Method | None = None
        self._timeline, self._monitor, self._linker = Timeline(), ConditionMonitor(), EventLinker()
        self.configure(settings or Settings())

    def configure(self, settings: Settings) -> None:
        """Go on with another sensitivity, zones, mask, rules or `freeze`. What was learned stays."""
        if self.view and (settings.method, settings.paper) != (self.settings.method, self.settings.paper):
            raise OddwatchError(f"the model was learned with other method settings ({self.settings.method})")
        if settings.method == "paper" and any(vars(self._plugins).values()):
            raise OddwatchError(
                "cues, extractors and subject detectors work on subjects, which the paper's method lacks"
            )
        self._area = WatchedArea(settings.zones, settings.mask)
        self.settings: Settings = settings
        if self._made:
            self._made.configure(settings, self._area)

    @property
    def scale(self) -> Scale | None:
        """None until warm-up ends."""
        return self._made.scale if self._made else None

    @property
    def threshold(self) -> float | None:
        """The score that raises an event; None until warm-up ends."""
        if self.scale is None:
            return None
        return self.settings.threshold or self.scale.threshold(self.settings.sensitivity)

    @property
    def seconds_seen(self) -> float:
        return self._timeline.clock

    @property
    def condition(self) -> Condition:
        """Whether the last picture could be watched."""
        return self._monitor.condition

    def push(self, frame: np.ndarray | Picture, time: float, number: int | None = None) -> Update:
        """Take the next frame.

        Args:
            frame: A grey or RGB uint8 array.
            time: Seconds into its source.
            number: Its place in the source, for callers that leave frames out.
        """
        return self.take(self.observe(frame, time, number))

    def observe(
        self, frame: np.ndarray | Picture, time: float, number: int | None = None
    ) -> list[Observation]:
        """The half of `push` that learns nothing. One thread may call it while another calls `take`."""
        if not math.isfinite(time):
            raise OddwatchError(f"a frame's time must be a number of seconds, not {time}")
        picture = ArrayPicture(frame) if isinstance(frame, np.ndarray) else frame
        number = self._next_frame if number is None else number
        self._next_frame = number + 1
        if self._observer is None:
            self.view = self.view or picture.size
            self._observer = methods.make_observer(self.settings, self.view)
        return self._observer.push(picture, self.source, number, float(time))

    def take(self, observations: Iterable[Observation]) -> Update:
        """Learn from and score frames that `methods.make_observer` described, perhaps on another machine."""
        update = Update()
        for seen in observations:
            self.view = self.view or seen.size
            self._timeline.place(seen)
            if self._seconds_since_last(seen.time) > 2 * LONGEST_STEP and not seen.step:
                seen.follows = False  # an empty scene looks the same after hours
            update.unwatched += self._monitor.update(seen.thumbnail, seen.source, seen.time)
            self._method.take(seen, self.condition, self._monitor.jumped, self._start, self.scoring, update)
        return self._link(update, 0)

    def cut(self, source: str | None = None, start: datetime | None = None) -> Update:
        """Say that the next frame may not follow the last: it opens `source`, or comes after a gap.

        Args:
            source: The name of the next source, if one begins.
            start: The real time at second 0 of that source, on the camera's clock.
        """
        update = self.take(self._observer.flush() if self._observer else [])
        update.unwatched += self._monitor.flush()
        linked = len(update.moments)
        if self._made:
            self._made.cut(self.scoring, update)
        if source is not None:
            self.source, self._next_frame, self._start = source, 0, wall_seconds(start)
            self._unix_start = start.timestamp() if start and start.tzinfo else math.nan
        return self._link(update, linked)

    def flush(self) -> Update:
        """Score every frame pushed so far and end open events. An unfinished warm-up ends here."""
        update = self.cut()
        linked = len(update.moments)
        if self._made:
            self._made.flush(self.scoring, update)
        self._link(update, linked)
        self._linker.flush(update)
        return update

    def judge(
        self,
        history: Callable[[], Iterable[Tracks]],
        prior: "Detector | None" = None,
        labels: Mapping[int, Label] | None = None,
        known: Container[str] = (),
    ) -> Iterator[FrameResult]:
        """Forget what was learned, learn from stored tracks, and give the result of every frame in them.

        `scale` is set before the first result, and the detector has learned all by the last.

        Args:
            history: Gives the blocks from `Update.tracks` in order, each time that it is called.
            prior: A detector whose knowledge is the starting point. It is not changed.
            labels: What subjects are, by `Subject.id`.
            known: The names of sources that `prior` has learned already.
        """
        if self.settings.method == "paper":
            raise OddwatchError("the paper's method keeps no tracks, so it cannot judge footage again")
        if method := self._subjects:
            yield from method.judge(history, prior._subjects if prior else None, labels or {}, known)

    def label(self, subject: int, label: Label) -> None:
        """Say what a subject in view is."""
        if method := self._subjects:
            method.label(subject, label)

    def in_view(self) -> dict[int, Box]:
        """The box of each subject in the last frame, by `Subject.id`."""
        return method.in_view() if (method := self._subjects) else {}

    def count_subjects_from(self, first: int) -> None:
        """Give later subjects ids of `first` or more."""
        self._first_subject = first
        if self._made and (method := self._subjects):
            method.count_subjects_from(first)

    def ongoing(self) -> list[Event]:
        """The events that are open, as they stand now."""
        return self._linker.ongoing()

    def teach(self, name: str, event: Event) -> None:
        """From now on, treat the like of `event` as usual where it happened."""
        self.lessons[name] = Lesson.from_event(event)

    def unteach(self, name: str) -> None:
        self.lessons.pop(name, None)

    def learned(self) -> Learned:
        return self._method.learned()

    def state(self) -> State:
        """What was learned, and under "checkpoint" what is needed to go on from this very frame."""
        return {
            "settings": self.settings.model_dump(mode="json"),
            "scoring": self.scoring,
            "mask": self._area.mask,
            "view": self.view,
            "source": {
                "name": self.source,
                "next_frame": self._next_frame,
                "start": self._start,
                "latest": self._latest,
                "unix": [self._unix_start, self._unix_latest],
            },
            "footage": self.footage,
            "lessons": {name: asdict(lesson) for name, lesson in self.lessons.items()},
            "timeline": self._timeline.state(),
            "condition": self._monitor.state(),
            "linker": self._linker.state(),
            "method": self._made and self._made.state(),
            "checkpoint": {
                "format": CHECKPOINT_FORMAT,
                "observer": self._observer and self._observer.state(),
                "method": self._made and self._made.checkpoint(),
            },
        }

    @classmethod
    def restore(cls, state: State, **plugins: Any) -> "Detector":
        """The detector that gave `state`. `plugins` are as for the class, with the same extractors."""
        settings = Settings.model_validate(state["settings"])
        # The mask is in the state, since its file may have gone.
        detector = cls(settings.model_copy(update={"mask": None}), **plugins)
        detector.settings, detector._area = settings, WatchedArea(settings.zones, state["mask"])
        detector.view = state["view"] and (state["view"][0], state["view"][1])
        source = state["source"]
        detector.source, detector._next_frame = source["name"], source["next_frame"]
        detector._start, detector._latest = source["start"], source["latest"]
        detector._unix_start, detector._unix_latest = source.get("unix", (math.nan, math.nan))
        detector.scoring, detector.footage = state["scoring"], list(state["footage"])
        detector.lessons = {name: Lesson(**lesson) for name, lesson in state["lessons"].items()}
        detector._timeline.restore(state["timeline"])
        detector._monitor.restore(state["condition"])
        detector._linker.restore(state["linker"])
        checkpoint = saved if (saved := state["checkpoint"]) and saved["format"] == CHECKPOINT_FORMAT else {}
        if checkpoint.get("observer") and detector.view:
            detector._observer = methods.make_observer(settings, detector.view)
            detector._observer.restore(checkpoint["observer"])
        if state["method"]:
            detector._method.restore(state["method"], checkpoint.get("method"))
        return detector

    @property
    def _method(self) -> methods.Method:
        if self._made is None:
            if self.view is None:
                raise OddwatchError("the detector has not seen a frame yet")
            self._made = methods.make_method(self.settings, self.view, self._area, self._plugins)
            self.count_subjects_from(self._first_subject)
        return self._made

    @property
    def _subjects(self) -> "SubjectMethod | None":
        return (
            cast("SubjectMethod", self._method) if self.view and self.settings.method == "default" else None
        )

    def _seconds_since_last(self, time: float) -> float:
        """Move the camera's clock on to this second of the source. A change of daylight saving is no gap."""
        unix = self._unix_start + time
        if self.settings.timezone and not math.isnan(unix):
            self._start = self._unix_start + utc_offset(unix, ZoneInfo(self.settings.timezone))
        gaps = abs(self._start + time - self._latest), abs(unix - self._unix_latest)
        self._latest, self._unix_latest = self._start + time, unix
        return gaps[0] if math.isnan(gaps[1]) else min(gaps)

    def _link(self, update: Update, linked: int) -> Update:
        """Link the update's frame results after the first `linked`."""
        for result in update.moments[linked:]:
            assert self.scale and self.threshold is not None
            when = self._start + result.time if result.source == self.source else self._latest
            hour, lessons = None if math.isnan(when) else when / 3600 % 24, self.lessons.values()
            self._linker.push(result, self.scale, self.threshold, self._area, lessons, update, hour)
        return update

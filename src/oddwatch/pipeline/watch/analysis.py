"""Drives the camera loop for a live camera: raises its events, and saves what it finds and learns."""

import threading
import time
from datetime import datetime

from oddwatch.events import rules
from oddwatch.events.falls import FALLEN
from oddwatch.events.results import Event, Label, Update
from oddwatch.objects.live import CameraLabeller
from oddwatch.pipeline.loop import CameraLoop
from oddwatch.pipeline.watch.announcer import Shared
from oddwatch.pipeline.watch.recorder import Placing, Recorder
from oddwatch.settings import LONGEST_DEFAULT_WARMUP, Settings
from oddwatch.store.model_file import save_model
from oddwatch.store.records import RunSource
from oddwatch.video.frame import Frame

_DAY = 86400
_SAVE_EVERY = 300.0  # seconds
_COMMIT_EVERY = 30.0  # seconds, when no visit has ended; also between attempts to save a model
_COMMIT_AFTER_VISIT = 2.0  # seconds since the last commit
_FOLLOW_EVERY = 0.5  # seconds of footage between looks at how open events stand
_LABEL_WAIT = 2.0  # seconds of footage for which an alert waits for its label
_ABOUT_TO_END = 2.0  # seconds of a warm-up
_LONGEST_WARMUP = 3600.0  # seconds, as in `Settings`
_warmup_turn = threading.Lock()


class Analysis:
    """For one thread. It lasts as long as its detector."""

    def __init__(
        self, loop: CameraLoop, recorder: Recorder, shared: Shared, labeller: CameraLabeller | None
    ) -> None:
        self.loop, self.recorder = loop, recorder
        self.learning = loop.detector.scale is None
        self.pushed = False
        """Whether any frame has been analysed."""
        self.stale = threading.Event()
        """Set it, from any thread, to have the settings and lessons in the store taken up anew."""
        self._shared, self._labeller, self._name = shared, labeller, loop.store.name
        self._settings: Settings = loop.detector.settings
        self._placing = Placing(time.time(), 0.0)
        self._labels: dict[int, Label | None] = {}
        self._waiting_since: dict[int, float] = {}
        self._followed_at = 0.0
        self._paused = True
        self._commit_at = self._committed_at = time.monotonic()
        self._save_at = time.monotonic() + _SAVE_EVERY
        recorder.is_muted = self._is_muted
        self.stale.set()
        if any(event.cue == FALLEN for event in loop.detector.ongoing()):
            loop.flush()  # the saved model would carry that event on, and never raise it for this recorder

    @property
    def learned(self) -> float:
        """The share of the warm-up that is done."""
        return min(self.loop.detector.seconds_seen / self._warmup, 0.99) if self.learning else 1.0

    @property
    def idle(self) -> bool:
        """Whether a cut would now part no visit and no event."""
        return self.recorder.idle and not self.loop.detector.in_view()

    def open(self, source: RunSource, placing: Placing) -> None:
        """Begin a source. The caller may go on correcting `placing.unix`."""
        self._report(self.loop.open(source))
        if placing.unix // _DAY != self._placing.unix // _DAY:  # recordings pass days in seconds
            self._commit_at = self._save_at = time.monotonic()
        self._placing = placing
        self.recorder.place(source.source, placing)

    def cut(self) -> None:
        self._report(self.loop.cut())

    def push(self, frame: Frame) -> None:
        self.tend()
        self.recorder.now = datetime.fromtimestamp(self._placing.unix + frame.time, self.recorder.zone)
        self.loop.reach(frame.time, frame.number, frame.size)
        update = self._learn(frame) if self.learning else self.loop.push(frame, frame.time, frame.number)
        detector = self.loop.detector
        if self._labeller:
            self._labels.update(self._labeller.feed(frame, detector, update, self.recorder.now))
        self.pushed, self._paused = True, False
        self._report(update)
        # An alert that waits for its label needs the event as it stands at every frame.
        due = self._waiting_since or detector.seconds_seen - self._followed_at >= _FOLLOW_EVERY
        if due and not self.recorder.idle:
            self._followed_at = detector.seconds_seen
            self.recorder.follow([self._labelled(event) for event in detector.ongoing()])

    def pause(self) -> None:
        """End the open events, but never a warm-up: that goes on when pictures come again."""
        if not self._paused:
            self._paused = True
            self._report(self.loop.cut() if self.learning else self.loop.flush())

    def finish(self) -> None:
        """The footage is over, so an unfinished warm-up ends too."""
        self._report(self.loop.flush())

    def tend(self) -> None:
        """What is due with time, whether or not frames come."""
        if self.stale.is_set():
            self._take_up_changes()
        if time.monotonic() >= self._commit_at:
            self._commit()
        if time.monotonic() >= self._save_at:
            self._save()

    def close(self) -> None:
        self.pause()
        self._commit()
        self._save()

    @property
    def _warmup(self) -> float:
        return self._settings.warmup or LONGEST_DEFAULT_WARMUP

    def _learn(self, frame: Frame) -> Update:
        """Ending a warm-up takes seconds of CPU. Many at once would starve the cameras that are watching."""
        detector = self.loop.detector
        if detector.seconds_seen < self._warmup - _ABOUT_TO_END:
            return self.loop.push(frame, frame.time, frame.number)
        has_turn = _warmup_turn.acquire(blocking=False)
        try:
            if not has_turn:
                detector.configure(self._settings.model_copy(update={"warmup": _LONGEST_WARMUP}))
            return self.loop.push(frame, frame.time, frame.number)
        finally:
            if has_turn:
                _warmup_turn.release()
            else:
                detector.configure(self._settings)

    def _report(self, update: Update) -> None:
        update.started = [self._labelled(event) for event in update.started]
        update.ended = [self._labelled(event) for event in update.ended]
        for event in update.ended:
            self._waiting_since.pop(event.id, None)
        watching = self.loop.detector.condition == "ok"
        self.recorder.reminders.see(update.moments, self._settings.zones, watching)
        if self.recorder.take(update, self.learning, self._waits):
            self.stale.set()  # it was taught while open, and its whole track is known only now
        if update.subjects:
            self._commit_at = min(self._commit_at, self._committed_at + _COMMIT_AFTER_VISIT)
        if self.learning and self.loop.detector.scale:
            self._save()
            self.learning = False

    def _labelled(self, event: Event) -> Event:
        if not event.label and self._labeller and event.subjects:
            label = self._labeller.labels.get(event.subjects[0])
            event.label = label.name if label else None
        return event

    def _waits(self, event: Event) -> bool:
        now = self.loop.detector.seconds_seen
        if self._labeller and not self._labelled(event).label and self._labeller.pending(event):
            since = self._waiting_since.setdefault(event.id, now)
            if now - since < _LABEL_WAIT and event.cue != FALLEN:
                return True
        self._waiting_since.pop(event.id, None)
        return False

    def _is_muted(self, event: Event) -> bool:
        labels = self._labeller.labels if self._labeller else None
        return rules.muted(self._settings, event, self.recorder.now, labels)

    def _take_up_changes(self) -> None:
        self.stale.clear()
        detector, store = self.loop.detector, self.loop.store
        with self._shared.faults.caught(f"{self._name}: reading its zones and lessons"):
            settings = self._settings.model_copy(
                update=_chosen(store.choices.settings(), store.choices.saved)
            )
            detector.configure(settings)
            self._settings, lessons = settings, store.events.select("usual")
            for name in [name for name in detector.lessons if name.isdigit()]:  # others came with the model
                detector.unteach(name)
            for record in lessons:
                detector.teach(str(record.event.id), record.event)

    def _commit(self) -> None:
        self._committed_at = time.monotonic()
        self._commit_at = self._committed_at + _COMMIT_EVERY
        with self._shared.faults.caught(f"{self._name}: storing visits"):
            labels, self._labels = self._labels, {}
            if labels:
                self.loop.store.subjects.set_labels(labels)
            self.loop.commit()

    def _save(self) -> None:
        self._save_at = time.monotonic() + _COMMIT_EVERY
        with self._shared.faults.caught(f"{self._name}: saving the model"):
            detector, path = self.loop.detector, self._shared.folder.model(self._name)
            if detector.view:
                path.parent.mkdir(exist_ok=True)
                save_model(detector, path)
            if detector.scale:
                self.loop.store.scale, self.loop.store.learned = detector.scale, detector.learned()
            self._save_at = time.monotonic() + _SAVE_EVERY


def _chosen(settings: Settings, saved: dict[str, object]) -> dict[str, object]:
    """What can be changed while a camera runs."""
    return {name: getattr(settings, name) for name in saved.keys() & Settings.model_fields.keys()}

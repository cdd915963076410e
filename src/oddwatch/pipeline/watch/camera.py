"""One camera: a thread that reads it, and a thread that analyses what was read."""

import threading
import time
from collections.abc import Iterable
from typing import Any, Literal

from oddwatch.detector import Detector
from oddwatch.errors import OddwatchError
from oddwatch.events.results import Update
from oddwatch.events.zones import WatchedArea
from oddwatch.logs import cause, log_fault
from oddwatch.pipeline.watch import models
from oddwatch.pipeline.watch.announcer import Announcer
from oddwatch.pipeline.watch.clips import ClipWriter
from oddwatch.pipeline.watch.recorder import Recorder
from oddwatch.settings import Settings
from oddwatch.store.live.adjustments import adjust, adjusted
from oddwatch.store.model_file import save_model
from oddwatch.video.frame import Frame
from oddwatch.video.streams.feed import Feed
from oddwatch.video.streams.packets import PacketBuffer
from oddwatch.video.streams.reader import Reader

State = Literal["learning", "watching", "offline"]
CONNECTING = "connecting"

_SAVE_EVERY = 300.0  # seconds
_BLIND_AFTER = 30.0  # seconds of packets from which no picture comes
_REST = 30.0  # seconds after a fault in the analysis


class Camera:
    """Only the analysis thread changes the detector. Others write to the database and call `refresh`."""

    def __init__(
        self, name: str, address: str, configured: Settings, announcer: Announcer, clips: ClipWriter
    ) -> None:
        self.name = name
        self.settings = adjusted(announcer.database, name, configured)
        self._configured, self._announcer = configured, announcer
        self._stopping, self._stale = threading.Event(), threading.Event()
        self._buffer = PacketBuffer()
        self.reader = Reader(address, self._buffer, self._stopping)
        self.feed = Feed()
        self.recorder = Recorder(name, self._buffer, announcer, clips)
        self._model_path = announcer.folder.model(name)
        self._detector = Detector(self.settings)
        self._learning = True
        self._fault: str | None = None
        self._saved_at = time.monotonic()
        self._analysis = threading.Thread(target=self._run, name=f"{name} analysis", daemon=True)

    def start(self) -> None:
        self._analysis.start()
        threading.Thread(target=self.reader.run, name=f"{self.name} reader", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def wait(self) -> None:
        """Until open events have ended and the model is saved. The reader may be stuck, and is left."""
        self._analysis.join()

    @property
    def finished(self) -> bool:
        """Whether it is a file, and over."""
        return self.reader.is_file and self._analysis.ident is not None and not self._analysis.is_alive()

    @property
    def failed(self) -> bool:
        """Whether it is a file that is over, some of which could not be analysed."""
        return self.finished and bool(self._fault or self.reader.problem or self.feed.damaged)

    @property
    def problem(self) -> str | None:
        """Why the camera is offline."""
        if known := self._fault or self.reader.problem:
            return known
        if self.finished:
            lost = f", and {self.feed.damaged} of its frames were damaged" if self.feed.damaged else ""
            return f"the file has ended{lost}"
        unseen = time.monotonic() - max(self.feed.decoded_at, self.reader.connected_at)
        ending_warmup = self._learning and models.share_learned(self._detector, self.settings) >= 1
        if unseen > _BLIND_AFTER and self.reader.packets and not ending_warmup:
            return f"no picture could be decoded for {_BLIND_AFTER:g} s"
        return None if self.feed.decoded_at > self.reader.connected_at else CONNECTING

    @property
    def state(self) -> State:
        return "offline" if self.problem else "learning" if self._learning else "watching"

    @property
    def learned(self) -> float:
        """The share of the warm-up that is done."""
        return min(models.share_learned(self._detector, self.settings), 0.99) if self._learning else 1.0

    def adjust(self, changes: dict[str, Any]) -> None:
        """Change zones or sensitivity for good. Raises OddwatchError if nothing would be left to watch."""
        if "sensitivity" in changes:
            changes = changes | {"threshold": None}  # which would override it
        wanted = Settings.model_validate(self.settings.model_dump() | changes)
        WatchedArea(wanted.zones, wanted.mask)
        adjust(self._announcer.database, self.name, self._configured, changes)
        self.settings = adjusted(self._announcer.database, self.name, self._configured)
        self.refresh()

    def refresh(self) -> None:
        """Have the detector take up the settings and lessons anew, before its next frame."""
        self._stale.set()

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._detector = models.resume(self.name, self._model_path, self.settings)
                self._analyse()
                return
            except Exception as error:  # start again from the saved model, and say so meanwhile
                fault = f"analysis failed: {cause(error)}"
                if fault != self._fault and not isinstance(error, OddwatchError):
                    log_fault(f"{self.name}: analysis", error)
                self._fault = fault
                self.recorder.abandon()
                if self.reader.is_file or self._stopping.wait(_REST):
                    return

    def _analyse(self) -> None:
        self._learning = self._detector.scale is None
        self.refresh()
        while not self._stopping.is_set():
            if self._stale.is_set():
                self._take_up_changes()
            finished, offline = self.reader.finished, self.reader.problem
            packet, lost = self._buffer.next(timeout=0.2)
            if packet:
                self.recorder.set_clock(packet)
                self._push(self.feed.take(packet, lost))
            elif finished:
                self._push(self.feed.drain())
                self._report(self._detector.flush())
                break
            elif offline:
                self._report(models.pause(self._detector))
        self._report(models.pause(self._detector))
        self._save()

    def _push(self, frames: Iterable[tuple[Frame, bool]]) -> None:
        detector = self._detector
        for frame, follows in frames:
            if not follows or detector.source != self.recorder.source:
                self._report(detector.cut(self.recorder.source))
            if self._learning:
                self._learn(frame)
            else:
                self._report(detector.push(frame, frame.time, frame.number))
            self._fault = None
            if time.monotonic() - self._saved_at > _SAVE_EVERY:
                self._save()

    def _learn(self, frame: Frame) -> None:
        self._report(models.learn(self._detector, frame, self.settings))
        if self._detector.scale:
            self._save()
            self.feed.excuse()
            self.feed.decoded_at, self._learning = time.monotonic(), False

    def _report(self, update: Update) -> None:
        if any(record.usual for record in self.recorder.take(update)):
            self.refresh()  # it was taught while open, and its whole track is known only now

    def _take_up_changes(self) -> None:
        self._stale.clear()
        models.configure(self._detector, self.settings)
        for name in list(self._detector.lessons):
            self._detector.unteach(name)
        for record in self._announcer.events.taught(self.name):
            self._detector.teach(str(record.event.id), record.event)

    def _save(self) -> None:
        self._saved_at = time.monotonic()
        try:
            if self._detector.view:
                save_model(self._detector, self._model_path)
        except Exception as error:  # a full disk is no reason to stop watching
            log_fault(f"{self.name}: saving the model", error)

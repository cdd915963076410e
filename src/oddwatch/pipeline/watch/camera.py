"""One camera of a watch, with the thread that analyses it."""

import threading
from dataclasses import replace
from pathlib import Path
from typing import Any

from oddwatch.errors import OddwatchError
from oddwatch.logs import cause, log_fault
from oddwatch.objects.live import LiveLabeller
from oddwatch.pipeline.loop import CameraLoop
from oddwatch.pipeline.watch import models
from oddwatch.pipeline.watch.analysis import Analysis
from oddwatch.pipeline.watch.announcer import Announcer, Shared
from oddwatch.pipeline.watch.clips import ClipExporter
from oddwatch.pipeline.watch.inputs import Input, Recordings, Stream
from oddwatch.pipeline.watch.recorder import Recorder
from oddwatch.pipeline.watch.status import CameraStatus, Counters, State
from oddwatch.settings import Settings
from oddwatch.store.camera import CameraStore
from oddwatch.timezones import time_of_day
from oddwatch.video.frame import Frame
from oddwatch.video.streams.opening import StreamOpener, is_file

_REST = 30.0  # seconds after a fault in the analysis
_UNSEEING: dict[str, tuple[State, str]] = {
    "blind": ("covered", "the picture is black or covered"),
    "frozen": ("frozen", "the picture does not change"),
    "uncompared": ("frozen", "frames come too far apart to show motion"),
}


class LiveCamera:
    """Only the analysis thread changes the detector. Others write to the store and call `refresh`."""

    def __init__(
        self, store: CameraStore, shared: Shared, clips: ClipExporter, labeller: LiveLabeller | None
    ) -> None:
        self.name, self.store = store.name, store
        self._config, self._shared, self._labeller = shared.config.cameras[self.name], shared, labeller
        zone = {"timezone": shared.zones[self.name].key}
        self.settings: Settings = self._config.detector_settings().model_copy(update=zone)
        self._analysis: Analysis | None = None
        self._configured = False
        self._configure()
        self._stopping, self._clips = threading.Event(), clips
        self._input = self._make_input()
        self.announcer = Announcer(store, shared)
        self.announcer.replaying = isinstance(self._input, Recordings)
        self.recorder = Recorder(self.announcer, self._input.footage, clips)
        self._fault: str | None = None
        self._studying = False
        self._thread = threading.Thread(target=self._run, name=f"{self.name} analysis", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()

    def wait(self) -> None:
        """Until open events have ended and the model is saved."""
        if self._thread.ident:
            self._thread.join()

    @property
    def finished(self) -> bool:
        """Whether it is a file or a folder, and over."""
        return self._input.finite and self._thread.ident is not None and not self._thread.is_alive()

    @property
    def failed(self) -> bool:
        """Whether it is over, and some of it could not be analysed."""
        return self.finished and (bool(self._fault) or self._input.failed())

    @property
    def picture(self) -> Frame | None:
        """The latest."""
        return self._input.picture

    def status(self) -> CameraStatus:
        arming, picture, analysis = self._shared.arming, self.picture, self._analysis
        snoozed = arming.snoozed_until(self.name)
        return CameraStatus(
            self.name,
            *self._state(),
            learned=round(analysis.learned, 3) if analysis else 0.0,
            unusual=self.recorder.unusual,
            size=picture.size if picture else None,
            dropped_frames=self._input.counters().dropped_frames,
            sensitivity=self.settings.sensitivity,
            zones=self.settings.zones,
            armed=arming.is_armed(self.name),
            snoozed_until=time_of_day(snoozed, self.announcer.zone) if snoozed else None,
            schedule=[str(hours) for hours in arming.schedules[self.name]],
            fallen=self.recorder.reminders.calling,
        )

    def counters(self) -> Counters:
        return replace(self._input.counters(), events=self.recorder.count)

    def adjust(self, changes: dict[str, Any]) -> None:
        """Change zones or sensitivity for good. Raises OddwatchError if nothing would be left to watch."""
        self.store.choices.choose(**changes)
        self.refresh()

    def refresh(self) -> None:
        """Have the detector take up the store's settings and lessons anew, before its next frame."""
        self.settings = self.store.choices.settings()
        if self._analysis:
            self._analysis.stale.set()

    def catch_up(self) -> None:
        """Write what the disk did not take before."""
        self.announcer.catch_up()
        if not self._configured:
            self._configure()

    def _configure(self) -> None:
        with self._shared.faults.caught(f"{self.name}: storing its settings"):
            self.store.set_zone(self._shared.zones[self.name].key)
            self.store.choices.configure(self._config.detector_settings())
            self._configured = True
            self.refresh()

    def _state(self) -> tuple[State, str | None]:
        analysis = self._analysis
        if self._studying:
            return "learning", None
        fault = None if analysis and analysis.pushed else self._fault
        if problem := fault or self._input.problem(self.finished):
            return "offline", problem
        if analysis and (unseeing := _UNSEEING.get(analysis.loop.detector.condition)):
            return unseeing
        return "watching" if analysis and not analysis.learning else "learning", None

    def _make_input(self) -> Input:
        address = self._config.url.get_secret_value()
        if not (is_file(address) and Path(address).is_dir()):
            return Stream(self.name, StreamOpener(address, self._config), self._stopping)
        recordings = Recordings(Path(address), self._shared.zones[self.name], self._stopping)
        recordings.after_frame = self._keep_pace
        return recordings

    def _keep_pace(self) -> None:
        """Recordings play faster than labels come and clips are written."""
        if self._labeller:
            self._labeller.wait()
        self._clips.wait()

    def _run(self) -> None:
        path = self._shared.folder.model(self.name)
        if self._config.learn_from and not path.exists():
            self._studying = True
            models.learn_from(self.name, self._config.learn_from, path, self.settings, self._stopping)
            self._studying = False
        while not self._stopping.is_set():
            try:
                loop = CameraLoop(self.store, models.resume(self.name, path, self.settings))
                # A model that was saved before a crash, or replaced, knows nothing of later subjects.
                loop.detector.count_subjects_from(self.store.subjects.last_id() + 1)
                labeller = self._labeller.camera() if self._labeller else None
                self._analysis = Analysis(loop, self.recorder, self._shared, labeller)
                self._input.play(self._analysis)
                self._analysis.close()
                return
            except Exception as error:  # start again from the saved model, and say so meanwhile
                fault = f"analysis failed: {cause(error)}"
                if fault != self._fault and not isinstance(error, OddwatchError):
                    log_fault(f"{self.name}: analysis", error)
                self._fault, self._analysis = fault, None
                self.recorder.abandon()
                if self._input.finite or self._stopping.wait(_REST):
                    return

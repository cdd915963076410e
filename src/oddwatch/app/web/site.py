"""What a server serves: the cameras of a folder and, under `watch`, the service that runs them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oddwatch.app.cameras import Cameras, NotFound
from oddwatch.app.links import ServerLinks
from oddwatch.app.replies import Replies, weaker_events
from oddwatch.app.review.output import staged_output
from oddwatch.app.review.report import write_index, write_pages
from oddwatch.app.web.media import MediaMaker
from oddwatch.logs import log_fault
from oddwatch.runs.export import write_events
from oddwatch.runs.folder import REPORT
from oddwatch.store.camera import CameraStore
from oddwatch.store.folders import BATCH_MARKER
from oddwatch.store.lock import FolderBusy, locked

if TYPE_CHECKING:
    from oddwatch.pipeline.watch.camera import LiveCamera
    from oddwatch.pipeline.watch.config import WebConfig
    from oddwatch.pipeline.watch.service import WatchService

_QUIET = 2.0  # seconds without a change, after which the exported files are written again


class Site:
    def __init__(
        self, folder: Path, cameras: Cameras, config: "WebConfig", service: "WatchService | None" = None
    ) -> None:
        self.folder, self.cameras, self.config, self.service = folder, cameras, config, service
        self.links = ServerLinks()
        self.replies = Replies(cameras, self.links, folder)
        self.media = MediaMaker()
        self._changing = threading.Lock()
        self._outdated: set[CameraStore] = set()
        self._timer: threading.Timer | None = None

    def store(self, camera: str) -> CameraStore:
        if camera not in self.cameras:
            raise NotFound("no such camera")
        return self.cameras[camera]

    def live(self, camera: str) -> "LiveCamera | None":
        return self.service.cameras.get(camera) if self.service else None

    @contextmanager
    def changing(self, store: CameraStore, relink: bool) -> Iterator[None]:
        """Wraps a change to verdicts or choices. With `relink`, it bears on which events there are."""
        with self._changing:
            if relink and store.live and not self.service:
                try:
                    with locked(self.folder):
                        pass
                except FolderBusy:
                    raise FolderBusy(
                        "a watch is running on this folder: change this on its own page"
                    ) from None
            store.make_writable()
            yield
            if camera := self.live(store.name):
                camera.refresh()
            if store.live:
                return
            if relink:
                from oddwatch.runs.judging import refresh  # it loads the detector, which is slow

                with suppress(FolderBusy):  # the scan that is running takes the change up
                    refresh(store)
            self._outdated.add(store)
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(_QUIET, self._write_exports)
            self._timer.start()

    def choose(self, store: CameraStore, choices: dict[str, Any]) -> None:
        if camera := self.live(store.name):
            camera.adjust(choices)
        else:
            store.choices.choose(**choices)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._write_exports()
        self.media.close()

    def _write_exports(self) -> None:
        """Keeps events.json, the spreadsheet and report.html true to the store."""
        with self._changing:
            stores, self._outdated = self._outdated, set()
            try:
                for store in stores:
                    with suppress(FolderBusy), locked(store.folder):
                        if not (store.folder / REPORT).exists():
                            write_events(store)
                            continue
                        with staged_output(store.folder) as output:
                            write_pages(store, output, weaker_events(store))
                if stores and (self.folder / BATCH_MARKER).exists():
                    write_index(self.folder)
            except Exception as error:  # the change itself is safe in the store
                log_fault("writing the report again", error)

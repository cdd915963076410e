"""One camera's place in a batch: which of its tasks may start now."""

import shutil
import uuid
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from distributed import Client, Future

from oddwatch.atomic import writing
from oddwatch.pipeline.batch import tasks
from oddwatch.pipeline.scan.planning import planned
from oddwatch.pipeline.scan.settings import ScanSettings
from oddwatch.runs import RunSource
from oddwatch.store.checkpoints import Extensions
from oddwatch.video.cameras import Camera

# Short files share a task, since each task costs a checkpoint and some messages.
_MOST_FILES = 32
_MOST_BYTES = 16_000_000
_FEWEST_TASKS = 16
_LARGEST_SPOOL = 2_000_000_000  # bytes; about an hour and a half of footage


@dataclass
class _Lot:
    """Consecutive sources that one task observes ahead."""

    sources: list[RunSource]
    spool: Path
    observing: Future | None
    outlines: dict[str, tasks.Outline] | None = None


class CameraJob:
    """One task at a time tracks the camera's sources. Workers that have no camera observe ahead of it."""

    def __init__(self, root: Path, camera: Camera, folder: Path, settings: ScanSettings) -> None:
        self.name = camera.name
        self._spools = folder.resolve() / ".spool"
        with planned([root], camera, camera.skipped, folder, settings, Extensions()) as (plan, _, waiting):
            shutil.rmtree(self._spools, ignore_errors=True)  # those of a batch that was killed
            with writing(self._spools):
                self._spools.mkdir(exist_ok=True)
        self._plan = replace(plan, folder=self._spools.parent)  # workers have other working folders
        self._notes = list(plan.notes)
        self._total, self._done, self._in_hand = len(waiting), 0, 0
        self._waiting = deque(_in_lots(waiting))
        self._ahead: deque[_Lot] = deque()
        self._tracking: Future | None = None
        self._finishing: Future | None = None

    @property
    def share_done(self) -> float:
        return self._done / max(self._total, 1)

    def running(self) -> list[Future]:
        futures = [*(lot.observing for lot in self._ahead), self._tracking, self._finishing]
        return [future for future in futures if future is not None]

    def advance(self, client: Client, look_ahead: int) -> tasks.Outcome | None:
        """Collect finished tasks and start those that can follow. Raises whatever a task raised.

        Args:
            client: Of the cluster.
            look_ahead: How many lots may be observed ahead, or be waiting in their spools.
        """
        for lot in self._ahead:
            if lot.observing is not None and lot.observing.done():
                lot.outlines = lot.observing.result()
                lot.observing.release()  # or Dask would do it again if its worker died
                lot.observing = None
        if self._tracking is not None and self._tracking.done():
            self._notes += self._tracking.result()
            self._done, self._tracking = self._done + self._in_hand, None
        if self._tracking is None:
            self._start_tracking(client)
        while self._waiting and len(self._ahead) < look_ahead:
            sources, spool = self._waiting.popleft(), self._spools / uuid.uuid4().hex
            room = min(_LARGEST_SPOOL, shutil.disk_usage(self._spools).free // (4 * look_ahead))
            observing = client.submit(tasks.observe, self._plan.feed, sources, spool, room, pure=False)
            self._ahead.append(_Lot(sources, spool, observing))
        if not self.running():
            self._finishing = client.submit(tasks.finish, self._plan, pure=False, priority=1)
        if self._finishing is None or not self._finishing.done():
            return None
        outcome: tasks.Outcome = self._finishing.result()
        return replace(outcome, notes=self._notes + outcome.notes)

    def stop(self) -> None:
        for task in self.running():
            task.release()
        shutil.rmtree(self._spools, ignore_errors=True)

    def _start_tracking(self, client: Client) -> None:
        sources = [] if self._ahead or not self._waiting else self._waiting.popleft()
        spooled: dict[str, tuple[Path, tasks.Outline]] = {}
        while self._ahead and (outlines := self._ahead[0].outlines) is not None:
            lot = self._ahead.popleft()
            sources += lot.sources
            spooled |= {path: (lot.spool, outline) for path, outline in outlines.items()}
        if sources:
            # Tracking goes first: it is the part that cannot be spread.
            self._tracking = client.submit(tasks.track, self._plan, sources, spooled, pure=False, priority=1)
            self._in_hand = len(sources)


def _in_lots(sources: list[RunSource]) -> Iterator[list[RunSource]]:
    most_files = min(_MOST_FILES, 1 + len(sources) // _FEWEST_TASKS)
    lot: list[RunSource] = []
    for source in sources:
        lot.append(source)
        if len(lot) >= most_files or sum(source.bytes for source in lot) >= _MOST_BYTES:
            yield lot
            lot = []
    if lot:
        yield lot

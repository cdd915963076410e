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
from oddwatch.pipeline.batch.outcome import Outcome
from oddwatch.pipeline.scan import publishing
from oddwatch.pipeline.scan.ledger import Entry
from oddwatch.pipeline.scan.planning import planned
from oddwatch.pipeline.scan.settings import ScanSettings
from oddwatch.runs.folder import STATE

# Short files share a task, since each task costs a checkpoint and some messages.
_MOST_FILES = 32
_MOST_BYTES = 16_000_000
_FEWEST_TASKS = 16


@dataclass
class _Lot:
    """Consecutive sources that one task observes."""

    entries: list[Entry]
    spool: Path
    observing: Future


class Camera:
    """Sources are observed a bounded way ahead, in parallel, and learned from by one task at a time."""

    def __init__(self, footage: Path, folder: Path, settings: ScanSettings) -> None:
        self.name = folder.name
        self._spools = folder.resolve() / STATE / "spool"
        with planned([footage], folder, settings, command="batch") as (plan, journal, waiting):
            self._published = not waiting and publishing.is_published(plan, journal)
            if not self._published:
                publishing.reopen(plan, journal)
            shutil.rmtree(self._spools, ignore_errors=True)  # those of a batch that was killed
            with writing(self._spools):
                self._spools.mkdir(exist_ok=True)
        self._plan = replace(plan, folder=self._spools.parents[1])  # workers have other working folders
        self._logged = journal.state.entries
        self._total, self._learned = len(waiting), 0
        self._waiting = deque(_in_lots(waiting))
        self._ahead: deque[_Lot] = deque()
        self._outlines: dict[Path, tasks.Outline] = {}
        self._learning: Future | None = None
        self._in_hand: list[Entry] = []
        self._finishing: Future | None = None

    @property
    def share_done(self) -> float:
        return self._learned / max(self._total, 1)

    def running(self) -> list[Future]:
        observing = [lot.observing for lot in self._ahead if lot.spool not in self._outlines]
        return [future for future in (*observing, self._learning, self._finishing) if future is not None]

    def advance(self, client: Client, look_ahead: int) -> Outcome | None:
        """Collect finished tasks and start those that can follow. Raises whatever a task raised."""
        for lot in self._ahead:
            if lot.spool not in self._outlines and lot.observing.done():
                self._outlines[lot.spool] = lot.observing.result()
                lot.observing.release()  # or Dask would do it again if its worker died
        if self._learning is not None and self._learning.done():
            self._learning.result()
            self._learned += len(self._in_hand)
            self._learning = None
        if self._learning is None:
            self._start_learning(client)
        while self._waiting and len(self._ahead) < look_ahead:
            entries, spool = self._waiting.popleft(), self._spools / uuid.uuid4().hex
            observing = client.submit(tasks.observe, self._plan.feed, entries, spool, pure=False)
            self._ahead.append(_Lot(entries, spool, observing))
        if not self.running():
            self._finishing = client.submit(tasks.finish, self._plan, self._published, pure=False, priority=1)
        return self._finishing.result() if self._finishing is not None and self._finishing.done() else None

    def stop(self) -> None:
        for task in self.running():
            task.release()
        shutil.rmtree(self._spools, ignore_errors=True)

    def _start_learning(self, client: Client) -> None:
        observed, self._in_hand = [], []
        while self._ahead and self._ahead[0].spool in self._outlines:
            lot = self._ahead.popleft()
            observed.append((lot.spool, self._outlines.pop(lot.spool)))
            self._in_hand += lot.entries
        if observed:
            # Learning goes first: it is the part that cannot be spread.
            logged = self._logged + self._learned
            self._learning = client.submit(tasks.learn, self._plan, logged, observed, pure=False, priority=1)


def _in_lots(entries: list[Entry]) -> Iterator[list[Entry]]:
    most_files = min(_MOST_FILES, 1 + len(entries) // _FEWEST_TASKS)
    lot: list[Entry] = []
    for entry in entries:
        lot.append(entry)
        if len(lot) >= most_files or sum(entry.about.bytes for entry in lot) >= _MOST_BYTES:
            yield lot
            lot = []
    if lot:
        yield lot

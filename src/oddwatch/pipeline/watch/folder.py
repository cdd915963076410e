"""The files of a watch, and the rule that nothing outside its folder is read or deleted."""

import os
import threading
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from oddwatch.atomic import replacing

_MOST_UNWRITTEN = 200  # snapshots that are kept in memory while the disk takes none


class DataFolder:
    """Names are paths relative to `root`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._lock = threading.Lock()
        self._unwritten: dict[str, bytes] = {}

    def model(self, camera: str) -> Path:
        return self.root / "models" / f"{camera}.model"

    @staticmethod
    def event_file(camera: str, event_id: int, began: float, suffix: str) -> str:
        return f"events/{camera}/{datetime.fromtimestamp(began, UTC):%Y-%m-%dT%H-%M-%SZ}_{event_id}{suffix}"

    def prepare(self, name: str) -> Path:
        """The path at which to write a file, with its folder made."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def file(self, name: str | None) -> Path | None:
        """The file of that name, unless it is missing or a link leads out of the folder."""
        if not name:
            return None
        path = self.root / name
        return path if path.is_file() and path.resolve().is_relative_to(self.root.resolve()) else None

    def size(self, *names: str | None) -> int:
        return sum(path.stat().st_size for name in names if (path := self.file(name)))

    def add_snapshot(self, name: str, jpeg: bytes) -> None:
        """`snapshot` gives it from now on, whether or not `write_snapshots` succeeds."""
        with self._lock:
            self._unwritten[name] = jpeg
            if len(self._unwritten) > _MOST_UNWRITTEN:
                del self._unwritten[next(iter(self._unwritten))]

    def write_snapshots(self, camera: str) -> None:
        with self._lock:
            for name in [name for name in self._unwritten if name.startswith(f"events/{camera}/")]:
                with replacing(self.prepare(name)) as file:
                    file.write(self._unwritten[name])
                del self._unwritten[name]

    def snapshot(self, name: str) -> bytes | None:
        try:
            return self._unwritten.get(name) or (path.read_bytes() if (path := self.file(name)) else None)
        except OSError:  # retention took it just now
            return None

    def remove_drafts(self) -> None:
        """Delete what `atomic.replacing` was writing when a watch was killed."""
        for pattern in ("models/.*.model.*.part", "events/*/.*.mp4.*.part", "events/*/.*.jpg.*.part"):
            for draft in self.root.glob(pattern):
                if self.file(str(draft.relative_to(self.root))):
                    draft.unlink()


class EventIds:
    """Counts over all cameras of a folder.

    The count is also written over itself in a file of fixed size, which works on a full disk. Otherwise a
    restart would use again the ids of events that were sent but could not be stored.
    """

    def __init__(self, path: Path, last_stored: int) -> None:
        self._path, self._lock, self._last = path, threading.Lock(), last_stored
        with suppress(OSError, ValueError):
            self._last = max(last_stored, int(path.read_bytes()))
        self._write()

    def next(self) -> int:
        with self._lock:
            self._last += 1
            self._write()
            return self._last

    def _write(self) -> None:
        with suppress(OSError), os.fdopen(os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as file:
            file.write(b"%18d\n" % self._last)

"""The names in a data folder, and the rule that nothing outside it is read or deleted."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from oddwatch.store.live.events import Record


@dataclass(frozen=True)
class DataFolder:
    root: Path

    @property
    def database(self) -> Path:
        return self.root / "events.sqlite"

    def model(self, camera: str) -> Path:
        return self.prepare(f"models/{camera}.model")

    @staticmethod
    def event_stem(record: Record) -> str:
        """Where an event's files go, relative to the folder and without a suffix."""
        began = datetime.fromtimestamp(record.began, UTC)
        return f"events/{record.event.source}/{began:%Y-%m-%dT%H-%M-%SZ}_{record.event.id}"

    def prepare(self, relative: str) -> Path:
        """The path at which to write a file, with its folder made."""
        path = self.root / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def file(self, relative: str | None) -> Path | None:
        """The file of that name, unless it is missing or a link leads out of the folder."""
        if not relative:
            return None
        path = self.root / relative
        return path if path.is_file() and path.resolve().is_relative_to(self.root.resolve()) else None

    def read(self, relative: str | None) -> bytes | None:
        try:
            return path.read_bytes() if (path := self.file(relative)) else None
        except OSError:  # retention took it just now
            return None

    def size(self, *names: str | None) -> int:
        return sum(path.stat().st_size for name in names if (path := self.file(name)))

    def remove_drafts(self) -> None:
        """Delete what `atomic.replacing` was writing when a watch was killed."""
        for pattern in ("models/.*.model.*.part", "events/*/.*.mp4.*.part", "events/*/.*.jpg.*.part"):
            for draft in self.root.glob(pattern):
                if self.file(str(draft.relative_to(self.root))):
                    draft.unlink()

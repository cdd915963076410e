"""What a scan keeps on disk so that it can go on after any interruption.

Results are appended to logs. A checkpoint is one atomic file with the detector and the length of each log,
so it costs the same however long the run. Going on means cutting the logs back to those lengths.
"""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from oddwatch.atomic import writing
from oddwatch.detector import Detector
from oddwatch.errors import OddwatchError
from oddwatch.events.linking import EventLinker
from oddwatch.events.results import Event
from oddwatch.pipeline.scan.ledger import ENTRY, Entry
from oddwatch.runs import EVENT
from oddwatch.runs.folder import MOMENTS, SCORES, STATE
from oddwatch.store.model_file import read_state, write_state

CHECKPOINT = f"{STATE}/checkpoint"
REWIND = f"{STATE}/before-last-source"
"""A second checkpoint, for when the last source turns out to have grown."""
EVENT_LOG = f"{STATE}/events.jsonl"
SOURCE_LOG = f"{STATE}/sources.jsonl"
_LOGS = (SCORES, MOMENTS, EVENT_LOG, SOURCE_LOG)
_MOST_PENDING = 8_000_000  # bytes


@dataclass
class Checkpoint:
    detector: Detector
    linker: EventLinker = field(default_factory=EventLinker)
    """The run links its own events, so they count from 1 and hold nothing of a loaded model's footage."""
    since: float = -1.0
    """The detector's clock when it was loaded. Frames up to then belong to an earlier run."""
    lengths: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_LOGS, 0))
    entries: int = 0
    """Lines in the log of sources."""
    reading: Entry | None = None

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        state = read_state(path)
        state["reading"] = state["reading"] and _parse_entry(state["reading"])
        return cls(**state)

    def save(self, path: Path) -> None:
        write_state(path, vars(self) | {"reading": self.reading and _format_entry(self.reading)})


class Journal:
    """The logs of a run as of a checkpoint. Nothing on disk changes before `commit`."""

    def __init__(self, folder: Path, state: Checkpoint) -> None:
        self.folder, self.state = folder, state
        self._pending = {log: bytearray() for log in _LOGS}
        for log, length in state.lengths.items():
            if length and (not (folder / log).exists() or (folder / log).stat().st_size < length):
                raise OddwatchError(f"{folder / log}: missing or cut short; add --overwrite to start again")

    def append(self, log: str, data: bytes) -> None:
        self._pending[log] += data

    def close_entry(self, entry: Entry) -> None:
        self.append(SOURCE_LOG, _format_entry(entry).encode() + b"\n")
        self.state.entries += 1

    def commit(self) -> None:
        """Write what was appended, over whatever an interrupted scan left past the checkpoint."""
        for log, data in self._pending.items():
            path, length = self.folder / log, self.state.lengths[log]
            with writing(path), path.open("ab") as file:
                if data or file.tell() != length:
                    file.truncate(length)
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
            self.state.lengths[log] += len(data)
            data.clear()

    def spill(self) -> None:
        """Keep memory bounded where checkpoints are far apart."""
        if sum(map(len, self._pending.values())) > _MOST_PENDING:
            self.commit()

    def checkpoint(self, name: str = CHECKPOINT) -> None:
        self.commit()
        self.state.save(self.folder / name)

    def entries(self) -> list[Entry]:
        """The sources taken so far, in order. Of a source that was tried twice, the later entry counts."""
        entries: dict[str, Entry] = {}
        for entry in map(_parse_entry, self._lines(SOURCE_LOG)):
            entries.pop(entry.about.path, None)
            entries[entry.about.path] = entry
        return list(entries.values())

    def events(self) -> Iterator[Event]:
        """The events that have ended, by id. They were logged as they ended, which is nearly that order."""
        early: dict[int, Event] = {}
        wanted = 1
        for event in map(EVENT.validate_json, self._lines(EVENT_LOG)):
            early[event.id] = event
            while wanted in early:
                yield early.pop(wanted)
                wanted += 1
        yield from (early[number] for number in sorted(early))

    def _lines(self, log: str) -> Iterator[bytes]:
        if length := self.state.lengths[log]:
            with (self.folder / log).open("rb") as file:
                while file.tell() < length:
                    yield file.readline()


# These go through the json module because pydantic refuses a path that is not valid Unicode.
def _format_entry(entry: Entry) -> str:
    return json.dumps(ENTRY.dump_python(entry), default=str)


def _parse_entry(text: str | bytes) -> Entry:
    return ENTRY.validate_python(json.loads(text))

"""What workers do. Each task reads and writes shared storage only, and does no harm if it runs twice.

Observations wait on disk, not in a worker's memory, so a worker that dies takes nothing with it but the
task in hand.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from oddwatch.atomic import replacing
from oddwatch.features.observer import Observation
from oddwatch.model import methods
from oddwatch.pipeline.scan import finishing
from oddwatch.pipeline.scan.feed import Feed, Opened, Record, Still
from oddwatch.pipeline.scan.planning import Plan
from oddwatch.pipeline.scan.progress import Progress
from oddwatch.pipeline.scan.scanner import Scanner
from oddwatch.pipeline.scan.threads import single_threaded_libraries
from oddwatch.runs import Run, RunSource, locked
from oddwatch.store.folders import open_run_store
from oddwatch.store.state_file import state_from_bytes, state_to_bytes
from oddwatch.video.frame import Idle

_CHUNK = 16  # observations that are written and read at once
_MOST_PROBLEMS = 5

Outline = list[Record | tuple[int, int]]
"""A source's records, with each list of observations replaced by its offset and length in a spool file."""


@dataclass
class Outcome:
    """What a batch keeps of each camera: small, however long the camera's run."""

    camera: str
    seconds: float = 0.0
    events: int = 0
    problems: list[str] = field(default_factory=list)
    """Why no events would not mean that nothing happened."""
    notes: list[str] = field(default_factory=list)
    scanned: bool = False
    complete: bool = False

    @classmethod
    def of(cls, run: Run, notes: list[str]) -> "Outcome":
        problems = [str(warning) for warning in run.warnings if warning.kind in {"unread", "short"}]
        if len(problems) > _MOST_PROBLEMS:
            problems[_MOST_PROBLEMS:] = [f"and {len(problems) - _MOST_PROBLEMS} more, listed in events.json"]
        return cls(run.folder.name, run.seconds, len(run.events), problems, notes, True, run.complete)


def observe(feed: Feed, sources: list[RunSource], spool: Path, room: int) -> dict[str, Outline]:
    """Decode and describe sources, by path. It needs nothing that was learned, so any order will do.

    A source that would take the spool past `room` bytes is left out, for `track` to read itself.
    """
    with single_threaded_libraries(), replacing(spool) as file:
        outlines = {source.path: _spool(_described(feed, source), file, room) for source in sources}
    return {path: outline for path, outline in outlines.items() if outline}


def track(plan: Plan, sources: list[RunSource], spooled: dict[str, tuple[Path, Outline]]) -> list[str]:
    """Take the next sources in order, from their spools or from the footage. Returns notes for the user."""

    def records(source: RunSource) -> Iterator[Record] | None:
        return _unspooled(*spooled[source.path]) if source.path in spooled else None

    with locked(plan.folder), open_run_store(plan.folder) as store:
        scanner = Scanner(plan, store)
        scanner.read(sources, records)
    for spool, _ in spooled.values():
        spool.unlink(missing_ok=True)
    return scanner.notes


def finish(plan: Plan) -> Outcome:
    """End a camera's run, and see that it has its report."""
    progress = Progress()
    with locked(plan.folder), open_run_store(plan.folder) as store:
        run = finishing.finish(plan, store, progress)
    return Outcome.of(run, progress.notes)


def _described(feed: Feed, source: RunSource) -> Iterator[Record]:
    """The records with observations in place of stills, cut where a detector would cut them."""
    observer = methods.make_observer(feed.settings, feed.view)
    chunk: list[Observation] = []
    for record in feed.records(source):
        if isinstance(record, Still):
            chunk += observer.push(record, source.read_as, record.number, record.time)
        elif not isinstance(record, Idle):
            chunk += observer.flush()
        if chunk and (len(chunk) >= _CHUNK or not isinstance(record, Still)):
            yield chunk
            chunk = []
        if not isinstance(record, Still):
            yield record


def _spool(records: Iterable[Record], file: BinaryIO, room: int) -> Outline | None:
    outline: Outline = []
    start, duration = file.tell(), 0.0
    for record in records:
        if isinstance(record, Opened) and record.probe:
            duration = record.probe.duration or 0.0
        if not isinstance(record, list):
            outline.append(record)
            continue
        offset, states = file.tell(), [seen.state() for seen in record]
        outline.append((offset, file.write(state_to_bytes({"seen": states}))))
        expected = (file.tell() - start) * max(duration / max(record[-1].time, 10.0), 1)
        if start + expected > room:
            file.truncate(file.seek(start))
            return None
    return outline


def _unspooled(spool: Path, outline: Outline) -> Iterator[Record]:
    with spool.open("rb") as file:
        for record in outline:
            if isinstance(record, tuple):
                file.seek(record[0])
                # One at a time, since reading ahead is bounded by a count of records.
                for state in state_from_bytes(file.read(record[1]), spool)["seen"]:
                    yield [Observation.from_state(state)]
            else:
                yield record

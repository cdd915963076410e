"""From inputs and a folder to the list of sources that are still to be read."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from oddwatch.atomic import writing
from oddwatch.errors import OddwatchError
from oddwatch.pipeline.scan import claiming
from oddwatch.pipeline.scan.feed import Feed
from oddwatch.pipeline.scan.journal import CHECKPOINT, REWIND, Checkpoint, Journal
from oddwatch.pipeline.scan.ledger import Entry, source_name
from oddwatch.pipeline.scan.settings import ScanSettings
from oddwatch.pipeline.scan.starting import check_model_destination, first_checkpoint
from oddwatch.runs import RunWarning, locked
from oddwatch.runs.folder import SCORES
from oddwatch.runs.scores import HEADER
from oddwatch.video.finding import Found, find_sources


@dataclass
class Plan:
    """What a scan needs besides its journal. It can be sent to another machine."""

    folder: Path
    settings: ScanSettings
    feed: Feed
    skipped: list[RunWarning]
    growing: str | None
    """The path of a last source that a recorder may still be adding to."""


@contextmanager
def planned(
    inputs: list[Path], folder: Path, settings: ScanSettings, command: str = "scan"
) -> Iterator[tuple[Plan, Journal, list[Entry]]]:
    """Hold `folder`, start or reopen the run in it, and give the sources that it lacks.

    Bad input is refused before anything is created or deleted.
    """
    claiming.check_free(folder)
    found = find_sources(inputs, exclude=folder)
    request = claiming.describe_request(command, inputs, settings)
    if settings.save_model:
        check_model_destination(settings.save_model)
    new = settings.overwrite or not (folder / CHECKPOINT).exists()
    first = first_checkpoint(found.sources, settings) if new else None
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        if not settings.overwrite:
            claiming.check_same(folder, request)
        if first:
            claiming.claim(folder, request, found.sources)
        journal = _begin(folder, first) if first else _reopen(folder, CHECKPOINT)
        entries = [Entry.of(path) for path in found.sources]
        journal, waiting = _catch_up(journal, entries)
        detector, last = journal.state.detector, found.sources[-1]
        assert detector.view
        feed = Feed(detector.settings, detector.view, settings.fps)
        growing = entries[-1].about.path if last.is_dir() or last not in inputs else None
        yield Plan(folder, settings, feed, _skipped(found), growing), journal, waiting


def _skipped(found: Found) -> list[RunWarning]:
    return [
        RunWarning(item.reason, source_name(item.path), kind="unread" if item.unreadable else "skipped")
        for item in found.skipped
    ]


def _begin(folder: Path, first: Checkpoint) -> Journal:
    journal = Journal(folder, first)
    journal.append(SCORES, HEADER.encode())
    journal.checkpoint()
    return journal


def _reopen(folder: Path, name: str) -> Journal:
    try:
        state = Checkpoint.load(folder / name)
    except OddwatchError as error:
        raise OddwatchError(f"{error}; {claiming.START_AGAIN}") from None
    return Journal(folder, state)


def _catch_up(journal: Journal, entries: list[Entry]) -> tuple[Journal, list[Entry]]:
    """Compare the run with the sources as they are now. Footage that has since been deleted stays in it."""
    reading = journal.state.reading
    taken = [entry for entry in journal.entries() if entry.about.frames] + ([reading] if reading else [])
    now = {entry.about.path: entry for entry in entries}
    for before in taken:
        entry = now.pop(before.about.path, before)
        if (entry.about.bytes, entry.modified) == (before.about.bytes, before.modified):
            continue
        if (
            before is taken[-1]
            and entry.about.bytes > before.about.bytes
            and (rewound := _rewind(journal.folder, entry))
        ):
            return _catch_up(rewound, entries)
        cause = f"changed since it was scanned into {journal.folder}"
        raise OddwatchError(f"{entry.about.source}: {cause}; {claiming.START_AGAIN}")
    return journal, ([reading] if reading else []) + list(now.values())


def _rewind(folder: Path, grown: Entry) -> Journal | None:
    """The run as it was just before `grown`, if that was kept."""
    journal = _reopen(folder, REWIND) if (folder / REWIND).exists() else None
    if not (journal and journal.state.reading and journal.state.reading.about.path == grown.about.path):
        return None
    journal.state.reading = None
    journal.state.save(folder / CHECKPOINT)
    return journal

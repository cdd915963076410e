"""The record that a run keeps of each source that it is given."""

import os
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from oddwatch.events.results import Event
from oddwatch.runs.footage import as_text
from oddwatch.store.camera import CameraStore
from oddwatch.store.fingerprints import size_and_date
from oddwatch.store.records import RunSource
from oddwatch.timezones import in_zone, later
from oddwatch.video.cameras import Source
from oddwatch.video.stills import files_of

GIVEN = "--start-time"


def describe(found: Source) -> RunSource:
    """What is known of a source before it is read."""
    own_time = (found.start, found.time_from) if found.start else None
    source = RunSource(source_name(found.path), absolute(found.path), track=found.track, own_time=own_time)
    source.repeated_hour = bool(found.start and found.start.fold)
    with suppress(OSError):  # reading it will say why
        source.bytes, source.modified = size_and_date(files_of(found.path))
    return source


def source_name(path: Path) -> str:
    """The path as given. If a spreadsheet would take it for a formula, `./` keeps it both text and a path."""
    name = as_text(path)
    return os.curdir + os.sep + name if name.lstrip().startswith(("=", "+", "-", "@")) else name


def absolute(path: Path) -> str:
    """A link keeps its own name, since the suffix can decide how it is read."""
    return str(path.resolve() if path.is_dir() else path.parent.resolve() / path.name)


def own_start(source: RunSource, zone: tzinfo) -> datetime | None:
    """The time that the footage itself tells, on the camera's clock."""
    return source.own_time and in_zone(source.own_time[0].replace(fold=source.repeated_hour), zone)


def date(source: RunSource, previous: RunSource | None, given: datetime | None, zone: tzinfo = UTC) -> None:
    """Set a source's `start_time`: its own, unless the user has `given` the time of the run's first frame.

    Then two sources that both tell their time stay that far apart, and any other follows on from the one
    before.
    """
    own = own_start(source, zone)
    if given is None:
        source.start_time, source.time_origin = own, source.own_time and source.own_time[1]
        return
    if previous is None or previous.start_time is None:
        start = None if previous else in_zone(given, zone)
    elif own and (before := own_start(previous, zone)):
        start = later(previous.start_time, own.timestamp() - before.timestamp())
    else:
        start = later(previous.start_time, previous.duration) if previous.frames else None
    source.start_time, source.time_origin = start, GIVEN if start else None


def redate(store: CameraStore, given: datetime | None) -> None:
    """Date all sources and events again. The zone, the order and the `given` time can change at any scan."""
    sources, former, zone = store.sources.all(), store.sources.former(), store.zone
    with store.transaction():
        for previous, source in zip([None, *sources], sources, strict=False):
            before = source.unix_time(), source.time_origin
            date(source, previous, given, zone)
            if (source.unix_time(), source.time_origin) != before:
                store.sources.redate(source)
        for source in former:
            if source.time_origin != GIVEN:
                date(source, None, None, zone)
        by_name = {source.source: source for source in former + sources}

        def time_of_day(event: Event) -> str | None:
            first = event.parts[0]
            return (
                by_name[first.source].time_of_day(first.start)
                if first.source in by_name
                else event.time_of_day
            )

        store.events.redate(time_of_day)

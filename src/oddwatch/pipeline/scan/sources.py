"""The record that a run keeps of each source that it is given."""

import os
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from oddwatch.runs.footage import as_text
from oddwatch.store.fingerprints import size_and_date
from oddwatch.store.records import RunSource
from oddwatch.video.cameras import Source
from oddwatch.video.stills import files_of
from oddwatch.video.times import wall_clock


def describe(found: Source) -> RunSource:
    """What is known of a source before it is read."""
    own_time = (found.start, found.time_from) if found.start else None
    source = RunSource(source_name(found.path), absolute(found.path), track=found.track, own_time=own_time)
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


def date(source: RunSource, previous: RunSource | None, given: datetime | None) -> None:
    """Set a source's `start_time`: its own, unless the user has `given` the time of the run's first frame.

    Then two sources that both tell their time stay that far apart, and any other follows on from the one
    before.
    """
    if given is None:
        source.start_time, source.time_origin = source.own_time or (None, None)
        return
    if previous is None or previous.start_time is None:
        start = None if previous else given
    elif source.own_time and previous.own_time:
        start = previous.start_time + _between(previous.own_time[0], source.own_time[0])
    else:
        start = previous.start_time + timedelta(seconds=previous.duration) if previous.frames else None
    source.start_time, source.time_origin = start, "--start-time" if start else None


def _between(first: datetime, second: datetime) -> timedelta:
    return second - first if first.tzinfo and second.tzinfo else wall_clock(second) - wall_clock(first)

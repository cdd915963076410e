"""The record of which sources a run has taken, and in what state it found them."""

import os
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path

from pydantic import TypeAdapter

from oddwatch.runs import RunSource, RunWarning
from oddwatch.video.finding import numbered_images


@dataclass
class Entry:
    """One source: waiting, being read, or done. One that gave no frames is tried again by the next scan."""

    about: RunSource
    modified: int
    """In nanoseconds. With the size, it tells whether the source is still the one that was read."""
    warnings: list[RunWarning] = field(default_factory=list)
    last: tuple[int, float] | None = None
    """Number and time of the last frame taken, while the source is being read."""

    @classmethod
    def of(cls, path: Path) -> "Entry":
        try:
            found = [file.stat() for file in (numbered_images(path) if path.is_dir() else [path])]
        except OSError:
            found = []  # reading it will say why
        about = RunSource(source_name(path), absolute(path), bytes=sum(s.st_size for s in found))
        return cls(about, max((s.st_mtime_ns for s in found), default=0))

    def warn(self, warning: RunWarning) -> None:
        self.warnings.append(replace(warning, source=self.about.source))


ENTRY = TypeAdapter(Entry)


def source_name(path: Path) -> str:
    """The path as given. If a spreadsheet would take it for a formula, `./` keeps it both text and a path."""
    name = os.fsencode(path).decode(errors="backslashreplace")
    return os.curdir + os.sep + name if name.lstrip().startswith(("=", "+", "-", "@")) else name


def absolute(path: Path) -> str:
    """A link keeps its own name, since the suffix can decide how it is read."""
    return str(path.resolve() if path.is_dir() else path.parent.resolve() / path.name)


def started_at(sources: list[RunSource], start: datetime | None) -> list[RunSource]:
    """The sources with the first starting at `start`, if the user gave one.

    Two sources that both tell their time stay that far apart. Any other follows on from the one before.
    """
    if start is None:
        return sources
    dated = []
    for source, following in zip(sources, [*sources[1:], None], strict=False):
        dated.append(replace(source, start_time=start))
        if start and source.start_time and following and following.start_time:
            start += timedelta(seconds=following.start_time.timestamp() - source.start_time.timestamp())
        elif start:
            start = start + timedelta(seconds=source.duration) if source.frames else None
    return dated

"""Gives sources their real time, from the best of what tells it, and puts them in order."""

import itertools
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from oddwatch.video.finding import Footage
from oddwatch.video.names import NamedTime
from oddwatch.video.opening import Header, read_header
from oddwatch.video.times import is_plausible, wall_clock

_LONGEST_FILE = 7 * 86400  # seconds; a header that declares more is wrong


@dataclass(frozen=True)
class Source:
    """One file, track or sequence of images."""

    path: Path
    track: int | None = None
    """Which of the file's video tracks, from 1, if it has several."""
    start: datetime | None = None
    """The real time of the first frame. Without a zone, it is by the recorder's own clock."""
    time_from: str | None = None
    """Where `start` came from, in words, such as "file name", "tag" or "EXIF"."""


def dated(footage: Footage, names: dict[Path, NamedTime]) -> list[Source]:
    """The sources in the order found, each with its time.

    A time in a video's name comes before a tag. The recorder wrote it, by the clock on the wall, whereas a
    tag is often the time of an export, or local time that is marked as UTC.
    """
    sources, untold = {}, defaultdict(list)
    for path in footage.sources:
        name, stills = names[path], footage.stills.get(path)
        if stills and stills.start:
            sources[path] = Source(path, None, stills.start, stills.time_from)
        elif stills and (name.time_from or "").startswith("folder name"):
            sources[path] = Source(path)  # that would be the folder above
        else:
            sources[path] = Source(path, None, name.start, name.time_from)
            if not stills and (name.time_from or "folder name").startswith("folder name"):
                untold[path.parent, re.sub(r"\d+", "0", path.name)].append(path)
    for family in untold.values():
        for path, header in _believed_tags(family).items():
            sources[path] = Source(path, None, header.start, header.time_from)
    return list(sources.values())


def in_order_of_time(sources: list[Source]) -> list[Source]:
    """One camera's sources. One without a time stays behind the one that was found before it."""
    zoned = all(source.start.tzinfo for source in sources if source.start)
    keys, key = [], -float("inf")
    for source in sources:
        if source.start:
            key = source.start.timestamp() if zoned else seconds_on_the_clock(source.start)
        keys.append(key)
    ordered = [sources[index] for index in sorted(range(len(sources)), key=keys.__getitem__)]
    runs = itertools.groupby(ordered, lambda source: (source.start, source.time_from))
    return [source for _, run in runs for source in _end_to_end(list(run))]


def seconds_on_the_clock(when: datetime) -> float:
    return (wall_clock(when) - datetime(1970, 1, 1)).total_seconds()


def _believed_tags(family: list[Path]) -> dict[Path, Header]:
    """Tags that make a camera's files overlap tell when they were converted, not when they were recorded."""
    probed = {path: read_header(path) for path in {family[0], family[len(family) // 2], family[-1]}}
    if not any(header.start for header in probed.values()):
        return {}
    headers = {path: h for path in family if (h := probed.get(path) or read_header(path)).start}
    spans = sorted(
        {seconds_on_the_clock(h.start): h.duration or 0 for h in headers.values() if h.start}.items()
    )
    overlaps = [later - start < length / 2 for (start, length), (later, _) in itertools.pairwise(spans)]
    return {} if sum(overlaps) > max(len(overlaps) / 2, 1) else headers


def _end_to_end(same_start: list[Source]) -> list[Source]:
    """The parts of one recording all bear the time at which it began."""
    parts = same_start[:1]
    for source in same_start[1:]:
        before = parts[-1]
        if before.start and source.time_from != "EXIF" and not source.path.is_dir():
            seconds = read_header(before.path).duration or 0
            start = before.start + timedelta(seconds=seconds) if 0 < seconds < _LONGEST_FILE else before.start
            if start != source.start and is_plausible(start):
                source = replace(source, start=start, time_from="previous file")
        parts.append(source)
    return parts

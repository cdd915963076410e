"""Gives sources their real time, from the best of what tells it, and puts them in order."""

import itertools
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from pathlib import Path

from oddwatch.timezones import in_zone, later
from oddwatch.video.finding import Footage
from oddwatch.video.listing import in_one_series
from oddwatch.video.names import NamedTime
from oddwatch.video.opening import Header, read_header
from oddwatch.video.times import is_plausible, wall_clock

_LONGEST_FILE = 7 * 86400  # seconds; a header that declares more is wrong
_PRE_ROLL = 10.0  # seconds by which a triggered clip may overlap the one before
_WRITING_DELAY = 300.0  # seconds from the end of a recording to its file's date, at most
_HEAD = 16384  # bytes; more than a header that two files could share


@dataclass(frozen=True)
class Source:
    """One file, track or sequence of images."""

    path: Path
    track: int | None = None
    """Which of the file's video tracks, from 1, if it has several."""
    start: datetime | None = None
    """The real time of the first frame. Without a zone, it is by the camera's clock, `fold` included."""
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


def in_order_of_time(sources: list[Source], zone: tzinfo) -> list[Source]:
    """One camera's sources. One without a time stays behind the one that was found before it.

    Args:
        sources: In the order found.
        zone: Of the camera's clock.
    """
    sources, keys, key = _folded(sources, zone), [], -float("inf")
    for source in sources:
        key = in_zone(source.start, zone).timestamp() if source.start else key
        keys.append(key)
    ordered = sorted(zip(keys, sources, strict=True), key=lambda pair: pair[0])
    runs = itertools.groupby(ordered, lambda pair: (pair[0], pair[1].time_from))
    return [source for _, run in runs for source in _end_to_end([pair[1] for pair in run], zone)]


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
    overlaps = [after - start < length / 2 for (start, length), (after, _) in itertools.pairwise(spans)]
    return {} if sum(overlaps) > max(len(overlaps) / 2, 1) else headers


def _folded(sources: list[Source], zone: tzinfo) -> list[Source]:
    """Tell apart the two hours that bear the same times when clocks go back.

    A file is in the hour in which it was last changed, if it was changed as its recording ended. Otherwise it
    is in the second hour if the first is taken by a file found before it, or if times have run backwards.
    """
    folded, latest, taken_until, back = [], -float("inf"), -float("inf"), False
    for source in sources:
        if source.start and not source.start.tzinfo:
            first, second = (source.start.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1))
            if second > first:
                length = read_header(source.path).duration or 0.0
                back = 0 < latest - first < second - first or (back and first - latest < second - first)
                overlaps = 0 <= first - latest < taken_until - latest - min(_PRE_ROLL, length / 2)
                written = _written_at(source.path, length, (first, second))
                if written == second or (written is None and (back or overlaps)):
                    source = replace(source, start=source.start.replace(fold=1))
                else:
                    latest, taken_until = first, first + length
        folded.append(source)
    return folded


def _written_at(path: Path, length: float, starts: tuple[float, float]) -> float | None:
    """The one of these starts that the file's date bears out, if any."""
    with suppress(OSError):
        began = path.stat().st_mtime - length
        return next((start for start in starts if abs(began - start) < _WRITING_DELAY), None)
    return None


def _end_to_end(same_start: list[Source], zone: tzinfo) -> list[Source]:
    """The parts of one recording all bear the time at which it began. A copy of a part is no further part."""
    if len(same_start) < 2 or not same_start[0].start or same_start[0].time_from == "EXIF":
        return same_start
    sources, before = same_start[:1], same_start[0]
    by_head = {_head(before.path): before}
    for source in same_start[1:]:
        twin = by_head.get(head := _head(source.path))
        if twin and not in_one_series(twin.path.name, source.path.name):
            sources.append(replace(source, start=twin.start, time_from=twin.time_from))
            continue
        if before.start and not source.path.is_dir():
            seconds = read_header(before.path).duration or 0
            start = later(in_zone(before.start, zone), seconds if 0 < seconds < _LONGEST_FILE else 0)
            start = start.astimezone(before.start.tzinfo) if before.start.tzinfo else wall_clock(start)
            if start != source.start and is_plausible(start):
                source = replace(source, start=start, time_from="previous file")
        sources.append(before := source)
        by_head.setdefault(head, source)
    return sources


def _head(path: Path) -> bytes | None:
    """A copy has the same, even if it was made before the file was finished."""
    with suppress(OSError), path.open("rb") as file:  # reading it will say why
        return file.read(_HEAD)
    return None

"""What sources are called on the page, and what the report calls its files."""

import re
from datetime import datetime
from itertools import takewhile
from pathlib import PurePath

from oddwatch.events.results import Box
from oddwatch.runs.footage import as_text
from oddwatch.store.records import RunSource
from oddwatch.words import timecode

INDEX, DIGEST, TABLE, VIEW = "index.html", "digest.mp4", "events.csv", "pictures/view.jpg"
CLIPS, PICTURES, SUBTITLES, EVIDENCE = "clips", "pictures", "subtitles", "evidence"


def date_and_time(time_of_day: str | None, with_offset: bool = False) -> str:
    """An ISO 8601 time as people and spreadsheets read it."""
    form = "%Y-%m-%d %H:%M:%S %Z" if with_offset else "%Y-%m-%d %H:%M:%S"
    return datetime.fromisoformat(time_of_day).strftime(form).strip() if time_of_day else ""


class Names:
    """What the sources of one camera are called."""

    def __init__(self, sources: list[RunSource]) -> None:
        paths = [PurePath(as_text(source.path or source.source)).parts for source in sources]
        levels = zip(*(parts[:-1] for parts in paths), strict=False)
        shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
        self.labels = {s.source: "/".join(parts[shared:]) for s, parts in zip(sources, paths, strict=True)}
        """Each source's path below the folder that they all share."""


def clip_name(event_id: int) -> str:
    return f"{CLIPS}/event-{event_id}.mp4"


def snapshot_name(event_id: int) -> str:
    return f"{PICTURES}/event-{event_id}.jpg"


def still_name(source: RunSource, time: float, box: Box | None = None) -> str:
    """Of a whole picture or, with `box`, of a strip of that part of it."""
    return f"{PICTURES}/{source.id}-{round(time * 1000)}{''.join(f'-{side}' for side in box or ())}.jpg"


def subtitles_name(source: RunSource) -> str:
    return f"{SUBTITLES}/{source.id}-{plain(PurePath(source.source).stem)}.srt"


def span_name(start: float, end: float) -> str:
    """A stretch of a source, for a file's name: 0h01m12s-0h01m20s."""
    return "-".join("{}h{}m{}s".format(*timecode(time).split(":")) for time in (start, end))


def plain(name: str) -> str:
    """A name that means the same in a URL, a shell and every file system."""
    return re.sub(r"[^A-Za-z0-9]+", "_", name)[:40].strip("_") or "video"

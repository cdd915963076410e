"""What sources are called on the page, and what the report calls its files."""

import os
import re
import zlib
from datetime import datetime
from itertools import takewhile
from pathlib import PurePath

from oddwatch.events.results import Event, Patch
from oddwatch.runs import RunSource

DIGEST, TABLE = "digest.mp4", "events.csv"
CLIPS, PICTURES, SUBTITLES, EVIDENCE = "clips", "pictures", "subtitles", "evidence"


def position(seconds: float) -> str:
    """A time in a file as 0:04:05."""
    minutes, second = divmod(int(max(seconds, 0)), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"


def wall_clock(time_of_day: str | None) -> str:
    """An ISO 8601 time as people read it, with its zone if it has one."""
    return f"{datetime.fromisoformat(time_of_day):%Y-%m-%d %H:%M:%S %Z}".strip() if time_of_day else ""


def as_text(path: str) -> str:
    """A path with any bytes that are not UTF-8 spelled out, since no page or caption can hold them."""
    return os.fsencode(path).decode(errors="backslashreplace")


class Names:
    """A file is named for what it shows, not for an event's id, which changes with the sensitivity."""

    def __init__(self, sources: list[RunSource]) -> None:
        paths = [PurePath(as_text(source.path or source.source)).parts for source in sources]
        levels = zip(*(parts[:-1] for parts in paths), strict=False)
        shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
        self.labels = {s.source: "/".join(parts[shared:]) for s, parts in zip(sources, paths, strict=True)}
        """Each source's path below the folder that they all share."""
        self._prefixes = {
            source.source: f"{number:0{len(str(len(sources)))}}-{_plain(PurePath(source.source).stem)}"
            for number, source in enumerate(sources, 1)
        }

    def clip(self, event: Event) -> str:
        return f"{CLIPS}/{self._event(event)}.mp4"

    def thumbnail(self, event: Event) -> str:
        return f"{PICTURES}/{self._event(event)}.jpg"

    def evidence(self, event: Event) -> str:
        """How the names of its cuts begin."""
        return f"{EVIDENCE}/{self._event(event)}"

    def view(self, source: str, time: float) -> str:
        return f"{PICTURES}/{self._stem(source, time, ())}-view.jpg"

    def strip(self, patch: Patch) -> str:
        return f"{PICTURES}/{self._stem(patch.source, patch.time, patch.box)}-patch.jpg"

    def subtitles(self, source: str) -> str:
        return f"{SUBTITLES}/{self.prefix(source)}.srt"

    def prefix(self, source: str) -> str:
        """How the names of a source's files begin."""
        return self._prefixes[source]

    def _event(self, event: Event) -> str:
        return self._stem(event.source, event.peak_time, event.box)

    def _stem(self, source: str, time: float, box: tuple[int, ...]) -> str:
        mark = zlib.crc32(repr((round(time, 3), box)).encode()) % 16**6
        hours, minutes, seconds = position(time).split(":")
        return f"{self.prefix(source)}-{hours}h{minutes}m{seconds}s-{mark:06x}"


def _plain(name: str) -> str:
    """A name that means the same in a URL, a shell and every file system."""
    return re.sub(r"[^A-Za-z0-9]+", "_", name)[:40].strip("_") or "video"

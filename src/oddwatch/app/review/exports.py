"""Events for other programs: a table for spreadsheets, and subtitles for players."""

import csv
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

from oddwatch.app.review.names import date_and_time
from oddwatch.events.results import Event, Part
from oddwatch.runs.files_table import inert
from oddwatch.store.records import StoredEvent
from oddwatch.words import timecode

_COLUMNS = "id,source,start,end,timecode,time_of_day,first_frame,last_frame,score,reason,zones,x,y,w,h,clip"
_COLUMNS += ",label,rarity,reviewed,important,usual,note"
_SHORTEST_CUE = 2.0  # seconds; less cannot be read
_NO_MARKUP = str.maketrans("<>{}", "()()")
_PLACES = [
    ["top left", "top", "top right"],
    ["left", "centre", "right"],
    ["bottom left", "bottom", "bottom right"],
]


def write_table(path: Path, events: list[StoredEvent]) -> None:
    # Excel reads a file as UTF-8 only if it begins with a byte-order mark.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        table = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        file.write(_COLUMNS + "\r\n")
        for known in events:
            e, first = known.event, known.event.parts[0]
            end = first.end + sum(part.end - part.start for part in e.parts[1:])
            when = [round(first.start, 3), round(end, 3), timecode(first.start), date_and_time(e.time_of_day)]
            what = [e.score, inert(e.reason), inert(", ".join(e.zones)), *e.box, e.clip or ""]
            verdicts = ["yes" if flag else "" for flag in (known.reviewed, known.kept, known.usual)]
            said = [inert(e.label or ""), e.rarity or "", *verdicts, inert(known.note)]
            table.writerow(
                [e.id, inert(first.source), *when, first.first_frame, first.last_frame, *what, *said]
            )


def subtitles(events: list[Event]) -> dict[str, str]:
    """SubRip text for each source that has events."""
    cues: dict[str, list[tuple[float, float, str]]] = defaultdict(list)
    for event in events:
        for part in event.parts:
            line = f"Event {event.id} ({_place(part)}): {event.reason}"
            line = " ".join(line.translate(_NO_MARKUP).split())  # a reason may hold a zone's name
            cues[part.source].append((part.start, max(part.end, part.start + _SHORTEST_CUE), line))
    return {source: _subrip(found) for source, found in cues.items()}


def _subrip(cues: list[tuple[float, float, str]]) -> str:
    """Some players show one cue at a time, so events that overlap share a cue."""
    changes = sorted(
        (round(t * 1000), step, line) for start, end, line in cues for t, step in ((start, 1), (end, -1))
    )
    showing: Counter[str] = Counter()
    blocks = []
    for (start, step, line), (end, _, _) in pairwise(changes):
        showing += Counter({line: step})
        if showing and end > start:
            blocks.append(f"{_stamp(start)} --> {_stamp(end)}\n" + "\n".join(showing))
    return "".join(f"{number}\n{block}\n\n" for number, block in enumerate(blocks, 1))


def _stamp(milliseconds: int) -> str:
    return f"{timecode(milliseconds / 1000):0>8},{milliseconds % 1000:03}"


def _place(part: Part) -> str:
    x, y, w, h = max(part.track, key=lambda point: point.score).box
    return _PLACES[min(int(3 * (y + h / 2) / part.size[1]), 2)][min(int(3 * (x + w / 2) / part.size[0]), 2)]

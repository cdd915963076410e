"""Events for other programs: a table for spreadsheets, and subtitles for players."""

import csv
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

from oddwatch.app.review.names import position, wall_clock
from oddwatch.events.results import Event, Part

_COLUMNS = "id,source,start,end,position,time_of_day,first_frame,last_frame,score,reason,zones,x,y,w,h,clip"
_SHORTEST_CUE = 2.0  # seconds; less cannot be read
_PLACES = [
    ["top left", "top", "top right"],
    ["left", "centre", "right"],
    ["bottom left", "bottom", "bottom right"],
]


def write_table(path: Path, events: list[Event]) -> None:
    # Excel reads a file as UTF-8 only if it begins with a byte-order mark.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        table = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        file.write(_COLUMNS + "\r\n")
        for e in events:
            when = [
                round(e.start, 3),
                round(e.end, 3),
                position(e.start),
                wall_clock(e.time_of_day),
            ]
            what = [e.score, e.reason, _inert(", ".join(e.zones)), *e.box, e.clip or ""]
            table.writerow([e.id, _inert(e.source), *when, e.first_frame, e.last_frame, *what])


def _inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.lstrip()[:1] in tuple("=+-@＝＋－＠") or text[:1] in tuple("\t\r\n") else text


def subtitles(events: list[Event]) -> dict[str, str]:
    """SubRip text for each source that has events. It holds none of the user's words, so no markup."""
    cues: dict[str, list[tuple[float, float, str]]] = defaultdict(list)
    for event in events:
        for part in event.parts:
            line = f"Event {event.id} ({_place(part)}): {event.reason}"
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
    return f"{position(milliseconds / 1000):0>8},{milliseconds % 1000:03}"


def _place(part: Part) -> str:
    x, y, w, h = max(part.track, key=lambda sighting: sighting.score).box
    return _PLACES[min(int(3 * (y + h / 2) / part.size[1]), 2)][min(int(3 * (x + w / 2) / part.size[0]), 2)]

"""Reads labels and true boxes onto the clips that they name."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from oddwatch.errors import OddwatchError
from oddwatch.evaluation.clips import NEW_ROUTINE, UNUSUAL, Clip, ClipNames, Label, folded
from oddwatch.evaluation.sheet import Row, read_sheet

_CLIP = "(clip|file|video|source)(name|file|path)?"
_TIME = "(time)?(in)?(s|secs?|seconds|h*m+s+)?"
_LABEL_HEADINGS = {
    "clip": _CLIP,
    "first_frame": "(first|start|begin|from)frame|framestart",
    "last_frame": "(last|end|stop|to)frame|frameend",
    "start": f"(start|begin|from){_TIME}",
    "end": f"(end|stop|finish|to|until){_TIME}",
    "kind": "kind|type|label|category|class|what",
}
_BOX_HEADINGS = {
    "clip": _CLIP,
    "frame": "frame",
    "track": "track(id)?",
    "x": "x|left",
    "y": "y|top",
    "w": "w|width",
    "h": "h|height",
}
_SECONDS, _FRAMES, _PIXELS = (
    "s|secs?|seconds?|time|h*m+s+|minsec",
    "f|fr|frames?|no|number|index",
    "px|pixels?",
)
_UNITS = {
    **dict.fromkeys(["start", "end"], _SECONDS),
    **dict.fromkeys(["first_frame", "last_frame", "frame"], _FRAMES),
    **dict.fromkeys("xywh", _PIXELS),
}
_OVERRUN = 2.0  # seconds by which a label may pass the end of its clip, as a rounded time does
_ROUNDING = 0.002  # seconds; the run's times are written to the millisecond


def add_labels(path: Path, clips: list[Clip], skip_missing: bool) -> None:
    rows = read_sheet(path, _LABEL_HEADINGS, [("start", "end"), ("first_frame", "last_frame")], _UNITS)
    for row, clip in _with_clips(path, rows, clips, skip_missing):
        first, last = (
            _frames(row, clip) if row.text("first_frame") or "start" not in row.cells else _times(row, clip)
        )
        kind = " ".join(folded(row.text("kind")).split()) or UNUSUAL
        kind = NEW_ROUTINE if re.sub("[ _]", "-", kind) == NEW_ROUTINE else kind
        clip.labels.append(Label(first, min(last, clip.frames - 1), kind))


def add_boxes(path: Path, clips: list[Clip], skip_missing: bool) -> None:
    rows = read_sheet(path, _BOX_HEADINGS, [("frame", "track", "x", "y", "w", "h")], _UNITS)
    tracks: dict[tuple[Clip, str], int] = {}
    regions = defaultdict(list)
    for row, clip in _with_clips(path, rows, clips, skip_missing=skip_missing, need_one=False):
        frame, box = row.number("frame", whole=True), [row.number(side) for side in "xywh"]
        if not 0 <= frame < clip.frames or min(box[2:]) <= 0:
            raise row.error(f"a box needs a size, and a frame from 0 to {clip.frames - 1}")
        track = tracks.setdefault((clip, row.text("track")), len(tracks))
        regions[clip].append((frame, track, *box))
    for clip in clips:
        clip.regions = np.array(sorted(regions[clip]), float).reshape(-1, 6)


def _with_clips(
    path: Path, rows: list[Row], clips: list[Clip], skip_missing: bool, need_one: bool = True
) -> Iterator[tuple[Row, Clip]]:
    matching, any_matched = cache(ClipNames(clips).matching), False
    for row in rows:
        name = row.text("clip")
        found = matching(name)
        if len(found) == 1:
            any_matched = True
            yield row, found[0]
        elif not name:
            raise row.error(f'the run has {len(clips)} videos, so each row needs one in a column "clip"')
        elif found:
            raise row.error(f'"{name}" could be {found[0].source.source} or {found[1].source.source}')
        elif not skip_missing:
            raise row.error(f'the run scored no video "{name}"; --skip-missing leaves such rows out')
    if rows and need_one and not any_matched:
        raise OddwatchError(f"{path}: names none of the videos that the run scored")


def _frames(row: Row, clip: Clip) -> tuple[int, int]:
    first, last = (int(row.number(column, whole=True)) for column in ("first_frame", "last_frame"))
    if not 0 <= first <= last:
        raise row.error(f"frames {first} to {last} should count from 0 and be in order")
    if first >= clip.frames or last > clip.frames + _OVERRUN * clip.source.fps:
        raise row.error(f"frame {last} is past the end of {clip.source.source} ({clip.frames} frames)")
    return first, last


def _times(row: Row, clip: Clip) -> tuple[int, int]:
    """The frames on show at the start and at the end."""
    start, end, length = row.seconds("start"), row.seconds("end"), clip.times[-1]
    if not 0 <= start <= end:
        raise row.error(f"{row.text('start')} to {row.text('end')} should count from 0 and be in order")
    if start >= length or end > length + _OVERRUN:
        hint = "; a spreadsheet takes 1:30 for hours, so type 0:01:30" * (row.text("end").count(":") == 2)
        raise row.error(f"{row.text('end')} is past the end of {clip.source.source} ({length:.1f} s){hint}")
    first, last = np.searchsorted(clip.times[1:-1], [start + _ROUNDING, end + _ROUNDING]).tolist()
    return first, last

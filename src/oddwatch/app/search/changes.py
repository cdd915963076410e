"""When a place changed for good, and during which visit."""

from dataclasses import replace
from sqlite3 import Row
from typing import Any

import cv2
import numpy as np

from oddwatch.app.search import paths
from oddwatch.app.search.hits import SOURCE_START, hits
from oddwatch.app.search.matches import Matches, in_pixels
from oddwatch.app.search.question import Area, Match, Question
from oddwatch.app.search.structure import lasting_changes
from oddwatch.errors import OddwatchError
from oddwatch.events.results import Part, TrackPoint
from oddwatch.store.camera import CameraStore

_REACH = 0.5  # of the area's size; someone who takes a thing stands beside it
_LAG = 5.0  # seconds by which a picture of the scene may follow the visit that it ends


def changes(store: CameraStore, question: Question) -> list[tuple[float, Match]]:
    """Each lasting change in the question's area, with a number that puts it in order of time."""
    assert question.area
    order = f"coalesce(began, {SOURCE_START} + time) AS at"
    views: dict[int, list[Row]] = {}
    for row in store.run(
        f"SELECT row, source_id, frame, time, view, {order} FROM backgrounds ORDER BY at, row"
    ):
        views.setdefault(row["view"], []).append(row)
    start, end = question.bounds(store) or (-np.inf, np.inf)
    found = []
    for pictures in views.values():
        # One picture on each side of the range is kept, for a change at its very start or end.
        first, last = np.searchsorted([row["at"] for row in pictures], [start, end])
        within = pictures[max(first - 1, 0) : last + 1]
        for index in _change_points(store, within, question.area):
            found.append((within[index]["at"], _explain(store, question, within[index - 1], within[index])))
    explained = [(at, match) for at, match in found if match]
    told = {match.event for _, match in explained}
    return explained + [(at, match) for at, match in _still_going(store, question) if match.event not in told]


def _still_going(store: CameraStore, question: Question) -> list[tuple[float, Match]]:
    """What was left or taken so near the end of the footage that no picture of the empty scene shows it."""
    assert question.area
    last = store.run("SELECT id FROM sources ORDER BY began DESC, position DESC LIMIT 1")
    if not last:
        return []
    matches, found = Matches(store), []
    source = matches.source(last[0][0])
    for hit in hits(store, replace(question, changed=False)):
        event = known.event if hit.event and (known := store.events.get(hit.event)) else None
        if event and event.cue in ("left", "taken") and paths.covers(event, question.area):
            part = event.parts[-1]
            if part.source == source.source and source.duration - _LAG <= part.end <= source.duration + _LAG:
                found.append((hit.order, matches.event(event.id)))
    return found


def _change_points(store: CameraStore, pictures: list[Row], area: Area) -> list[int]:
    def picture(index: int) -> np.ndarray:
        rows = store.run("SELECT jpeg FROM backgrounds WHERE row = ?", pictures[index]["row"])
        grey = cv2.imdecode(np.frombuffer(rows[0][0], np.uint8), cv2.IMREAD_GRAYSCALE) if rows else None
        if grey is None:
            raise OddwatchError(f"{store.path}: a stored picture of the scene cannot be read")
        return grey

    return lasting_changes(len(pictures), picture, area)


def _explain(store: CameraStore, question: Question, before: Row, after: Row) -> Match | None:
    """The visit between two pictures that stayed longest by the area or, if none did, the later picture."""
    assert question.area
    x, y, w, h = question.area
    near = (x - _REACH * w, y - _REACH * h, (1 + 2 * _REACH) * w, (1 + 2 * _REACH) * h)
    matches = Matches(store)
    since, source = matches.source(before["source_id"]), matches.source(after["source_id"])
    box = in_pixels(question.area, source.size)
    changed: dict[str, Any] = {"kind": "change", "box": box, "backgrounds": (before["row"], after["row"])}

    base = f"coalesce(began - start, {SOURCE_START})"
    between = f"{base} + end >= ? AND {base} + start <= ?"
    stays = {
        piece.id: (piece.end - piece.start + 0.1) * float(paths.overlap(piece.track[:, 1:5], near).mean())
        for piece in store.subjects.select(between, before["at"] - _LAG, after["at"])
    }
    visit = max(stays, key=stays.__getitem__, default=0)
    wanted = hits(store, replace(question, area=None, changed=False))
    if stays.get(visit):
        events = "shown AND ? IN (SELECT value FROM json_each(event, '$.subjects'))"
        event = next((known.event.id for known in store.events.select(events, visit)), None)
        if not any(hit.event == event if event else hit.visit == visit for hit in wanted):
            return None
        match = matches.visit(visit, near)
        if event:  # the subject may be the thing itself, and its event starts with whoever moved it
            match = replace(matches.event(event), source_id=match.source_id, peak_time=match.peak_time)
        return replace(match, **changed, reason="it changed during this visit")
    if question.label or question.reason or question.zone:
        return None
    time, frame = after["time"], after["frame"]
    last_seen = (since.time_of_day(before["time"]) or "")[:19].replace("T", " ") or "the picture before"
    part = Part(
        source.source, source.size, time, time, frame, frame, [TrackPoint(frame, time, box, 0, (0, 0))]
    )
    reason = f"it changed unseen, after {last_seen}"
    unseen = Match(
        "change", store.name, source.source, time, time, box, time, source.time_of_day(time), reason
    )
    return replace(unseen, **changed, parts=[part], source_id=source.id)

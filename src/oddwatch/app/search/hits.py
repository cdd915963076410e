"""Finds the visits and events of one camera that answer a question. A hit holds only ids, so it is cheap."""

import json
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from oddwatch.app.cameras import NotFound
from oddwatch.app.search import paths
from oddwatch.app.search.question import Question
from oddwatch.events.classes import members
from oddwatch.store.camera import CameraStore
from oddwatch.store.subjects import TRACK_COLUMNS

SOURCE_SPAN = 1e7  # seconds; footage that tells no time is ordered by its source, and then by its position
SOURCE_START = f"(SELECT position FROM sources WHERE sources.id = source_id) * {SOURCE_SPAN}"
_ORDER = f"coalesce(began, {SOURCE_START} + start)"


class Hit(NamedTuple):
    order: float
    """Unix time, or for what is alike the distance."""
    camera: str
    event: int
    """0 for a visit that is not an event."""
    visit: int
    """0 for an event that was found by itself."""


def hits(store: CameraStore, question: Question) -> list[Hit]:
    """One hit for each visit or event, in no order. The visits of one event count as that event."""
    event_of, found = {}, {}
    for event_id, subjects in store.run(
        "SELECT id, json_extract(event, '$.subjects') FROM events WHERE shown"
    ):
        event_of.update(dict.fromkeys(json.loads(subjects or "[]"), event_id))
    visits = visit_orders(store, question)
    for visit in visits.keys() & event_of.keys():
        found[event_of[visit]] = Hit(visits.pop(visit), store.name, event_of[visit], visit)
    found |= {
        n: Hit(order, store.name, n, found[n].visit if n in found else 0)
        for n, order in _events(store, question)
    }
    if question.reason:
        words = question.reason.strip().casefold()
        because = "cue = ?1 OR instr(lower(json_extract(event, '$.reason')), ?1)"
        return [found[n] for (n,) in store.run(f"SELECT id FROM events WHERE {because}", words) if n in found]
    return [*found.values(), *(Hit(order, store.name, 0, visit) for visit, order in visits.items())]


def _conditions(store: CameraStore, question: Question) -> tuple[list[str], list[object]]:
    """Those that read the same on the tables of subjects and of events."""
    where: list[str] = ["1"]
    values: list[object] = []
    if bounds := question.bounds(store):
        where.append("ended >= ? AND began < ?")
        values += bounds
    if question.label:
        where.append("lower(label) IN (SELECT value FROM json_each(?))")
        values.append(json.dumps(sorted(members(question.label))))
    return where, values


def visit_orders(store: CameraStore, question: Question) -> dict[int, float]:
    """By id, when each visit that meets the question's place, time and label began."""
    where, values = _conditions(store, question)
    if area := question.area:
        # All who came near are looked at, whatever the other conditions: they tell where the ground is.
        near = "x1 >= ? AND y1 >= ? AND x0 <= ? AND y0 <= ?", *area[:2], area[0] + area[2], area[1] + area[3]
        where.append("id IN (SELECT value FROM json_each(?))")
        values.append(_ids_by_track(store, partial(paths.pass_through, area=area), *near))
    if question.zone:
        polygons = [zone.polygon for zone in store.choices.settings().zones if zone.name == question.zone]
        entered = _ids_by_track(store, partial(paths.enter, polygons=polygons), " AND ".join(where), *values)
        where, values = ["id IN (SELECT value FROM json_each(?))"], [entered]
    rows = store.run(f"SELECT id, {_ORDER} FROM subjects WHERE {' AND '.join(where)}", *values)
    return {row[0]: row[1] for row in reversed(rows)}  # so that a visit's first part has the last word


def _ids_by_track(
    store: CameraStore, test: Callable[[np.ndarray, np.ndarray], np.ndarray], where: str, *values: object
) -> str:
    """As JSON, the subjects that meet an SQL condition and whose tracks pass a test from `paths`."""
    rows = store.run(f"SELECT id, track FROM subjects WHERE {where}", *values)
    if not rows:
        return "[]"
    tracks = [row[1] for row in rows]
    with store.parsing():
        boxes = np.frombuffer(b"".join(tracks), "<f4").reshape(-1, len(TRACK_COLUMNS))[:, 1:5]
    starts = np.cumsum([0, *map(len, tracks[:-1])]) // (4 * len(TRACK_COLUMNS))
    return json.dumps([rows[index][0] for index in np.flatnonzero(test(boxes, starts))])


def _events(store: CameraStore, question: Question) -> list[tuple[int, float]]:
    where, values = _conditions(store, question)
    if question.zone:
        where.append("? IN (SELECT value FROM json_each(event, '$.zones'))")
        values.append(question.zone)
    if question.area:
        # The others are found through their subjects, whose tracks are much quicker to read.
        stored = "SELECT 1 FROM subjects WHERE id = json_extract(event, '$.subjects[0]')"
        where.append(f"(cue IN ('left', 'taken') OR NOT EXISTS ({stored}))")
        ids = [
            known.event.id
            for known in store.events.select(f"shown AND {' AND '.join(where)}", *values)
            if paths.covers(known.event, question.area)
        ]
        where, values = ["id IN (SELECT value FROM json_each(?))"], [json.dumps(ids)]
    source = "SELECT max(position) FROM sources WHERE source = json_extract(event, '$.parts[0].source')"
    order = f"coalesce(began, ({source}) * {SOURCE_SPAN} + json_extract(event, '$.parts[0].start'), 0)"
    rows = store.run(f"SELECT id, {order} FROM events WHERE shown AND {' AND '.join(where)}", *values)
    return [(row[0], row[1]) for row in rows]


def alike(store: CameraStore, candidates: list[Hit], like: str) -> list[Hit]:
    """The candidates other than `like` itself, with their distance from it as their order."""
    known = None if like.startswith("v") else store.events.get(int(like))
    own = known.event.subjects if known else [int(like.removeprefix("v"))]
    vectors = dict(map(tuple, store.run("SELECT id, vector FROM subjects ORDER BY row DESC")))
    others = [
        hit for hit in candidates if hit.visit not in own and not (known and hit.event == known.event.id)
    ]
    if model := next((vectors[visit] for visit in own if visit in vectors), None):
        others = [hit for hit in others if len(vectors.get(hit.visit, b"")) == len(model)]
        table = np.frombuffer(model + b"".join(vectors[hit.visit] for hit in others), "<f4")
    elif known:
        events = {other.event.id: other.event for other in store.events.select()}
        others = [hit for hit in others if hit.event in events]
        table = np.array(
            [paths.path_vector(e) for e in [known.event, *(events[hit.event] for hit in others)]]
        )
    else:
        raise NotFound(f"there is no visit {like}")
    table = table.reshape(len(others) + 1, -1)
    distances = np.linalg.norm(table[1:] - table[0], axis=1).tolist()
    return [hit._replace(order=distance) for hit, distance in zip(others, distances, strict=True)]

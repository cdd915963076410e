"""Run folders with chosen scores, spots and events, for tests of evaluation."""

from dataclasses import asdict

import numpy as np

from oddwatch.events.results import Detection, Event, Evidence, FrameResult, Part, Scale, TrackPoint
from oddwatch.runs import RunSource
from oddwatch.runs.export import write_exports
from oddwatch.store.folders import open_run_store
from oddwatch.store.history import AS_IT_CAME, SCORE_ROW

FPS, SIZE, BOX = 10, (320, 180), (100, 50, 20, 40)


def part(source, first, last, boxes=None):
    """`boxes` maps frames to where the subject is from then on."""
    track = [TrackPoint(n, n / FPS, box, 5, (0, 0)) for n, box in (boxes or {first: BOX}).items()]
    return Part(source, SIZE, first / FPS, last / FPS, first, last, track)


def spots(source, frame, *scored_boxes):
    found = [Detection(score, box, "fast", (0, 0), Evidence()) for score, box in scored_boxes]
    return FrameResult(source, frame, frame / FPS, SIZE, frame / FPS, True, found[0].score, found)


def write_run(path, scores, events=(), moments=(), every=1, finished=True, warnings=()):
    """`scores` maps sources to a score for every `every`th frame. An event is a list of parts."""
    path.mkdir(parents=True, exist_ok=True)
    scale = Scale(4, 0.5)
    with open_run_store(path, create=True) as store, store.transaction():
        store.scale = scale
        store.put("finished", finished)
        store.put("skipped", [asdict(warning) for warning in warnings])
        for name, values in scores.items():
            source = RunSource(
                name, f"/footage/{name}", len(values) * every / FPS, len(values) * every, SIZE, FPS
            )
            store.sources.save(source)
            rows = np.array([(n * every, n * every / FPS, v) for n, v in enumerate(values)], SCORE_ROW)
            store.history.add_block(source, rows, [m for m in moments if m.source == name], scale, AS_IT_CAME)
        for number, parts in enumerate(events, start=1):
            store.events.save(_event(number, parts))
        write_exports(store)
    return path


def write_table(path, *lines):
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def _event(number, parts):
    at = parts[0]
    span = (at.start, at.end, at.first_frame, at.last_frame, at.start, at.first_frame)
    return Event(number, at.source, *span, 5, at.track[0].box, "fast", "fast", [], Evidence(), parts)

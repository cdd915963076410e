"""Run folders with chosen scores, spots and events, for tests of evaluation."""

import numpy as np

from oddwatch.events.results import Detection, Event, Evidence, FrameResult, Part, Scale, TrackPoint
from oddwatch.runs import Run, RunSource, folder
from oddwatch.runs.records import MOMENT
from oddwatch.runs.scores import HEADER

FPS, SIZE, BOX = 10, (320, 180), (100, 50, 20, 40)


def part(source, first, last, boxes=None):
    """`boxes` maps frames to where the subject is from then on."""
    track = [TrackPoint(n, n / FPS, box, 5, (0, 0)) for n, box in (boxes or {first: BOX}).items()]
    return Part(source, SIZE, first / FPS, last / FPS, first, last, track)


def spots(source, frame, *scored_boxes):
    found = [Detection(score, box, "fast", (0, 0), Evidence()) for score, box in scored_boxes]
    return FrameResult(source, frame, frame / FPS, SIZE, frame / FPS, True, found[0].score, found)


def write_run(path, scores, events=(), moments=(), every=1, **fields):
    """`scores` maps sources to a score for every `every`th frame. An event is a list of parts."""
    (path / folder.STATE).mkdir(parents=True)
    rows = (
        f"{source},{n * every},{n * every / FPS:.3f},{score}\n"
        for source, values in scores.items()
        for n, score in enumerate(np.asarray(values).tolist())
    )
    (path / folder.SCORES).write_text(HEADER + "".join(rows))
    (path / folder.MOMENTS).write_bytes(b"".join(MOMENT.dump_json(moment) + b"\n" for moment in moments))
    sources = [
        RunSource(source, f"/footage/{source}", len(values) * every / FPS, len(values) * every, SIZE, FPS)
        for source, values in scores.items()
    ]
    events = [_event(number, parts) for number, parts in enumerate(events, start=1)]
    Run(path, scale=Scale(4, 0.5), threshold=4, sources=sources, events=events, **fields).save()
    return path


def write_table(path, *lines):
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def _event(number, parts):
    at = parts[0]
    span = (at.start, at.end, at.first_frame, at.last_frame, at.start, at.first_frame)
    return Event(number, at.source, *span, 5, at.track[0].box, "fast", "fast", [], Evidence(), parts)

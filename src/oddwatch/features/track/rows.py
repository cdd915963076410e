"""One frame's rows of `POINT` and `CLUSTER`, from what the subject finder holds."""

from typing import NamedTuple

import numpy as np

from oddwatch.features import tracks
from oddwatch.features.detect.changes import Change
from oddwatch.features.flow.clusters import cluster_table
from oddwatch.features.flow.field import Flow
from oddwatch.features.geometry import Corners, grown
from oddwatch.features.subjects import SubjectFinder
from oddwatch.features.track.tracker import PIECE, Track

_STEPS = 2048  # to a picture height; rounded values compress well


class _Point(NamedTuple):
    """In the order of `POINT`, but in pixels."""

    clock: float
    subject: int
    kind: int
    box: Corners
    foot: tuple[float, float]
    width: float
    height: float
    velocity: tuple[float, float] = (0, 0)
    author: int = 0
    confidence: float = 1
    age: float = 0
    stay: float = 0
    down: float = 0
    turning: bool = False
    whole: bool = False
    grouped: bool = False
    footed: bool = True
    piece: bool = False
    category: int = 0
    lying: float = 0


def frame_rows(
    finder: SubjectFinder, flow: Flow, clock: float, camera_moved: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The points and the clusters. While the camera moves, the background says little of what is a thing."""
    movers = [track for track in finder.tracker.tracks if track.is_in_view(clock)]
    rows = [_of_subject(track, finder, clock) for track in movers if track.id]
    rows += [_of_change(change, clock) for change in finder.changes.changes]

    if not rows and not len(flow.x):
        return np.zeros(0, tracks.POINT), np.zeros(0, tracks.CLUSTER)
    boxes = np.array([(*t.filter.box, t.filter.vx, t.filter.vy) for t in movers], np.float32).reshape(-1, 6)
    clusters, owners = cluster_table(flow, boxes, clock)
    motion: dict[int, _Point] = {}
    for index, owner in enumerate(owners):
        subject = movers[owner].id or -1 - owner if owner >= 0 else -1 - len(movers) - index
        if subject < 0 and subject not in motion:
            x, y = clusters["position"][index].tolist()
            box = movers[owner].filter.box if owner >= 0 else grown((x, y, x, y), 12)
            velocity = tuple(clusters["velocity"][index].tolist())
            confidence = 0.5 if camera_moved or owner >= 0 else 0.0
            motion[subject] = _Point(
                clock,
                subject,
                tracks.MOTION,
                box,
                *_shape(box),
                velocity,
                confidence=confidence,
                grouped=True,
            )
        owners[index] = subject
    clusters["subject"] = owners

    points, scale = (
        np.array([*rows, *motion.values()], tracks.POINT),
        np.float32(_STEPS / finder.tracker.size[1]),
    )
    for table, columns in (
        (points, ("box", "foot", "velocity", "width", "height")),
        (clusters, ("position", "velocity")),
    ):
        for column in columns if len(table) else ():
            table[column] = np.rint(table[column] * scale) / _STEPS
    return points, clusters


def _shape(box: Corners) -> tuple[tuple[float, float], float, float]:
    return ((box[0] + box[2]) / 2, box[3]), box[2] - box[0], box[3] - box[1]


def _of_subject(track: Track, finder: SubjectFinder, clock: float) -> _Point:
    box = track.last if track.seen == clock > track.crossed else track.filter.box
    grouped, cut_off = clock - track.crossed < 0.5, finder.tracker.cut_off(box)
    return _Point(
        *(clock, track.id, tracks.SUBJECT, box, *_shape(box)),
        velocity=(track.filter.vx, track.filter.vy),
        confidence=round(8 * track.confidence) / 8,
        age=round(4 * (clock - track.born)) / 4,
        whole=not (grouped or track.missed or any(cut_off)),
        grouped=grouped,
        footed=not cut_off[3],
        piece=track.piece == clock,
        category=1 + track.categories.index(likeliest) if (likeliest := max(track.categories)) > 0.5 else 0,
        lying=round(8 * track.lying) / 8,
    )


def _of_change(change: Change, clock: float) -> _Point:
    piece = clock >= change.next_piece
    if piece:
        change.next_piece = clock + PIECE
    return _Point(
        *(
            clock,
            change.id,
            tracks.LEFT if change.kind == "left" else tracks.TAKEN,
            change.box,
            *_shape(change.box),
        ),
        author=change.author,
        age=clock - change.since,
        stay=change.alone,
        whole=True,
        piece=piece,
    )

"""One frame's rows of `POINT` and `CLUSTER`, from what the subject finder holds."""

from typing import NamedTuple

import numpy as np

from oddwatch.features import tracks
from oddwatch.features.changes import Change
from oddwatch.features.clusters import cluster_table
from oddwatch.features.geometry import Corners, area, grown
from oddwatch.features.subjects import SubjectFinder
from oddwatch.features.track import Track
from oddwatch.features.tracker import Flow

_PIECE = 0.55  # seconds between the points of a track that the dictionary codes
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
    credence: float = 1
    age: float = 0
    stay: float = 0
    down: float = 0
    turning: bool = False
    whole: bool = False
    grouped: bool = False
    footed: bool = True
    piece: bool = False


def frame_rows(
    finder: SubjectFinder, flow: Flow, clock: float, camera_moved: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The points and the clusters. While the camera moves, small blobs mean nothing."""
    seen = [track for track in finder.tracker.tracks if track.seen == clock]
    rows = [_of_subject(track, finder, clock) for track in seen if track.id]
    rows += [_of_change(change, clock) for change in finder.changes.changes]

    if finder.is_speckled:  # points on snow cannot be told from those on subjects
        flow = flow.none()
    movers = [track for track in seen if track.id or finder.may_be_crowd(track)]
    specks = [track.box for track in seen if not track.id and track not in movers]
    clusters, owners = cluster_table(flow, movers, [] if camera_moved else specks, clock)
    motion: dict[int, _Point] = {}
    for index, owner in enumerate(owners):
        subject = movers[owner].id or -1 - owner if owner >= 0 else -1 - len(movers) - index
        if subject < 0 and subject not in motion:
            x, y = clusters["position"][index].tolist()
            box = movers[owner].box if owner >= 0 else grown((x, y, x, y), 12)
            velocity = tuple(clusters["velocity"][index].tolist())
            credence = 0.5 if camera_moved else 0.0 if owner < 0 else 0.5 if movers[owner].steady else 0.25
            motion[subject] = _Point(
                clock, subject, tracks.MOTION, box, *_shape(box), velocity, credence=credence, grouped=True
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
    behaviour = track.behaviour
    piece = clock >= behaviour.next_piece
    if piece:
        behaviour.next_piece = clock + _PIECE
    grouped = track.members > 1 or track.swollen or clock - track.merged < 1
    settled = 0.7 < area(track.core) / (track.width * track.height) < 1.4
    return _Point(
        *(clock, track.id, tracks.SUBJECT, track.box, _shape(track.core)[0], track.width, track.height),
        velocity=(track.vx, track.vy),
        credence=round(8 * track.sureness) / 8,
        age=round(4 * (clock - track.born)) / 4,
        stay=round(4 * behaviour.stay) / 4,
        down=behaviour.down,
        turning=behaviour.turning(clock),
        whole=settled and not grouped and not any(finder.tracker.cut_off(track.core)),
        grouped=grouped,
        footed=not finder.tracker.cut_off(track.core)[3],
        piece=piece,
    )


def _of_change(change: Change, clock: float) -> _Point:
    piece = clock >= change.next_piece
    if piece:
        change.next_piece = clock + _PIECE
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

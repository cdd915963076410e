"""A stretch of tracks: all that the default method needs to judge footage without decoding it.

Each table is a NumPy structured array in order of `clock`. Lengths are in picture heights from the top left
of the camera's view, and times are in seconds.
"""

import json
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import groupby

import numpy as np

from oddwatch.features.tables import columns_of, from_columns, join
from oddwatch.state import State

SUBJECT, LEFT, TAKEN, MOTION = range(4)
"""The values of `kind`. Motion is what moves in a crowd and is no subject; its id is below zero."""
GONE = 6.0
"""Seconds without a piece after which a visit has ended. Frames may be 5 s apart."""

FRAME = np.dtype(
    [
        ("clock", "f8"),  # seconds of footage since the detector's first frame
        ("time", "f8"),  # in the source
        ("step", "f4"),  # since the frame before
        ("frame", "i8"),
        ("width", "i4"),  # of the source, in pixels
        ("height", "i4"),
        ("view", "i4"),
        ("follows", "?"),
        ("watched", "?"),  # false while the picture is blind, frozen or smeared
        ("view_lost", "?"),  # the camera has just been covered or turned
        ("drift", "f4", (2, 3)),  # from the view to the picture, under shake
    ]
)
POINT = np.dtype(
    [
        ("clock", "f8"),
        ("subject", "i8"),
        ("kind", "u1"),
        ("box", "f4", (4,)),  # left, top, right, bottom
        ("foot", "f4", (2,)),
        ("width", "f4"),  # of its body, smoothed
        ("height", "f4"),
        ("velocity", "f4", (2,)),
        ("author", "i8"),  # who left or took it
        (("credence", "confidence"), "f4"),  # 0 to 1: how surely it is one subject; it has both names
        ("age", "f4"),  # since the subject appeared; for a thing, since its author was there
        # For a subject, the next three are worked out when it is judged, and are not stored.
        ("stay", "f4"),  # on this spot; for a thing, with no one by it
        ("down", "f4"),  # on the floor
        ("turning", "?"),  # it has just turned back
        ("whole", "?"),  # the box holds all of one subject, and no other
        ("grouped", "?"),  # it is, or is among, several subjects
        ("footed", "?"),  # its feet are in the picture
        ("piece", "?"),  # one of the points, about two a second, that the dictionary codes
        ("category", "u1"),  # 0 if not known, or else 1 person, 2 animal, 3 vehicle, 4 thing
        ("lying", "f4"),  # 0 to 1, if it is a person; NaN in tracks of 0.2.0
    ]
)
CLUSTER = np.dtype(
    [
        ("clock", "f8"),
        ("subject", "i8"),
        ("position", "f4", (2,)),
        ("velocity", "f4", (2,)),
        ("mass", "f4"),  # trusted points
        ("travel", "f4"),  # 0 to 1: whether they have gone somewhere, which leaves and ripples have not
        ("bulk", "f4"),  # log of the points that move rigidly with them
    ]
)
_TABLES = {"frames": FRAME, "points": POINT, "clusters": CLUSTER}
_FORMAT = 2
_ADDED = {
    1: np.array((0, np.nan), "u1,f4").tobytes(),
    2: b"",
}  # by format: the end of a `POINT` that it lacks
EPOCH = datetime(1970, 1, 1)


def wall_seconds(time: datetime | None) -> float:
    """What the camera's clock showed, as seconds since 1970; NaN if unknown. Habits follow the wall clock."""
    return math.nan if time is None else (time.replace(tzinfo=None) - EPOCH).total_seconds()


@dataclass
class Tracks:
    """Consecutive analysed frames of one source."""

    source: str
    start: float
    """`wall_seconds` at second 0 of the source."""
    frames: np.ndarray
    points: np.ndarray
    """One row for each subject or changed thing in each frame."""
    clusters: np.ndarray
    features: dict[str, np.ndarray] = field(default_factory=dict)
    """By the name of the user's extractor: (points, values) float32."""

    @property
    def view(self) -> int:
        """That of the first frame."""
        return int(self.frames["view"][0])

    @property
    def key(self) -> tuple[str, float | None, int]:
        """Neighbours can be joined if this is equal."""
        return self.source, None if math.isnan(self.start) else self.start, self.view

    @cached_property
    def owners(self) -> np.ndarray:
        """For each cluster, the index of its subject's point in that frame."""
        frames = self.frames["clock"]
        points, clusters = (
            frames.searchsorted(t["clock"]) * 2**40 + t["subject"] for t in (self.points, self.clusters)
        )
        order = np.argsort(points)
        return order[points[order].searchsorted(clusters)]

    def when(self, rows: np.ndarray) -> np.ndarray:
        """The `wall_seconds` of these points."""
        first = self.frames[0]  # by the clock, since joined tracks may run on into the next source
        return self.start + first["time"] - first["clock"] + self.points["clock"][rows]

    def dated(self, start: datetime | None) -> "Tracks":
        """The same tracks, from a source that began at `start`."""
        return replace(self, start=wall_seconds(start))

    def between(self, first: int, stop: int) -> "Tracks":
        """The frames with these indices, and what is in them."""
        frames = self.frames[first:stop]
        span = [frames["clock"][0], np.nextafter(frames["clock"][-1], np.inf)]
        points, clusters = (slice(*t["clock"].searchsorted(span)) for t in (self.points, self.clusters))
        features = {name: values[points] for name, values in self.features.items()}
        return Tracks(self.source, self.start, frames, self.points[points], self.clusters[clusters], features)

    @classmethod
    def joined(cls, parts: Sequence["Tracks"]) -> "Tracks":
        """Consecutive stretches as one, under the first's source."""
        if len(parts) == 1:
            return parts[0]
        tables = [join([getattr(part, name) for part in parts]) for name in _TABLES]
        names = [name for name in parts[0].features if all(name in part.features for part in parts)]
        features = {name: np.concatenate([part.features[name] for part in parts]) for name in names}
        return cls(parts[0].source, parts[0].start, tables[0], tables[1], tables[2], features)

    @classmethod
    def merged(cls, parts: Sequence["Tracks"]) -> list["Tracks"]:
        """With neighbours of one source and view joined."""
        return [cls.joined(list(run)) for _, run in groupby(parts, lambda part: part.key)]

    def state(self) -> State:
        tables = {name: columns_of(getattr(self, name)) for name in _TABLES}
        return {"source": self.source, "start": self.start, "features": self.features, **tables}

    @classmethod
    def from_state(cls, state: State) -> "Tracks":
        frames, points, clusters = (from_columns(state[name], dtype) for name, dtype in _TABLES.items())
        return cls(state["source"], state["start"], frames, points, clusters, state["features"])

    def to_bytes(self) -> bytes:
        """A line of JSON, then each table with the like bytes of its rows together, which compress well."""
        tables = [getattr(self, name) for name in _TABLES]
        head = {
            "format": _FORMAT,
            "start": None if math.isnan(self.start) else self.start,
            "rows": [len(table) for table in tables],
            "features": {name: values.shape[1] for name, values in self.features.items()},
        }
        body = b"".join(
            np.frombuffer(t.tobytes(), np.uint8).reshape(len(t), t.itemsize).T.tobytes() for t in tables
        )
        body += b"".join(values.tobytes() for values in self.features.values())
        return json.dumps(head).encode() + b"\n" + zlib.compress(body, 1)

    @classmethod
    def from_bytes(cls, source: str, data: bytes) -> "Tracks":
        line, _, packed = data.partition(b"\n")
        head, body, at = json.loads(line), zlib.decompress(packed), 0
        tables = []
        for rows, dtype in zip(head["rows"], _TABLES.values(), strict=True):
            added = np.frombuffer(_ADDED[head["format"]] * (dtype is POINT), np.uint8)
            stored, table = dtype.itemsize - len(added), np.empty((rows, dtype.itemsize), np.uint8)
            table[:, stored:] = added
            table[:, :stored] = np.frombuffer(body, np.uint8, rows * stored, at).reshape(stored, rows).T
            tables.append(table.ravel().view(dtype))
            at += rows * stored
        features = {}
        for name, width in head["features"].items():
            features[name] = np.frombuffer(body, np.float32, len(tables[1]) * width, at).reshape(-1, width)
            at += features[name].nbytes
        start = math.nan if head["start"] is None else head["start"]
        return cls(source, start, tables[0], tables[1], tables[2], features)


def shown_boxes(corners: np.ndarray, frames: np.ndarray, aspect: float) -> np.ndarray:
    """Points' boxes as (x, y, w, h) in the source's pixels.

    Args:
        corners: (n, 4), as in `POINT`.
        frames: The `FRAME` row of each.
        aspect: The analysed picture's width over its height.
    """
    drift, size = frames["drift"], np.column_stack([frames["width"], frames["height"]])
    middle, half = (corners[:, :2] + corners[:, 2:]) / 2, (corners[:, 2:] - corners[:, :2]) / 2
    middle = (drift[..., :2] * middle[:, None]).sum(axis=2) + drift[..., 2]
    scale, half = size / (aspect, 1), half * drift[:, 0, :1]
    near = np.minimum(np.maximum(np.rint((middle - half) * scale), 0), size - 1)
    far = np.minimum(np.rint((middle + half) * scale), size)
    return np.hstack([near, np.maximum(far - near, 1)]).astype(np.int64)

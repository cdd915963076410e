"""What a detector reports: plain records that need no numerical library."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import numpy as np

    from oddwatch.features.tracks import Tracks

Box = tuple[int, int, int, int]
"""x, y, width and height, in the pixels of the picture as a player shows it."""


@dataclass(frozen=True)
class Scale:
    """Turns a sensitivity from 0 to 10 into a threshold on a method's scores."""

    level: float
    """The threshold at the default sensitivity."""
    step: float
    """How far one point of sensitivity lowers it."""

    def threshold(self, sensitivity: float) -> float:
        return self.level + self.step * (5 - sensitivity)

    def release(self, threshold: float) -> float:
        """The lower score that keeps an event going once `threshold` has raised it."""
        return min(threshold, max(threshold - 3 * self.step, self.threshold(11)))


@dataclass
class Measure:
    """One quantity of an odd place, beside what is usual there."""

    name: str
    unit: str
    observed: float
    usual: float


@dataclass
class Patch:
    """A place and time in the footage."""

    source: str
    time: float
    box: Box


@dataclass(frozen=True)
class Label:
    """What an object detector took a subject for."""

    name: str
    """Such as "person" or "car"."""
    confidence: float = 1.0
    lying: bool | None = None
    """Whether a person was lying down when last seen still; None if that is not known."""


@dataclass
class Evidence:
    """Why a place scored as it did."""

    measures: list[Measure] = field(default_factory=list)
    code: list[float] = field(default_factory=list)
    """The oddest piece's sparse code: its non-zero weights, or in the paper's method one for each atom."""
    usual_code: list[float] = field(default_factory=list)
    """In the paper's method, the code of a usual cuboid at that place."""
    usual_velocity: tuple[float, float] = (0.0, 0.0)
    usual_visit: Patch | None = None
    """A real, usual visit to that place. None if there has been none."""


@dataclass
class Detection:
    """One connected odd place in one analysed frame."""

    score: float
    box: Box
    cue: str
    """What drove the score: a key of `reasons.REASONS`."""
    velocity: tuple[float, float]
    """Rightward and downward, in picture heights a second."""
    evidence: Evidence
    subject: int = 0
    """The `Subject.id` of whoever or whatever it is; 0 for a crowd or the whole picture."""
    label: str | None = None
    rarity: str | None = None
    """As `Event.rarity`."""
    detail: str | None = None
    """Words to use in place of the cue's own."""
    author: int = 0
    """The subject who left or took it."""
    repeats: int = 0
    """As `Event.repeats`."""
    earlier: list["TrackPoint"] = field(default_factory=list)
    """How whoever did it came there, in the same source. The event starts with that."""


@dataclass
class FrameResult:
    """One analysed frame. Events at any sensitivity follow from the moments alone."""

    source: str
    frame: int
    time: float
    size: tuple[int, int]
    """Width and height of the picture as a player shows it."""
    clock: float
    """Seconds of footage since the detector's first frame, over all sources."""
    follows: bool
    """Whether this frame continues the one before, in the same source or across a seamless join."""
    score: float
    detections: list[Detection]


@dataclass
class TrackPoint:
    """Where an event's subject was in one analysed frame."""

    frame: int
    time: float
    box: Box
    score: float
    velocity: tuple[float, float]


@dataclass
class Part:
    """The stretch of an event that lies in one source."""

    source: str
    size: tuple[int, int]
    start: float
    end: float
    first_frame: int
    last_frame: int
    track: list[TrackPoint]


def extend_parts(parts: list[Part], source: str, size: tuple[int, int], point: TrackPoint) -> None:
    """Add a point to the last part, or to a new one if the source has changed."""
    if not parts or (parts[-1].source, parts[-1].size) != (source, size) or point.time < parts[-1].end:
        parts.append(Part(source, size, point.time, point.time, point.frame, point.frame, []))
    parts[-1].end, parts[-1].last_frame = point.time, point.frame
    parts[-1].track.append(point)


@dataclass
class Event:
    """One incident.

    `source`, the times and the frames describe the part that holds the peak. `parts` has more than one
    entry only where the incident runs across consecutive files of a continuous recording, or where
    someone lies on the floor before and after a gap.
    """

    id: int
    source: str
    start: float
    end: float
    first_frame: int
    last_frame: int
    peak_time: float
    peak_frame: int
    score: float
    box: Box
    cue: str
    reason: str
    zones: list[str]
    evidence: Evidence
    parts: list[Part]
    time_of_day: str | None = None
    """When it started, in ISO 8601, where the footage or the user says."""
    clip: str | None = None
    label: str | None = None
    """What it is, such as "person" or "car"."""
    rarity: str | None = None
    """Such as "2 of 212 visits in 10 days"."""
    repeats: int = 0
    """For a new routine: how many later visits were like it, and were not reported."""
    subjects: list[int] = field(default_factory=list)
    """The ids of its subjects, the main one first."""


@dataclass
class Subject:
    """One visit by one person or thing, odd or not."""

    id: int
    """Counts up over a detector's life, and is never used twice by it."""
    parts: list[Part]
    """Its track, a few points a second, with scores of 0. One part for each source that it crosses."""
    vector: list[float]
    """Path, behaviour and look. Like visits are near each other in Euclidean distance."""


@dataclass
class Background:
    """The empty scene, as the background model had it at one time."""

    source: str
    frame: int
    time: float
    view: int
    """Which of the camera's views it shows."""
    grey: "np.ndarray"
    """uint8, about 320x216."""


Condition = Literal["ok", "blind", "frozen", "smeared", "uncompared"]


@dataclass
class Unwatched:
    """A stretch that was decoded, but in which nothing could have been seen."""

    source: str
    start: float
    end: float
    cause: Condition


@dataclass
class Update:
    """What became known through one call to a detector."""

    moments: list[FrameResult] = field(default_factory=list)
    started: list[Event] = field(default_factory=list)
    """Events as they stood when raised. Each comes again, with the same id, in a later `ended`."""
    ended: list[Event] = field(default_factory=list)
    tracks: list["Tracks"] = field(default_factory=list)
    """What `Detector.judge` needs, to judge this footage again. The paper's method gives none."""
    subjects: list[Subject] = field(default_factory=list)
    """The visits that ended."""
    backgrounds: list[Background] = field(default_factory=list)
    unwatched: list[Unwatched] = field(default_factory=list)


@dataclass
class Learned:
    """What a camera has learned, for people to look at. Maps are rows of cells that span the picture."""

    activity: list[list[float]]
    """The share of time in which something moves in each cell."""
    velocity: list[list[tuple[float, float]]]
    """Mean velocity of what moves there, in picture heights a second."""
    usual: list[list[Patch | None]]
    """A time when something usual moved in each cell."""
    atom_use: list[float]
    """Each atom's share of all code weight."""
    atom_patches: list[list[Patch]]
    """For each atom, the few patches that used it most, strongest first."""

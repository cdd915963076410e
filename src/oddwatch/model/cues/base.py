"""What a cue is, and what it is told."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from oddwatch.events.results import Evidence, Label, Measure
from oddwatch.features.tracks import SUBJECT, Tracks
from oddwatch.model.pooling import window_means
from oddwatch.state import State

DAY = 86400.0
LEARNED = 0.55
"""The confidence that a track must pass to be learned as a visit."""
_CROWD = 7.5  # subjects
_RARE = 0.15  # share of the visits


@dataclass
class Experience:
    """How much of one view has been seen."""

    visits: int = 0
    tracks: int = 0
    """Visits, and the tracks that were too unsure to count as such."""
    seconds: float = 0.0
    empty_seconds: float = 0.0
    subject_seconds: float = 0.0
    """The sum of every subject's time in view."""
    adrift_seconds: float = 0.0
    """In which the camera pointed far from where its view began."""
    days: int = 0
    """Calendar days with any footage."""
    first: float = float("inf")
    last: float = float("-inf")
    """The earliest and latest real time, as `wall_seconds`."""

    @property
    def span(self) -> float:
        """Seconds of real time from the first picture to the last; 0 if the time is not known."""
        return max(self.last - self.first, 0.0)

    @property
    def adrift_share(self) -> float:
        return self.adrift_seconds / max(self.seconds, 1)

    def rarity(self, alike: float, among: float | None = None) -> str | None:
        """Such as "2 of 212 visits in 10 days". Both counts include the visit in question.

        None if it is too common for that to explain anything.
        """
        total = max(round(self.visits if among is None else among), round(alike), 1)
        if round(alike) > max(2, _RARE * total):
            return None
        seconds = max(min(self.span, self.days * DAY), self.seconds)
        units = (("days", DAY), ("hours", 3600), ("minutes", 60), ("seconds", 1))
        unit, length = next((u for u in units if seconds >= 1.5 * u[1]), units[-1])
        return f"{round(alike)} of {total} visit{'s' * (total != 1)} in {round(seconds / length)} {unit}"


@dataclass
class Context:
    """What a cue may know besides the tracks."""

    experience: Experience
    labels: Mapping[int, Label]
    """What subjects are, by id, as far as that is known."""
    hindsight: bool = False
    """Whether the footage that is being scored has been learned, with all that came after it."""
    studying: bool = False
    """Whether it is being learned in order to be scored with hindsight."""
    own_copy: bool = False
    """Whether the model had learned this very footage before, on another clock."""


@dataclass
class Visit:
    """A finished visit, as it is learned."""

    subject: int
    source: str
    pieces: np.ndarray
    """Its `POINT` rows that are marked as pieces."""
    features: dict[str, np.ndarray]
    times: np.ndarray
    """Each piece's time in the source; NaN if it lies in an earlier one."""
    boxes: np.ndarray
    """Each piece's box in the source's pixels."""
    when: float
    """`wall_seconds` at its end, or NaN."""


@dataclass
class Explanation:
    cue: str
    evidence: Evidence = field(default_factory=Evidence)
    detail: str | None = None
    """Words in place of those of `REASONS`."""
    rarity: str | None = None
    repeats: int = 0


class Cue:
    """One way of being unusual. A user's cue sets `name` and `reason`, and overrides `score`.

    Scores are oddness: 0 is usual, 1 raises an event at the default sensitivity, and 3 is far beyond doubt.
    """

    name = ""
    reason = ""
    table = "points"
    """The table of `Tracks` that `score` gives a value for."""
    window = 1.0
    """Seconds either side of a point over which `pool` averages."""

    def score(self, tracks: Tracks, context: Context) -> np.ndarray:
        """The oddness of each row of `tracks.points`; NaN for no opinion."""
        raise NotImplementedError

    def pool(self, tracks: Tracks, scores: np.ndarray, ahead: float) -> np.ndarray:
        """Each point's final oddness, from the scores round it. It may look `ahead` seconds on."""
        return window_means(tracks.points, scores, self.window, min(self.window, ahead))

    def explain(self, tracks: Tracks, index: int, context: Context) -> Explanation:
        """Why the point at `index` is odd."""
        return Explanation(self.name, detail=self.reason or None)

    def observe(self, tracks: Tracks, context: Context) -> None:
        """Learn from footage that has been scored."""

    def learn(self, visit: Visit, context: Context) -> None:
        """Learn from a visit that has ended."""

    def review(self, context: Context) -> None:
        """All the footage has been learned, and is about to be scored with hindsight."""

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        """Take up what `state` gave."""


def confidence(seen: float | np.ndarray, needed: float | np.ndarray) -> float | np.ndarray:
    """From 0 to 1, and a half when `needed` visits have been seen."""
    return seen**2 / (seen**2 + needed**2)


def crowding(points: np.ndarray, context: Context) -> np.ndarray:
    """For each point, 1 + (n / 7.5)⁴. Among many, tracks are often mixed up.

    n is the number of subjects in view, or this camera's average if that is more.
    """
    clock = points["clock"][points["kind"] == SUBJECT]
    count = clock.searchsorted(points["clock"], "right") - clock.searchsorted(points["clock"])
    usual = context.experience.subject_seconds / max(context.experience.seconds, 1)
    return 1 + (np.maximum(count, usual) / _CROWD) ** 4


def measure(name: str, unit: str, observed: float, usual: float) -> Measure:
    return Measure(name, unit, round(float(observed), 3), round(float(usual), 3))

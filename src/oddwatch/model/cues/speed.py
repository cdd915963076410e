"""Points that move faster than is usual at their place. It works in crowds, where subjects cannot be parted.

oddness = mean softplus(z_speed + bulk_weight × z_bulk − 1) / threshold, over the clusters that move with it
"""

from dataclasses import dataclass

import numpy as np

from oddwatch.compiled import kernel
from oddwatch.events.results import Evidence
from oddwatch.features.tracks import MOTION, Tracks
from oddwatch.model.cues.base import Context, Cue, Explanation, confidence, measure
from oddwatch.model.speeds import SpeedStatistics
from oddwatch.state import State


@dataclass(frozen=True)
class Parameters:
    threshold: float = 1.6
    """The pooled excess, in standard deviations, that is an event."""
    bulk_weight: float = 0.25
    """Something both a little fast and a little large is a vehicle among walkers."""
    least_deviation: float = 0.12
    """Of the usual speed: how much walkers differ even where all have been alike so far."""
    prior_deviation: float = 0.8
    """Of the usual speed: the deviation at a place where nothing has been seen."""
    most_deviations: float = 8.0
    """More says no more, and may be a tracking error."""
    visits_needed: float = 6.0
    """Visits seen at which it counts by half."""
    long_visit: float = 20.0
    """Seconds in view at which a subject counts by half, so that a prowler does not set the pace."""
    reach: float = 0.075
    """Picture heights within which clusters are pooled..."""
    subject_reach: float = 0.6
    """...or this many of the subject's heights, so that a swinging arm is pooled with its body."""
    large: float = 0.45
    """Picture heights. A subject that is twice as long counts by half."""
    pseudo_mass: float = 2.0
    """Usual points added to each frame's mean, so that a few stray ones raise nothing."""
    longest_step: float = 0.5
    """Seconds between frames at which points leap from one walker to another."""
    busy: float = 15.0
    """Points in one frame at which each is learned at half weight."""
    window: float = 2.0
    """Seconds either side."""


_ALIKE = 0.8  # share of a cluster's speed by which another's velocity may differ


class SpeedCue(Cue):
    name, table = "fast", "clusters"

    def __init__(self, statistics: SpeedStatistics) -> None:
        self.parameters, self.statistics = Parameters(), statistics
        self.window = self.parameters.window

    def score(self, tracks: Tracks, context: Context) -> np.ndarray:
        p = self.parameters
        pace, bulk = self.departures(tracks.clusters, context)
        return self.followable(tracks) * softplus(pace + p.bulk_weight * bulk - 1) / np.float32(p.threshold)

    def followable(self, tracks: Tracks) -> np.ndarray:
        """For each cluster, from 0 to 1: whether its frame came soon enough for points to be followed."""
        steps = tracks.frames["step"][tracks.frames["clock"].searchsorted(tracks.clusters["clock"])]
        return np.clip(3 - 3 * steps / self.parameters.longest_step, 0, 1)

    def departures(self, clusters: np.ndarray, context: Context) -> tuple[np.ndarray, np.ndarray]:
        p, sure = (
            self.parameters,
            confidence(
                max(context.experience.tracks, context.experience.visits), self.parameters.visits_needed
            ),
        )
        pace, bulk = self.statistics.departures(clusters, p.least_deviation, p.prior_deviation)
        return np.minimum(pace, p.most_deviations) * sure, np.minimum(bulk, p.most_deviations) * sure

    def pool(self, tracks: Tracks, scores: np.ndarray, ahead: float) -> np.ndarray:
        p, clusters, points = self.parameters, tracks.clusters, tracks.points
        owners, oddness = tracks.owners, np.zeros(len(points), np.float32)
        if len(clusters):
            reach = np.maximum(
                p.reach, p.subject_reach * points["height"][owners] * ~points["grouped"][owners]
            )
            on_subject = (points["kind"][owners] != MOTION) | (points["confidence"][owners] > 0.4)
            motion = np.column_stack(
                [clusters["position"], clusters["velocity"], clusters["mass"], reach, on_subject]
            )
            frames = tracks.frames["clock"]
            starts = np.append(clusters["clock"].searchsorted(frames), len(clusters))
            span = (self.window, min(self.window, ahead))
            _pool(
                frames.copy(), starts, motion, scores.astype(np.float32), span, p.pseudo_mass, owners, oddness
            )
        oddness[points["kind"] == MOTION] *= 0.9  # no subject confirms it
        # Something large and near covers places at which far and slow things are usual.
        return oddness * np.minimum(p.large / (np.maximum(points["width"], points["height"]) + 1e-3), 1)

    def observe(self, tracks: Tracks, context: Context) -> None:
        if len(clusters := tracks.clusters):
            # Leaves and ripples must not set the pace of walkers, nor a moment's stampede that of an hour.
            frame = tracks.frames["clock"].searchsorted(clusters["clock"])
            weights = clusters["mass"] * (0.1 + 0.9 * clusters["travel"])
            weights /= 1 + (tracks.points["age"][tracks.owners] / self.parameters.long_visit) ** 2
            self.statistics.add(
                clusters, 0.2 * weights / (1 + np.bincount(frame, weights)[frame] / self.parameters.busy)
            )

    def review(self, context: Context) -> None:
        self.statistics.refresh()

    def explain(self, tracks: Tracks, index: int, context: Context) -> Explanation:
        own = tracks.clusters[tracks.owners == index]
        if not len(own):
            return Explanation(self.name)
        pace, bulk = self.departures(own, context)
        weights = own["mass"] * softplus(pace + bulk)
        speed, usual, faster, bulkier = (
            float(np.average(values, weights=weights + 1e-6))
            for values in (np.hypot(*own["velocity"].T), self.statistics.usual_speed(own), pace, bulk)
        )
        cue = "shape" if bulkier > max(faster, 1) and speed < 1.3 * usual else self.name
        return Explanation(cue, Evidence([measure("speed", "picture heights a second", speed, usual)]))

    def state(self) -> State:
        return self.statistics.state()

    def restore(self, state: State) -> None:
        self.statistics.restore(state)


def softplus(z: np.ndarray) -> np.ndarray:
    """How far above zero, with a soft corner, so that usual frames still have an order."""
    return np.log1p(np.exp(2 * np.clip(z, -10, 20))) / 2


@kernel
def _pool(
    clock: np.ndarray,
    starts: np.ndarray,
    motion: np.ndarray,
    scores: np.ndarray,
    span: tuple[float, float],
    pseudo_mass: float,
    owners: np.ndarray,
    oddness: np.ndarray,
) -> None:
    """For each owner, the best of its clusters' means over a window that moves along with the cluster.

    `motion` has the columns x, y, vx, vy, mass, reach and whether it lies on a subject;
    `starts` gives each frame's first row.
    """
    first = 0
    for frame in range(len(clock)):
        while clock[first] < clock[frame] - span[0]:
            first += 1
        for i in range(starts[frame], starts[frame + 1]):
            total = mass = looks = on_subject = 0.0
            for other in range(first, len(clock)):
                later = clock[other] - clock[frame]
                if later > span[1]:
                    break
                weight = 1 - (later / (span[0] + 0.2)) ** 2
                looks += weight
                for j in range(starts[other], starts[other + 1]):
                    x = motion[j, 0] - motion[i, 0] - later * (motion[i, 2] + motion[j, 2]) / 2
                    y = motion[j, 1] - motion[i, 1] - later * (motion[i, 3] + motion[j, 3]) / 2
                    near = 1 - (x * x + y * y) / motion[i, 5] ** 2
                    if near > 0:
                        # What moves another way is a neighbour or a limb: it dilutes, but lends nothing.
                        apart = (motion[j, 2] - motion[i, 2]) ** 2 + (motion[j, 3] - motion[i, 3]) ** 2
                        if apart < _ALIKE**2 * (motion[i, 2] ** 2 + motion[i, 3] ** 2):
                            total += weight * near * motion[j, 4] * scores[j]
                            on_subject += weight * near * motion[j, 6] * (scores[j] > 0.5)
                        mass += weight * near * motion[j, 4]
            # Points with no subject under them may be on light or an insect, so alone they raise no event.
            mean = min(total / (mass + pseudo_mass * max(looks, 2.5)), 0.6 + on_subject / 2)
            oddness[owners[i]] = max(oddness[owners[i]], mean)

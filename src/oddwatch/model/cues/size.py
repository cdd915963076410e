"""Someone much larger in the picture than those who usually come, such as one who is right at the lens.

oddness = softplus((log size − log usual) / tolerance − 1), where few visits reach the usual size.
"""

import math
from collections import deque

import numpy as np

from oddwatch.events.results import Evidence
from oddwatch.features.detect.detections import PERSON
from oddwatch.features.tracks import SUBJECT, Tracks
from oddwatch.model.cues.base import Context, Cue, Explanation, Visit, confidence, measure
from oddwatch.model.cues.speed import softplus
from oddwatch.state import State

_USUAL = 0.85  # the share of visits that are no larger than is usual
_TOLERANCE = 0.17  # in log size
_SPREAD = 0.6  # of the step from the median to that size, which widens the tolerance where sizes vary
_TIMES = 2.2  # the usual size, below which it is no event
_VISITS_NEEDED = 12.0  # at which it counts by half
_REMEMBERED = 500


class SizeCue(Cue):
    name = "size"

    def __init__(self) -> None:
        self._sizes: deque[float] = deque(maxlen=_REMEMBERED)

    def score(self, tracks: Tracks, context: Context) -> np.ndarray:
        points = tracks.points
        if not self._sizes:
            return np.zeros(len(points))
        middle, usual = np.log(np.quantile(self._sizes, (0.5, _USUAL)))
        larger = np.log(_size(points)) - usual
        excess = larger / math.hypot(_TOLERANCE, _SPREAD * (usual - middle))
        sure = (
            confidence(len(self._sizes), _VISITS_NEEDED) * points["confidence"] * (points["kind"] == SUBJECT)
        )
        # A box round several is larger than usual, but not by much or for long.
        most = np.minimum(np.maximum(larger / math.log(_TIMES), 0.5), points["age"])
        return np.minimum(sure * softplus(excess - 1), most)

    def learn(self, visit: Visit, context: Context) -> None:
        if visit.pieces["kind"][0] == SUBJECT:
            self._sizes.append(float(np.sort(_size(visit.pieces))[-2]))

    def explain(self, tracks: Tracks, index: int, context: Context) -> Explanation:
        size = float(_size(tracks.points[index : index + 1])[0])
        share = np.mean(np.array(self._sizes) > size * np.exp(-_TOLERANCE))
        evidence = Evidence([measure("size", "picture heights", size, np.median(self._sizes))])
        rarity = context.experience.rarity(
            max(share * context.experience.visits + (not context.hindsight), 1)
        )
        return Explanation("shape", evidence, "much nearer or larger than is usual here", rarity)

    def state(self) -> State:
        return {"sizes": np.array(self._sizes)}

    def restore(self, state: State) -> None:
        self._sizes = deque(state["sizes"].tolist(), _REMEMBERED)


def _size(points: np.ndarray) -> np.ndarray:
    """The root of the area, since the height of someone at the lens is cut off by the picture."""
    # A wide box round people is two of them, or someone who lies.
    widest = np.where((points["category"] == 1 + PERSON) & points["footed"], 0.45 * points["height"], np.inf)
    return np.sqrt(np.minimum(points["width"], widest) * points["height"]) + 1e-3

"""From a map of scores to the separate odd places in it."""

import cv2
import numpy as np

from oddwatch.events.results import Detection
from oddwatch.features.observer import Observation
from oddwatch.model.paper.score_map import ScoreMap

_MOST_PEAKS = 16  # in one frame, strongest first
_SHOULDER = 0.35  # of the way from the floor to a peak: the level that bounds its place


def find_detections(
    scores: np.ndarray, floor: float, verdict: ScoreMap, seen: Observation
) -> tuple[float, list[Detection]]:
    """The frame's score, and its separate places that score `floor` or more."""
    top = float(scores.max())
    if top < floor or top <= 0:
        return top, []
    is_peak = (scores >= max(floor, 1e-9)) & (scores >= cv2.dilate(scores, np.ones((3, 3), np.uint8)))
    peaks = np.where(is_peak, scores, 0)
    detections = []
    for _ in range(_MOST_PEAKS):
        row, column = divmod(int(peaks.argmax()), scores.shape[1])
        score = float(peaks[row, column])
        if not score:
            break
        labels = cv2.connectedComponents((scores >= floor + _SHOULDER * (score - floor)).view(np.uint8))[1]
        place = labels == labels[row, column]
        peaks[place] = 0
        if scores[place].max() <= score:  # or else it is a shoulder of a higher peak
            detections.append(_detection(place, row, column, score, verdict, seen))
    return top, detections


def _detection(
    place: np.ndarray, row: int, column: int, score: float, verdict: ScoreMap, seen: Observation
) -> Detection:
    rows, columns = place.shape
    x, y, width, height = cv2.boundingRect(place.view(np.uint8))
    across, down = seen.size[0] / columns, seen.size[1] / rows
    left, top = int(x * across), int(y * down)
    box = (left, top, max(1, int((x + width) * across) - left), max(1, int((y + height) * down) - top))

    cells = np.minimum(seen.cuboids.points * (columns, rows), (columns - 1, rows - 1)).astype(int)
    # Cuboids count by their nearness to the peak, so that a passer-by at the edge does not set the velocity.
    weights = place[cells[:, 1], cells[:, 0]] / (1 + ((cells - (column, row)) ** 2).sum(axis=1))
    vx, vy = (weights @ seen.cuboids.velocity / max(weights.sum(), 1e-9)).tolist()
    cue, evidence = verdict.explain(row, column)
    return Detection(score, box, cue, (round(vx, 4), round(vy, 4)), evidence)

"""Averages of scores along each subject's track."""

import numpy as np

from oddwatch.compiled import kernel

_PSEUDO_COUNT = 0.6  # usual scores added to each mean, so that one stray score raises nothing


def window_means(points: np.ndarray, scores: np.ndarray, behind: float, ahead: float) -> np.ndarray:
    """At each point, the mean of its subject's scores from `behind` seconds before to `ahead` after."""
    means = np.zeros(len(points), np.float32)
    _means(*_by_subject(points), scores.astype(np.float32), behind, ahead, means)
    return means


def reach_back(points: np.ndarray, scores: np.ndarray, reach: np.ndarray, ahead: float) -> np.ndarray:
    """Each score also holds for the `reach` seconds before it, but for no more than `ahead`.

    With hindsight, a stay that proves too long was odd from its start.
    """
    raised = scores.copy()
    _reach_back(*_by_subject(points), scores, np.minimum(reach, ahead).astype(np.float32), raised)
    return raised


def _by_subject(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    order = np.argsort(points["subject"], kind="stable")
    return order, points["subject"][order], points["clock"][order]


@kernel
def _means(
    order: np.ndarray,
    subject: np.ndarray,
    clock: np.ndarray,
    scores: np.ndarray,
    behind: float,
    ahead: float,
    means: np.ndarray,
) -> None:
    first = 0
    for i in range(len(order)):
        while subject[first] != subject[i] or clock[first] < clock[i] - behind:
            first += 1
        total, count, j = 0.0, _PSEUDO_COUNT, first
        while j < len(order) and subject[j] == subject[i] and clock[j] <= clock[i] + ahead:
            if not np.isnan(scores[order[j]]):
                total, count = total + scores[order[j]], count + 1
            j += 1
        means[order[i]] = total / count


@kernel
def _reach_back(
    order: np.ndarray,
    subject: np.ndarray,
    clock: np.ndarray,
    scores: np.ndarray,
    reach: np.ndarray,
    raised: np.ndarray,
) -> None:
    for i in range(len(order)):
        j = i - 1
        while j >= 0 and subject[j] == subject[i] and clock[i] - clock[j] <= reach[order[i]]:
            raised[order[j]] = max(raised[order[j]], np.float32(0.9) * scores[order[i]])
            j -= 1

"""Puts a place's score into a cue and into figures that a person can check."""

import numpy as np

from oddwatch.events.results import Evidence, Measure
from oddwatch.features.motion import course_heading
from oddwatch.model.default import cues
from oddwatch.model.default.norms import Norms
from oddwatch.model.default.percepts import Percept

_NEAR = 3  # cells


def explain(
    percept: Percept, oddness: np.ndarray, norms: Norms, dictionary: np.ndarray, row: int, column: int
) -> tuple[str, Evidence]:
    if percept.view.alarm:
        return "view", Evidence()
    rows, columns = oddness.shape[1:]
    if percept.view.drift:
        row, column = percept.view.drift.cell(row, column, (rows, columns))
    cell = row * columns + column
    apart = np.hypot(percept.cells // columns - row, percept.cells % columns - column)
    weights = percept.trust * np.maximum(_NEAR - apart, 0)
    usual_code = norms.atom_weight[cell] / max(float(norms.atom_weight[cell].sum()), 1e-6)
    usual_speed, usual_bulk = norms.mean[cell].tolist()
    vx, vy = (course_heading(usual_code @ dictionary) * usual_speed).tolist()
    evidence = Evidence(
        usual_code=_rounded(usual_code) if norms.visits[cell] > 0.5 else [],
        usual_velocity=(round(vx, 4), round(vy, 4)),
    )

    cue = _leading_cue(oddness[:, row, column])
    if cue == "lingering":
        stayed = percept.dwell[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2].max()
        crossing = 1 / max(usual_speed * rows, 0.5)  # the time a passer-by spends on one cell
        evidence.measures.append(_measure("time on this spot", "seconds", stayed, crossing))
    elif weights.any():
        weights /= weights.sum()
        speed, bulk = weights @ percept.measures
        pace_departure, bulk_departure = weights @ norms.departures(percept)
        bulky = cue == "fast" and bulk_departure > max(pace_departure, 1) and speed < 1.3 * usual_speed
        # More cover than ever, where things often pass, is a larger thing and not a new place.
        if bulky or (oddness[:, row, column].argmax() == cues.PRESENCE and norms.unmoved[cell] < 0.3):
            cue = "shape"
        evidence.code = _rounded(percept.codes[weights.argmax()])
        evidence.measures += [
            _measure("speed", "picture heights a second", speed, usual_speed),
            _measure("size", "points moving as one", np.expm1(bulk), np.expm1(usual_bulk)),
        ]
        if cue in {"direction", "turning"}:
            this_way, most = weights @ norms.familiarity(percept), norms.used[cell].max()
            evidence.measures.insert(0, _measure("times seen going this way here", "visits", this_way, most))
    if cue == "place":
        busy = np.sort(norms.visits)[int(0.9 * len(norms.visits))]
        evidence.measures.insert(0, _measure("times anything moved here", "visits", norms.visits[cell], busy))
    return cue, evidence


def _leading_cue(oddness: np.ndarray) -> str:
    leader = int(oddness.argmax())
    # Whoever turns back also goes the wrong way, and each of a fleeing crowd is also fast.
    if leader == cues.DIRECTION and oddness[cues.TURNING] > 0.25:
        leader = cues.TURNING
    if leader == cues.FAST and oddness[cues.CROWD] > 1:
        leader = cues.CROWD
    return cues.CUES[cues.PLACE if leader == cues.PRESENCE else leader]


def _measure(name: str, unit: str, observed: float, usual: float) -> Measure:
    return Measure(name, unit, round(float(observed), 3), round(float(usual), 3))


def _rounded(code: np.ndarray) -> list[float]:
    return code.astype(float).round(3).tolist()

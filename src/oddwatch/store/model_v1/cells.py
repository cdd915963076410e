"""Gives today's default method what that of 0.1.0 had learned.

That knew no subjects. For each cell of a grid it counted the 3 s periods in which something moved there, in
each of twelve headings, or had stayed there, and it summed speeds. The sums become histograms. The counts
become made-up visits, so that a place and heading that n visits had made usual is in n of them. Sizes were
not learned, so these visits match a subject of any size; they are the first to be forgotten.
"""

from dataclasses import dataclass
from itertools import groupby
from statistics import NormalDist

import numpy as np

from oddwatch.events.zones import WatchedArea
from oddwatch.features.sizes import default_size
from oddwatch.features.tracks import CLUSTER, POINT
from oddwatch.model.baseline import Baseline
from oddwatch.model.descriptor import VALUES, describe
from oddwatch.model.method import SubjectMethod
from oddwatch.model.plugins import Plugins
from oddwatch.model.speeds import AXES
from oddwatch.settings import Settings
from oddwatch.state import State
from oddwatch.store.model_v1.reading import Tree

# As 0.1.0 had them.
_PERIOD = 3.0  # seconds
_RARE = 1800.0  # seconds; a place visited less often than this stayed unfamiliar
_HEADINGS = 12
_WATCHED, _MOVED, _STAYED, _USED, _MOMENTS = 0, 2, 4, slice(5, 5 + _HEADINGS), slice(25, 30)  # channels
_LONGEST_STAY = 45.0  # seconds

_COARSE = 3  # cells to the side of a place
_MOST_VISITS = 32
_LONG_AGO = -1e6  # on the detector's clock, so that no real visit is in view with these
_QUANTILES = np.array([NormalDist().inv_cdf((n + 0.5) / 9) for n in range(9)])


@dataclass
class _Cells:
    """Each array is (rows, columns, ...)."""

    seconds: float
    moved: np.ndarray
    stayed: np.ndarray
    headings: np.ndarray
    moments: np.ndarray
    """Sums of weight, speed, log bulk, speed² and log bulk²."""


def subject_method(old: Tree, settings: Settings, plugins: Plugins) -> State:
    """The state of a `SubjectMethod`, from the tree of a 0.1.0 detector that has seen a frame."""
    method = SubjectMethod(old["view"], settings, WatchedArea([], None), plugins)
    views = []
    if scorer := old["_scorer"]:
        memory, view = scorer["_memory"], scorer["_senses"]["_view"]
        views.append((view["_reference"], _tallied(memory["_total"] + memory["_pending"] + memory["tally"])))
        if view["_former"] is not None and memory["_former"] is not None:
            views.append((view["_former"], _tallied(memory["_former"])))
    elif old["_unscored"]:
        views.append((old["_unscored"][-1]["glance"], _observed(old["_unscored"])))
    width, height = default_size(old["view"])
    for picture, cells in views:
        if picture.shape != (height // 4, width // 4):
            raise ValueError("the view's picture does not fit its size")
        baseline = method.scorer.baseline(method.extractor.views.remember(picture.astype(np.uint8)))
        _learn_speeds(baseline, cells)
        _learn_visits(baseline, cells)
    return method.state() | {"warm": old["scale"] is not None}


def _tallied(tally: np.ndarray) -> _Cells:
    channels = (tally[..., channel] for channel in (_MOVED, _STAYED, _USED, _MOMENTS))
    return _Cells(float(tally[..., _WATCHED].max()), *channels)


def _observed(warmup: list[Tree]) -> _Cells:
    """What 0.1.0 would have counted at the end of this unfinished warm-up."""
    rows, columns = (side // 2 for side in warmup[0]["glance"].shape)
    moved, headings = np.zeros((rows, columns)), np.zeros((rows, columns, _HEADINGS))
    moments = np.zeros((rows, columns, 5))
    for _, period in groupby(warmup, lambda seen: seen["clock"] // _PERIOD):
        visited = np.zeros_like(headings)
        for seen in period:
            cuboids = seen["cuboids"]
            x, y = (cuboids["points"] * (columns, rows)).astype(int).T
            (trust, travel, bulk), (vx, vy) = cuboids["traits"].T, cuboids["velocity"].T
            heading = np.rint(np.arctan2(vy, vx) * _HEADINGS / (2 * np.pi)).astype(int) % _HEADINGS
            np.maximum.at(visited, (y, x, heading), trust * travel)
            measures = np.column_stack([np.hypot(vx, vy), np.log1p(bulk)])
            weight = trust * (0.1 + 0.9 * travel) * seen["step"]
            np.add.at(
                moments, (y, x), weight[:, None] * np.column_stack([np.ones(len(x)), measures, measures**2])
            )
        moved += visited.max(axis=2)
        headings += visited
    return _Cells(warmup[-1]["clock"], moved, np.zeros_like(moved), headings, moments)


def _learn_speeds(baseline: Baseline, cells: _Cells) -> None:
    """Each cell's speeds and bulks as a normal distribution, on every axis."""
    row, column = np.nonzero(cells.moments[..., 0] > 1e-3)
    weight, sums, squares = np.split(cells.moments[row, column], [1, 3], axis=1)
    mean = sums / weight
    deviation = np.sqrt(np.maximum(squares / weight - mean**2, 0))
    values = np.maximum(mean + _QUANTILES[:, None, None] * deviation, mean / 4)
    angles = np.arange(AXES) * np.pi / AXES
    clusters = np.zeros((AXES, len(_QUANTILES), len(row)), CLUSTER)
    clusters["position"] = (np.column_stack([column, row]) + 0.5) / len(cells.moved)
    clusters["velocity"] = values[..., :1] * _unit(angles)[:, None, None]
    clusters["bulk"] = values[..., 1]
    weights = np.broadcast_to(weight[:, 0] / (AXES * len(_QUANTILES)), clusters.shape)
    baseline.speed.statistics.add(clusters.ravel(), weights.ravel())
    baseline.speed.statistics.refresh()


def _learn_visits(baseline: Baseline, cells: _Cells) -> None:
    points, counts = _usual_points(cells)
    behaviour, experience = baseline.behaviour, baseline.experience
    dictionary = behaviour.dictionary
    unknown = np.full((len(points), len(dictionary.atoms) - len(VALUES)), np.nan)  # the user's features
    pieces = describe(points, {"": unknown}, behaviour.parameters.tolerances)
    pieces.values[:, [index for index, name in enumerate(VALUES) if name in ("height", "width", "age")]] = (
        np.nan
    )
    experience.visits = min(int(counts.max(initial=0)), _MOST_VISITS)
    for number in range(experience.visits):
        visit = pieces[counts > number]
        visit.clock[:] = _LONG_AGO + 100 * number
        dictionary.learn(visit, priority=-number)
    dictionary.trim(0)
    experience.seconds = cells.seconds
    experience.empty_seconds = max(cells.seconds - 2 * _PERIOD * float(cells.moved.max()), 0.0)


def _usual_points(cells: _Cells) -> tuple[np.ndarray, np.ndarray]:
    """A `POINT` row for each usual place and heading, and for each usual stay, with its number of visits."""
    once = 1 + cells.seconds / _RARE
    headings, stayed = (
        np.rint(_places(counts).max(axis=(1, 3)) / once) for counts in (cells.headings, cells.stayed)
    )
    # A visit was counted for the headings beside its own too.
    beside = np.maximum(np.roll(headings, 1, axis=2), np.roll(headings, -1, axis=2))
    counts = np.dstack([headings * (headings >= 0.9 * beside), stayed])
    row, column, kind = np.nonzero(counts)
    going = kind < _HEADINGS

    moments = _places(cells.moments).sum(axis=(1, 3))
    pooled = moments[row, column] + 0.1 * (moments.mean(axis=(0, 1)) + 1e-6 * np.array([1, 0.1, 0, 0, 0]))
    speed = pooled[:, 1] / pooled[:, 0]
    size = np.clip(speed, 0.08, 0.6)  # a walker goes about his own height in a second
    x, y = (np.array([column, row]) + 0.5) * _COARSE / len(cells.moved)

    points = np.zeros(len(row), POINT)
    points["box"] = np.column_stack([x - size / 6, y - size, x + size / 6, y])
    points["width"], points["height"], points["whole"] = size / 3, size, True
    points["foot"], points["footed"] = np.column_stack([x, y]), True
    points["velocity"] = (going * speed)[:, None] * _unit(kind * 2 * np.pi / _HEADINGS)
    points["stay"] = np.where(going, 1.0, _LONGEST_STAY)
    return points, counts[row, column, kind]


def _places(cells: np.ndarray) -> np.ndarray:
    """The cells in squares, whose rows are axis 1 and whose columns are axis 3."""
    rows, columns = (-(-side // _COARSE) for side in cells.shape[:2])
    padded = np.zeros((rows * _COARSE, columns * _COARSE, *cells.shape[2:]))
    padded[: cells.shape[0], : cells.shape[1]] = cells
    return padded.reshape(rows, _COARSE, columns, _COARSE, *cells.shape[2:])


def _unit(angles: np.ndarray) -> np.ndarray:
    return np.column_stack([np.cos(angles), np.sin(angles)])

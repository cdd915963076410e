"""Tracks written by hand, so that a cue is tested apart from the detector. Lengths are in picture heights."""

import math
from typing import NamedTuple

import numpy as np

from oddwatch import Detector, Settings
from oddwatch.events.linking import link_events
from oddwatch.features import tracks

STEP = 0.4  # seconds
PERSON, ANIMAL, VEHICLE = 1, 2, 3


class Pose(NamedTuple):
    time: float
    x: float
    feet: float = 0.8
    width: float = 0.15
    height: float = 0.5
    lying: float = 0.0
    category: int = PERSON


def walk(start, seconds=5.0, xs=(0.1, 1.2), **pose):
    return [Pose(start, xs[0], **pose), Pose(start + seconds, xs[1], **pose)]


def footage(subjects, seconds, gaps=()):
    """Each subject is a list of poses, between which it moves evenly. The footage breaks at `gaps`."""
    clocks = np.arange(0, seconds, STEP)
    frames = np.zeros(len(clocks), tracks.FRAME)
    frames["clock"] = frames["time"] = clocks
    frames["frame"], frames["step"], frames["drift"] = np.arange(len(clocks)), STEP, np.eye(2, 3)
    frames["width"], frames["height"], frames["watched"], frames["follows"] = 320, 240, True, True
    frames["follows"][clocks.searchsorted([0, *gaps])] = False
    points = np.concatenate([_points(number, poses, clocks) for number, poses in enumerate(subjects, 1)])
    points = points[points["clock"].argsort(kind="stable")]
    return [tracks.Tracks("scene", math.nan, frames, points, np.zeros(0, tracks.CLUSTER))]


def judged(blocks, **settings):
    """The detector, and its frame results."""
    detector = Detector(Settings(**settings))
    detector.view = (320, 240)
    return detector, list(detector.judge(lambda: blocks))


def events(blocks, **settings):
    detector, results = judged(blocks, **settings)
    return sorted(link_events(results, detector.scale, detector.threshold, []), key=lambda event: event.start)


def _points(subject, poses, clocks):
    times, *columns = zip(*poses, strict=True)
    clocks = clocks[(times[0] <= clocks) & (clocks <= times[-1])]
    x, feet, width, height, lying, category = (np.interp(clocks, times, column) for column in columns)
    points = np.zeros(len(clocks), tracks.POINT)
    points["clock"], points["subject"], points["age"] = clocks, subject, clocks - times[0]
    points["box"] = np.column_stack([x - width / 2, feet - height, x + width / 2, feet])
    points["foot"], points["width"], points["height"] = np.column_stack([x, feet]), width, height
    points["velocity"] = np.gradient(np.column_stack([x, feet - height / 2]), STEP, axis=0)
    points["lying"], points["category"], points["confidence"] = lying, np.rint(category), 1
    points["whole"] = points["footed"] = points["piece"] = True
    return points

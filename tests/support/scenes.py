"""Staged scenes pushed straight into a detector. Each is tracked once, and then judged in many ways."""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np
import pytest

from oddwatch import Detector, Settings
from oddwatch.demo.stage import Actor, Stage, crossing, walkers
from oddwatch.events.linking import link_events

SIZE = (352, 200)  # the size at which it is analysed

either_way = pytest.mark.parametrize("online", [False, True], ids=["hindsight", "online"])


def film(actors, seconds, *, start=0, effect=None, fps=10, size=SIZE):
    """Grey, slightly noisy pictures with their times. `effect(picture, time)` may spoil each."""
    stage, noise = _empty_stage(size), _noise(size)
    for number in range(round(start * fps), round((start + seconds) * fps)):
        time = number / fps
        stage.actors = [actor for actor in actors if actor.marks[0][0] <= time <= actor.marks[-1][0]]
        grey = cv2.cvtColor(stage.draw(time), cv2.COLOR_RGB2GRAY)
        yield cv2.add(effect(grey, time) if effect else grey, noise[number % len(noise)]), time


@cache
def _empty_stage(size):
    return Stage([], size)


@cache
def _noise(size):
    return np.random.default_rng(0).integers(0, 5, (7, size[1], size[0]), np.uint8)


@dataclass
class Footage:
    """What tracking gave. `warmup` is for judging it online."""

    detector: Detector
    tracks: list
    subjects: list
    unwatched: list
    warmup: float

    def results(self, **settings):
        self.detector.configure(Settings(**{"warmup": self.warmup} | settings))
        return list(self.detector.judge(lambda: self.tracks))

    def link(self, results, lessons=()):
        """The events in `results`, in order of time, under the settings that were last judged with."""
        detector, settings = self.detector, self.detector.settings
        events = link_events(
            results, detector.scale, detector.threshold, settings.zones, lessons, settings.mask
        )
        return sorted(events, key=lambda event: (event.source, event.start))

    def events(self, online=False, **settings):
        return self.link(self.results(online=online, **settings))


def track_clips(clips, warmup, **plugins):
    """Each clip is a name, the real time at which it starts, and its pictures with their times."""
    detector, updates = Detector(scoring=False, **plugins), []
    for name, start, pictures in clips:
        updates.append(detector.cut(name, start))
        updates += [detector.push(picture, time) for picture, time in pictures]
    updates.append(detector.flush())
    return Footage(detector, *(gather(updates, name) for name in ("tracks", "subjects", "unwatched")), warmup)


def track(actors, seconds, warmup=None, **filming):
    """One unbroken scene, with a scan's warm-up unless another is given."""
    return track_clips([("scene", None, film(actors, seconds, **filming))], warmup or seconds / 5)


def gather(updates, name):
    return [item for update in updates for item in getattr(update, name)]


def cues(events):
    return [event.cue for event in events]


def summary(events):
    """For the message of a failed assertion."""
    return " ".join(f"{e.source}:{e.start:.0f}-{e.end:.0f}s:{e.cue}:{e.score:.1f}" for e in events)


def during(events, start, end):
    return [event for event in events if event.start <= end and event.end >= start]


def span(actor):
    return actor.marks[0][0], actor.marks[-1][0]


def follows(event, actor):
    """The share of the event's boxes that hold the actor's middle, give or take half a body."""
    hits, part = [], event.parts[0]
    for point in part.track:
        if where := actor.position(point.time):
            x, y, width, height = point.box
            slack = actor.height * part.size[1] / 2
            across, down = where[0] * part.size[0], where[1] * part.size[1] - slack
            hits.append(x - slack <= across <= x + width + slack and y - slack <= down <= y + height + slack)
    return sum(hits) / max(len(hits), 1)


def mirrored(actor):
    return replace(actor, marks=tuple((t, 1 - x, y) for t, x, y in actor.marks))


def two_way(seconds):
    """Usual traffic in both directions."""
    return walkers(seconds, every=5) + [mirrored(actor) for actor in walkers(seconds, 1, every=5)]


def passers_by(count, every=14, start=3):
    """A quiet lane: one walker at a time, each a little unlike the last."""
    random = np.random.default_rng(5)
    return [
        crossing(start + n * every, random.uniform(8, 10), random.uniform(0.6, 0.7), coat=n)
        for n in range(count)
    ]


def runner(start):
    return crossing(start, 3, coat=1)


def wrong_way(start):
    return crossing(start, leftward=True, coat=3)


def on_the_lawn(start, coat=2):
    return crossing(start, y=0.97, coat=coat)


def turning_back(start, x=0.5):
    seconds = 9 * (x + 0.05) / 1.1
    return Actor(((start, -0.05, 0.66), (start + seconds, x, 0.66), (start + 2 * seconds, -0.05, 0.66)), 3)


def pacing(start, seconds, y):
    """A prowler, who walks in, goes to and fro for `seconds`, and walks out."""
    turns = [(start + 4 + t, (0.35, 0.7)[t // 5 % 2], y) for t in range(0, seconds + 1, 5)]
    return Actor(((start, -0.05, y), *turns, (start + seconds + 8, -0.05, y)), 3)


def camera(move):
    """An effect that films through a camera whose (x, y, zoom) is `move(time)`, in picture heights."""

    def effect(picture, time):
        x, y, zoom = move(time)
        height, width = picture.shape
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), 0, zoom)
        matrix[:, 2] -= (x * height, y * height)
        return cv2.warpAffine(picture, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)

    return effect

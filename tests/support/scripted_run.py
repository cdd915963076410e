"""A run folder written from a script in place of a detector, so that tests of reports know every answer."""

import json
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from pathlib import Path

import av
import numpy as np

from oddwatch.demo.stage import Actor, Stage, crossing, walkers
from oddwatch.events.results import (
    Background,
    Detection,
    Evidence,
    FrameResult,
    Learned,
    Measure,
    Part,
    Patch,
    Scale,
    Subject,
    TrackPoint,
)
from oddwatch.runs import RunSource
from oddwatch.runs import folder as files
from oddwatch.runs.judging import refresh
from oddwatch.settings import Settings
from oddwatch.store.fingerprints import measure
from oddwatch.store.folders import open_run_store
from oddwatch.video.writing import write_video

SIZE, FPS = (384, 216), 10
SCALE = Scale(level=6, step=0.5)


@dataclass(frozen=True)
class Oddity:
    actor: Actor
    score: float
    cue: str

    def spot(self, time, size):
        if not (where := self.actor.position(time)) or not 0.05 < where[0] < 0.95:
            return None
        tall = self.actor.height * size[1]
        box = tuple(
            round(v) for v in (where[0] * size[0] - tall / 4, where[1] * size[1] - tall, tall / 2, tall)
        )
        evidence = Evidence(
            [Measure("speed", "heights/s", 0.6, 0.2)], [0.9, 0, -0.4, 0.3], [0, 0.5, 0, 0], (0.2, 0)
        )
        return Detection(self.score - abs(where[0] - 0.5), box, self.cue, (0.6, 0), evidence)


RUNNER = Oddity(crossing(5, 3), 9, "fast")
ON_LAWN = Oddity(crossing(14, 4, y=0.93, coat=2), 12, "place")
WRONG_WAY = Oddity(crossing(24, 4, leftward=True, coat=4), 7, "direction")
FAINT = Oddity(crossing(33, 3, coat=1), 5, "fast")  # below the threshold
ODDITIES = (RUNNER, ON_LAWN, WRONG_WAY, FAINT)
SECONDS = 40


def stage(size=SIZE):
    return Stage([*walkers(SECONDS, every=6), *(odd.actor for odd in ODDITIES)], size)


def film(path, seconds=SECONDS, start=0):
    write_video(path, stage().film(seconds, FPS, start), FPS)
    return path


def write_run(folder, videos, oddities=ODDITIES, size=SIZE, start_time=None, zones=(), warnings=()):
    """`videos` are consecutive files that share the scene's time equally. Every actor is a subject."""
    seconds, frames = SECONDS / len(videos), SECONDS * FPS // len(videos)
    actors = [*walkers(SECONDS, every=6), *(odd.actor for odd in oddities)]
    first_odd = len(actors) - len(oddities) + 1
    folder.mkdir(parents=True, exist_ok=True)
    with open_run_store(folder, create=True) as store:
        store.choices.configure(Settings(zones=list(zones)))
        store.scale, store.learned = SCALE, _learned(str(videos[0]))
        store.put("finished", True)
        store.put("skipped", [asdict(warning) for warning in warnings])
        for index, video in enumerate(videos):
            began = start_time and start_time + timedelta(seconds=index * seconds)
            source = RunSource(str(video), str(video), seconds, frames, size, FPS, began)
            source.time_origin = began and "tag"
            if Path(video).exists():
                source.bytes, source.modified, source.fingerprint = measure(Path(video))
            store.sources.save(source)
            results = []
            for frame in range(frames):
                step = index * frames + frame
                spots = [odd.spot(step / FPS, size) for odd in oddities]
                spots = [replace(spot, subject=n) for n, spot in enumerate(spots, first_odd) if spot]
                score = max((spot.score for spot in spots), default=1 + step % 7 / 10)
                results.append(
                    FrameResult(str(video), frame, frame / FPS, size, step / FPS, step > 0, score, spots)
                )
            store.history.add_results(source, results, SCALE)
            empty = Stage([], size).draw(0)[..., 1].copy()
            ends = [Background(str(video), n, n / FPS, 0, empty) for n in (0, frames - 1)]
            store.subjects.add_backgrounds((source, background) for background in ends)
        subjects = (_subject(n, actor, videos, frames, size) for n, actor in enumerate(actors, 1))
        store.subjects.add(subjects, store.sources.named)
        refresh(store)
    return folder


def _subject(number, actor, videos, frames, size):
    parts = []
    for index, video in enumerate(videos):
        spots = (
            (n, Oddity(actor, 0, "").spot((index * frames + n) / FPS, size)) for n in range(0, frames, 2)
        )
        if track := [TrackPoint(n, n / FPS, spot.box, 0, spot.velocity) for n, spot in spots if spot]:
            first, last = track[0], track[-1]
            parts.append(Part(str(video), size, first.time, last.time, first.frame, last.frame, track))
    points = [point.box for part in parts for point in part.track] or [(0, 0)]
    return Subject(number, parts, [(points[-1][0] - points[0][0]) / len(points) / 10, points[0][1] / size[1]])


def _learned(source):
    def patch(time):
        return Patch(source, time, (150, 100, 44, 44))

    return Learned(
        activity=[[share] * 4 for share in (0, 0, 0.6, 0)],
        velocity=[[(speed, 0)] * 4 for speed in (0, 0, 0.2, 0)],
        usual=[[patch(11) if row == 2 else None] * 4 for row in range(4)],
        atom_use=[0.1, 0.6, 0.3, 0],
        atom_patches=[[patch(1)], [patch(6), patch(11), patch(19.9)], [patch(2)], []],
    )


def stored_events(folder):
    return json.loads((Path(folder) / files.EVENTS).read_text())["events"]


def decode(path):
    """Every frame of a video as (time, RGB)."""
    with av.open(f"file:{path}") as container:
        return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]


def amber(rgb):
    """Where a picture has the colour of a box."""
    red, green, blue = np.moveaxis(rgb.astype(int), -1, 0)
    return (red > 215) & (green > 150) & (green < 215) & (blue < 90)

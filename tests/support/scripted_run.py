"""A run folder written from a script in place of a detector, so that tests of reports know every answer."""

import json
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from oddwatch.demo.stage import Actor, Stage, crossing, walkers
from oddwatch.events.results import Detection, Evidence, FrameResult, Learned, Measure, Patch, Scale
from oddwatch.runs import Run, RunSource
from oddwatch.runs import folder as files
from oddwatch.runs.records import LEARNED, MOMENT
from oddwatch.runs.scores import HEADER, format_rows
from oddwatch.settings import Settings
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
    """`videos` are consecutive files that share the scene's time equally."""
    seconds = SECONDS / len(videos)
    sources = [
        RunSource(str(v), str(v), seconds, round(seconds * FPS), size, FPS, start_time) for v in videos
    ]
    moments = []
    for index in range(SECONDS * FPS):
        source, frame = divmod(index, round(seconds * FPS))
        spots = [spot for odd in oddities if (spot := odd.spot(index / FPS, size))]
        score = max((spot.score for spot in spots), default=1 + index % 7 / 10)
        moments.append(
            FrameResult(str(videos[source]), frame, frame / FPS, size, index / FPS, index > 0, score, spots)
        )
    (folder / files.STATE).mkdir(parents=True)
    (folder / files.SCORES).write_bytes(HEADER.encode() + format_rows(moments))
    (folder / files.MOMENTS).write_bytes(b"".join(MOMENT.dump_json(m) + b"\n" for m in moments))
    (folder / files.LEARNED).write_bytes(LEARNED.dump_json(_learned(str(videos[0]))))
    run = Run(
        folder, settings=Settings(zones=list(zones)), scale=SCALE, sources=sources, warnings=list(warnings)
    )
    run.retuned().save()
    return folder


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

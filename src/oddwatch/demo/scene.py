"""The demo's four minutes: usual traffic along a path, and six people who do something else."""

from pathlib import Path

import cv2

from oddwatch.demo.stage import Actor, Stage, crossing, falling, leaving, walkers
from oddwatch.video.writing import write_clip_frames

SECONDS = 240
WARMUP = 60
FPS = 10
SIZE = (640, 360)
BAG_AREA = (0.26, 0.66, 0.08, 0.12)
"""Where the bag stands at the end: x, y, width and height, as fractions of the picture."""

_OWNER, _BAG = leaving(208, x=0.3, y=0.75)
ODD = {
    "runs": crossing(74, seconds=2.8, y=0.62, coat=0),
    "walks the wrong way": crossing(93, y=0.68, leftward=True, coat=4),
    "crosses the lawn": Actor(
        ((117, 0.2, 1.17), (119, 0.3, 0.95), (125, 0.72, 0.93), (127, 0.8, 1.17)), coat=2
    ),
    "loiters": Actor(
        ((136, -0.05, 0.71), (141.5, 0.62, 0.71), (168, 0.62, 0.71), (171.5, 1.05, 0.71)), coat=5
    ),
    "falls": falling(178, 16, x=0.7, y=0.75),
    "leaves a bag": _OWNER,
}


def film(path: Path) -> None:
    stage = Stage([*walkers(SECONDS, seed=3), *ODD.values(), _BAG], SIZE)
    pictures = stage.film(SECONDS, FPS)
    write_clip_frames(path, ((cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420), time) for rgb, time in pictures))

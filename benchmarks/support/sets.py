"""The labelled sets: public footage, a drawn scene of our own, and altered copies of either."""

import csv
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

from oddwatch.demo.stage import WALK, Actor, Stage, crossing, walkers
from oddwatch.video.writing import write_video
from support import CACHE, FOOTAGE

DRAWN = "two-way"
_LABEL_COLUMNS = ["clip", "first_frame", "last_frame", "kind"]


@dataclass(frozen=True)
class Variant:
    """Other footage of the same scene."""

    alter: Callable[[np.ndarray], np.ndarray] = lambda picture: picture
    """Takes an RGB picture."""
    every: int = 1
    """Keep one frame in this many."""
    trim: float = 0.0
    """Seconds to cut from the start of each clip."""
    quality: int = 20
    """x264's rate factor."""


def _scaled(factor: float) -> Variant:
    def alter(picture: np.ndarray) -> np.ndarray:
        size = [2 * round(factor * side / 2) for side in picture.shape[1::-1]]
        return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC)

    return Variant(alter)


VARIANTS = {
    "mirrored": Variant(lambda picture: picture[:, ::-1]),
    "trimmed by a second": Variant(trim=1),
    "encoded coarsely": Variant(quality=30),
    "0.7x the size": _scaled(0.7),
    "half the frame rate": Variant(every=2),
}


def locate(name: str, variant: str = "") -> tuple[list[Path], Path | None]:
    """A set's inputs, and the folder that holds its labels if it has any.

    `NAME, cold` is NAME without its lead-in. `FOLDER/FILE` is one file with no labels.
    """
    name, _, cold = name.partition(", ")
    if "/" in name:
        (file,) = FOOTAGE.glob(f"{name}.*")
        return [_altered_file(file, variant) if variant else file], None
    folder = _drawn() if name == DRAWN else FOOTAGE / name
    if variant:
        folder = _altered_set(folder, variant)
    parts = ["clips"] if cold else ["lead-in", "clips"]
    return [folder / part for part in parts if (folder / part).exists()], folder


def _drawn() -> Path:
    """Ten minutes of walkers who cross each other's paths, with ten events and a rush."""
    folder, seconds, fps = CACHE / "sets" / DRAWN, 600, 15
    if folder.exists():
        return folder
    usual = walkers(seconds, 11, every=6) + [_mirrored(actor) for actor in walkers(seconds, 12, every=6)]
    usual += [actor for actor in walkers(440, 13, every=1.2) if actor.marks[0][0] > 400]
    odd = []
    for lap, side, tall in ((150, lambda actor: actor, 0.32), (450, _mirrored, 0.5)):
        middle = WALK / 2
        for kind, start, marks in (
            ("running", lap, crossing(0, 3).marks),
            ("off-path", lap + 25, crossing(0, y=0.97 if lap < 400 else 0.42).marks),
            ("turn-back", lap + 55, ((0, -0.05, 0.66), (middle, 0.5, 0.66), (WALK, -0.05, 0.66))),
            ("loitering", lap + 85, ((0, -0.05, 0.6), (3, 0.3, 0.6), (25, 0.3, 0.6), (31, 1.05, 0.6))),
            ("oversize", lap + 130, crossing(0, y=0.72).marks),
        ):
            actor = Actor(tuple((start + t, x, y) for t, x, y in marks), len(odd))
            odd.append((kind, side(replace(actor, height=tall) if kind == "oversize" else actor)))
    with _making(folder) as draft:
        (draft / "clips").mkdir()
        stage = Stage(usual + [actor for _, actor in odd])
        write_video(draft / "clips" / "scene.mp4", stage.film(seconds, fps), fps)
        spans = [["scene.mp4", int(a.marks[0][0] * fps), int(a.marks[-1][0] * fps), kind] for kind, a in odd]
        _write_labels(draft, spans)
    return folder


def _mirrored(actor: Actor) -> Actor:
    return replace(actor, marks=tuple((t, 1 - x, y) for t, x, y in actor.marks))


def _altered_set(source: Path, name: str) -> Path:
    """With labels but no boxes."""
    folder, variant = CACHE / "copies" / name / source.name, VARIANTS[name]
    if folder.exists():
        return folder
    with _making(folder) as draft, (source / "labels.csv").open() as labels:
        kept = {}
        for clip in source.glob("*/*.mp4"):
            (draft / clip.parent.name).mkdir(exist_ok=True)
            numbers = _encode(clip, draft / clip.parent.name / clip.name, variant)
            kept[clip.parent.name, clip.name] = numbers
        rows = []
        for clip_name, first, last, kind in list(csv.reader(labels))[1:]:
            start, stop = np.searchsorted(kept["clips", clip_name], [int(first), int(last) + 1]).tolist()
            rows += [[clip_name, start, stop - 1, kind]] * (stop > start)
        _write_labels(draft, rows)
    return folder


def _altered_file(source: Path, name: str) -> Path:
    folder = CACHE / "copies" / name / source.stem
    if not folder.exists():
        with _making(folder) as draft:
            _encode(source, draft / "clip.mp4", VARIANTS[name])
    return folder / "clip.mp4"


def _encode(source: Path, target: Path, variant: Variant) -> list[int]:
    """Returns the numbers of the frames that were kept."""
    kept: list[int] = []
    with av.open(source) as video, av.open(target, "w") as output:
        fps = video.streams.video[0].average_rate
        options = {"preset": "ultrafast", "crf": str(variant.quality), "threads": "1"}
        stream, first = output.add_stream("libx264", fps / variant.every, options), round(variant.trim * fps)
        for number, frame in islice(enumerate(video.decode(video=0)), first, None, variant.every):
            picture = np.ascontiguousarray(variant.alter(frame.to_ndarray(format="rgb24")))
            if not kept:
                stream.height, stream.width = picture.shape[:2]
            kept.append(number)
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        output.mux(stream.encode())
    return kept


def _write_labels(folder: Path, rows: list[list]) -> None:
    with (folder / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows([_LABEL_COLUMNS, *rows])


@contextmanager
def _making(folder: Path) -> Iterator[Path]:
    """So that a folder which exists is whole."""
    draft = folder.with_name(f"{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    yield draft
    draft.rename(folder)

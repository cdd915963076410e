"""Samples frames from real footage, and has DETR box the subjects in them."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np

from oddwatch.features.geometry import window
from oddwatch.objects.detr import Detr
from oddwatch.objects.weights import fetch_weights

FOOTAGE = {
    "ordinary/mall.mp4": 330,
    "platform/clips/*": 60,
    "falls/*/*.mp4": 130,
    "daily/*": 90,
    "ordinary/table.mp4": 50,
    "ordinary/windy-tree.mp4": 140,
    "nuisance/clouds.mp4": 60,
    "nuisance/highway.mp4": 30,
    "nuisance/waving-tree.mp4": 20,
    "road/clips/*": 30,
    "canoe/clips/*": 30,
    "samples/cinepak.avi": 15,
}
"""How many frames to label of each scene. No set that measures the detector may be here."""
RESTLESS = set(list(FOOTAGE)[5:])
"""The scenes in which leaves, water or light change."""

_PIXELS = 480 * 340  # stored pictures are a little larger than analysed ones, so that they can be zoomed
_DETR_SIZE = (544, 384)
_BEFORE = 0.2  # seconds
_MEDIAN_FRAMES = 21


@dataclass
class Labelled:
    """One real frame. Pictures are uint8 RGB, and boxes are corners in their pixels."""

    picture: np.ndarray
    before: np.ndarray
    background: np.ndarray
    """Of its clip. It may hold someone who kept still throughout."""
    boxes: np.ndarray
    scores: np.ndarray
    names: list[str]
    mistakes: Sequence[list[float]] = ()
    """Places at which the network is wrong."""


def labelled_scenes(footage: Path, work: Path) -> dict[str, list[list[Labelled]]]:
    """The frames of each clip of each scene. Scenes that are not in `work` yet are labelled."""
    scenes = {}
    for pattern, count in FOOTAGE.items():
        path = work / "labels" / (pattern.replace("/", "-").replace("*", "") + ".pickle")
        if not path.exists():
            clips = sorted(footage.glob(pattern))
            if not clips:
                raise SystemExit(f"{footage}: holds no {pattern}")
            print(f"Labelling {pattern}", flush=True)
            labelled = [_label_clip(clip, count // len(clips)) for clip in clips]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(pickle.dumps(labelled))
        scenes[pattern] = pickle.loads(path.read_bytes())
    return scenes


def _label_clip(path: Path, count: int) -> list[Labelled]:
    with av.open(str(path)) as video:
        stream = video.streams.video[0]
        shrink = min((_PIXELS / (stream.width * stream.height)) ** 0.5, 2)
        size = {"width": round(stream.width * shrink), "height": round(stream.height * shrink)}
        lag = max(round(_BEFORE * float(stream.average_rate)), 1)
        chosen = np.linspace(lag, stream.frames - 2, count).astype(int).tolist()
        spread = np.linspace(0, stream.frames - 2, _MEDIAN_FRAMES).astype(int).tolist()
        wanted = {*chosen, *spread, *(number - lag for number in chosen)}
        pictures = {
            number: frame.to_ndarray(format="rgb24", interpolation="AREA", **size)
            for number, frame in enumerate(video.decode(stream))
            if number in wanted
        }
    background = np.median([pictures[n] for n in spread if n in pictures], axis=0).astype(np.uint8)
    frames = [_label(pictures[n], pictures[n - lag], background) for n in chosen if n in pictures]
    _clear(background, frames)
    return frames


def _clear(background: np.ndarray, frames: list[Labelled]) -> None:
    """Where someone kept still for most of a clip, take the median of the frames in which no one is there."""
    frames = frames[:: len(frames) // _MEDIAN_FRAMES + 1]
    hidden = np.zeros((len(frames), *background.shape[:2]), bool)
    for mask, frame in zip(hidden, frames, strict=True):
        for box, name in zip(frame.boxes.tolist(), frame.names, strict=True):
            mask[window(box, 8)] |= name in ("person", "suitcase")
    where = (hidden.mean(axis=0) > 0.3) & ~hidden.all(axis=0)
    pixels = np.where(hidden[:, where, None], np.nan, np.array([frame.picture[where] for frame in frames]))
    background[where] = np.nanmedian(pixels, axis=0) if where.any() else 0


def _label(picture: np.ndarray, before: np.ndarray, background: np.ndarray) -> Labelled:
    # DETR sees little in the dark, so it is shown the picture as bright as it can be.
    found = _detr()(cv2.convertScaleAbs(picture, alpha=min(235 / np.percentile(picture, 99), 3)))
    boxes = np.array([item.box for item in found], np.float32).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    scores = np.array([item.confidence for item in found], np.float32)
    return Labelled(picture, before, background, boxes, scores, [item.name for item in found])


@cache
def _detr() -> Detr:
    return Detr(fetch_weights(), _DETR_SIZE)

"""The subjects that are pasted into examples: published cut-outs, ones cut from footage, and drawn ones."""

import csv
import io
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from labelling import Labelled
from real import SURE, kind_of

from oddwatch.demo.stage import Actor, draw_actor
from oddwatch.features.detect.detections import ANIMAL, CATEGORIES, PERSON, THING


@dataclass
class Cutout:
    pixels: np.ndarray
    """uint8 RGBA, cropped to its outline, with the colours multiplied by the alpha."""
    kind: int
    lying: bool = False

    @classmethod
    def of(cls, rgb: np.ndarray, alpha: np.ndarray, kind: int, lying: bool = False) -> "Cutout":
        return cls.cropped(np.dstack([(rgb * (alpha[..., None] / 255)).astype(np.uint8), alpha]), kind, lying)

    @classmethod
    def cropped(cls, pixels: np.ndarray, kind: int, lying: bool = False) -> "Cutout":
        x, y, width, height = cv2.boundingRect((pixels[..., 3] > 70).view(np.uint8))
        return cls(pixels[y : y + max(height, 1), x : x + max(width, 1)].copy(), kind, lying)


def pictures_in(archive: Path) -> Iterator[tuple[dict[str, str], np.ndarray]]:
    """Each row of a zip file's `index.csv`, with its picture as RGBA."""
    with zipfile.ZipFile(archive) as files:
        for row in csv.DictReader(io.StringIO(files.read("index.csv").decode())):
            pixels = cv2.imdecode(np.frombuffer(files.read(row["file"]), np.uint8), cv2.IMREAD_UNCHANGED)
            yield row, cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGBA if pixels.ndim == 2 else cv2.COLOR_BGRA2RGBA)


def published(archive: Path) -> list[Cutout]:
    return [
        Cutout.of(
            pixels[..., :3],
            pixels[..., 3],
            CATEGORIES.index(row["class"]) if row["class"] in CATEGORIES else THING,
            row["pose"] == "horizontal",
        )
        for row, pixels in pictures_in(archive)
    ]


def from_footage(frame: Labelled) -> Iterator[Cutout]:
    """People and vehicles that stand apart and differ cleanly from the background, as cameras see them."""
    apart = cv2.absdiff(frame.picture, frame.background).max(axis=2)
    height, width = apart.shape
    for index, box in enumerate(frame.boxes):
        left, top, right, bottom = np.rint(box).astype(int)
        kind, others = kind_of(frame.names[index]), np.delete(frame.boxes, index, axis=0)
        touches = (np.minimum(others[:, 2:], box[2:]) > np.maximum(others[:, :2], box[:2])).all(axis=1).any()
        inside = left > 1 and top > 1 and right < width - 1 and bottom < height - 1
        if frame.scores[index] < SURE or kind == THING or touches or not inside or bottom - top < 28:
            continue
        window = np.s_[top:bottom, left:right]
        mask = cv2.morphologyEx((apart[window] > 26).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3)))
        outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        if not outlines:
            continue
        outline = max(outlines, key=cv2.contourArea)
        alpha = cv2.drawContours(np.zeros_like(mask), [outline], 0, 255, cv2.FILLED)
        spans = np.prod(cv2.boundingRect(outline)[2:]) > 0.85 * mask.size
        if spans and 0.35 < alpha.mean() / 255 < (0.72 if kind == PERSON else 0.92):
            lying = kind == PERSON and right - left > 1.4 * (bottom - top)
            yield Cutout.of(frame.picture[window], cv2.GaussianBlur(alpha, (3, 3), 0.6), kind, lying)


def drawn(random: np.random.Generator) -> Cutout:
    """One of the demo's flat figures, so that a subject need not look like a photograph."""
    shape = str(random.choice(["person", "cat", "bag"], p=[0.55, 0.2, 0.25]))
    actor = Actor((), int(random.integers(100)), 0.4, shape)  # type: ignore[arg-type]
    where = (random.uniform(0.4, 0.6), random.uniform(0.6, 0.9))
    lying = shape == "person" and random.random() < 0.15
    on_black, on_white = np.zeros((200, 200, 3), np.uint8), np.full((200, 200, 3), 255, np.uint8)
    for canvas in (on_black, on_white):
        draw_actor(canvas, where, actor, float(lying))
    alpha = 255 - cv2.subtract(on_white, on_black)[..., 0]
    return Cutout.of(on_black, alpha, {"person": PERSON, "cat": ANIMAL, "bag": THING}[shape], lying)


def shape(random: np.random.Generator, photograph: np.ndarray) -> Cutout:
    """A parcel, ball or machine: a convex outline filled with a piece of a photograph, often faded."""
    width, height = random.integers(30, 64, 2).tolist()
    alpha = np.zeros((height, width), np.uint8)
    if random.random() < 0.25:
        cv2.ellipse(alpha, ((width / 2, height / 2), (width - 2, height - 2), 0), 255, -1, cv2.LINE_AA)
    else:
        corners = np.repeat([(0, 0), (1, 0), (1, 1), (0, 1)], 2, axis=0) + random.normal(0, 0.1, (8, 2))
        cv2.fillConvexPoly(alpha, cv2.convexHull((corners * (width, height)).astype(np.int32)), 255)
    x, y = (random.integers(side - 64) for side in photograph.shape[1::-1])
    plain = min(random.uniform(0.2, 1.2), 1)
    rgb = plain * random.uniform(0, 255, 3) + (1 - plain) * photograph[y : y + height, x : x + width]
    return Cutout.of(rgb, alpha, THING)

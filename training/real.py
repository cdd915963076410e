"""Examples cut from labelled footage."""

import cv2
import numpy as np
from example import BACKGROUND, PICTURE, Example, Target, differs, log_uniform, random_view, viewed
from labelling import Labelled

from oddwatch.features.detect.detections import ANIMAL, PERSON, THING, VEHICLE

SURE = 0.85
"""DETR's confidence, below which a box is neither right nor wrong."""

_VEHICLES = {"bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck", "boat"}
_CARRIED = {"backpack", "handbag"}


def kind_of(name: str) -> int:
    if name in _CARRIED or name == "suitcase":
        return THING
    return PERSON if name == "person" else VEHICLE if name in _VEHICLES else ANIMAL


def real_example(
    random: np.random.Generator, clips: list[list[Labelled]], size: tuple[int, int], restless: bool
) -> Example:
    """A window on one frame of `clips`.

    Args:
        random: The source of chance.
        clips: The frames of each clip of one scene.
        size: Of the window.
        restless: Whether leaves, water or light explain what differs and has no box. Elsewhere that is
            more often someone whom DETR missed.
    """
    clip, another = (clips[index] for index in random.integers(len(clips), size=2))
    frame, rival, other = (clip[index] for index in random.integers(len(clip), size=3))
    frame = frame if frame.mistakes else rival
    around = None
    if frame.mistakes and random.random() < 0.6:
        around = random.choice(frame.mistakes)
    elif len(frame.boxes) and random.random() < (0.4 if restless else 0.8):
        around = frame.boxes[random.integers(len(frame.boxes))].reshape(2, 2).mean(axis=0)
    view = random_view(random, frame.picture, size, log_uniform(random, 0.35, 0.95), around)
    before = frame.picture if random.random() < 0.12 else frame.before
    # Another clip of the same view may show what is behind someone who sits throughout this one.
    same_view = np.median(cv2.absdiff(frame.background[::8, ::8], another[0].background[::8, ::8])) < 10
    background = another[0].background if same_view and random.random() < 0.7 else frame.background
    images = [viewed(image, view, size) for image in (frame.picture, before, background)]
    example = Example(images)
    if not restless:
        example.unknown = cv2.blur(differs(images[PICTURE], images[BACKGROUND], 55), (3, 3))
    if random.random() < 0.4 and other is not frame:  # whoever is in the other frame becomes a ghost
        share = min(random.uniform(0.3, 1.6), 1)
        images[BACKGROUND] = cv2.addWeighted(
            viewed(other.picture, view, size), share, images[2], 1 - share, 0
        )

    apart = differs(images[PICTURE], images[BACKGROUND], 0.1 * cv2.mean(images[PICTURE])[1] + 6)
    corners = np.sort(frame.boxes.reshape(-1, 2, 2) @ view[:, :2].T + view[:, 2], axis=1)
    for whole, name, score in zip(corners, frame.names, frame.scores, strict=True):
        box = np.clip(whole, 0, size)
        (left, top), (right, bottom) = box.astype(int)
        if name in _CARRIED or right - left < 2 or bottom - top < 2:
            continue
        changed, kind = apart[top:bottom, left:right].mean(), kind_of(name)
        if (
            _likeness(images[PICTURE][top:bottom, left:right], images[BACKGROUND][top:bottom, left:right])
            > 0.8
        ):
            changed = 0  # the same thing under other light
        if changed < 0.15 and name != "person":
            continue  # parked
        width, height = whole[1] - whole[0]
        sure = score >= SURE and changed > 0.3 and (right - left) * (bottom - top) > 0.3 * width * height
        lying = (
            np.nan
            if name != "person"
            else 0
            if height > 1.5 * width
            else 1
            if width > 1.5 * height
            else np.nan
        )
        if example.unknown is not None and score > 0.6:
            example.unknown[top:bottom, left:right] = 0
        example.targets.append(Target(box.ravel(), kind, lying, sure))
    return example


def _likeness(a: np.ndarray, b: np.ndarray) -> float:
    return float(cv2.matchTemplate(a[..., 1].copy(), b[..., 1].copy(), cv2.TM_CCOEFF_NORMED)[0, 0])

"""Other postures than standing, of which the published cut-outs have few.

A body is three parts, joined at the hip and the knee. A pose gives the degrees of each from upright.
"""

import math

import cv2
import numpy as np
from cutouts import Cutout

from oddwatch.features.detect.detections import ANIMAL, PERSON

Random = np.random.Generator
_JOINTS = (0, 0.5, 0.73, 1)  # head, hip, knee and foot, as shares of the height
_CANVAS = 2.4  # body heights


def random_pose(random: Random, lying: bool) -> np.ndarray:
    """The angles of the trunk, the thighs and the shins. Someone who is not lying sits, crouches or bends."""
    if lying:
        trunk = random.normal(90, 18) if random.random() < 0.6 else random.uniform(50, 180)
        return trunk + np.cumsum([0, *random.normal(0, 38, 2) * (random.random() < 0.6)])
    on_a_chair, on_the_floor, crouching, bending = (0, -80, 0), (-10, -95, -80), (30, -85, 40), (65, -8, 5)
    pose = random.choice([on_a_chair, on_the_floor, crouching, bending], p=[0.3, 0.1, 0.25, 0.35])
    return pose + random.normal(0, 12, 3)


def bent(random: Random, walker: Cutout, lying: bool) -> Cutout:
    """A standing cut-out in a random pose."""
    pixels, (height, width) = walker.pixels, walker.pixels.shape[:2]
    pose, side = random_pose(random, lying), round(_CANVAS * height)
    foreshortening = np.diag([1, random.uniform(0.55, 1) if lying else 1])
    canvas, joint = np.zeros((side, side, 4), np.uint8), np.array([side / 2, side / 2])
    for part in (0, 1, 2):
        top, bottom = (round(share * height) for share in _JOINTS[part : part + 2])
        pivot = np.array([width / 2, top if part else bottom])
        turn = foreshortening @ cv2.getRotationMatrix2D((0, 0), -float(pose[part]), 1)[:, :2]
        piece, rows = np.zeros_like(pixels), slice(max(top - height // 20, 0), bottom + height // 20)
        piece[rows] = pixels[rows]
        piece = cv2.warpAffine(piece, np.column_stack([turn, joint - turn @ pivot]), (side, side))
        cv2.copyTo(piece, (piece[..., 3] > canvas[..., 3]).view(np.uint8), canvas)
        joint = joint + turn @ (0, bottom - top) * bool(part)
    return Cutout.cropped(canvas, PERSON, lying)


def drawn_person(random: Random) -> Cutout:
    """A figure of plain strokes, so that the network learns outlines and not only textures."""
    lying, upright = (choice := random.random()) < 0.25, choice > 0.5
    trunk, thigh, shin = random.normal(0, 4, 3) if upright else random_pose(random, lying)
    stride, stout = random.uniform(0, 28 if upright else 12), random.uniform(0.8, 1.7)
    coat, trousers, skin = _colours(random, 3)
    hip = np.zeros(2)
    neck, head = _step(hip, trunk, -0.28), _step(hip, trunk, -0.42)
    strokes = []
    for side in (-1, 1):
        knee = _step(hip, thigh + side * stride, 0.24)
        strokes += [
            (hip, knee, 0.09, trousers),
            (knee, _step(knee, shin + side * stride, 0.24), 0.07, trousers),
        ]
    strokes += [(hip, neck, 0.17 * stout, coat), (head, head, random.uniform(0.11, 0.16), skin)]
    for _ in range(2):
        hand = _step(neck, trunk * lying + random.normal(0, 50 if lying else 18), 0.32)
        strokes.append((neck, hand, 0.055, 0.85 * coat))
    return Cutout.cropped(_painted(strokes), PERSON, lying)


def drawn_animal(random: Random) -> Cutout:
    """The same on four legs: walking, sitting or lying."""
    (fur,), leg, stout = _colours(random, 1), random.uniform(0.2, 0.45), random.uniform(0.16, 0.3)
    back, neck, front, hind = [(90, 45, 0, 0), (40, 25, 0, -85), (90, 75, -85, -85)][random.integers(3)]
    rump = np.zeros(2)
    shoulder = _step(rump, back + random.normal(0, 6), -random.uniform(0.4, 0.6))
    head = _step(shoulder, neck + random.normal(0, 18), -random.uniform(0.15, 0.28))
    strokes = [
        (joint, _step(joint, angle + random.normal(0, 14), leg), 0.3 * stout, fur * random.uniform(0.8, 1))
        for joint, angle in [(shoulder, front), (rump, hind)] * 2
    ]
    strokes.append((rump, _step(rump, random.normal(100, 35), random.uniform(0.1, 0.35)), 0.05, fur))
    strokes += [(rump, shoulder, stout, fur), (shoulder, head, 0.65 * stout, fur)]
    strokes.append((head, _step(head, random.normal(-75, 15), random.uniform(0.05, 0.18)), 0.45 * stout, fur))
    return Cutout.cropped(_painted(strokes), ANIMAL)


def _step(start: np.ndarray, angle: float, length: float) -> np.ndarray:
    """Downwards at an angle of 0."""
    return start + length * np.array([-math.sin(math.radians(angle)), math.cos(math.radians(angle))])


def _colours(random: Random, count: int) -> np.ndarray:
    return np.clip(random.uniform(15, 220, (count, 1)) + random.normal(0, 25, (count, 3)), 0, 255)


def _painted(strokes: list[tuple[np.ndarray, np.ndarray, float, np.ndarray]]) -> np.ndarray:
    canvas, unit = np.zeros((256, 256, 4), np.uint8), 256 / _CANVAS
    for start, end, thickness, colour in strokes:
        ends = np.rint(128 + unit * np.array([start, end])).astype(int).tolist()
        cv2.line(canvas, *ends, [*colour.tolist(), 255], round(unit * thickness), cv2.LINE_AA)
    return canvas

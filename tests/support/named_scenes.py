"""Footage of coloured blocks, and an object detector that names them by their colour."""

import cv2
import numpy as np
from matplotlib import cbook

from oddwatch.events.results import Part, Subject, TrackPoint
from oddwatch.objects import FoundObject

SIZE, FPS = (320, 180), 10
COLOURS = {"person": (230, 20, 20), "cat": (20, 230, 20), "suitcase": (20, 20, 230)}


class ColourDetector:
    def __init__(self):
        self.calls = 0

    def __call__(self, picture):
        self.calls += 1
        masks = {name: np.abs(picture - np.int16(rgb)).max(axis=2) < 70 for name, rgb in COLOURS.items()}
        return [
            FoundObject(name, 0.99, cv2.boundingRect(np.uint8(m))) for name, m in masks.items() if m.any()
        ]


def picture(*things, size=SIZE):
    """Each thing is a name and a box."""
    pixels = np.full((size[1], size[0], 3), 128, np.uint8)
    for name, (x, y, width, height) in things:
        pixels[y : y + height, x : x + width] = COLOURS.get(name, (250, 250, 250))
    return pixels


def portrait(width, height):
    """A real person, for the real detector: Matplotlib's sample photograph."""
    pixels = cv2.imread(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False), cv2.IMREAD_COLOR_RGB)
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)


def walk(seconds):
    """The box of someone who has walked for so long."""
    return 10 + round(60 * seconds), 60, 24, 70


def collapse(seconds):
    return walk(seconds) if seconds < 2 else (130, 110, 70, 20)


def subject(number, source, start, seconds, box_at=walk):
    frames = range(round(start * FPS), round((start + seconds) * FPS), 2)
    track = [TrackPoint(n, n / FPS, box_at(n / FPS - start), 0, (0, 0)) for n in frames]
    return Subject(number, [Part(source, SIZE, start, track[-1].time, frames[0], frames[-1], track)], [])

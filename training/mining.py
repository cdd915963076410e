"""Finds where the network is still wrong on the labelled footage, so that examples can be cut from there."""

from pathlib import Path

import cv2
import numpy as np
from labelling import Labelled
from real import SURE

from oddwatch.features.detect import network
from oddwatch.features.detect.planes import LogImage, exposure
from oddwatch.features.geometry import iou
from oddwatch.features.observer import ArrayPicture
from oddwatch.features.sizes import default_size


def mark_mistakes(frames: list[Labelled], weights: Path) -> None:
    """Set each frame's `mistakes` to the centres of invented boxes, and of people who were missed."""
    model = cv2.dnn.readNetFromONNX(weights)
    for frame in frames:
        pictures = [ArrayPicture(image) for image in (frame.picture, frame.before, frame.background)]
        size = default_size(pictures[0].size)
        picture, before, background = (LogImage.of(p.grey(*size), p.chroma(*size)) for p in pictures)
        background.level += exposure(picture.level, background.level)
        found = network.detect(picture, background, before.level, [network.whole(picture)], model)
        ours = (found.boxes[found.scores > 0.3] * np.tile(np.divide(pictures[0].size, size), 2)).tolist()
        people = frame.boxes[(frame.scores > SURE) & (np.array(frame.names, str) == "person")].tolist()
        wrong = [box for box in ours if all(iou(box, true) < 0.4 for true in frame.boxes.tolist())]
        wrong += [true for true in people if all(iou(box, true) < 0.5 for box in ours)]
        frame.mistakes = np.reshape(wrong, (-1, 2, 2)).mean(axis=1).tolist()

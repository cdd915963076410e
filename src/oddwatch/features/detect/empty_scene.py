"""The background with which a stretch of footage begins, without whoever is in its first frames."""

from collections.abc import Sequence

import cv2
import numpy as np

from oddwatch.features.detect import network
from oddwatch.features.detect.detections import ANIMAL, PERSON, RECOGNISABLE, Detections
from oddwatch.features.detect.planes import CONTRAST, LogImage, cell_differences, cells_under, exposure
from oddwatch.features.detect.windows import windows_for
from oddwatch.features.geometry import Corners, area, grown, overlap

_PERHAPS, _SURELY = 0.25, 0.4  # the network's scores from which someone is in a picture
_SQUARE = np.ones((3, 3), np.uint8)


def empty_scene(samples: Sequence[LogImage], earlier: LogImage | None) -> LogImage:
    """The scene as it is in the first of `samples`, with no one in it.

    It is the median of the samples, leaving out whoever passes through each. Someone who stays is in that
    too, and is painted out with the `earlier` scene or the last sample if the network sees them against it.
    """
    first = samples[0]
    samples = [LogImage(s.level + exposure(first.level, s.level), s.tint) for s in samples]
    scene = _without_passers_by(samples) if samples[1:] else samples[0].copy()
    # Each other picture has a witness, which must show the same there: a passer-by is no background.
    pairs = [(samples[-1], samples[-2])] if samples[1:] else []
    if earlier:
        earlier = _relit(earlier, scene)
        pairs.append((earlier, earlier))
        confirmed = np.sum([cell_differences(s, earlier) < CONTRAST for s in samples], axis=0) >= 2
        _take_cells(scene, earlier, confirmed)
    for other, witness in pairs:
        for box in _occupied(scene, other):
            shown, again, now = (image.cropped(box).level for image in (other, witness, scene))
            if cv2.norm(shown, again, cv2.NORM_L1) < 0.5 * cv2.norm(shown, now, cv2.NORM_L1):
                scene.paste(other, grown(box, 3 + 0.08 * (box[3] - box[1])))
    return scene


def _without_passers_by(samples: list[LogImage]) -> LogImage:
    scene = LogImage(
        *(
            _sorted([getattr(s, part) for s in samples])[len(samples) // 2].copy()
            for part in ("level", "tint")
        )
    )
    hidden = np.zeros((len(samples), *cell_differences(scene, scene).shape), bool)
    for cells, sample in zip(hidden, samples, strict=True):
        for box in _alive(_detect(sample, scene), _PERHAPS).boxes.tolist():
            cells[cells_under(box)] = True
    still = (cell_differences(samples[0], samples[1]) < CONTRAST) & ~(hidden[0] | hidden[1])
    hidden &= ~hidden.all(axis=0)
    for index, plane in enumerate(scene.planes if hidden.any() else ()):
        masks = np.array([_pixels_of(cells, plane) for cells in hidden], bool)
        where = masks.any(axis=0)
        values = np.where(masks[:, where], np.inf, [sample.planes[index][where] for sample in samples])
        plane[where] = np.choose(((~masks[:, where]).sum(axis=0) - 1) // 2, _sorted(list(values)))
    # What is put down or taken away in the next seconds must be as it is now.
    _take_cells(scene, samples[0], still)
    return scene


def _take_cells(scene: LogImage, other: LogImage, allowed: np.ndarray) -> None:
    """Where `other` differs in a patch of `allowed` cells, take it over."""
    patches = (allowed & (cell_differences(scene, other) > CONTRAST)).view(np.uint8)
    patches = cv2.dilate(cv2.morphologyEx(patches, cv2.MORPH_OPEN, _SQUARE[1:, 1:]), _SQUARE) & allowed
    for plane, theirs in zip(scene.planes, other.planes, strict=True):
        cv2.copyTo(theirs, _pixels_of(patches, plane), plane)


def _pixels_of(cells: np.ndarray, plane: np.ndarray) -> np.ndarray:
    return cv2.resize(cells.view(np.uint8), plane.shape[::-1], interpolation=cv2.INTER_NEAREST)


def _detect(picture: LogImage, scene: LogImage) -> Detections:
    windows = windows_for((cell_differences(scene, picture) > 2 * CONTRAST).view(np.uint8), [])
    return network.detect(picture, scene, picture.level, windows)


def _alive(found: Detections, least: float) -> Detections:
    return found[(found.scores > least) & (found.categories[:, PERSON] + found.categories[:, ANIMAL] > 0.5)]


def _occupied(scene: LogImage, other: LogImage) -> list[Corners]:
    """Where someone is in `scene` and no one is in `other`."""
    found = _alive(_detect(scene, other), _SURELY)
    found = found[(found.boxes[:, 2:] - found.boxes[:, :2]).max(axis=1) > RECOGNISABLE]
    if not len(found):
        return []
    theirs = _detect(other, scene)
    return [
        box
        for box, score in zip(found.boxes.tolist(), found.scores, strict=True)
        if not any(
            overlap(box, rival) > 0.3 * min(area(box), area(rival))
            for rival in theirs.boxes[theirs.scores > 0.6 * score].tolist()
        )
    ]


def _sorted(arrays: list[np.ndarray]) -> list[np.ndarray]:
    """Pixel by pixel, by a sorting network, which for a few pictures is far quicker than NumPy's."""
    arrays = list(arrays)
    for turn in range(len(arrays)):
        for i in range(turn % 2, len(arrays) - 1, 2):
            arrays[i : i + 2] = np.minimum(arrays[i], arrays[i + 1]), np.maximum(arrays[i], arrays[i + 1])
    return arrays


def _relit(scene: LogImage, like: LogImage) -> LogImage:
    """Under the light of another picture: each tone moves as its like did, and then each broad region."""
    old, new = scene.level[::4, ::4].ravel(), like.level[::4, ::4].ravel()
    bands = np.argsort(old, kind="stable")[: len(old) // 12 * 12].reshape(12, -1)
    tones, shifts = (np.median(values[bands], axis=1) for values in (old, new - old))
    level = scene.level + np.interp(scene.level, tones, shifts).astype(np.float32)
    tint = scene.tint * min(like.tint.std() / (scene.tint.std() + 1e-6), 1)  # infrared has no colour
    for plane, target in ((level, like.level), *zip(tint, like.tint, strict=True)):
        coarse = cv2.resize(
            target - plane,
            (like.level.shape[1] // 24 + 1, len(like.level) // 24 + 1),
            interpolation=cv2.INTER_AREA,
        )
        plane += cv2.resize(cv2.medianBlur(coarse, 5), plane.shape[::-1])
    return LogImage(level, tint)

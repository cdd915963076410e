"""The background model: the empty scene under the present light."""

import math
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from oddwatch.compiled import kernel
from oddwatch.features import blobs
from oddwatch.features.blobs import BRIGHTER, DIFFERS, MOVED, Blob
from oddwatch.features.geometry import Corners, area, overlap, window
from oddwatch.features.sizes import CELL
from oddwatch.state import State

SPECK = 80  # pixels; snowflakes are smaller

_OFFSET = 32  # grey levels added before the logarithm, which tames noise in the dark
_LOG = np.log(np.arange(256, dtype=np.float32) + _OFFSET)
_ADAPT = 3.0  # seconds in which the background takes up a change that is no subject
_NOISE_MEMORY = 8.0  # seconds
_RELIT = 0.3  # share of the picture that, differing all at once, means other light
_SOMEONE = 0.08  # picture heights; after a jump, a smaller difference is taken for scenery
_STILL = 0.5  # seconds without change after which a region may be judged to be vacated
_STRUCTURE_MEMORY = 40.0  # seconds
_SAME_EDGES = 0.7  # correlation
_FLAKE = 3  # specks that one counts for
_MOST_SPECKS = 22
_SQUARE = np.ones((3, 3), np.uint8)


class BackgroundModel:
    """Works on log brightness, in which a change of light is an offset that varies slowly."""

    def __init__(self, grey: np.ndarray) -> None:
        self.scene = cv2.LUT(grey, _LOG)
        self.lasting = self.scene.copy()
        """The scene as it was before whoever is in view came, under the present light."""
        self._structure = self.scene.copy()  # a slow mean of the scene, of which only the edges are used
        self.picture = self.scene.copy()
        """The last frame."""
        self._before = self.picture
        self._noise = np.full_like(self.scene, 0.005)  # how much each pixel flickers, as leaves and water do
        self._flags = np.zeros(grey.shape, np.uint8)
        self.mask = blobs.foreground(self._flags)
        """At half size, where the last frame differs."""
        self._bodies = self.mask
        self._stirred = np.zeros_like(self.mask)
        self._stirred_for = 0.0
        self._frames = 0
        self._covered = self._specks = 0.0

    def compare(
        self, grey: np.ndarray, seconds: float, follows: bool, subjects: Sequence[Corners]
    ) -> list[Blob]:
        """The things in front of the background. `follows` is false after a jump in the footage."""
        self._before, self.picture = self.picture, cv2.LUT(grey, _LOG)
        sample = (self.picture[4::CELL, 4::CELL] - self.scene[4::CELL, 4::CELL]).ravel()
        exposure = np.partition(sample, len(sample) // 2)[len(sample) // 2]
        if abs(exposure) > 0.02:
            self.scene += exposure
            self.lasting += exposure
            self._before = self._before + exposure
        self._classify()
        covered, self._covered = self._covered, cv2.countNonZero(self.mask) / self.mask.size
        if not follows or self._covered > covered + _RELIT:
            self._relight()
            self._before = self.picture
            self._classify()
        self._mend_vacated(seconds, subjects)
        found, _, self._bodies = blobs.find_blobs(self.mask, self.mask, self._flags)
        # Those that are wholly new in each frame are flakes, of which a few are enough.
        specks = sum(_FLAKE if blob.moved > 0.9 * blob.area else 1 for blob in found if blob.area < SPECK)
        if self.is_speckled:
            specks += cv2.connectedComponents(blobs.half_mask(self._flags, BRIGHTER))[0]
        self._specks += (specks - self._specks) * min(seconds / 2, 1)
        return [blob for blob in found if blob.area >= SPECK] if self.is_speckled else found

    @property
    def is_speckled(self) -> bool:
        """Whether snow, rain or ripples fill the picture with specks, which hide anything as small."""
        return self._specks > _MOST_SPECKS

    def learn(self, subjects: Iterable[Corners], candidates: Iterable[Corners], seconds: float) -> None:
        """Take up the last frame, except under subjects and under blobs that may yet become subjects."""
        held = np.zeros(self.scene.shape, np.uint8)
        for box in candidates:
            held[window(box, 3)] = 1
        held *= _doubled(cv2.dilate(self._bodies, _SQUARE))
        for box in subjects:
            held[window(box, 3)] = 2
        self._frames += 1
        noise_rate = min(max(seconds / _NOISE_MEMORY, 1 / (self._frames + 1)), 0.3)
        light = self._light(held)
        rates = np.array([1 - math.exp(-seconds / _ADAPT), noise_rate], np.float32)
        _blend(self.picture, self._before, held, light, rates, self.scene, self.lasting, self._noise)

    def lasting_changes(self, busy: Iterable[Corners]) -> list[Blob]:
        """Where the scene has changed for good since the last call, leaving `busy` places for a later one."""
        flags = blobs.classify_pixels(self.scene, self.lasting, self.picture, self._noise)
        unsettled = cv2.dilate(self.mask, _SQUARE)
        for left, top, right, bottom in busy:
            unsettled[window((left / 2, top / 2, right / 2, bottom / 2), 2)] = 1
        changed = blobs.foreground(flags)
        found, labels, _ = blobs.find_blobs(changed, changed, flags)
        touched = set(np.unique(labels[(changed & unsettled).view(bool)]).tolist()) if found else set()
        waiting = _mask_of([blob for blob in found if blob.label in touched], labels) | _doubled(unsettled)
        if found:
            # The same edges under other light are no change. And what has gone must have been part of the
            # scene, not a passing fault of the model.
            relit = blobs.edge_likeness(labels, self.lasting, self.scene) > _SAME_EDGES
            belonged = blobs.edge_likeness(labels, self.lasting, self._structure) > _SAME_EDGES
            found = [b for b in found if not relit[b.label] and (b.new > b.lost or belonged[b.label])]
        cv2.copyTo(self.scene, 1 - waiting, self.lasting)
        return [blob for blob in found if blob.label not in touched]

    def absorb(self, box: Corners) -> None:
        """Take what the last frame shows in `box` to be part of the scene."""
        self.scene[window(box, 3)] = self.picture[window(box, 3)]

    def flicker(self, box: Corners) -> float:
        """How much the pixels in `box` usually flicker, in log brightness."""
        return cv2.mean(self._noise[window(box)])[0]

    def grey(self) -> np.ndarray:
        return np.clip(np.exp(self.scene) - (_OFFSET - 0.5), 0, 255).astype(np.uint8)

    def state(self) -> State:
        arrays = {
            "scene": self.scene,
            "lasting": self.lasting,
            "structure": self._structure,
            "picture": self.picture,
            "noise": self._noise,
            "stirred": self._stirred,
        }
        return arrays | {
            "specks": self._specks,
            "frames": self._frames,
            "covered": self._covered,
            "stirred_for": self._stirred_for,
        }

    @classmethod
    def from_state(cls, state: State) -> "BackgroundModel":
        model = cls(np.zeros(state["scene"].shape, np.uint8))
        model.scene[:], model.picture[:], model._noise[:] = state["scene"], state["picture"], state["noise"]
        model._stirred[:], model._stirred_for = state["stirred"], state["stirred_for"]
        model.lasting[:], model._structure[:] = state["lasting"], state["structure"]
        model._frames, model._covered = state["frames"], state["covered"]
        model._specks = state["specks"]
        return model

    def _classify(self) -> None:
        self._flags = blobs.classify_pixels(self.picture, self.scene, self._before, self._noise)
        self.mask = blobs.foreground(self._flags, self.is_speckled)

    def _mend_vacated(self, seconds: float, subjects: Sequence[Corners]) -> None:
        """Still regions are judged apart, so that whoever walks off does not drag one along."""
        self._stirred |= blobs.half_mask(self._flags, MOVED)
        self._stirred_for += seconds
        if self._stirred_for < _STILL:
            return
        still = (self.mask > cv2.dilate(self._stirred, _SQUARE)).view(np.uint8)
        self._stirred[:], self._stirred_for = 0, 0.0
        free = _doubled(1 - cv2.dilate(self.mask, _SQUARE))
        cv2.accumulateWeighted(
            self.picture, self._structure, max(_STILL / _STRUCTURE_MEMORY, 2 / (self._frames + 2)), free
        )
        if not cv2.countNonZero(still):
            return
        found, labels, _ = blobs.find_blobs(still, self.mask, self._flags)
        # Where the picture has the scene's old edges, nothing stands in front, whatever the model has become.
        vacated = blobs.edge_likeness(labels, self.picture, self._structure) > _SAME_EDGES
        vacated[[blob.label for blob in found if _is_vacated(blob, subjects)]] = True
        if vacated.any():
            cv2.copyTo(
                self.picture, _doubled(cv2.dilate(vacated.view(np.uint8).take(labels), _SQUARE)), self.scene
            )
            self._classify()

    def _light(self, held: np.ndarray) -> np.ndarray:
        """The smooth part of the difference, measured on free cells and carried on under the `held` ones."""
        sums = np.zeros((held.shape[0] // CELL, held.shape[1] // CELL, 2), np.float32)
        _measure_free_cells(self.picture, self.scene, held, sums)
        pooled = cv2.GaussianBlur(sums, (3, 3), 0) + 0.02 * cv2.GaussianBlur(sums, (15, 15), 0)
        return cv2.resize(pooled[..., 0] / (pooled[..., 1] + 1e-4), self.scene.shape[::-1])

    def _relight(self) -> None:
        """Take the new picture, except where something stands in front: someone may be there already."""
        self.scene += _tone_shift(self.scene[::3, ::3].ravel(), self.picture[::3, ::3].ravel(), self.scene)
        broad = cv2.medianBlur(cv2.medianBlur(_cells(self.picture - self.scene), 5)[::2, ::2].copy(), 5)
        cv2.add(self.scene, cv2.resize(broad, self.scene.shape[::-1]), self.scene)
        self._classify()
        # Thin differences come from a rug that has moved, or from the camera.
        solid = cv2.morphologyEx(blobs.half_mask(self._flags, DIFFERS), cv2.MORPH_OPEN, _SQUARE)
        solid = cv2.dilate(solid, _SQUARE) & self.mask
        found, labels, _ = blobs.find_blobs(solid, solid, self._flags)
        tall = _SOMEONE * len(self.scene)
        kept = _mask_of([b for b in found if 1.5 * b.new > b.lost and b.box[3] - b.box[1] > tall], labels)
        if cv2.countNonZero(kept) > 0.5 * kept.size:
            kept[:] = 0
        cv2.copyTo(self.picture, 1 - kept, self.scene)
        self.lasting[:] = self.picture


def _tone_shift(old: np.ndarray, new: np.ndarray, scene: np.ndarray) -> np.ndarray:
    """How another exposure changes each pixel of `scene`: the median change of samples as bright."""
    bands = np.array_split(np.argsort(old, kind="stable"), 12)
    levels, shifts = ([np.median(values[band]) for band in bands] for values in (old, new - old))
    return np.interp(scene, levels, shifts).astype(np.float32)


def _is_vacated(blob: Blob, subjects: Sequence[Corners]) -> bool:
    """Someone who stands before a busy backdrop hides many edges, so that needs stronger evidence."""
    standing = any(overlap(blob.box, box) > 0.5 * min(area(box), area(blob.box)) for box in subjects)
    return blob.lost > (4 if standing else 1.5) * blob.new


def _mask_of(chosen: list[Blob], labels: np.ndarray) -> np.ndarray:
    """At full size, and a little wider."""
    table = np.zeros(labels.max() + 1, np.uint8)
    table[[blob.label for blob in chosen]] = 1
    return _doubled(cv2.dilate(table.take(labels), _SQUARE))


def _doubled(mask: np.ndarray) -> np.ndarray:
    # Times 0x0101, each byte is there twice. That takes a fifth of the time of OpenCV's resize.
    return (mask * np.uint16(0x0101)).view(np.uint8).repeat(2, axis=0)


def _cells(pixels: np.ndarray) -> np.ndarray:
    for _ in range(3):  # OpenCV averages far faster by two than by eight
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return pixels


@kernel
def _measure_free_cells(picture: np.ndarray, scene: np.ndarray, held: np.ndarray, cells: np.ndarray) -> None:
    """For each cell with no `held` pixel: its mean difference from the scene, and a weight of 1."""
    apart, holds = np.empty(held.shape[1], np.float32), np.empty(held.shape[1], np.uint8)
    for row in range(cells.shape[0]):
        for x in range(held.shape[1]):
            total, hold = np.float32(0), np.uint8(0)
            for down in range(CELL):
                y = np.uint64(row * CELL + down)
                total, hold = total + picture[y, x] - scene[y, x], np.uint8(hold | held[y, x])
            apart[x], holds[x] = total, hold
        for column in range(cells.shape[1]):
            total, hold = np.float32(0), np.uint8(0)
            for across in range(CELL):
                at = np.uint64(column * CELL + across)
                total, hold = total + apart[at], np.uint8(hold | holds[at])
            if not hold:
                cells[row, column, 0], cells[row, column, 1] = total / CELL**2, 1


@kernel
def _blend(
    picture: np.ndarray,
    before: np.ndarray,
    held: np.ndarray,
    light: np.ndarray,
    rates: np.ndarray,
    scene: np.ndarray,
    lasting: np.ndarray,
    noise: np.ndarray,
) -> None:
    p, last, level, lit = picture.ravel(), before.ravel(), held.ravel(), light.ravel()
    b, old, usual = scene.ravel(), lasting.ravel(), noise.ravel()
    zero, rate, noise_rate = np.float32(0), rates[0], rates[1]
    for i in range(len(p)):
        old[i] += lit[i]
        apart = p[i] - b[i] - lit[i]
        b[i] += lit[i] + (rate if level[i] == 0 else zero) * apart
        # Flicker both differs and keeps changing, which a slow subject does not. It is clipped, so that
        # one thing passing adds little.
        flicker = min(abs(apart), np.float32(3) * abs(p[i] - last[i]))
        flicker = min(flicker, np.float32(0.04) + np.float32(4) * usual[i]) + np.float32(1e-4)
        usual[i] += (noise_rate if level[i] < 2 else zero) * (flicker - usual[i])

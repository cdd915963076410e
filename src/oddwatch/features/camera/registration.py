"""Compares and aligns thumbnails of one place, under any light.

A thumbnail is described by its orientation field: at each pixel the gradient with its angle doubled and its
length levelled off, which stays the same when the light changes or infrared turns dark to bright.
Positions are in thumbnail pixels.
"""

from typing import NamedTuple

import cv2
import numpy as np

IDENTITY = np.eye(2, 3, dtype=np.float32)

_BLOCK = 8  # pixels
_NOISE_FLOOR = 6.0  # of Sobel's gradient: a slope of three quarters of a grey level a pixel
_TEXTURED = 0.02  # mean squared length of the field in a block
_ALIKE = 0.5  # correlation of a block


class Match(NamedTuple):
    """How well a picture's field fits a reference."""

    correlation: float
    """Over the whole picture; it ranks alignments."""
    detail: float
    """The share of blocks in which both have detail."""
    agreement: float
    """The share of those blocks that are alike."""


def orientation_field(thumbnail: np.ndarray) -> np.ndarray:
    """(height, width, 2) float32."""
    across, down = cv2.Sobel(thumbnail, cv2.CV_32F, 1, 0), cv2.Sobel(thumbnail, cv2.CV_32F, 0, 1)
    xx, yy = across * across, down * down
    energy = xx + yy
    # Relative to the picture's own contrast, so that a dim scene has the field of a bright one.
    energy += np.float32(max(_NOISE_FLOOR, 0.5 * cv2.mean(cv2.sqrt(energy))[0]) ** 2)
    field = cv2.merge([(xx - yy) / energy, 2 * across * down / energy])
    # Long level and upright lines go, since a kerb or a horizon fits in any view along it.
    field = field - cv2.blur(field, (_BLOCK + 1, 1))
    return field - cv2.blur(field, (1, _BLOCK + 1))


def steadied(field: np.ndarray, drift: np.ndarray, unseen: np.ndarray | None = None) -> np.ndarray:
    """The field laid over the reference that `drift` maps to it. Elsewhere it is `unseen`, or zero."""
    if drift is IDENTITY:
        return field
    canvas = np.zeros_like(field) if unseen is None else unseen.copy()
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(field, drift, field.shape[1::-1], canvas, flags, cv2.BORDER_TRANSPARENT)


def compare(reference: np.ndarray, field: np.ndarray) -> Match:
    """Compare aligned fields block by block, so that what hides the scene spoils only its own blocks."""
    old, new = _block_dot(reference, reference), _block_dot(field, field)
    covariance = _block_dot(reference, field)
    both = (old > _TEXTURED / 2) & (new > _TEXTURED)
    alike = both & (covariance > _ALIKE * np.sqrt(old * new))
    count = int(np.count_nonzero(both))
    correlation = float(covariance.sum()) / max(float(old.sum() * new.sum()), 1e-6) ** 0.5
    return Match(correlation, count / both.size, int(np.count_nonzero(alike)) / max(count, 1))


def refined(reference: np.ndarray, field: np.ndarray, drift: np.ndarray, reach: int) -> np.ndarray:
    """`drift`, moved by up to `reach` pixels to where the field fits the reference best."""
    height, width = field.shape[:2]
    size = cv2.getOptimalDFTSize(height + reach), cv2.getOptimalDFTSize(width + reach)
    spectra = [_spectrum(part, size) for part in (steadied(field, drift), reference)]
    surface = cv2.idft(cv2.mulSpectrums(spectra[0], spectra[1], 0, conjB=True))[..., 0]
    offsets = np.arange(-reach - 1, reach + 2)
    near = surface.take(offsets, 0, mode="wrap").take(offsets, 1, mode="wrap")
    column, row = np.add(cv2.minMaxLoc(near[1:-1, 1:-1])[3], 1)
    x = offsets[column] + _vertex(*near[row, column - 1 : column + 2].tolist())
    y = offsets[row] + _vertex(*near[row - 1 : row + 2, column].tolist())
    moved = drift.copy()
    moved[:, 2] += drift[:, :2] @ (x, y)
    return moved


def _spectrum(field: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The field's two channels are one complex number."""
    padded = np.zeros((*size, 2), np.float32)
    padded[: field.shape[0], : field.shape[1]] = field
    return cv2.dft(padded)


def _vertex(before: float, peak: float, after: float) -> float:
    """Where the parabola through three samples peaks, from the middle one."""
    return min(max(0.5 * (after - before) / max(2 * peak - before - after, 1e-9), -0.5), 0.5)


def _block_means(field: np.ndarray) -> np.ndarray:
    rows, columns = field.shape[0] // _BLOCK, field.shape[1] // _BLOCK
    top, left = field.shape[0] % _BLOCK // 2, field.shape[1] % _BLOCK // 2
    whole = field[top : top + rows * _BLOCK, left : left + columns * _BLOCK]
    return cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA)


def _block_dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    means = _block_means(first * second)
    return means[..., 0] + means[..., 1]

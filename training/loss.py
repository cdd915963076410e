"""What each head should give for an example, and how far it is from that."""

import math

import cv2
import numpy as np
import torch
from example import Example
from torch.nn import functional

from oddwatch.features.detect.network import STRIDES, UNITS

HEAT, WEIGHT, SHARE, BOX, KIND, LYING, COLUMNS = 0, 1, 2, slice(3, 7), 7, 8, 9
"""A cell's targets. WEIGHT is that of its heat, and SHARE that of its box, kind and posture."""

_SIZES = ((0, 44), (34, math.inf))  # the root of the area of the boxes that each head must find
_SPREAD = 0.14  # of a box's side: the deviation of its heat


def targets_of(example: Example, size: tuple[int, int]) -> list[np.ndarray]:
    """For each head, (`COLUMNS`, rows, columns)."""
    maps = []
    for stride, (least, most) in zip(STRIDES, _SIZES, strict=True):
        xs, ys = (np.arange(stride / 2, side, stride, np.float32) for side in size)
        cells = np.zeros((COLUMNS, len(ys), len(xs)), np.float32)
        ignored = np.zeros(cells.shape[1:], bool)
        if example.unknown is not None:
            unknown = cv2.resize(example.unknown * 255, None, None, 1 / stride, 1 / stride, cv2.INTER_AREA)
            ignored[: len(unknown), : unknown.shape[1]] = unknown[: len(ys), : len(xs)] > 100
        for target in sorted(example.targets, key=lambda target: target.sure):
            left, top, right, bottom = target.box
            side = math.sqrt((right - left) * (bottom - top))
            if not (0.75 if target.sure else 0.6) * least < side < (1.35 if target.sure else 1.6) * most:
                continue
            heat = _bell(ys, top, bottom, stride)[:, None] * _bell(xs, left, right, stride)
            if not (target.sure and least <= side < most):
                ignored |= heat > 0.02
                continue
            ignored &= heat < 0.002
            own = (heat > cells[HEAT]) & (heat > 0.15)
            np.maximum(cells[HEAT], heat, cells[HEAT])
            if own.any():
                cells[SHARE, own] = heat[own] / heat[own].sum()
                cells[3:, own] = np.array([*target.box, target.kind, target.lying])[:, None]
        cells[WEIGHT] = ~ignored | (cells[HEAT] > 0.1)
        maps.append(cells)
    return maps


def _bell(places: np.ndarray, low: float, high: float, stride: int) -> np.ndarray:
    """A Gaussian about the middle, scaled so that the nearest cell has 1."""
    squares = ((places - (low + high) / 2) / max(_SPREAD * (high - low), 0.4 * stride)) ** 2
    return np.exp(-0.5 * (squares - squares.min()))


def losses(outputs: list[torch.Tensor], targets: list[torch.Tensor]) -> torch.Tensor:
    """The quality focal loss of the heat, 1 - GIoU of the boxes, and the log loss of their labels."""
    sums = []
    for output, target, stride, unit in zip(outputs, targets, STRIDES, UNITS, strict=True):
        logits, heat = output[:, 0], target[:, HEAT]
        missed = functional.binary_cross_entropy_with_logits(logits, heat, reduction="none")
        focal = (missed * (logits.sigmoid() - heat) ** 2 * target[:, WEIGHT]).sum()

        batch, row, column = torch.nonzero(target[:, SHARE], as_tuple=True)
        given, wanted = output[batch, :, row, column], target[batch, :, row, column]
        centres, reach = (torch.stack([column, row], 1) + 0.5) * stride, unit * given[:, 1:5]
        boxes = torch.cat([centres - reach[:, :2], centres + reach[:, 2:]], 1)
        sides = (wanted[:, BOX][:, 2:] - wanted[:, BOX][:, :2]).repeat(1, 2) + 4
        box = 1 - _generalised_iou(boxes, wanted[:, BOX]) + ((boxes - wanted[:, BOX]).abs() / sides).mean(1)
        kind = functional.cross_entropy(given[:, 5:9], wanted[:, KIND].long(), reduction="none")
        lying = wanted[:, LYING]
        posture = functional.binary_cross_entropy_with_logits(
            given[:, 9], lying.nan_to_num(), reduction="none"
        )
        labels = kind + 2 * posture * ~lying.isnan()
        sums.append(torch.stack([focal, box @ wanted[:, SHARE], labels @ wanted[:, SHARE]]))
    return (sums[0] + 1.5 * sums[1]) / len(targets[0])


def _generalised_iou(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    def area(near: torch.Tensor, far: torch.Tensor) -> torch.Tensor:
        return (far - near).clamp(min=0).prod(1)

    shared = area(torch.maximum(a[:, :2], b[:, :2]), torch.minimum(a[:, 2:], b[:, 2:]))
    union = area(a[:, :2], a[:, 2:]) + area(b[:, :2], b[:, 2:]) - shared
    hull = area(torch.minimum(a[:, :2], b[:, :2]), torch.maximum(a[:, 2:], b[:, 2:]))
    return shared / union - 1 + union / hull

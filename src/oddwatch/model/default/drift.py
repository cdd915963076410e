"""Between the picture and the places that are learned, while shake or a hand holds the two a little apart."""

from dataclasses import dataclass

import cv2
import numpy as np

from oddwatch.features.camera import move


@dataclass
class Drift:
    matrix: np.ndarray
    """(2, 3), in cells: from a place to where the picture now shows it."""

    def places(self, points: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
        """The places that points of the picture show, both in fractions. Those outside go to the edge."""
        back, cells = cv2.invertAffineTransform(self.matrix), np.array(shape[::-1])
        return np.clip(move(points * cells, back) / cells, 0, 0.999).astype(np.float32)

    def cell(self, row: int, column: int, shape: tuple[int, int]) -> tuple[int, int]:
        """The place that a cell of the picture shows."""
        cells = np.array(shape[::-1])
        x, y = self.places((np.array([[column, row]]) + 0.5) / cells, shape)[0] * cells
        return int(y), int(x)

    def steadied(self, glance: np.ndarray, unseen: np.ndarray) -> np.ndarray:
        """A glance laid over the places. Where it does not reach, `unseen` shows through."""
        back = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        matrix = self.matrix * (1, 1, 2)  # a glance has two pixels to a cell's side
        return cv2.warpAffine(glance, matrix, glance.shape[::-1], unseen.copy(), back, cv2.BORDER_TRANSPARENT)

    def shown(self, scores: np.ndarray) -> np.ndarray:
        """A map of the places, laid over the picture."""
        return cv2.warpAffine(
            scores, self.matrix, scores.shape[::-1], None, cv2.INTER_NEAREST, cv2.BORDER_REPLICATE
        )

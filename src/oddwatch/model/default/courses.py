"""The dictionary of courses: which headings follow which, as this camera has seen them."""

import numpy as np

from oddwatch.coding import learn_dictionary, sparse_code, update_dictionary
from oddwatch.features.motion import describe_course

_STRAIGHT = 12  # atoms that start as straight lines, so that anything a quiet camera later sees has a code
_LEARNED = 8
_SPARSITY = 0.15
_RARE = 0.03  # share of the signals
_RATE = 0.05
_MOST_SIGNALS = 1500  # for the first dictionary
ATOMS = _STRAIGHT + _LEARNED


class Courses:
    def __init__(self, descriptors: np.ndarray) -> None:
        """Learn the first dictionary: straight lines, and the courses that are common here."""
        angles = np.arange(_STRAIGHT) * 2 * np.pi / _STRAIGHT
        headings = np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32)
        sample = descriptors[:: len(descriptors) // _MOST_SIGNALS + 1]
        learned = learn_dictionary(sample, _LEARNED, _SPARSITY, iterations=6, nonnegative=True)
        straight = describe_course(headings, headings)
        # An atom that few use may have been learned from the very events that it would then explain.
        users = np.count_nonzero(sparse_code(sample, learned, _SPARSITY, nonnegative=True) > 0.3, axis=0)
        rare = users <= _RARE * len(sample)
        learned[rare] = straight[(learned[rare] @ straight.T).argmax(axis=1)]
        self._set(np.concatenate([straight, learned]).astype(np.float32))

    def code(self, descriptors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sparse codes, and the squared error that each leaves."""
        codes = sparse_code(descriptors, self.dictionary, _SPARSITY, nonnegative=True)
        residual = descriptors - codes @ self.dictionary
        return codes, np.einsum("ij,ij->i", residual, residual)

    def learn(self, descriptors: np.ndarray, codes: np.ndarray) -> None:
        """The paper's projected gradient step, at a rate that does not fall, so it learns for months."""
        self._set(update_dictionary(descriptors, self.dictionary, codes, _RATE / (len(descriptors) + 20)))

    def _set(self, dictionary: np.ndarray) -> None:
        self.dictionary = dictionary
        self.likeness = np.clip((dictionary @ dictionary.T - 0.52) / 0.33, 0, 1)
        """How far a use of one atom makes another familiar."""

"""Sparse codes in which no atom may carry more than its share."""

import numpy as np

from oddwatch.compiled import kernel

_STEPS = 24
_TOLERANCE = 1e-3  # of the cost


def capped_code(offsets: np.ndarray, caps: np.ndarray, locality: float, steps: int = _STEPS) -> np.ndarray:
    """For each signal, the a that minimises (1 − λ)‖Σ aⱼδⱼ‖² + λ Σ aⱼ‖δⱼ‖², with Σ aⱼ = 1 and 0 ≤ aⱼ ≤ capⱼ.

    The first term is the error of rebuilding the signal as a mixture of atoms. The second prefers near
    atoms, which makes the code sparse.

    Args:
        offsets: (n, atoms, values) float32: each δⱼ, the signal less atom j, nearest atom first.
        caps: (n, atoms) float32. Each row must sum to at least 1.
        locality: λ, from 0 to 1.
        steps: The most exchanges of weight between two atoms.
    """
    codes = np.zeros(caps.shape, np.float32)
    _solve_each(offsets, caps, np.float32(locality), steps, codes)
    return codes


def code_costs(offsets: np.ndarray, codes: np.ndarray, locality: float) -> np.ndarray:
    """(n, values): how much each value adds to the cost that `capped_code` minimises."""
    mixed = np.matmul(codes[:, None], offsets)[:, 0]
    return (1 - locality) * mixed**2 + locality * np.matmul(codes[:, None], offsets * offsets)[:, 0]


@kernel
def _solve_each(
    offsets: np.ndarray, caps: np.ndarray, locality: np.float32, steps: int, codes: np.ndarray
) -> None:
    """Start from the nearest atoms, then move weight along the steepest pair until none gains."""
    atoms, values = offsets.shape[1:]
    norms, error = np.empty(atoms, np.float32), np.empty(values, np.float32)
    for i in range(len(offsets)):
        delta, code, left = offsets[i], codes[i], np.float32(1)
        for v in range(values):
            error[v] = 0
        spread = np.float32(0)
        for j in range(atoms):
            code[j] = min(caps[i, j], left)
            left -= code[j]
            norms[j] = 0
            for v in range(values):
                norms[j] += delta[j, v] ** 2
                error[v] += code[j] * delta[j, v]
            spread += code[j] * norms[j]
        for _ in range(steps):
            gains, loses, lowest, highest = -1, -1, np.inf, -np.inf
            for j in range(atoms):
                along = np.float32(0)
                for v in range(values):
                    along += error[v] * delta[j, v]
                slope = 2 * (1 - locality) * along + locality * norms[j]
                if code[j] < caps[i, j] and slope < lowest:
                    gains, lowest = j, slope
                if code[j] > 0 and slope > highest:
                    loses, highest = j, slope
            if gains < 0 or highest - lowest <= _TOLERANCE * spread:
                break
            curve = np.float32(1e-9)
            for v in range(values):
                curve += 2 * (1 - locality) * (delta[gains, v] - delta[loses, v]) ** 2
            moved = np.float32(min((highest - lowest) / curve, code[loses], caps[i, gains] - code[gains]))
            code[gains] = min(code[gains] + moved, caps[i, gains])
            code[loses] -= moved
            for v in range(values):
                error[v] += moved * (delta[gains, v] - delta[loses, v])

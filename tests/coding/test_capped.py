"""The capped code against SciPy's general solver, and against cases with a known answer."""

import numpy as np
import pytest
from scipy.optimize import minimize

from oddwatch.coding.capped import capped_code, code_costs


def problem(seed):
    """Offsets with the nearest atom first, and caps of which a few are zero."""
    random = np.random.default_rng(seed)
    atoms, values = int(random.integers(3, 21)), int(random.integers(1, 13))
    offsets = random.normal(random.normal(0, 0.7, values), random.uniform(0.05, 2), (atoms, values))
    offsets = offsets[np.argsort((offsets**2).sum(axis=1))]
    caps = random.uniform(0.3, 1, atoms) * (random.random(atoms) > 0.15)
    caps[-1] = 1
    caps /= min(random.uniform(1, 14), 0.999 * caps.sum())
    return offsets.astype(np.float32), caps.astype(np.float32)


def cost(code, offsets, locality):
    offsets = offsets.astype(float)
    return (1 - locality) * ((code @ offsets) ** 2).sum() + locality * code @ (offsets**2).sum(axis=1)


def least_cost(offsets, caps, locality):
    caps = caps.astype(float)
    found = minimize(
        cost,
        caps / caps.sum(),
        (offsets, locality),
        "SLSQP",
        bounds=[(0, cap) for cap in caps],
        constraints={"type": "eq", "fun": lambda code: code.sum() - 1},
        options={"ftol": 1e-10, "maxiter": 500},
    )
    assert found.success
    return found.fun


def solve(offsets, caps, locality, **options):
    return capped_code(np.float32([offsets]), np.float32([caps]), locality, **options)[0]


@pytest.mark.parametrize(
    ("locality", "options", "slack"),
    [(0.5, {}, 0.01), (0.1, {"steps": 2000}, 0.01), (0.5, {"steps": 2000}, 0.003), (1, {}, 1e-4)],
)
def test_codes_are_feasible_and_cost_no_more_than_scipys(locality, options, slack):
    for seed in range(60):
        offsets, caps = problem(seed)
        code = solve(offsets, caps, locality, **options)
        assert code.sum() == pytest.approx(1, abs=1e-5), seed
        assert (code >= 0).all() and (code <= caps).all(), seed
        assert cost(code, offsets, locality) == pytest.approx(least_cost(offsets, caps, locality), slack), (
            seed
        )


def test_costs_by_value_add_up_to_the_objective():
    for seed in range(20):
        offsets, caps = problem(seed)
        code = solve(offsets, caps, 0.3)
        by_value = code_costs(offsets[None], code[None], 0.3)[0]
        assert by_value.sum() == pytest.approx(cost(code, offsets, 0.3), 1e-4)
        assert by_value[0] == pytest.approx(cost(code, offsets[:, :1], 0.3), 1e-4)


def test_tighter_caps_never_cost_less():
    for seed in range(20):
        offsets, _ = problem(seed)
        shares = [np.full(len(offsets), 1.001 / k) for k in range(1, len(offsets) + 1)]
        costs = np.array([cost(solve(offsets, caps, 0.5), offsets, 0.5) for caps in shares])
        assert (costs[1:] > 0.99 * costs[:-1]).all(), seed


def test_a_signal_between_two_atoms_is_their_mixture_and_far_atoms_get_nothing():
    assert solve([[1, 0], [-1, 0], [0, 3], [4, 4]], [1] * 4, 0.5) == pytest.approx([0.5, 0.5, 0, 0], abs=1e-3)


def test_an_exact_match_carries_no_more_than_its_cap():
    assert solve([[0, 0], [2, 0], [3, 0]], [0.25, 0.5, 1], 0.5) == pytest.approx([0.25, 0.5, 0.25])


def test_equal_atoms_and_no_signals_are_no_trouble():
    assert solve(np.zeros((4, 3)), [0.5] * 4, 0.5).sum() == pytest.approx(1)
    assert capped_code(np.zeros((0, 4, 3), np.float32), np.zeros((0, 4), np.float32), 0.5).shape == (0, 4)


def test_each_signal_is_coded_as_if_alone():
    offsets = np.random.default_rng(0).normal(size=(30, 8, 5)).astype(np.float32)
    caps = np.full((30, 8), 0.3, np.float32)
    alone = [solve(*one, 0.5) for one in zip(offsets, caps, strict=True)]
    assert np.array_equal(capped_code(offsets, caps, 0.5), alone)

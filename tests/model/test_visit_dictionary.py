"""The dictionary that a camera grows: a piece is rebuilt well only if enough other visits were like it."""

import numpy as np
import pytest

from oddwatch.model.dictionary import Dictionary, Pieces
from oddwatch.store.state_file import state_from_bytes, state_to_bytes

PATH, LAWN, LATER = (0, 0), (4, 0), 1e6


def pieces(values, start=LATER, above=1, below=1):
    """A second apart."""
    values = np.float32(values).reshape(-1, 2)
    weights = (np.full_like(values, weight) for weight in (above, below))
    return Pieces(values, *weights, start + np.arange(len(values), dtype=float))


def grown(visits, most_atoms=1000, most_visits=1000):
    """Visit n begins at 1000 n seconds, and has priority n."""
    dictionary = Dictionary(2, most_atoms, most_visits)
    for n, values in enumerate(visits):
        visit = pieces(values, 1000 * n)
        examples = np.tile([n, 1, 2, 3, 4], (len(visit.clock), 1))
        dictionary.learn(visit, n, f"clip {n}", examples, oddness=2 * (tuple(visit.values[0]) == LAWN))
    return dictionary


def residual(dictionary, piece, needed, **options):
    return float(dictionary.code(piece, needed, **options).residual[0])


@pytest.mark.parametrize("alike", range(7))
def test_it_takes_k_like_visits_to_rebuild_a_piece(alike):
    missing = max(1 - alike / 5, 0)  # the share of the code that must come from the path, 4 away
    expected = 4 * np.sqrt((missing**2 + missing) / 2)
    assert residual(grown([PATH] * 30 + [LAWN] * alike), pieces(LAWN), 5) == pytest.approx(expected, abs=0.01)


def test_one_long_visit_counts_as_one():
    brief, long = (grown([PATH] * 30 + [[LAWN] * length]) for length in (1, 500))
    assert residual(long, pieces(LAWN), 3) == pytest.approx(residual(brief, pieces(LAWN), 3))
    assert residual(long, pieces(LAWN), 3) > 2


def test_a_visit_is_no_evidence_for_itself_nor_for_its_companions():
    dictionary = grown([PATH] * 30 + [[LAWN] * 10])
    for start, others, expected in ((30_005, 30, 4), (30_011, 30, 4), (30_100, 31, 0)):
        codes = dictionary.code(pieces(LAWN, start), 1)
        assert (codes.others[0], codes.residual[0]) == (others, pytest.approx(expected, abs=0.01))
    assert dictionary.distances(pieces(LAWN, 30_005))[-1] == np.inf
    assert dictionary.distances(pieces(LAWN, 30_005), concurrent=True)[-1] == 0


def test_footage_that_was_learned_before_is_not_rebuilt_from_its_own_copy():
    assert residual(grown([PATH] * 30 + [LAWN]), pieces(LAWN), 1, own_copy=True) == pytest.approx(4)


def test_visits_count_by_their_weights():
    dictionary = grown([PATH] * 30 + [LAWN])
    without, tripled = (np.array([1] * 30 + [weight]) for weight in (0, 3))
    assert residual(dictionary, pieces(LAWN), 1, weights=without) == pytest.approx(4)
    assert residual(dictionary, pieces(LAWN), 3, weights=tripled) == pytest.approx(0, abs=0.01)


def test_with_fewer_visits_than_needed_all_of_them_serve():
    assert residual(grown([PATH] * 2), pieces(PATH), 10) == 0
    empty = grown([]).code(pieces(LAWN), 3)
    assert (empty.others[0], empty.residual[0]) == (0, 0)


def test_a_difference_has_its_own_weight_on_each_side_and_an_unknown_value_none():
    dictionary = grown([PATH] * 5)
    faster, slower = (pieces([speed, 0], above=0.5, below=0) for speed in (3, -3))
    assert [residual(dictionary, piece, 2) for piece in (faster, slower)] == pytest.approx([1.5, 0])
    assert dictionary.code(pieces([np.nan, 2]), 2).costs[0] == pytest.approx([0, 4])


def test_the_nearest_visits_are_those_that_a_plain_search_finds():
    random = np.random.default_rng(0)
    dictionary = grown([random.uniform(0, 4, (int(random.integers(1, 6)), 2)) for _ in range(80)])
    members = np.split(dictionary.members, np.cumsum(dictionary.visits["atoms"])[:-1])
    for value in random.uniform(0, 4, (20, 2)):
        plain = np.array([np.linalg.norm(dictionary.atoms.T[own] - value, axis=1).min() for own in members])
        codes = dictionary.code(pieces(value), 3)
        assert dictionary.distances(pieces(value)) == pytest.approx(plain, abs=1e-4)
        assert plain[codes.visits[0]] == pytest.approx(np.sort(plain)[: codes.visits.shape[1]], abs=1e-4)


def test_like_pieces_refine_one_atom_and_others_found_their_own():
    dictionary = grown([(0, 0), (0.1, 0), (0.2, 0), LAWN])
    assert pytest.approx(np.array([(0.1, 0), LAWN])) == dictionary.atoms.T
    assert dictionary.uses.tolist() == [3, 1]


def test_an_example_is_the_nearest_visit_that_was_usual():
    dictionary = grown([PATH, (0.6, 0), LAWN])
    usual = dictionary.visits["oddness"] < 1
    example = dictionary.example(pieces((0.5, 0)), within=1, among=usual)
    assert (example.source, example.time, example.box) == ("clip 1", 1, (1, 2, 3, 4))
    assert dictionary.example(pieces(LAWN), within=1, among=usual) is None
    dictionary.forget_examples()
    assert dictionary.example(pieces(PATH), within=1, among=usual) is None


@pytest.mark.parametrize("limits", [{"most_visits": 40}, {"most_atoms": 40}], ids=str)
def test_trimming_forgets_the_least_priority_first_but_spares_the_latest(limits):
    dictionary = grown([(n, 0) for n in range(100)], **limits)
    dictionary.visits["priority"][-5:] = -1
    dictionary.trim(spared=5)
    count = len(dictionary.visits)
    kept = list(range(100 - count, 100))
    assert 30 <= count <= 40
    assert dictionary.atoms[0, dictionary.members].tolist() == dictionary.examples[:, 0].tolist() == kept
    assert dictionary.sources == [f"clip {n}" for n in kept]
    assert dictionary.atoms.shape[1] == count


def test_trimming_keeps_most_visits_when_their_priorities_are_equal():
    """The things that one lorry unloads, or the people in one still, are learned at one instant."""
    dictionary = grown([(n, 0) for n in range(41)], most_visits=40)
    dictionary.visits["priority"] = 7
    dictionary.trim(spared=0)
    assert 30 <= len(dictionary.visits) <= 40


def test_a_restored_dictionary_codes_and_learns_alike():
    random = np.random.default_rng(1)
    first, second = grown(random.uniform(0, 4, (30, 4, 2))), grown([])
    second.restore(state_from_bytes(state_to_bytes(first.state()), "state"))
    later, asked = random.uniform(0, 4, (2, 10, 2))
    for dictionary in (first, second):
        dictionary.learn(pieces(later, 50_000), 50)
    assert np.array_equal(first.code(pieces(asked), 3).costs, second.code(pieces(asked), 3).costs)


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("members", lambda members: members + 100),
        ("members", lambda members: members - 100),
        ("members", lambda members: members[1:]),
        ("atoms", lambda atoms: atoms[:1]),
        ("atoms", lambda atoms: atoms[:, 1:]),
        ("uses", lambda uses: uses[1:]),
        ("examples", lambda examples: examples[1:]),
        ("sources", lambda sources: sources[1:]),
    ],
)
def test_arrays_that_do_not_fit_each_other_are_refused(name, spoil):
    state = grown([PATH, LAWN, [PATH, LAWN]]).state()
    with pytest.raises(ValueError, match="do not fit"):
        grown([]).restore(state | {name: spoil(state[name])})

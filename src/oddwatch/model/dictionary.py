"""A dictionary that a camera grows, in which each atom knows the visits that stand behind it.

A piece of track is rebuilt from the atoms of other visits, and no one visit may supply more than 1/k of the
code. So it is rebuilt well only if at least k visits were like it, however long any of them lasted.
"""

from dataclasses import dataclass, fields
from itertools import compress

import numpy as np

from oddwatch.coding.capped import capped_code, code_costs
from oddwatch.compiled import kernel
from oddwatch.events.results import Patch
from oddwatch.features.tables import columns_of, from_columns, join
from oddwatch.state import State

_CANDIDATES = 20  # nearest visits among which a piece is coded
_LOCALITY = 0.5
_SAME_ATOM = 0.4  # distance within which a piece refines an atom and does not found one
_LEAST_RATE = 0.02  # by which an atom moves towards a piece, so that it keeps up with the scene
_APART = 4.0  # seconds; visits closer in time than this are not evidence for each other
_LARGEST_OFFSET = 6.0  # in one value; more says no more, and may be a tracking error

VISIT = np.dtype([("began", "f8"), ("ended", "f8"), ("priority", "f8"), ("atoms", "i8"), ("oddness", "f4")])


@dataclass
class Pieces:
    """Descriptors and how to compare them, as (n, values) float32. A value of NaN is like any other."""

    values: np.ndarray
    above: np.ndarray
    """The weight of a difference where the piece's value is greater than the atom's: 1 over its tolerance."""
    below: np.ndarray
    clock: np.ndarray
    """(n,) float64."""

    def __getitem__(self, rows: np.ndarray | slice) -> "Pieces":
        return Pieces(*(getattr(self, column.name)[rows] for column in fields(self)))

    def weighted(self, factors: np.ndarray) -> "Pieces":
        """With each value's weights multiplied by its factor."""
        return Pieces(
            self.values, self.above * np.float32(factors), self.below * np.float32(factors), self.clock
        )


@dataclass
class Codes:
    """For each of n pieces, its nearest visits and the weight of each in its code."""

    visits: np.ndarray
    atoms: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray
    """(n, candidates, values): the weighted difference from each atom."""
    costs: np.ndarray
    """(n, values): what each value leaves unexplained."""
    others: np.ndarray
    """(n,): how many visits it could be coded from. With none, its costs are zero."""

    @property
    def residual(self) -> np.ndarray:
        return np.sqrt(self.costs.sum(axis=1))


class Dictionary:
    """
    Args:
        values: The length of a descriptor.
        most_atoms: The size to which it may grow.
        most_visits: How many visits are remembered. Beyond that, those of lowest priority go.
    """

    def __init__(self, values: int, most_atoms: int, most_visits: int) -> None:
        self.atoms = np.zeros((values, 0), np.float32)
        """One atom a column."""
        self.uses = np.zeros(0, np.float32)
        """How many pieces each atom is the mean of."""
        self.visits = np.zeros(0, VISIT)
        self.members = np.zeros(0, np.int32)
        """The atoms of each visit in turn."""
        self.examples = np.zeros((0, 5))
        """For each of `members`, the time and the box at which to see it; NaN if that is not known."""
        self.sources: list[str] = []
        """For each visit, where its examples are; empty if nowhere."""
        self._most_atoms, self._most_visits = most_atoms, most_visits

    def code(
        self, pieces: Pieces, needed: float, weights: np.ndarray | None = None, own_copy: bool = False
    ) -> Codes:
        """Rebuild each piece from other visits.

        Args:
            needed: k, the number of visits that make something usual.
            weights: How much each remembered visit counts; 1 if not given.
            own_copy: Whether these very pieces were learned before, so that the nearest visit must not count.
        """
        count, values = pieces.values.shape
        visits, atoms = (np.zeros((count, _CANDIDATES), np.int32) for _ in range(2))
        offsets, others = np.zeros((count, _CANDIDATES, values), np.float32), np.zeros(count, np.int32)
        weights = np.ones(len(self.visits), np.float32) if weights is None else weights.astype(np.float32)
        began, ended, sizes = (self.visits[name].copy() for name in ("began", "ended", "atoms"))
        ended[weights <= 0], began[weights <= 0] = np.inf, -np.inf
        _nearest_visits(
            *(pieces.values, pieces.above, pieces.below, pieces.clock),
            *(self.atoms, self.members, sizes, began - _APART, ended + _APART),
            *(visits, atoms, offsets, others),
        )
        caps = np.append(weights, np.float32(0))[visits] * (np.arange(_CANDIDATES) < others[:, None])
        if own_copy:
            caps[:, 0], others = 0, np.maximum(others - 1, 0)
        caps /= np.clip(caps.sum(axis=1, keepdims=True) * np.float32(0.999), 1e-6, needed)
        codes = capped_code(offsets, caps, _LOCALITY)
        return Codes(visits, atoms, codes, offsets, code_costs(offsets, codes, _LOCALITY), others)

    def others(self, clock: np.ndarray, counted: np.ndarray) -> np.ndarray:
        """For each clock, how many of the `counted` visits were not in view then."""
        visits, clock = self.visits[counted], clock[:, None]
        return ((clock < visits["began"] - _APART) | (clock > visits["ended"] + _APART)).sum(axis=1)

    def distances(self, piece: Pieces, concurrent: bool = False) -> np.ndarray:
        """From one piece to each visit; infinite if that was in view with it, unless `concurrent`."""
        starts = np.cumsum(self.visits["atoms"]) - self.visits["atoms"]
        distances = self._member_distances(piece, concurrent)
        return np.minimum.reduceat(distances, starts) if len(starts) else distances

    def example(self, piece: Pieces, within: float, among: np.ndarray) -> Patch | None:
        """Where to see the nearest visit `within` reach, `among` those that are marked true."""
        distances = self._member_distances(piece, False)
        near = np.flatnonzero(distances < within)
        return next(iter(self._patches(near[np.argsort(distances[near], kind="stable")], among, 1)), None)

    def examples_of(self, atom: int, among: np.ndarray, most: int = 3) -> list[Patch]:
        return self._patches(np.flatnonzero(self.members == atom), among, most)

    def forget_examples(self) -> None:
        self.examples = np.full_like(self.examples, np.nan)

    def learn(
        self,
        pieces: Pieces,
        priority: float,
        source: str = "",
        examples: np.ndarray | None = None,
        oddness: float = 0.0,
    ) -> None:
        """Add one visit. Each piece refines its nearest atom, or founds one.

        Args:
            priority: Visits of low priority are forgotten first.
            source: Where it can be seen.
            examples: (n, 5): each piece's time and box there.
            oddness: The most that it reached.
        """
        known, scale = self.atoms.shape[1], np.maximum(pieces.above, pieces.below)
        atoms = np.concatenate([self.atoms, np.zeros_like(pieces.values.T)], axis=1)
        uses, chosen = np.append(self.uses, np.zeros(len(scale), np.float32)), np.zeros(len(scale), np.int32)
        known = _grow(pieces.values, scale, atoms, uses, known, chosen)
        self.atoms, self.uses = np.ascontiguousarray(atoms[:, :known]), uses[:known]
        chosen, rows = np.unique(chosen, return_index=True)
        examples = np.full((len(rows), 5), np.nan) if examples is None else examples[rows]
        self.examples = np.concatenate([self.examples, examples])
        self.sources.append(source)
        visit = np.array([(pieces.clock[0], pieces.clock[-1], priority, len(chosen), oddness)], VISIT)
        self.visits, self.members = join([self.visits, visit]), np.append(self.members, chosen)

    def trim(self, spared: int) -> None:
        """Come back within the limits, if past them. The latest `spared` visits stay."""
        while len(self.visits) > self._most_visits or self.atoms.shape[1] > self._most_atoms:
            priority = self.visits["priority"].copy()
            priority[max(len(priority) - min(spared, len(priority) // 2), 0) :] = np.inf
            self.keep(np.argsort(np.argsort(priority, kind="stable")) > len(priority) // 16)

    def keep(self, kept: np.ndarray) -> None:
        """Forget the visits that are not `kept`, and the atoms that only they used."""
        members = np.repeat(kept, self.visits["atoms"])
        used, renumbered = np.unique(self.members[members], return_inverse=True)
        self.examples, self.sources = self.examples[members], list(compress(self.sources, kept))
        self.atoms, self.uses = np.ascontiguousarray(self.atoms[:, used]), self.uses[used]
        self.visits, self.members = self.visits[kept], renumbered.astype(np.int32)

    def state(self) -> State:
        arrays = {"atoms": self.atoms, "uses": self.uses, "members": self.members, "examples": self.examples}
        return arrays | {"visits": columns_of(self.visits), "sources": self.sources}

    def restore(self, state: State) -> None:
        atoms, uses, members = state["atoms"], state["uses"], state["members"]
        self.visits = from_columns(state["visits"], VISIT)
        sizes = self.visits["atoms"]
        # The kernels do not check bounds.
        fits = atoms.shape == (len(self.atoms), len(uses)) and members.shape == (sizes.sum(),)
        fits = fits and state["examples"].shape == (len(members), 5) and len(state["sources"]) == len(sizes)
        if not (fits and (sizes > 0).all() and ((members >= 0) & (members < len(uses))).all()):
            raise ValueError("the dictionary's arrays do not fit each other")
        self.atoms, self.uses = np.array(atoms, np.float32, order="C"), uses.astype(np.float32)
        self.members, self.examples, self.sources = (
            members.astype(np.int32),
            state["examples"],
            list(state["sources"]),
        )

    def _member_distances(self, piece: Pieces, concurrent: bool) -> np.ndarray:
        squares, visits, clock = np.zeros(self.atoms.shape[1], np.float32), self.visits, piece.clock[0]
        _squared_distances(piece.values[0], piece.above[0], piece.below[0], self.atoms, squares)
        distances = np.sqrt(squares)[self.members]
        if not concurrent:
            beside = (visits["began"] - _APART <= clock) & (clock <= visits["ended"] + _APART)
            distances[np.repeat(beside, visits["atoms"])] = np.inf
        return distances

    def _patches(self, members: np.ndarray, among: np.ndarray, most: int) -> list[Patch]:
        visits = np.cumsum(self.visits["atoms"]).searchsorted(members, "right")
        shown = among[visits] & ~np.isnan(self.examples[members, 0])
        rows = zip(visits[shown][:most].tolist(), self.examples[members[shown][:most]].tolist(), strict=True)
        return [
            Patch(self.sources[v], time, (int(x), int(y), int(w), int(h))) for v, (time, x, y, w, h) in rows
        ]


@kernel
def _offset(value: np.float32, atom: np.float32, above: np.float32, below: np.float32) -> np.float32:
    """Zero if either is NaN."""
    apart, most = value - atom, np.float32(_LARGEST_OFFSET)
    weighted = apart * above if apart > 0 else apart * below if apart < 0 else np.float32(0)
    return most if weighted > most else -most if weighted < -most else weighted


@kernel
def _squared_distances(
    values: np.ndarray, above: np.ndarray, below: np.ndarray, atoms: np.ndarray, squares: np.ndarray
) -> None:
    for j in range(len(squares)):
        squares[j] = 0
    for v in range(len(values)):
        row, value, up, down = atoms[v], values[v], above[v], below[v]
        if up or down:
            for j in range(len(squares)):
                squares[j] += _offset(value, row[j], up, down) ** 2


@kernel
def _nearest_visits(
    values: np.ndarray,
    above: np.ndarray,
    below: np.ndarray,
    clock: np.ndarray,
    dictionary: np.ndarray,
    members: np.ndarray,
    sizes: np.ndarray,
    began: np.ndarray,
    ended: np.ndarray,
    visits: np.ndarray,
    atoms: np.ndarray,
    offsets: np.ndarray,
    others: np.ndarray,
) -> None:
    """For each piece, the nearest visits that were not in view with it, each with its nearest atom."""
    squares, best = np.empty(dictionary.shape[1], np.float32), np.empty(_CANDIDATES, np.float32)
    for i in range(len(values)):
        _squared_distances(values[i], above[i], below[i], dictionary, squares)
        for slot in range(_CANDIDATES):
            best[slot] = np.inf
        stop = np.uint64(0)
        for visit in range(len(sizes)):
            start, stop = stop, stop + np.uint64(sizes[visit])
            if began[visit] <= clock[i] <= ended[visit]:
                continue
            others[i] += 1
            least, atom = best[-1], -1
            for m in range(start, stop):
                if squares[np.uint64(members[m])] < least:
                    least, atom = squares[np.uint64(members[m])], members[m]
            if atom < 0:
                continue
            slot = _CANDIDATES - 1
            while slot and best[slot - 1] > least:
                best[slot], visits[i, slot], atoms[i, slot] = (
                    best[slot - 1],
                    visits[i, slot - 1],
                    atoms[i, slot - 1],
                )
                slot -= 1
            best[slot], visits[i, slot], atoms[i, slot] = least, visit, atom
        for slot in range(min(others[i], _CANDIDATES)):
            for v in range(values.shape[1]):
                offsets[i, slot, v] = _offset(
                    values[i, v], dictionary[v, atoms[i, slot]], above[i, v], below[i, v]
                )


@kernel
def _grow(
    values: np.ndarray, scale: np.ndarray, atoms: np.ndarray, uses: np.ndarray, known: int, chosen: np.ndarray
) -> int:
    squares = np.empty(atoms.shape[1], np.float32)
    for i in range(len(values)):
        _squared_distances(values[i], scale[i], scale[i], atoms, squares)
        nearest, least = known, np.float32(_SAME_ATOM**2)
        for j in range(known):
            if squares[j] < least:
                nearest, least = j, squares[j]
        known += nearest == known
        uses[nearest] += 1
        rate = max(1 / uses[nearest], _LEAST_RATE)
        for v in range(values.shape[1]):
            if rate == 1 or np.isnan(atoms[v, nearest]):
                atoms[v, nearest] = values[i, v]
            elif not np.isnan(values[i, v]):
                atoms[v, nearest] += rate * (values[i, v] - atoms[v, nearest])
        chosen[i] = nearest
    return known

"""New routines. Hindsight would call them usual, so each one's first visit is judged by the past."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from oddwatch.model.dictionary import Dictionary, Pieces

_LEAST_REPEATS = 5
_EXPECTED = (
    8.0  # like visits that the time before would have had at the later rate, so that none is no chance
)
_MOST_CANDIDATES = 500


@dataclass
class Routine:
    subject: int
    piece: Pieces
    """The oddest piece of its first visit."""
    visits_before: int
    repeats: int = 0

    @property
    def began(self) -> float:
        return float(self.piece.clock[0])


class Routines:
    """What one pass over the footage found odd or usual at the time. It is not saved with the model."""

    def __init__(self) -> None:
        self._candidates: list[Routine] = []
        self._routines: dict[int, Routine] = {}
        self._usual = bytearray()  # by subject

    def note(self, subject: int, piece: Pieces, oddness: float, visits_before: int, remembered: int) -> None:
        """Take a visit's oddness by the visits before it, of which at most `remembered` are kept."""
        if oddness >= 1 and visits_before >= _EXPECTED and len(self._candidates) < _MOST_CANDIDATES:
            self._candidates.append(Routine(subject, piece, visits_before))
        if oddness < 0.7 and visits_before > remembered:
            self._usual.extend(bytes(max(subject // 8 + 1 - len(self._usual), 0)))
            self._usual[subject // 8] |= 1 << subject % 8

    def review(self, dictionary: Dictionary, visits: int, alike: float) -> None:
        """Keep the odd visits that many later ones were like, the first of each kind."""
        self._routines, claimed = {}, np.zeros(len(dictionary.visits), bool)
        for routine in self._candidates:
            later = dictionary.visits["began"] > routine.began
            like = later & (dictionary.distances(routine.piece) < 0.7 * alike)
            share = like.sum() / max(later.sum(), 1)
            routine.repeats = round(share * (visits - routine.visits_before - 1))
            is_new = (
                share * routine.visits_before >= _EXPECTED and claimed[like].mean(where=True) < 0.5
                if like.any()
                else False
            )
            if is_new and routine.repeats >= _LEAST_REPEATS:
                self._routines[routine.subject] = routine
                claimed |= like
        self._candidates = []

    def of(self, subject: int) -> Routine | None:
        return self._routines.get(subject)

    def first_visits(self, subjects: np.ndarray) -> Iterator[tuple[int, float]]:
        """Those of `subjects` that began a routine, each with its clock."""
        return ((s, r.began) for s, r in self._routines.items() if (subjects == s).any())

    def were_usual(self, subjects: np.ndarray) -> np.ndarray:
        """Which were usual at their time. A busy camera's sample may hold too few of an hour's rush."""
        flags = np.frombuffer(
            bytes(self._usual[subjects.min(initial=1 << 62) // 8 : subjects.max(initial=0) // 8 + 1]),
            np.uint8,
        )
        offset = subjects - subjects.min(initial=1 << 62) // 8 * 8
        bits = np.append(np.unpackbits(flags, bitorder="little"), np.uint8(0))
        return bits[np.minimum(offset, len(bits) - 1)] > 0

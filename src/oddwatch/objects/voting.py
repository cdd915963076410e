"""From several looks to one label, or to none: no label is better than a wrong one."""

from collections import Counter
from dataclasses import dataclass, field

from oddwatch.events.classes import RIDDEN, group_of
from oddwatch.events.results import Label
from oddwatch.objects.interface import FoundObject

MOST_LOOKS = 5

_FEWEST_VOTES = 2
_LEAST_CONFIDENCE = 0.8  # mean, over the looks that agree
_MAJORITY = 0.6  # of all the confidence given
_SURE = 0.9


@dataclass
class Ballot:
    """The looks at one subject."""

    looks: int = 0
    lying: bool | None = None
    _votes: list[FoundObject] = field(default_factory=list)

    def add(self, found: FoundObject | None) -> None:
        self.looks += 1
        self._votes += [found] if found else []

    @property
    def stature(self) -> float:
        """The longer side of the largest thing found, in pixels."""
        return max((max(vote.box[2:]) for vote in self._votes), default=0)

    @property
    def settled(self) -> bool:
        """Whether more looks are not worth their cost."""
        if self.looks >= MOST_LOOKS or len(self._votes) + MOST_LOOKS - self.looks < _FEWEST_VOTES:
            return True
        unanimous = len({vote.name for vote in self._votes}) == 1
        return unanimous and sum(vote.confidence >= _SURE for vote in self._votes) >= _FEWEST_VOTES

    def label(self) -> Label | None:
        """Looks that agree on a group but not on the kind, as on a cat or a dog, give the group's name."""
        votes = _majority(self._votes, [_family(vote.name) for vote in self._votes])
        confidence = sum(vote.confidence for vote in votes) / max(len(votes), 1)
        if len(votes) < _FEWEST_VOTES or confidence < _LEAST_CONFIDENCE:
            return None
        name = _family(votes[0].name)
        # A cycle is missed more often than it is invented, so its rider's votes do not count against it.
        ridden = [vote for vote in votes if vote.name in RIDDEN]
        if len(ridden) >= _FEWEST_VOTES:
            name = Counter(vote.name for vote in ridden).most_common(1)[0][0]
        elif len(same := _majority(votes, [vote.name for vote in votes])) >= _FEWEST_VOTES:
            name = same[0].name
        return Label(name, round(confidence, 2), self.lying if name == "person" else None)


def _family(name: str) -> str:
    return "person" if name in RIDDEN else group_of(name)


def _majority(votes: list[FoundObject], keys: list[str]) -> list[FoundObject]:
    """The votes that share a key and hold most of the confidence, if any do."""
    total = sum(vote.confidence for vote in votes)
    for key in dict.fromkeys(keys):
        alike = [vote for vote, other in zip(votes, keys, strict=True) if other == key]
        if sum(vote.confidence for vote in alike) >= _MAJORITY * total:
            return alike
    return []

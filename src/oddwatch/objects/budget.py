"""How many subjects are looked at, and which. It is counted in footage time, so that results repeat."""

from collections.abc import Mapping
from itertools import chain

AT_FIRST = 24.0
"""Units that even the shortest footage has."""
PER_SECOND = 1 / 7
"""Units that each second of footage adds."""

_USUAL_EVERY = 4  # of the subjects chosen, one in this many is from the sample of all
_GOLDEN = (5**0.5 - 1) / 2


def cost(size: tuple[int, int]) -> float:
    """The units for one subject: one for the detector, and more for decoding on from key frames."""
    return 1 + 4.5 * min(size[0] * size[1] / (1920 * 1080), 4)


def choose(costs: Mapping[int, float], oddness: Mapping[int, float], units: float) -> list[int]:
    """The oddest subjects and a sample of the others, until `units` are spent.

    Args:
        costs: For every subject, by id.
        oddness: The highest score of each subject that had one.
        units: The budget.
    """
    odd = iter(sorted(costs.keys() & oddness.keys(), key=lambda subject: (-oddness[subject], subject)))
    # This order spreads evenly over the footage, and more footage leaves it as it was.
    sample = iter(sorted(costs, key=lambda subject: subject * _GOLDEN % 1))
    chosen: dict[int, None] = {}
    while units > 0 and len(chosen) < len(costs):
        queue = chain(odd, sample) if (len(chosen) + 1) % _USUAL_EVERY else sample
        subject = next(subject for subject in queue if subject not in chosen)
        chosen[subject] = None
        units -= costs[subject]
    return list(chosen)

"""A taught visit in drawn video, beside the same footage untaught. Frozen, so that learning hides nothing."""

import pytest
from support.scenes import during, span, summary, track

from oddwatch.demo.stage import Actor, crossing, walkers
from oddwatch.events.lessons import Lesson

# He goes the wrong way as the taught one did, but stands for a while in the middle.
STOPPER = Actor(((135, 1.05, 0.64), (140, 0.5, 0.64), (165, 0.5, 0.64), (170, -0.05, 0.64)), 3)


@pytest.mark.parametrize("seconds", [9, 20])
def test_a_taught_visit_stays_usual_when_it_comes_again_and_a_stop_on_its_way_does_not(seconds):
    visits = [crossing(start, seconds, leftward=True, coat=3) for start in (65, 100)]
    footage = track([*walkers(175), *visits, STOPPER], 175, warmup=60, fps=5)
    results = footage.results(freeze=True)
    untaught = footage.link(results)
    assert all(during(untaught, *span(actor)) for actor in [*visits, STOPPER]), summary(untaught)

    first = max(during(untaught, *span(visits[0])), key=lambda event: event.score)
    found = footage.link(results, [Lesson.from_event(first)])

    assert found == during(found, *span(STOPPER)) != [], summary(found)

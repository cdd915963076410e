from types import SimpleNamespace

import numpy as np
import pytest

from oddwatch.events.results import Label
from oddwatch.features.tracks import SUBJECT
from oddwatch.model.cues.kind import KindCue


@pytest.mark.parametrize(
    ("seen", "name", "is_event"),
    [
        ({"person": 100}, "dog", True),
        ({"person": 100}, "bicycle", True),
        ({"person": 100}, "person", False),
        ({"person": 8}, "bicycle", False),
        ({"car": 100}, "person", True),
        ({"car": 80, "bicycle": 20}, "person", False),
    ],
)
def test_a_kind_is_odd_once_enough_visits_show_that_it_is_rare(seen, name, is_event):
    cue, points = KindCue(), np.array([(1, SUBJECT)], [("subject", int), ("kind", int)])
    cue.restore(seen)
    context = SimpleNamespace(labels={1: Label(name)}, hindsight=False, own_copy=False)

    assert (cue.score(SimpleNamespace(points=points), context)[0] > 1) == is_event

"""A person on the floor, in scripted frame results: across gaps in the footage, and in a bed."""

import httpx
import numpy as np
import pytest
from support.labelled_run import spots, write_run
from support.sites import served

from oddwatch.events.linking import EventLinker, link_events
from oddwatch.events.results import Detection, Evidence, FrameResult, Scale, Update
from oddwatch.events.zones import WatchedArea
from oddwatch.runs import Run
from oddwatch.settings import Zone
from oddwatch.store.state_file import state_from_bytes, state_to_bytes

SCALE = Scale(5, 0.4)
HERE, THERE = (100, 60, 40, 12), (300, 60, 40, 12)


def seen(start, end, cue="fallen", box=HERE, score=8, subject=1):
    return start, end, Detection(score, box, cue, (0, 0), Evidence(), subject)


def footage(*clips, seamless=False, names="abcd", sizes=((400, 100),) * 4):
    """Each clip lasts 10 s and is a list of what is `seen` in it."""
    return [
        FrameResult(
            *(name, n, time + 100 * index * (len(set(names)) == 1), size, 10 * index + time),
            *(n > 0 or seamless, 0, [found for start, end, found in clip if start <= time < end]),
        )
        for index, (clip, name, size) in enumerate(zip(clips, names, sizes, strict=False))
        for n, time in enumerate(np.arange(0, 10, 0.25).tolist())
    ]


def link(results, zones=()):
    events = link_events(results, SCALE, 5, list(zones))
    assert events == link_events([r for r in results if r.detections or not r.follows], SCALE, 5, list(zones))
    return [(event.cue, [(part.source, part.start) for part in event.parts]) for event in events]


@pytest.mark.parametrize("seamless", [False, True])
def test_someone_who_still_lies_there_after_gaps_is_one_event(seamless):
    results = footage([seen(6, 10)], [seen(3.5, 10, subject=2)], [seen(1, 4, subject=3)], seamless=seamless)
    assert link(results) == [("fallen", [("a", 6), ("b", 3.5), ("c", 1)])]


def test_a_gap_within_one_source_gives_a_further_part():
    results = footage([seen(6, 10)], [seen(3, 10, subject=2)], names="aa")
    assert link(results) == [("fallen", [("a", 6), ("a", 103)])]


def test_the_picture_may_come_back_at_another_size():
    results = footage([seen(6, 10)], [seen(3, 10, box=(200, 120, 80, 24))], sizes=[(400, 100), (800, 200)])
    assert len(link(results)) == 1


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([seen(1, 5)], [seen(1, 10, subject=2)]),
        ([seen(1, 5), seen(5, 10, score=1, cue="place")], [seen(1, 10, subject=2)]),
        ([seen(6, 10)], [seen(6, 10, subject=2)]),
        ([seen(6, 10)], [seen(1, 10, box=THERE)]),
        ([seen(6, 10)], [seen(0, 10, "lingering")]),
        ([seen(6, 10)], [seen(0, 1, "fast")]),
        ([seen(6, 10, "lingering")], [seen(0, 10, "lingering")]),
    ],
    ids=["gone", "got up", "later", "elsewhere", "standing", "running past", "no fall"],
)
def test_anything_else_after_a_gap_is_an_event_of_its_own(before, after):
    assert link(footage(before, after)) == [
        (before[0][2].cue, [("a", before[0][0])]),
        (after[0][2].cue, [("b", after[0][0])]),
    ]


def test_what_they_are_first_taken_for_raises_no_second_event_while_others_are_not_held_up():
    again = [seen(1, 3, "shape", subject=2), seen(3, 10, subject=2), seen(0, 2, "fast", THERE, subject=3)]
    results, linker, raised = footage([seen(6, 10)], again), EventLinker(), []
    for result in results:
        state, linker = state_from_bytes(state_to_bytes(linker.state()), "state"), EventLinker()
        linker.restore(state)
        linker.push(result, SCALE, 5, WatchedArea([], None), [], update := Update())
        raised += [(event.cue, result.clock) for event in update.started]
    assert raised == [("fallen", 6), ("fast", 10)]
    assert link(results) == [("fallen", [("a", 6), ("b", 1)]), ("fast", [("b", 0)])]


def bed(right=0.5, bottom=0.8):
    return Zone(name="sofa", mode="bed", polygon=[(0, 0), (right, 0), (right, bottom), (0, bottom)])


@pytest.mark.parametrize(
    ("zone", "what", "reported"),
    [
        (bed(), seen(1, 9), False),
        (bed(bottom=0.68), seen(1, 9), False),
        (bed(right=0.28), seen(1, 9), True),
        (bed(), seen(1, 9, box=THERE), True),
        (bed(), seen(1, 9, "taken"), True),
        (bed(), seen(1, 9, "lingering"), True),
    ],
    ids=["in it", "half over the edge", "beside it", "far from it", "a theft", "a stay"],
)
def test_a_bed_excuses_only_lying_with_ones_middle_in_it(zone, what, reported):
    assert bool(link(footage([what]), [zone])) == reported


def test_a_fall_out_of_bed_starts_on_the_floor():
    results = footage([seen(0, 5), seen(5, 10, box=(100, 80, 40, 12))])
    assert link(results, [bed()]) == [("fallen", [("a", 5)])]


def test_a_bed_set_by_the_api_takes_effect_without_the_footage(tmp_path):
    moments = [spots("gone.mp4", frame, (8, (20, 20, 40, 12))) for frame in range(10, 30)]
    for moment in moments:
        moment.detections[0].cue = "fallen"
    run = write_run(tmp_path / "room", {"gone.mp4": np.zeros(100)}, moments=moments)
    with served(run) as url:
        for zones, cues in (([], ["fallen"]), ([bed().model_dump()], []), ([], ["fallen"])):
            httpx.patch(f"{url}api/cameras/room", json={"zones": zones}, timeout=60).raise_for_status()
            assert [event.cue for event in Run.open(run).events] == cues

"""Subjects of any size and pace, at any frame rate, and under a camera that moves."""

import math
from functools import cache

import numpy as np
import pytest
from support import scenes
from support.scenes import SIZE, cues, either_way, follows, span, summary, track

from oddwatch.demo.stage import Actor, crossing, falling, walkers

HEIGHTS = [1 / 40, 0.08, 0.45, 0.8]


@cache
def at_height(height):
    """Sixteen walkers of about that height, and then one who goes the other way."""
    seconds, random = min(1.5 / height + 1.5, 40), np.random.default_rng(1)
    feet, every = max(0.66, 0.55 + height / 2), min(seconds + 2, 5)
    usual = [
        crossing(
            2 + n * every,
            seconds * random.uniform(0.9, 1.1),
            feet + height * random.uniform(-0.04, 0.04),
            coat=(0, 1, 3, 5)[n % 4],  # a few pale pixels on a pale path show nothing
            height=height * random.uniform(0.95, 1.05),
        )
        for n in range(16)
    ]
    odd = crossing(span(usual[-1])[1] + 2, seconds, feet, leftward=True, coat=1, height=height)
    size = (704, 400) if height < 0.05 else SIZE  # so that it can be drawn
    return odd, track(
        [*usual, odd], span(odd)[1] + 2, 20 + 2 * seconds, size=size, fps=5 if height < 0.1 else 10
    )


@either_way
@pytest.mark.parametrize("height", HEIGHTS)
def test_one_person_of_any_size_is_one_event_and_never_a_crowd(height, online):
    odd, footage = at_height(height)
    found = footage.events(online)
    assert cues(found) == ["direction"], summary(found)
    assert follows(found[0], odd) > 0.9


@pytest.mark.parametrize("height", HEIGHTS)
def test_boxes_hold_the_whole_subject(height):
    _, footage = at_height(height)
    assert len(footage.subjects) == 17
    for subject in footage.subjects:
        part = subject.parts[0]
        tall = np.median([point.box[3] for point in part.track]) / part.size[1]
        assert 0.85 * height < tall < 1.2 * height + 0.02


@cache
def creeping(pace):
    """An animal that comes up onto the lawn at `pace` picture heights a second."""
    seconds = 0.2 / pace
    animal = Actor(((45, 0.4, 1.08), (45 + seconds, 0.45, 0.9)), 3, 0.07, "cat")
    return animal, track([*walkers(45 + seconds), animal], 45 + seconds, fps=5)


@either_way
@pytest.mark.parametrize("pace", [0.015, 0.003])
def test_a_subject_is_found_however_slow(pace, online):
    animal, footage = creeping(pace)
    found = footage.events(online)
    assert cues(found) == ["place"], summary(found)
    assert follows(found[0], animal) > 0.9


@cache
def filmed(fps, size):
    return track([*walkers(72), scenes.runner(45), scenes.wrong_way(60)], 72, fps=fps, size=size, warmup=30)


@either_way
@pytest.mark.parametrize(
    ("fps", "size"), [(5, (426, 240)), (60, (256, 144)), (12.5, (960, 540)), (25, (320, 240))], ids=str
)
def test_rate_and_size_hardly_matter(fps, size, online):
    found = filmed(fps, size).events(online)
    assert cues(found) == ["fast", "direction"], summary(found)
    assert [event.start for event in found] == pytest.approx([45.5, 61], abs=1.5)


@cache
def time_lapse():
    odd = [scenes.on_the_lawn(300), scenes.wrong_way(320), falling(340, 30)]
    return track(scenes.passers_by(20) + odd, 390, fps=1)


@either_way
def test_one_frame_a_second_is_enough(online):
    found = time_lapse().events(online)
    assert cues(found) == ["place", "direction", "fallen"], summary(found)


MOVES = {
    "pan": lambda t: (0.02 * t, 0, 1),
    "hand-held": lambda t: (0.03 * (t * 1.3 % 2 - 1) ** 2, 0.02 * abs(t * 0.9 % 2 - 1), 1.05),
    "zoom": lambda t: (0, 0, 1 + 0.3 * abs(t / 10 % 2 - 1)),
}


@cache
def moved(move):
    return track([*walkers(45), scenes.runner(36)], 45, effect=scenes.camera(MOVES[move]))


@either_way
@pytest.mark.parametrize("move", MOVES)
def test_a_runner_is_found_under_a_moving_camera(move, online):
    found = moved(move).events(online)
    assert found and all(35 <= event.start <= 39 for event in found), summary(found)


@cache
def wandering():
    wander = scenes.camera(lambda t: (0.07 * math.sin(0.7 * t), 0.04 * math.sin(1.1 * t), 1))
    return track([*walkers(85, every=1), scenes.wrong_way(70)], 85, effect=wander)


@either_way
def test_places_are_remembered_under_a_wandering_camera_in_a_busy_scene(online):
    found = wandering().events(online)
    assert [(event.cue, event.start // 10) for event in found] == [("direction", 7)], summary(found)

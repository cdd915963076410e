"""However frames are handed over, and wherever the detector is saved and loaded, results are the same."""

from datetime import datetime, timedelta
from functools import cache

import numpy as np
import pytest
from support import scenes
from support.scenes import cues, film, gather, track

from oddwatch import Detector, OddwatchError, Settings
from oddwatch.demo.stage import falling, leaving, taking, walkers
from oddwatch.features.tracks import Tracks
from oddwatch.store.model_file import dump_model, parse_model

ACTORS = [
    *walkers(60, every=4),
    scenes.wrong_way(35),
    falling(48, 8, y=0.75),
    *taking(68, x=0.8, y=0.76),
    *leaving(90, x=0.3, y=0.75),
]
SETTINGS = Settings(warmup=25)
NOON = datetime(2024, 5, 1, 12)
# The second file follows on in the middle of the fall, and the third comes after a gap.
FILES = [
    ("a", 0, 55, NOON),
    ("b", 55, 33, NOON + timedelta(seconds=55)),
    ("c", 88, 32, NOON + timedelta(hours=2)),
]


@cache
def calls():
    made = []
    for name, start, seconds, when in FILES:
        made.append(("cut", name, when))
        made += [
            ("push", picture, time - start) for picture, time in film(ACTORS, seconds, start=start, fps=5)
        ]
    return [*made, ("flush",)]


@cache
def played(scoring=True, reload_every=None):
    detector, updates = Detector(SETTINGS, scoring=scoring), []
    for number, (method, *arguments) in enumerate(calls()):
        if reload_every and (number % reload_every == 0 or method != "push"):
            detector = parse_model(dump_model(detector), "model")
        updates.append(getattr(detector, method)(*arguments))
    return detector, updates


def test_the_scene_holds_each_kind_of_incident_and_one_that_crosses_files():
    events = gather(played()[1], "ended")
    assert cues(events) == ["direction", "fallen", "taken", "left"], scenes.summary(events)
    assert [part.source for part in events[1].parts] == ["a", "b"]
    assert [event.id for event in gather(played()[1], "started")] == [event.id for event in events]


def test_judging_online_equals_pushing_frame_by_frame():
    detector, updates = played(scoring=False)
    assert not gather(updates, "moments")
    # Its own tracks differ after the gap, where it may look ahead for the background.
    stored = [Tracks.from_bytes(block.source, block.to_bytes()) for block in gather(played()[1], "tracks")]
    footage = scenes.Footage(detector, stored, [], [], SETTINGS.warmup)
    results = footage.results(online=True)
    assert results == gather(played()[1], "moments")
    assert footage.link(results) == sorted(gather(played()[1], "ended"), key=lambda e: (e.source, e.start))


@pytest.mark.parametrize("scoring", [True, False])
def test_saved_and_loaded_at_any_instant_it_goes_on_exactly(scoring):
    (_, plain), (_, reloaded) = played(scoring), played(scoring, reload_every=7 if scoring else 23)
    for name in ("subjects", "unwatched", "moments", "started", "ended"):
        assert gather(reloaded, name) == gather(plain, name), name
    assert [b.to_bytes() for b in gather(reloaded, "tracks")] == [
        b.to_bytes() for b in gather(plain, "tracks")
    ]


def test_judging_again_forgets_the_last_judging():
    detector, updates = played(scoring=False)
    footage = scenes.Footage(detector, gather(updates, "tracks"), [], [], SETTINGS.warmup)
    first, online, again = footage.results(), footage.results(online=True), footage.results()
    assert first == again != online


def test_no_score_depends_on_footage_two_seconds_later():
    plain, changed = (
        track(walkers(40), 40, effect=effect).results(online=True)
        for effect in (None, lambda picture, time: picture[:, ::-1] if time >= 30 else picture)
    )
    assert [r.score for r in plain if r.time <= 28] == [r.score for r in changed if r.time <= 28]
    assert plain[-1].score != changed[-1].score


@pytest.mark.parametrize(("every", "seamless"), [(2.5, True), (0.8, False)])
def test_a_join_between_sources_is_not_motion(every, seamless):
    after = ((picture, time - 40) for picture, time in film(walkers(60, every=every), 10, start=40, fps=5))
    footage = scenes.track_clips([("a", None, film(walkers(60), 40, fps=5)), ("b", None, after)], warmup=20)
    results = footage.results(online=True)
    assert footage.link(results) == []
    assert next(result for result in results if result.source == "b").follows == seamless


@pytest.mark.parametrize(
    ("frame", "time", "cause"),
    [
        (np.zeros((9, 9), float), 0, "uint8"),
        (np.zeros((9, 9, 2), np.uint8), 0, "grey or RGB"),
        (np.zeros((0, 9), np.uint8), 0, "must hold pixels"),
        (np.zeros((9, 9), np.uint8), float("nan"), "number of seconds"),
    ],
)
def test_a_bad_frame_is_refused_with_its_cause(frame, time, cause):
    with pytest.raises(OddwatchError, match=cause):
        Detector().push(frame, time)


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 2), (48, 48, 3)])
@pytest.mark.parametrize("fps", [0.3, 10])
def test_noise_of_any_shape_gets_finite_scores(shape, fps):
    random, detector = np.random.default_rng(0), Detector(Settings(warmup=2))
    updates = [detector.push(random.integers(0, 256, shape, np.uint8), n / fps) for n in range(60)]
    scores = [result.score for result in gather([*updates, detector.flush()], "moments")]
    assert len(scores) >= 30 and np.isfinite(scores).all()

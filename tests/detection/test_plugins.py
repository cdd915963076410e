"""A user's own cue and extractor, as the guide writes them, through a detector, a scan and a saved model."""

import re
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
from support import scenes
from support.scenes import either_way, film, gather, summary

import oddwatch
from oddwatch import Detector, OddwatchError, Settings
from oddwatch.demo.stage import Stage, stopping
from oddwatch.video.writing import write_video

GUIDE = (Path(__file__).parents[2] / "docs/guides/python.md").read_text("utf-8")


def from_the_guide(name):
    names = {"oddwatch": oddwatch, "np": np, "cv2": cv2}
    exec(re.search(rf"^class {name}\b.*?(?=^\S)", GUIDE, re.M | re.S)[0], names)
    return names[name]


Coat, Waiting = from_the_guide("Coat"), from_the_guide("Waiting")
SECONDS = 175
IN_WHITE, KEPT = stopping(140, 3, coat=2), stopping(155, 8)
ACTORS = [*(stopping(start, 3) for start in range(3, 135, 7)), IN_WHITE, KEPT]


def own():
    return {"cues": [Waiting(seconds=6)], "extractors": [Coat()]}


def assert_found(events):
    assert [(event.cue, event.reason) for event in events] == [
        (Coat.name, Coat.reason),
        (Waiting.name, Waiting.reason),
    ], summary(events)
    assert scenes.follows(events[0], IN_WHITE) > 0.9 and scenes.follows(events[1], KEPT) > 0.9


@cache
def pictures():
    return list(film(ACTORS, SECONDS, fps=5))


@cache
def tracked():
    return scenes.track_clips([("scene", None, pictures())], warmup=40, **own())


@either_way
def test_each_raises_events_under_its_own_name(online):
    assert_found(tracked().events(online))


def test_without_them_the_scene_is_usual():
    assert scenes.track_clips([("scene", None, pictures())], warmup=40).events() == []


def test_a_scan_takes_them_and_keeps_their_events_at_another_sensitivity(tmp_path):
    write_video(tmp_path / "lane.mp4", Stage(ACTORS, scenes.SIZE).film(SECONDS, 5), 5)
    assert_found(oddwatch.scan(tmp_path / "lane.mp4", tmp_path / "run", report=False, **own()).events)
    assert_found(
        oddwatch.scan(tmp_path / "lane.mp4", tmp_path / "run", report=False, sensitivity=4.5, **own()).events
    )


def test_a_subject_detector_of_ones_own_gives_the_boxes(tmp_path):
    class Padded(from_the_guide("Differences")):
        def __call__(self, picture, background):
            found = super().__call__(picture, background)
            return oddwatch.Detections(
                np.reshape(found.boxes, (-1, 4)) + np.array([-20, 0, 20, 0]), found.scores
            )

    odd = scenes.wrong_way(120)
    write_video(tmp_path / "lane.mp4", Stage([*scenes.passers_by(10, 11), odd], scenes.SIZE).film(132, 5), 5)
    (event,) = oddwatch.scan(tmp_path / "lane.mp4", tmp_path / "run", subject_detector=Padded()).events
    assert event.cue == "direction" and scenes.follows(event, odd) > 0.9
    assert event.box[2] > 40
    with pytest.raises(OddwatchError, match="different subject_detector"):
        oddwatch.scan(tmp_path / "lane.mp4", tmp_path / "run")


class Tenth(oddwatch.Cue):
    """It learns: whoever is in view after the tenth visit has ended is odd."""

    name, reason = "tenth", "after the tenth"

    def __init__(self):
        self.visits = 0

    def score(self, tracks, context):
        return np.full(len(tracks.points), 2.0 * (self.visits >= 10))

    def learn(self, visit, context):
        self.visits += 1

    def state(self):
        return {"visits": self.visits}

    def restore(self, state):
        self.visits = state["visits"]


def test_a_saved_model_goes_on_with_what_they_had_learned(tmp_path):
    def played(reload_at):
        plugins = {"cues": [Tenth()], "extractors": [Coat()]}
        detector, updates = Detector(Settings(warmup=20), **plugins), []
        for picture, time in pictures():
            if time in reload_at:
                oddwatch.save_model(detector, tmp_path / "model")
                detector = oddwatch.load_model(tmp_path / "model", **plugins)
            updates.append(detector.push(picture, time))
        assert plugins["cues"][0].visits == 0
        return gather([*updates, detector.flush()], "moments")

    plain = played(())
    assert {"tenth", "coat"} <= {found.cue for result in plain for found in result.detections}
    assert played((10, 50, 144)) == plain


class Renamed(Coat):
    name = "hat"


class Wider(Coat):
    def extract(self, crop):
        return [0, 0]


@pytest.mark.parametrize("extractors", [[], [Renamed()], [Wider()]], ids=["none", "another", "changed"])
def test_a_model_is_refused_without_its_extractor(extractors, tmp_path):
    tracked().events()
    oddwatch.save_model(tracked().detector, tmp_path / "lane.model")
    with pytest.raises(OddwatchError, match=r"lane\.model.*extractor.*coat"):
        oddwatch.load_model(tmp_path / "lane.model", extractors=extractors)


def named(name):
    return type("Named", (Waiting,), {"name": name})(2)


@pytest.mark.parametrize("names", [[""], ["fallen"], ["behaviour"], ["mine", "mine"]], ids=str)
def test_a_cue_needs_a_name_of_its_own(names):
    with pytest.raises(OddwatchError, match="name"):
        Detector(cues=[named(name) for name in names])


class Short(Waiting):
    def score(self, tracks, context):
        return np.zeros(0)


class Fickle(Coat):
    def extract(self, crop):
        return [0] * len(crop)


@pytest.mark.parametrize(
    ("plugins", "cause"),
    [({"cues": [Short(2)]}, "cue waiting"), ({"extractors": [Fickle()]}, "extractor coat")],
)
def test_the_wrong_number_of_values_is_refused_by_name(plugins, cause):
    detector = Detector(Settings(warmup=1), **plugins)
    with pytest.raises(OddwatchError, match=cause):
        for picture, time in pictures()[:60]:
            detector.push(picture, time)


def test_the_papers_method_refuses_them():
    with pytest.raises(OddwatchError, match="paper"):
        Detector(Settings(method="paper"), **own())


def test_every_public_name_can_be_imported():
    assert all(getattr(oddwatch, name) for name in oddwatch.__all__)

import threading
from types import SimpleNamespace

import pytest
from support.named_scenes import FPS, SIZE, ColourDetector, collapse, picture, walk

from oddwatch.events.results import Detection, Evidence, FrameResult, Update
from oddwatch.objects import LiveLabeller, budget
from oddwatch.settings import Settings

EVENT = SimpleNamespace(subjects=[1])


class Camera:
    """Stands for a detector whose subjects are scripted."""

    def __init__(self, labeller, waits=True):
        self.labeller, self.waits, self.share = labeller, waits, labeller.camera()
        self.settings, self.seconds_seen, self.told, self.boxes = Settings(), 0.0, [], {}

    def in_view(self):
        return self.boxes

    def label(self, subject, label):
        self.told.append((self.seconds_seen, subject, label.name, label.lying))

    def show(self, name, box_at, seconds, subjects=(1,), odd=()):
        for n in range(round(seconds * FPS)):
            box = box_at(n / FPS)
            self.seconds_seen += 1 / FPS
            self.boxes = dict.fromkeys(subjects, box)
            found = [Detection(9, box, "fast", (0, 0), Evidence(), number) for number in odd]
            update = Update([FrameResult("", n, n / FPS, SIZE, self.seconds_seen, True, 9, found)])
            self.share.feed(picture((name, box)), self, update)
            if self.waits:
                self.labeller.wait()


@pytest.fixture
def camera():
    with LiveLabeller(ColourDetector()) as labeller:
        yield Camera(labeller)


def test_a_label_comes_within_a_second_and_posture_follows_the_subject(camera):
    camera.show("person", collapse, 4)
    camera.show("person", walk, 1)

    times, _, names, postures = zip(*camera.told, strict=True)
    assert (set(names), postures) == ({"person"}, (None, True, None))
    assert times[0] < 1
    assert 2 < times[1] < 3.2


def test_an_alert_waits_only_while_a_label_may_come(camera):
    camera.show("glare", walk, 0.5, odd=[1])
    assert camera.share.pending(EVENT)

    camera.show("glare", walk, 2.5, odd=[1])
    assert (camera.share.pending(EVENT), camera.told) == (False, [])

    camera.show("person", walk, 4, odd=[1])
    assert camera.share.labels[1].name == "person"


def test_a_crowd_uses_up_the_budget_but_an_odd_subject_is_still_named_first(camera):
    camera.show("person", walk, 4, subjects=range(1, 101), odd=[100])

    assert next(time for time, subject, *_ in camera.told if subject == 100) == camera.told[0][0]
    assert len(camera.share.labels) == budget.AT_FIRST + 1


def test_a_camera_never_waits_for_the_object_detector():
    go_on = threading.Event()

    def stuck(crop):
        go_on.wait()
        return ColourDetector()(crop)

    with LiveLabeller(stuck) as labeller:
        camera = Camera(labeller, waits=False)
        camera.show("person", walk, 3, subjects=range(1, 30))
        unnamed = camera.share.pending(EVENT) and not camera.told
        go_on.set()
        camera.waits = True
        camera.show("person", walk, 1)

    assert unnamed
    assert camera.share.labels[1].name == "person"


def test_a_failing_detector_is_reported_and_the_camera_goes_on():
    answers = iter([None])

    with LiveLabeller(lambda crop: next(answers, ColourDetector()(crop))) as labeller:
        camera = Camera(labeller)
        camera.show("person", walk, 0.1)
        assert "the object detector failed" in labeller.problem
        camera.show("person", walk, 2)

    assert (labeller.problem, camera.share.labels[1].name) == (None, "person")

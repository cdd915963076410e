"""What becomes of a detector's events. The detector is scripted, so that these hold for any method."""

import time
from dataclasses import replace
from datetime import datetime

import av
import numpy as np
import pytest
from support.services import an_event, make_service

from oddwatch.detector import Detector
from oddwatch.events.results import Label, Scale, Update
from oddwatch.pipeline.loop import CameraLoop
from oddwatch.pipeline.watch import analysis as analysis_module
from oddwatch.pipeline.watch.analysis import Analysis
from oddwatch.pipeline.watch.recorder import Placing
from oddwatch.store.records import RunSource
from oddwatch.video.frame import Frame
from oddwatch.video.reading import Reader

PICTURE = av.VideoFrame.from_ndarray(np.full((180, 320), 90, np.uint8), "gray")


class Scripted(Detector):
    def __init__(self, settings):
        super().__init__(settings)
        self.next, self.open, self.clock = Update(), [], 0.0

    seconds_seen = property(lambda self: self.clock)
    scale = Scale(5, 1)

    def push(self, frame, time, number=None):
        self.clock, update, self.next = time, self.next, Update()
        return update

    def learned(self):
        return None

    def ongoing(self):
        return [replace(event) for event in self.open]


class Labels:
    """Stands for a labeller whose answer is on its way."""

    def __init__(self):
        self.labels = {}

    def feed(self, *_):
        return []

    def pending(self, event):
        return not self.labels


class Stage:
    def __init__(self, tmp_path, receiver, labeller=None, **settings):
        alerts = {"webhook": receiver.url(), "offline_after": 0}
        self.service = make_service(tmp_path, cameras={"yard": {"url": "a.mp4", **settings}}, alerts=alerts)
        self.camera, self.receiver = self.service.cameras["yard"], receiver
        self.detector = Scripted(self.camera.settings)
        loop = CameraLoop(self.camera.store, self.detector)
        self.analysis = Analysis(loop, self.camera.recorder, self.camera.announcer.shared, labeller)
        self.analysis.open(RunSource("yard"), Placing(datetime(2026, 5, 4, 12).timestamp(), 0.0))

    def play(self, seconds, **update):
        self.detector.next = Update(**update)
        for _ in range(round(10 * seconds)):
            self.analysis.push(Frame(PICTURE, 0, self.detector.clock + 0.1))

    def begin(self, seconds):
        self.detector.open = [an_event(subjects=[1])]
        self.play(seconds, started=self.detector.ongoing())

    def heard(self, *fields):
        self.service.outbox.close(patience=60)
        return [tuple(alert.get(field) for field in fields) for alert in self.receiver.taken]


def test_a_fall_in_an_open_event_is_sent_at_once_and_stays_unusual_while_it_lasts(tmp_path, receiver):
    stage = Stage(tmp_path, receiver)
    stage.begin(2)
    stage.detector.open[0].cue = "fallen"
    stage.play(60)
    assert stage.camera.status().unusual
    assert stage.heard("type", "cue", "urgent") == [("start", "fast", False), ("update", "fallen", True)]
    stage.play(1, ended=stage.detector.open)
    assert not stage.camera.status().unusual


@pytest.mark.parametrize(("after", "label"), [(1.0, "person"), (3.0, None)])
def test_an_alert_waits_for_its_label_but_not_for_long(tmp_path, receiver, after, label):
    stage = Stage(tmp_path, receiver, labeller := Labels())
    stage.begin(after)
    labeller.labels[1] = Label("person")
    stage.play(1)
    assert stage.heard("type", "label") == [("start", label)]
    assert stage.camera.recorder.label == "person"


def test_a_muted_cat_is_stored_but_not_sent_unless_it_turns_out_to_be_a_person(tmp_path, receiver):
    rules = [{"action": "mute", "labels": ["cat"]}]
    stage = Stage(tmp_path, receiver, labeller := Labels(), objects=True, rules=rules)
    labeller.labels[1] = Label("cat")
    stage.begin(3)
    assert (stage.camera.store.events.get(1).alerted, stage.camera.status().unusual) == (False, False)
    labeller.labels[1] = Label("person")
    stage.play(3)
    assert stage.heard("type", "label") == [("start", "person")]


def test_an_event_that_was_long_over_when_the_warm_up_ended_is_dated_but_not_sent(tmp_path, receiver):
    stage = Stage(tmp_path, receiver)
    stage.play(30)
    stage.analysis.learning, event = True, an_event()
    stage.play(1, started=[event], ended=[event])
    record = stage.camera.store.events.get(1)
    assert (record.late, record.alerted, stage.heard("type")) == (True, False, [])
    assert record.began == datetime(2026, 5, 4, 12, 0, 1).timestamp()


def test_a_camera_goes_on_learning_while_another_ends_its_warm_up(tmp_path, laps):
    camera = make_service(tmp_path, cameras={"yard": {"url": "a.mp4", "warmup": 2}}).cameras["yard"]
    loop = CameraLoop(camera.store, Detector(camera.settings))
    analysis = Analysis(loop, camera.recorder, camera.announcer.shared, None)
    analysis.open(RunSource("yard"), Placing(time.time(), 0.0))
    with Reader(laps["usual"]) as reader:
        frames = list(reader.read())
    with analysis_module._warmup_turn:
        for frame in frames[:60]:
            analysis.push(frame)
    assert analysis.learning
    for frame in frames[60:]:
        analysis.push(frame)
    assert not analysis.learning
    assert loop.detector.settings == camera.settings

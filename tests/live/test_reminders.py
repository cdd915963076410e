"""A fall's alert repeats. The frame results are scripted, and the clock is moved on by hand."""

import time

import av
import httpx
import numpy as np
import pytest
from support.servers import Receiver, Subscriber, until
from support.services import make_service, waiting

from oddwatch.alerts.wording import in_words
from oddwatch.app.web.server import listen, serving
from oddwatch.detector import Detector
from oddwatch.events.results import Detection, Evidence, FrameResult, Scale, Update
from oddwatch.pipeline.loop import CameraLoop
from oddwatch.pipeline.watch.analysis import Analysis
from oddwatch.pipeline.watch.recorder import Placing
from oddwatch.store.records import RunSource
from oddwatch.video.frame import Frame

PICTURE = av.VideoFrame.from_ndarray(np.full((180, 320), 90, np.uint8), "gray")
HERE, THERE = (100, 120, 60, 20), (240, 120, 60, 20)


class Scripted(Detector):
    """Its frame results are given, and it links them as any detector does."""

    scale, condition, follows, clock, found = Scale(5, 0.4), "ok", False, 0.0, ()
    seconds_seen = property(lambda self: self.clock)

    def push(self, frame, time, number=None):
        self.clock = time
        result = FrameResult(self.source, number, time, (320, 180), time, self.follows, 0, list(self.found))
        self.follows = True
        return self._link(Update([result]), 0)

    def learned(self):
        return None


class Clock:
    def __init__(self, monkeypatch):
        self.ahead, real = 0.0, time.time
        monkeypatch.setattr(time, "time", lambda: real() + self.ahead)


class Room:
    def __init__(self, folder, receiver, clock, linker=None, camera=(), **alerts):
        alerts = {"webhook": receiver.url(), "offline_after": 10**6, "burst": 1, "cooldown": 3600} | alerts
        cameras, web = {"room": {"url": "a.mp4", **dict(camera)}}, {"token": None, "port": 0}
        self.service = make_service(folder, cameras=cameras, alerts=alerts, web=web)
        self.camera, self.receiver, self.clock = self.service.cameras["room"], receiver, clock
        self.camera.announcer.end_interrupted()
        self.events, self.detector = self.camera.store.events, Scripted(self.camera.settings)
        if linker:
            self.detector._linker.restore(linker)
        loop = CameraLoop(self.camera.store, self.detector)
        self.analysis = Analysis(loop, self.camera.recorder, self.camera.announcer.shared, None)
        self.analysis.open(RunSource(f"room {time.time()}"), Placing(time.time(), 0.0))

    def play(self, seconds, cue=None, box=HERE):
        self.detector.found = [Detection(8, box, cue, (0, 0), Evidence(), 1)] if cue else []
        for _ in range(2 * seconds):
            self.analysis.push(Frame(PICTURE, 0, self.detector.clock + 0.5))
            self.clock.ahead += 0.5
        self.wait(0)

    def lose_stream(self):
        self.analysis.pause()
        self.detector.follows = False
        self.wait(0)

    def wait(self, seconds):
        self.clock.ahead += seconds
        self.service._clips.wait()
        self.service.tend()
        until(lambda: not waiting(self.service)["webhook"], every=0.005)

    def heard(self):
        return [f"{alert['type']} {alert['id']}" for alert in self.receiver.taken]

    def reminded(self):
        """Whether a reminder comes in the next two minutes."""
        before = len(self.receiver.taken)
        self.wait(121)
        return any(alert["type"] == "reminder" for alert in self.receiver.taken[before:])


@pytest.fixture
def start(tmp_path, receiver, monkeypatch):
    clock, rooms = Clock(monkeypatch), []

    def start(**settings):
        if rooms:
            rooms[-1].service.outbox.close()
        rooms.append(Room(tmp_path / "out", receiver, clock, **settings))
        return rooms[-1]

    yield start
    rooms[-1].service.outbox.close()


def test_it_repeats_past_cooldown_and_burst_until_they_are_up(start, receiver):
    room = start(remind_every=60)
    for _ in range(5):
        room.play(31, "fallen")
    assert room.camera.status().fallen == [1]
    room.play(11)
    assert (room.reminded(), room.camera.status().fallen) == (False, [])
    assert room.heard() == ["start 1", "reminder 1", "reminder 1", "end 1"]
    assert [(alert["reminder"], alert["urgent"]) for alert in receiver.taken[1:3]] == [(1, True), (2, True)]
    assert in_words(receiver.taken[1])[0] == "Still on the floor on room"


def test_it_ends_when_they_are_up_although_their_event_goes_on_and_begins_again_with_a_second_fall(start):
    room = start()
    room.play(5, "fallen")
    room.play(11, "lingering")
    assert (room.events.get(1).open, room.reminded()) == (True, False)
    room.play(2, "fallen")
    assert room.reminded()


@pytest.mark.parametrize("first_taken_for", [None, "shape"])
def test_a_lost_stream_stops_nothing_and_the_event_goes_on_afterwards(start, first_taken_for):
    room = start()
    room.play(5, "fallen")
    room.lose_stream()
    assert (room.reminded(), room.reminded()) == (True, True)
    room.play(3, first_taken_for)
    room.play(20, "fallen")
    assert (room.events.get(1).open, room.reminded()) == (True, True)
    room.play(11)
    assert room.heard() == ["start 1", "end 1", *["reminder 1"] * 2, "update 1", "reminder 1", "end 1"]
    (stored,) = room.events.select()
    assert [(part.start, part.end) for part in stored.event.parts] == [
        (0.5, 5),
        (8.5 - 3 * bool(first_taken_for), 28),
    ]
    assert (stored.open, room.reminded()) == (False, False)


def test_a_place_that_is_empty_after_the_gap_ends_it_and_a_fall_elsewhere_is_new(start):
    room = start()
    room.play(5, "fallen")
    room.lose_stream()
    room.play(11, "fallen", THERE)
    assert (room.heard(), room.camera.status().fallen) == (["start 1", "end 1", "start 2"], [2])


def test_a_covered_camera_does_not_see_them_get_up(start):
    room = start()
    room.play(5, "fallen")
    room.detector.condition = "blind"
    room.play(60)
    assert room.reminded()


@pytest.mark.parametrize("killed", [False, True])
def test_it_outlasts_a_restart(start, killed):
    room = start()
    room.play(5, "fallen")
    if not killed:
        room.lose_stream()
    room = start(linker=room.detector._linker.state())
    assert room.reminded()
    room.play(3)
    room.play(20, "fallen")
    room.play(11)
    assert room.heard() == ["start 1", "end 1", "reminder 1", "update 1", "end 1"]
    assert [len(stored.event.parts) for stored in room.events.select()] == [2]
    assert not start().reminded()


def test_reviewing_acknowledges_it_over_gaps_restarts_and_hours_until_that_is_undone(start):
    room = start()
    room.play(5, "fallen")
    with listen(room.service.config.web) as socket, serving(room.service, socket) as url:
        assert httpx.get(f"{url}api/status").json()["cameras"][0]["fallen"] == [1]
        httpx.patch(f"{url}api/events/1", json={"reviewed": True}).raise_for_status()
    assert not room.reminded()
    room.lose_stream()
    room = start()
    room.play(1300, "fallen")
    assert (room.reminded(), len(room.events.select()), room.heard().count("start 1")) == (False, 1, 1)
    room.events.change(1, reviewed=False)
    assert room.reminded()


def test_a_verdict_from_before_the_fall_does_not_acknowledge_it(start):
    room = start()
    room.play(5, "lingering")
    room.events.change(1, reviewed=True)
    room.play(5, "fallen")
    assert room.reminded()


def test_it_can_be_acknowledged_over_mqtt(start, broker):
    with Subscriber(broker) as listener:
        room = start(mqtt={"url": broker.url()})
        room.play(5, "fallen")
        room.wait(121)
        until(lambda: listener.alerts("reminder") and listener.latest("oddwatch/room/fallen") == b"ON")
        listener.publish("oddwatch/room/acknowledge/set", "ON")
        until(lambda: room.events.get(1).reviewed)
        assert not room.reminded()
        until(lambda: listener.latest("oddwatch/room/fallen") == b"OFF")


@pytest.mark.parametrize("how", ["disarmed", "snoozed"])
def test_it_waits_while_the_user_wants_no_alerts(start, how):
    room = start()
    arming = room.service.arming
    arming.arm("room", False) if how == "disarmed" else arming.snooze("room", 900)
    room.play(5, "fallen")
    assert (room.reminded(), room.heard()) == (False, [])
    arming.arm("room", True)
    assert room.reminded()
    room.play(5)
    assert room.heard() == ["reminder 1", "end 1"]


@pytest.mark.parametrize("settings", [{"remind_every": 0}, {"camera": {"rules": [{"action": "mute"}]}}])
def test_it_can_be_switched_off(start, settings):
    room = start(**settings)
    room.play(5, "fallen")
    assert (len(room.events.select()), room.reminded()) == (1, False)


def test_drawing_a_bed_round_them_ends_it(start):
    room = start()
    room.play(5, "fallen")
    room.camera.adjust({"zones": [{"name": "sofa", "mode": "bed", "polygon": [(0, 0), (1, 1), (0, 1)]}]})
    room.analysis.stale.set()
    room.play(11, "fallen")
    assert (room.reminded(), room.heard()) == (False, ["start 1", "end 1"])


def test_old_recordings_remind_by_their_own_clock(start):
    room = start()
    room.camera.announcer.replaying = True
    room.play(5, "fallen")
    room.analysis.open(RunSource("an hour later"), Placing(time.time() + 3600, 0.0))
    room.detector.follows = False
    room.play(5, "fallen")
    assert room.heard() == ["start 1", "reminder 1"]


def test_a_target_that_is_down_keeps_only_the_latest_reminder_and_none_once_acknowledged(start):
    with Receiver() as pager:
        pager.status = lambda body: 500
        room = start(targets={"pager": {"webhook": pager.url()}})
        room.play(5, "fallen")
        assert all(room.reminded() for _ in range(3))
        assert waiting(room.service)["pager"] == 2
        room.camera.recorder.reminders.acknowledge()
        assert waiting(room.service)["pager"] == 1

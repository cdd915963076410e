"""Which events are sent, when, and to whom."""

import time
from dataclasses import replace
from datetime import datetime, timedelta

import pytest
from support.servers import Receiver, until
from support.services import announce, begin, make_service, waiting

from oddwatch.errors import OddwatchError
from oddwatch.pipeline.watch.watching import load_config

NOON = datetime(2026, 5, 4, 12)  # a Monday


def after(seconds=0, **more):
    return NOON + timedelta(seconds=seconds, **more)


def heard(service, receiver, *fields):
    service.outbox.close(patience=60)
    return [tuple(alert.get(field) for field in fields) for alert in receiver.taken if alert["type"] != "end"]


@pytest.mark.parametrize(
    ("first", "second", "seconds", "sent"),
    [
        ({"label": "cat"}, {"cue": "fallen"}, 19, True),
        ({}, {}, 1, True),
        ({"subjects": [7], "cue": "fallen"}, {"subjects": [7], "cue": "fallen"}, 19, True),
        ({"subjects": [7]}, {"subjects": [7]}, 19, False),
        ({"subjects": [7]}, {"subjects": [7]}, 31, True),
        ({"subjects": [7]}, {"subjects": [7], "cue": "lingering"}, 5, True),
        ({"subjects": [7]}, {"subjects": [8, 7]}, 5, True),
        ({"subjects": []}, {"subjects": []}, 5, False),
        ({"subjects": []}, {"subjects": [], "box": (200, 20, 30, 40)}, 5, True),
        ({"subjects": []}, {"subjects": [], "box": (10, 20, 60, 120)}, 5, True),
    ],
)
def test_only_a_repeat_of_the_same_incident_is_folded(tmp_path, first, second, seconds, sent):
    service = make_service(tmp_path)
    assert announce(service, at=NOON, **first)["alerted"]
    assert announce(service, "gate", at=after(seconds), **second)["alerted"]
    assert announce(service, at=after(seconds), **second)["alerted"] == sent


def test_a_flood_is_summed_up_and_hides_neither_a_new_kind_nor_a_fall(tmp_path, receiver):
    service = make_service(tmp_path, alerts={"webhook": receiver.url(), "burst": 3})
    cues = ["fast"] * 8 + ["lingering"] + ["fallen"] * 5
    for number, cue in enumerate(cues):
        announce(service, at=after(number), cue=cue, score=float(number))
    announce(service, at=after(700))
    until(lambda: waiting(service) == {"webhook": 0})
    *single, summary = heard(service, receiver, "id", "count")
    assert [number for number, _ in single] == [1, 2, 3, *range(9, 16)]
    assert summary == (None, 5)
    assert [event["id"] for event in receiver.taken[-1]["events"]] == [4, 5, 6, 7, 8]
    assert receiver.taken[-1]["snapshot"].endswith("_8.jpg")
    assert receiver.taken[-1]["snapshot_base64"]


def test_an_open_event_that_becomes_a_fall_is_sent_again_once(tmp_path, receiver):
    with Receiver() as pager:
        targets = {"pager": {"webhook": pager.url(), "other": "never"}}
        service = make_service(tmp_path, alerts={"webhook": receiver.url(), "targets": targets})
        announcer, notice, when = (
            service.cameras["yard"].announcer,
            begin(service, at=NOON),
            NOON.astimezone(),
        )
        for cue in ("direction", "fallen", "fallen", "lingering", "fallen"):
            event = replace(notice.record.event, cue=cue)
            if announcer.has_turned(notice, event, when):
                announcer.update(notice, event, when, None)
        assert heard(service, receiver, "type", "cue") == [("start", "fast"), ("update", "fallen")]
        assert heard(service, pager, "type", "cue") == [("start", "fallen")]


def test_urgent_events_go_at_once_and_the_rest_in_a_daily_summary_that_outlasts_a_restart(
    tmp_path, receiver, monkeypatch
):
    with Receiver() as mail:
        targets = {
            "phone": {"webhook": receiver.url(), "other": "never"},
            "mail": {"apprise": mail.url("json", "plain"), "urgent": "never", "other": "Daily"},
        }
        alerts = {"targets": targets, "summary_at": f"{datetime.now() - timedelta(hours=1):%H:%M}"}
        service = make_service(tmp_path, alerts=alerts)
        announce(service, at=NOON, cue="fallen")
        announce(service, at=after(hours=15), label="person")
        announce(service, at=after(hours=15, minutes=1), label="cat", reason="a cat on the roof")
        announce(service, "gate", at=after(hours=20), label="person")
        assert heard(service, receiver, "id", "urgent") == [(1, True), (2, True)]
        assert (mail.taken, waiting(service)["mail"]) == ([], 0)

        tomorrow = time.time() + 86400
        monkeypatch.setattr(time, "time", lambda: tomorrow)
        make_service(tmp_path, alerts=alerts).outbox.close(patience=60)
    (summary,) = mail.taken
    assert "2 events" in summary["title"]
    assert ["A cat on the roof" in line for line in summary["message"].splitlines()] == [True, False]


def test_the_schedule_decides_and_a_switch_holds_until_it_next_changes(tmp_path):
    settings = {"alerts": {"armed": ["mon-fri 08:00-18:00", "17:00-23:00"]}}
    settings["cameras"] = {"yard": {"url": "a.mp4"}, "gate": {"url": "a.mp4", "armed": []}}
    service = make_service(tmp_path, **settings)

    def sent(camera, *hours):
        return [announce(service, camera, at=after(hours=hour))["alerted"] for hour in hours]

    assert sent("yard", -5, 0, 10, 12, 120) == [False, True, True, False, False]
    service.arming.arm(None, False, NOON.timestamp())
    service = make_service(tmp_path, **settings)
    assert sent("yard", 1, 7, 12, 21) == [False, False, False, True]
    assert sent("gate", 1, 500) == [False, False]
    service.arming.arm("yard", True, after(hours=12).timestamp())
    assert sent("yard", 13, 22, 37) == [True, True, False]


def test_each_camera_is_armed_by_its_own_clock_also_when_that_changes(tmp_path):
    zones = {"yard": "Europe/Berlin", "gate": "Asia/Tokyo"}
    cameras = {name: {"url": "a.mp4", "timezone": zone} for name, zone in zones.items()}
    make_service(tmp_path, cameras=cameras)
    arming = make_service(tmp_path, alerts={"armed": "22:00-06:00"}).arming  # with the zones that were stored

    def at(text):
        return datetime.fromisoformat(f"{text}Z").timestamp()

    assert [arming.is_armed(name, at("2026-10-24T14:00")) for name in zones] == [False, True]
    arming.arm("yard", False, at("2026-10-24T21:00"))
    assert [arming.is_armed("yard", at(f"2026-10-25T{time}")) for time in ("04:59", "20:59", "21:01")] == [
        False,
        False,
        True,
    ]
    arming.arm("yard", True, at("2026-03-28T12:00"))
    assert [arming.is_armed("yard", at(f"2026-03-29T{time}")) for time in ("03:59", "04:01")] == [True, False]


def test_a_snooze_ends_by_itself_and_its_events_are_stored(tmp_path):
    service = make_service(tmp_path)
    service.arming.snooze("yard", 600, NOON.timestamp())
    assert [announce(service, at=after(s))["alerted"] for s in (1, 599, 601)] == [False, False, True]
    assert len(service.cameras["yard"].store.events.select()) == 3
    with pytest.raises(OddwatchError, match="7 days"):
        service.arming.snooze("yard", float("nan"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('alerts.armed = "nights"', "alerts.armed.1.: write hours like"),
        ('alerts.summary_at = "teatime"', "summary_at: write a time"),
        ('alerts.urgent = [{cues = ["fall"]}]', "one of .*fallen"),
        ('alerts.targets.a = {webhook = "http://h.example", cameras = ["yrad"]}', "no camera named yrad"),
        ('alerts.targets.a = {other = "daily"}', "either apprise or webhook"),
        ('web.url = "https://me:Zq7@home.example"', "no login"),
        ('web.frame_origins = ["https://a.example; script-src *"]', "an origin has the form"),
        ('cameras.yard.ca_file = "cameras.toml"', "holds no certificate"),
        ('cameras.gate.url = "srt://cam.example:9000"', "cannot read SRT"),
    ],
)
def test_a_mistake_that_would_lose_alerts_is_refused(tmp_path, text, cause):
    (tmp_path / "cameras.toml").write_text(f'cameras.yard.url = "rtsps://cam.example/"\n{text}')
    with pytest.raises(OddwatchError, match=cause):
        load_config(str(tmp_path / "cameras.toml"), {}, {})

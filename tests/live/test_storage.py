import json
import resource
import shutil
import signal
import sqlite3
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from support.samples import unpack
from support.servers import until
from support.services import JPEG, announce, begin, make_service

from oddwatch.errors import OddwatchError

DAY = 86400


def tidy(service):
    service.retention.apply()
    return sorted(record.event.id for store in service.stores.values() for record in store.events.select())


def files(folder):
    return {str(path.relative_to(folder)) for path in (folder / "events").rglob("*") if path.is_file()}


@pytest.fixture
def clock(monkeypatch):
    """Seconds to add to the wall clock, and to both clocks."""
    ahead, wall, monotonic = {"set": 0, "passed": 0}, time.time, time.monotonic
    monkeypatch.setattr(time, "time", lambda: wall() + ahead["set"] + ahead["passed"])
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + ahead["passed"])
    return ahead


def test_age_takes_only_our_files_and_spares_kept_and_open_events_and_lessons(tmp_path):
    service = make_service(tmp_path, retention={"days": 7})
    events = service.stores["yard"].events
    _, kept, taught, young = (announce(service, age=days * DAY) for days in (9, 9, 9, 1))
    still_open = begin(service, age=9 * DAY).record
    events.change(kept["id"], kept=True)
    events.change(taught["id"], usual=True)
    (tmp_path / "events/yard/mine.mp4").write_bytes(b"the user's")

    assert tidy(service) == [2, 3, 4, 5]
    spared = {event[name] for event in (kept, young) for name in ("clip", "snapshot")}
    assert files(tmp_path) == spared | {still_open.snapshot, "events/yard/mine.mp4"}
    assert [record.event.clip for record in events.select("usual")] == [None]


def test_size_takes_the_oldest_of_any_camera_and_kept_events_do_not_crowd_out_new_ones(tmp_path):
    service = make_service(tmp_path, retention={"gigabytes": 2500e-9})
    service.stores["yard"].events.change(announce(service, age=99, clip=bytes(50_000))["id"], kept=True)
    for camera in ("gate", "yard", "yard", "gate"):
        announce(service, camera, clip=bytes(1000))
    assert tidy(service) == [1, 4, 5]
    assert announce(service)["id"] == 6


@pytest.mark.parametrize("restarted", [False, True])
def test_a_clock_that_is_corrected_deletes_nothing_and_age_goes_on_counting(tmp_path, clock, restarted):
    service = make_service(tmp_path)
    announce(service)
    tidy(service)
    clock["set"] = 60 * DAY
    service = make_service(tmp_path) if restarted else service
    assert tidy(service) == [1]
    left = []
    for days in (20, 31, 51):
        clock["passed"] = days * DAY
        announce(service)
        left.append(tidy(service))
    assert left == [[1, 2], [2, 3], [3, 4]]


def test_what_is_found_in_an_old_recording_ages_from_its_finding(tmp_path, clock):
    service = make_service(tmp_path)
    service.cameras["yard"].announcer.replaying = True
    announce(service, age=90 * DAY), announce(service, age=46 * DAY)
    assert tidy(service) == tidy(make_service(tmp_path)) == [1, 2]
    clock["passed"] = 31 * DAY
    assert tidy(service) == []


def test_an_old_event_that_is_no_longer_kept_has_a_day(tmp_path, clock):
    service = make_service(tmp_path)
    events, number = service.stores["yard"].events, announce(service, age=90 * DAY)["id"]
    for kept in (True, False):
        events.change(number, kept=kept)
        assert tidy(service) == [1]
    clock["passed"] = 1.1 * DAY
    assert tidy(service) == []


def test_retention_does_not_follow_a_link_out_of_the_folder(tmp_path):
    service = make_service(tmp_path / "out")
    event = announce(service, age=40 * DAY)
    (tmp_path / "out/events/yard").rename(tmp_path / "elsewhere")
    (tmp_path / "out/events/yard").symlink_to(tmp_path / "elsewhere")
    assert tidy(service) == []
    assert (tmp_path / "elsewhere" / Path(event["clip"]).name).exists()


@pytest.mark.parametrize("name", ["events.sqlite", "alerts.sqlite", "cameras/yard.sqlite"])
def test_a_damaged_database_is_named_and_left_alone(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("notes " * 100)
    with pytest.raises(OddwatchError, match=name):
        make_service(tmp_path)
    assert (tmp_path / name).read_text() == "notes " * 100


def test_the_later_edit_wins_between_the_page_and_the_file(tmp_path):
    def started_with(sensitivity):
        return make_service(tmp_path, cameras={"yard": {"url": "a.mp4", "sensitivity": sensitivity}})

    started_with(4).cameras["yard"].adjust({"sensitivity": 8})
    assert [started_with(given).cameras["yard"].settings.sensitivity for given in (4, 6, 4)] == [8, 6, 4]


@contextmanager
def full_disk(room):
    """No file of this process can be written past its first `room` bytes."""
    handler, limits = signal.signal(signal.SIGXFSZ, signal.SIG_IGN), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_on_a_full_disk_alerts_go_out_with_their_pictures_and_are_stored_later(tmp_path, receiver, clock):
    service = make_service(tmp_path, alerts={"webhook": receiver.url()})
    with full_disk(room=4):
        assert announce(service, clip=None)["alerted"]
        service.tend()
        until(lambda: len(receiver.taken) == 3)
        assert any("storing events" in problem for problem in service.health().problems)
    assert [alert["type"] for alert in receiver.taken] == ["start", "end", "degraded"]
    assert receiver.taken[0]["snapshot_base64"]

    clock["passed"] = 100
    service.tend()
    record = service.stores["yard"].events.get(1)
    assert (record.open, (tmp_path / record.snapshot).read_bytes()) == (False, JPEG)
    assert service.health().problems == []
    service.outbox.close()


def test_an_id_that_was_sent_but_never_stored_is_not_used_again(tmp_path):
    service = make_service(tmp_path)
    with full_disk(room=100):
        announce(service, clip=None)
    assert announce(make_service(tmp_path))["id"] == 2


@pytest.mark.parametrize("sample", ["live", "live-killed"])
def test_a_folder_of_the_first_version_sends_its_waiting_alerts_once(tmp_path, receiver, sample):
    unpack(tmp_path, sample)
    shutil.copytree(tmp_path / sample, tmp_path / "untouched")
    with closing(sqlite3.connect(tmp_path / "untouched/events.sqlite")) as old:
        queued = [json.loads(text) for (text,) in old.execute("SELECT message FROM outbox ORDER BY id")]
    for _ in range(2):
        service = make_service(tmp_path / sample, alerts={"webhook": receiver.url()})
        service.outbox.close(patience=60)
    assert len(queued) >= 3
    assert all(alert.pop("snapshot_base64") for alert in receiver.taken)
    assert receiver.taken == queued
    assert service.cameras["yard"].settings.zones
    assert announce(service)["id"] == 3

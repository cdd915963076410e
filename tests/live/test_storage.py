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
from support.stations import JPEG, announce, begin, make_station

from oddwatch.errors import OddwatchError

DAY = 86400


def tidy(station):
    station.retention.apply()
    return sorted(record.event.id for store in station.stores.values() for record in store.events.select())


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
    station = make_station(tmp_path, retention={"days": 7})
    events = station.stores["yard"].events
    _, kept, taught, young = (announce(station, age=days * DAY) for days in (9, 9, 9, 1))
    still_open = begin(station, age=9 * DAY).record
    events.change(kept["id"], kept=True)
    events.change(taught["id"], usual=True)
    (tmp_path / "events/yard/mine.mp4").write_bytes(b"the user's")

    assert tidy(station) == [2, 3, 4, 5]
    spared = {event[name] for event in (kept, young) for name in ("clip", "snapshot")}
    assert files(tmp_path) == spared | {still_open.snapshot, "events/yard/mine.mp4"}
    assert [record.event.clip for record in events.select("usual")] == [None]


def test_size_takes_the_oldest_of_any_camera_and_kept_events_do_not_crowd_out_new_ones(tmp_path):
    station = make_station(tmp_path, retention={"gigabytes": 2500e-9})
    station.stores["yard"].events.change(announce(station, age=99, clip=bytes(50_000))["id"], kept=True)
    for camera in ("gate", "yard", "yard", "gate"):
        announce(station, camera, clip=bytes(1000))
    assert tidy(station) == [1, 4, 5]
    assert announce(station)["id"] == 6


@pytest.mark.parametrize("restarted", [False, True])
def test_a_clock_that_is_corrected_deletes_nothing_and_age_goes_on_counting(tmp_path, clock, restarted):
    station = make_station(tmp_path)
    announce(station)
    tidy(station)
    clock["set"] = 60 * DAY
    station = make_station(tmp_path) if restarted else station
    assert tidy(station) == [1]
    left = []
    for days in (20, 31, 51):
        clock["passed"] = days * DAY
        announce(station)
        left.append(tidy(station))
    assert left == [[1, 2], [2, 3], [3, 4]]


def test_an_old_event_that_is_no_longer_kept_has_a_day(tmp_path, clock):
    station = make_station(tmp_path)
    events, number = station.stores["yard"].events, announce(station, age=90 * DAY)["id"]
    for kept in (True, False):
        events.change(number, kept=kept)
        assert tidy(station) == [1]
    clock["passed"] = 1.1 * DAY
    assert tidy(station) == []


def test_retention_does_not_follow_a_link_out_of_the_folder(tmp_path):
    station = make_station(tmp_path / "out")
    event = announce(station, age=40 * DAY)
    (tmp_path / "out/events/yard").rename(tmp_path / "elsewhere")
    (tmp_path / "out/events/yard").symlink_to(tmp_path / "elsewhere")
    assert tidy(station) == []
    assert (tmp_path / "elsewhere" / Path(event["clip"]).name).exists()


@pytest.mark.parametrize("name", ["events.sqlite", "alerts.sqlite", "cameras/yard.sqlite"])
def test_a_damaged_database_is_named_and_left_alone(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("notes " * 100)
    with pytest.raises(OddwatchError, match=name):
        make_station(tmp_path)
    assert (tmp_path / name).read_text() == "notes " * 100


def test_the_later_edit_wins_between_the_page_and_the_file(tmp_path):
    def started_with(sensitivity):
        return make_station(tmp_path, cameras={"yard": {"url": "a.mp4", "sensitivity": sensitivity}})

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
    station = make_station(tmp_path, alerts={"webhook": receiver.url()})
    with full_disk(room=4):
        assert announce(station, clip=None)["alerted"]
        station.tend()
        until(lambda: len(receiver.taken) == 3)
        assert any("storing events" in problem for problem in station.health().problems)
    assert [alert["type"] for alert in receiver.taken] == ["start", "end", "degraded"]
    assert receiver.taken[0]["snapshot_base64"]

    clock["passed"] = 100
    station.tend()
    record = station.stores["yard"].events.get(1)
    assert (record.open, (tmp_path / record.snapshot).read_bytes()) == (False, JPEG)
    assert station.health().problems == []
    station.outbox.close()


def test_an_id_that_was_sent_but_never_stored_is_not_used_again(tmp_path):
    station = make_station(tmp_path)
    with full_disk(room=100):
        announce(station, clip=None)
    assert announce(make_station(tmp_path))["id"] == 2


@pytest.mark.parametrize("sample", ["live", "live-killed"])
def test_a_folder_of_the_first_version_sends_its_waiting_alerts_once(tmp_path, receiver, sample):
    unpack(tmp_path, sample)
    shutil.copytree(tmp_path / sample, tmp_path / "untouched")
    with closing(sqlite3.connect(tmp_path / "untouched/events.sqlite")) as old:
        queued = [json.loads(text) for (text,) in old.execute("SELECT message FROM outbox ORDER BY id")]
    for _ in range(2):
        station = make_station(tmp_path / sample, alerts={"webhook": receiver.url()})
        station.outbox.close(patience=60)
    assert len(queued) >= 3
    assert all(alert.pop("snapshot_base64") for alert in receiver.taken)
    assert receiver.taken == queued
    assert station.cameras["yard"].settings.zones
    assert announce(station)["id"] == 3

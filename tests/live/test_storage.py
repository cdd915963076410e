import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from support.stations import JPEG, an_event, announce, make_station

from oddwatch.errors import OddwatchError
from oddwatch.pipeline.watch.config import RetentionConfig
from oddwatch.store.live import database
from oddwatch.store.live.retention import apply_retention

DAY = 86400


def tidy(station, **limits):
    apply_retention(station.database, station.events, station.folder, RetentionConfig(**limits), time.time())
    return sorted(record.event.id for record in station.events.newest(100))


def files(folder):
    return {str(path.relative_to(folder)) for path in (folder / "events").rglob("*") if path.is_file()}


def test_age_takes_only_our_files_and_spares_kept_and_open_events_and_lessons(tmp_path):
    station = make_station(tmp_path)
    _, kept, taught, young = (announce(station, age=days * DAY) for days in (9, 9, 9, 1))
    still_open = station.announcer.start(an_event(), 0, False, JPEG)
    station.events.change(kept["id"], kept=True)
    station.events.change(taught["id"], usual=True)
    (tmp_path / "events/yard/mine.mp4").write_bytes(b"the user's")

    assert tidy(station, days=7) == [2, 3, 4, 5]
    spared = {event[name] for event in (kept, young) for name in ("clip", "snapshot")}
    assert files(tmp_path) == spared | {still_open.snapshot, "events/yard/mine.mp4"}
    assert [record.event.clip for record in station.events.taught("yard")] == [None]


def test_size_takes_the_oldest_first_and_kept_events_do_not_crowd_out_new_ones(tmp_path):
    station = make_station(tmp_path)
    station.events.change(announce(station, age=99, clip=bytes(50_000))["id"], kept=True)
    for age in (40, 30, 20, 10):
        announce(station, age=age, clip=bytes(1000))
    assert tidy(station, gigabytes=2500e-9) == [1, 4, 5]
    assert announce(station)["id"] == 6


def test_retention_does_not_follow_a_link_out_of_the_folder(tmp_path):
    station = make_station(tmp_path / "out")
    event = announce(station, age=9 * DAY)
    (tmp_path / "out/events/yard").rename(tmp_path / "elsewhere")
    (tmp_path / "out/events/yard").symlink_to(tmp_path / "elsewhere")
    assert tidy(station, days=7) == []
    assert (tmp_path / "elsewhere" / Path(event["clip"]).name).exists()


def test_the_first_schema_opens_and_later_steps_keep_its_events(tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "events.sqlite")) as saved:
        saved.executescript((Path(__file__).parent / "schema-1.sql").read_text())
    monkeypatch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, "ALTER TABLE events ADD note TEXT"])
    station = make_station(tmp_path)
    assert station.events.get(1).event.box == (10, 20, 30, 40)
    assert station.database.run("SELECT note FROM events")[0][0] is None
    monkeypatch.undo()
    with pytest.raises(OddwatchError, match="newer oddwatch"):
        make_station(tmp_path)


def test_a_file_that_is_not_a_database_is_refused_and_left_alone(tmp_path):
    (tmp_path / "events.sqlite").write_text("notes " * 100)
    with pytest.raises(OddwatchError, match="cannot open the database"):
        make_station(tmp_path)
    assert (tmp_path / "events.sqlite").read_text() == "notes " * 100


def test_the_later_edit_wins_between_the_page_and_the_file(tmp_path):
    def started_with(sensitivity):
        return make_station(tmp_path, cameras={"yard": {"url": "a.mp4", "sensitivity": sensitivity}})

    started_with(4).cameras["yard"].adjust({"sensitivity": 8})
    assert [started_with(given).cameras["yard"].settings.sensitivity for given in (4, 6, 4)] == [8, 6, 4]


def test_an_event_is_stored_even_if_its_snapshot_cannot_be(tmp_path):
    station = make_station(tmp_path)
    (tmp_path / "events").write_text("in the way")
    record = station.announcer.start(an_event(), 0, False, JPEG)
    assert station.events.get(record.event.id).snapshot is None

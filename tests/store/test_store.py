"""A camera's store: lasting ids, verdicts, choices, subjects, and what becomes of a damaged file."""

import os
import sqlite3
from datetime import UTC, datetime

import numpy as np
import pytest

from oddwatch import OddwatchError, Settings
from oddwatch.events.results import Background, Event, Evidence, Label, Part, Subject, TrackPoint
from oddwatch.store.choices import StaleChoice
from oddwatch.store.fingerprints import fingerprint
from oddwatch.store.folders import open_cameras, open_live_store, open_run_store
from oddwatch.store.records import RunSource

NOON = datetime(2024, 5, 1, 12, tzinfo=UTC)
GATE = {"name": "gate", "polygon": [(0, 0), (1, 0), (1, 1)]}


@pytest.fixture
def store(tmp_path):
    with open_run_store(tmp_path, create=True) as opened:
        yield opened


def part(start, end, y=10, source="a.mp4"):
    track = [TrackPoint(10 * t, t, (2 * t, y, 20, 20), 7, (0.1, 0)) for t in range(start, end + 1)]
    return Part(source, (400, 200), start, end, 10 * start, 10 * end, track)


def event(start, end, y=10, source="a.mp4", peak=None):
    peak = start if peak is None else peak
    where = source, start, end, 10 * start, 10 * end, peak, 10 * peak, 7, (2 * peak, y, 20, 20)
    return Event(0, *where, "fast", "fast", [], Evidence(), [part(start, end, y, source)])


def shown(store):
    return {stored.event.id: (stored.event.start, stored.event.end) for stored in store.events.select()}


def test_an_event_keeps_its_id_as_it_grows_goes_and_comes_back(store):
    store.events.replace_all([event(10, 12), event(30, 32)])
    store.events.change(2, clip="clips/2.mp4")
    store.events.replace_all([event(1, 2), event(8, 15)])
    assert shown(store) == {1: (8, 15), 3: (1, 2)}
    store.events.replace_all([event(31, 33)])
    assert shown(store) == {2: (31, 33)} and store.events.get(2).event.clip == "clips/2.mp4"


def test_another_place_or_source_at_the_same_time_is_another_event(store):
    store.events.replace_all([event(10, 12)])
    store.events.replace_all([event(10, 12, y=150), event(10, 12, source="b.mp4")])
    assert list(shown(store)) == [2, 3]


def test_events_that_merge_and_split_again_get_their_own_ids_back(store):
    apart = [event(0, 20), event(26, 28)]
    store.events.replace_all(apart)
    store.events.replace_all([event(0, 28, peak=26)])
    assert shown(store) == {2: (0, 28)}
    store.events.replace_all(apart)
    assert shown(store) == {1: (0, 20), 2: (26, 28)}


def test_the_id_of_a_deleted_event_is_not_used_again(store):
    store.events.replace_all([event(0, 2)])
    store.events.delete(1)
    store.events.replace_all([event(0, 2)])
    assert list(shown(store)) == [2]


@pytest.mark.parametrize("verdict", [{"reviewed": True}, {"kept": True}, {"usual": True}, {"note": "van"}])
def test_an_event_with_a_verdict_is_never_dropped(store, verdict):
    store.sources.save(RunSource("a.mp4"))
    store.events.replace_all([event(0, 2), event(10, 12)])
    store.events.change(1, **verdict)
    store.events.replace_all([])
    (stored,) = store.events.select()
    assert stored.event.id == 1 and verdict.items() <= stored.to_json().items()


def test_what_a_lesson_leaves_of_its_event_does_not_replace_it(store):
    store.sources.save(RunSource("a.mp4"))
    store.events.replace_all([event(0, 20)])
    store.events.change(1, usual=True)
    store.events.replace_all([event(19, 20)])
    assert shown(store) == {1: (0, 20)}


def test_the_revision_rises_only_with_a_change_and_outlives_the_process(store, tmp_path):
    store.events.replace_all([event(0, 2), event(10, 12)])
    before = store.revision
    store.events.replace_all([event(0, 2), event(10, 12)])
    assert store.revision == before
    store.events.change(2, kept=True)
    with open_run_store(tmp_path) as again:
        assert [stored.event.id for stored in again.events.select("revision > ?", before)] == [2]


def test_a_choice_holds_until_the_command_says_something_new(store):
    store.choices.configure(Settings(sensitivity=6))
    store.choices.choose(threshold=8, zones=[GATE])
    assert store.choices.configure(Settings(sensitivity=6)).threshold == 8
    now = store.choices.configure(Settings(sensitivity=7))
    assert (now.threshold, now.sensitivity, now.zones[0].name) == (None, 7, "gate")


def test_a_stale_or_impossible_choice_changes_nothing(store):
    seen = store.choices.revision
    store.choices.choose(seen, zones=[GATE])
    with pytest.raises(StaleChoice):
        store.choices.choose(seen, zones=[])
    everything = {"name": "all", "mode": "ignore", "polygon": [(0, 0), (1, 0), (1, 1), (0, 1)]}
    for bad in ({"zones": [everything]}, {"sensitivity": 11}, {"event_count": -1}, {"method": "paper"}):
        with pytest.raises(OddwatchError):
            store.choices.choose(**bad)
    assert list(store.choices.saved) == ["zones"] and store.choices.settings().zones[0].name == "gate"


def test_subjects_are_found_by_time_place_and_label_and_follow_a_new_date(store):
    source = RunSource("a.mp4", duration=60, start_time=NOON)
    store.sources.save(source)
    store.subjects.set_labels({2: Label("cat", 0.9), 3: None})
    store.subjects.add(
        [Subject(1, [part(0, 5)], [1, 2]), Subject(2, [part(40, 50, 150)], [3])], lambda _: source
    )
    (low,) = store.subjects.select("y0 > 0.5 AND began > ? AND label = 'cat'", NOON.timestamp() + 30)
    assert low.id == 2 and low.box == pytest.approx((0.2, 0.75, 0.3, 0.85)) and low.vector.tolist() == [3]
    assert low.track[-1].tolist() == pytest.approx([10, 0.25, 0.75, 0.05, 0.1, 500])
    assert store.subjects.labels() == {2: Label("cat", 0.9), 3: None}

    source.start_time = NOON.replace(hour=13)
    store.sources.redate(source)
    assert [s.began - NOON.timestamp() for s in store.subjects.select()] == [3600, 3640]


def test_a_live_store_forgets_the_old_part_of_a_connection_that_is_still_open(tmp_path):
    with open_live_store(tmp_path, "yard") as store:
        source = RunSource("yard", duration=60, start_time=NOON)
        store.sources.save(source)
        store.subjects.add([Subject(n, [part(20 * n, 20 * n + 5)], []) for n in (1, 2)], lambda _: source)
        store.subjects.set_labels({1: Label("cat"), 2: Label("dog"), 3: Label("fox")})
        grey = np.zeros((8, 8), np.uint8)
        store.subjects.add_backgrounds((source, Background("yard", 0, t, 0, grey)) for t in (0, 50))
        store.forget_before(NOON.timestamp() + 30)
        assert [subject.id for subject in store.subjects.select()] == [2]
        assert list(store.subjects.labels()) == [2, 3]
        assert [row["time"] for row in store.run("SELECT time FROM backgrounds")] == [50]
    assert list(open_cameras(tmp_path)) == ["yard"]


def test_a_full_disk_changes_nothing_and_the_store_goes_on(store):
    store.run(f"PRAGMA max_page_count = {store.run('PRAGMA page_count')[0][0]}")
    with pytest.raises(OddwatchError, match=r"camera\.sqlite.*full"):
        store.events.replace_all([event(0, 2), event(10, 400)])
    assert shown(store) == {}
    store.run("PRAGMA max_page_count = 100000")
    store.events.replace_all([event(0, 2)])
    assert shown(store) == {1: (0, 2)}


def test_the_store_does_not_use_wal(store):
    assert store.run("PRAGMA journal_mode")[0][0] == "delete"


@pytest.mark.parametrize("size", [0, 30, 9000])
def test_a_damaged_store_is_named(store, tmp_path, size):
    store.events.replace_all([event(0, 2)])
    os.truncate(store.path, size)
    with pytest.raises(OddwatchError, match=r"camera\.sqlite: damaged"):
        open_run_store(tmp_path).events.select()


def test_a_newer_store_is_refused(store, tmp_path):
    sqlite3.connect(store.path).execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(OddwatchError, match="newer oddwatch"):
        open_run_store(tmp_path)


def test_a_fingerprint_tells_other_footage_of_the_same_size_from_a_file_that_grew(tmp_path):
    path, random = tmp_path / "a.ts", np.random.default_rng(0)
    data = random.bytes(1_000_000)
    path.write_bytes(data)
    first = fingerprint([path])
    path.write_bytes(data + b"more")
    assert fingerprint([path], len(data)) == first != fingerprint([path])
    path.write_bytes(data[:200_000] + random.bytes(800_000))
    assert fingerprint([path]) != first

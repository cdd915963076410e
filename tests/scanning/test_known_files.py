"""A file is known by its content, and what a user has said outlasts whatever happens to it."""

import csv
import json
import os
import shutil
from itertools import pairwise
from pathlib import Path

import cv2
import pytest
from support.clips import DAY, clip, hourly, picture

import oddwatch
from oddwatch import OddwatchError
from oddwatch.pipeline.scan import scanner
from oddwatch.pipeline.scan.feed import Feed
from oddwatch.runs import Run
from oddwatch.store import fingerprints
from oddwatch.store.folders import open_run_store

CAM = Path("cam")
ONE_ODD = "walk " * 8 + "odd " + "walk " * 3  # the figure crosses the top from 49 s to 53 s


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def read(monkeypatch):
    """The names of the sources that scans read."""
    names, records = [], Feed.records

    def noting(self, source, *after):
        names.append(Path(source.source).name)
        return records(self, source, *after)

    monkeypatch.setattr(Feed, "records", noting)
    return names


def scan(inputs="cam", out="run", **options):
    return oddwatch.scan(inputs, out, **{"report": False} | options)


def mark(event_id, **verdict):
    with open_run_store("run") as store:
        store.events.change(event_id, **verdict)


def listed():
    return json.loads(Path("run/events.json").read_text())["events"]


def spans(result):
    return [[(Path(p.source).name, p.start, p.end) for p in event.parts] for event in result.events]


def stop_at_the_first_frames(monkeypatch, **options):
    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(scanner.Scanner, "_catch_up", stop)
        scan(**options)


@pytest.mark.parametrize("method", ["default", "paper"])
def test_moved_renamed_and_touched_files_are_not_read_again(read, method):
    files = hourly(CAM, DAY)
    before = scan(method=method, sensitivity=8)
    mark(before.events[0].id, note="mine")
    os.utime(files[0], (1e9, 1e9))
    files[5].rename(files[5].with_name(f"look at {files[5].name}"))
    CAM.rename("day"), os.renames("day", "yard/2026-09-01")
    read.clear()

    after = scan("yard", method=method, sensitivity=8)
    assert read == [] and all(Path(source.source).exists() for source in after.sources)
    assert [(e.id, e.start, e.time_of_day) for e in after.events] == [
        (e.id, e.start, e.time_of_day) for e in before.events
    ]
    assert list(after.scores) == [source.source for source in after.sources] and listed()[0]["note"] == "mine"
    named = {part.source for event in after.events for part in event.parts}
    named |= {event.evidence.usual_visit.source for event in after.events if event.evidence.usual_visit}
    assert named <= after.scores.keys() and "cam/" not in Path("run/scores.csv").read_text()


def test_files_that_are_as_they_were_are_not_opened(monkeypatch):
    hourly(CAM, "walk walk walk"), scan()
    sampled, fingerprint = [], fingerprints.fingerprint
    monkeypatch.setattr(
        fingerprints, "fingerprint", lambda f, *n: sampled.append(f[0].name) or fingerprint(f, *n)
    )
    [new] = hourly(CAM, "walk", day=2)
    scan()
    assert sampled == [new.name]


def test_a_copy_counts_once():
    files = hourly(CAM, DAY)
    shutil.copytree(CAM, "backup"), shutil.move("backup", CAM)
    shutil.copy(files[5], files[5].with_stem(f"{files[5].stem} (1)"))
    result = scan()
    assert [source.source for source in result.sources] == list(map(str, files)) and len(result.events) == 1
    assert sum(warning.message.startswith("a copy of cam/cam_") for warning in result.warnings) == 13


def test_a_replaced_file_keeps_its_events_and_is_never_cut_from():
    clip(CAM / "rec.mp4", ONE_ODD)
    [event] = scan(report=True).events
    saved = Path("run", event.clip).read_bytes()
    clip(CAM / "rec.mp4", "walk " * 14, seed=1)
    result = scan(report=True)
    assert [source.source for source in result.sources] == ["cam/rec.mp4 (replaced)", "cam/rec.mp4"]
    assert [(e.id, e.source) for e in result.events] == [(event.id, "cam/rec.mp4 (replaced)")]
    assert "has changed" in oddwatch.export("run", "case")[0] and not Path("case/originals").exists()
    assert Path("case/clips/event-1.mp4").read_bytes() == saved


@pytest.mark.parametrize(
    ("before", "after"), [("1.ts", "1.ts"), ("1.mkv", "1.mkv"), ("1.mp4", "1.mp4"), ("1.ts.part", "1.ts")]
)
def test_a_file_that_has_grown_counts_once_though_it_is_not_the_last(before, after):
    clip(CAM / after, ONE_ODD, stop=56).rename(CAM / before), clip(CAM / "2.mp4", "walk", seed=1)
    [event] = scan().events
    mark(event.id, kept=True)
    (CAM / before).unlink(), clip(CAM / after, ONE_ODD)
    result = scan()
    assert [(source.source, source.frames) for source in result.sources] == [
        (f"cam/{after}", 720),
        ("cam/2.mp4", 60),
    ]
    assert [(e["id"], e["source"], e["kept"]) for e in listed()] == [(event.id, f"cam/{after}", True)]


def test_what_is_added_to_a_file_of_fixed_size_is_read():
    for seconds in (6, 8):
        path = clip(CAM / "hiv00000.ts", "walk walk", stop=seconds)
        os.truncate(path, 20_000_000)
        assert [source.frames for source in scan().sources] == [10 * seconds]


def test_a_file_that_was_unreadable_under_a_temporary_name_is_forgotten():
    clip(CAM / "1.mp4", ONE_ODD), (CAM / "2.mp4.tmp").write_text("no index yet")
    assert not scan().conclusive
    (CAM / "2.mp4.tmp").unlink(), clip(CAM / "2.mp4", "walk", seed=1)
    assert scan().conclusive


def test_a_burst_that_lost_a_picture_is_not_scanned_again(read):
    CAM.mkdir()
    for minute in range(2):
        for second in range(3):
            cv2.imwrite(
                f"cam/20260901_08{minute:02}{second:02}.jpg", picture("walk", 15 + 10 * second, minute)
            )
    scan(), read.clear()
    Path("cam/20260901_080000.jpg").unlink()
    assert [source.frames for source in scan().sources] == [3, 3] and read == []
    assert [source.frames for source in scan(overwrite=True).sources] == [2, 3]


@pytest.mark.parametrize("scanned", ["never", "before it grew", "as the copy"])
def test_a_copy_of_an_unfinished_file_counts_once(scanned):
    hourly(CAM, DAY)
    name, script = "cam_20260901_210000.ts", "walk idle idle"
    copy = clip(CAM / "backup" / name, script, stop=8)
    if scanned == "before it grew":
        clip(CAM / name, script, stop=8)
    if scanned != "never":
        scan()
    whole = clip(CAM / name, script)

    def last(**options):
        return [(source.source, source.frames) for source in scan(**options).sources[12:]]

    assert last() == [(str(whole), 180)]
    whole.unlink()
    assert last() == [(str(whole), 180)]
    assert last(overwrite=True) == [(str(copy), 80)]


@pytest.mark.parametrize("name", ["{0:02}.mp4", "cam_20260901_08{1:02}{2:02}.mp4"], ids=["undated", "dated"])
def test_an_incident_that_runs_into_a_late_file_is_made_whole(read, name):
    cuts = [0, 12, 24, 36, 50, 52, 60, 66, 72]
    files = [
        clip(CAM / name.format(start, *divmod(start, 60)), ONE_ODD, start=start, stop=stop)
        for start, stop in pairwise(cuts)
    ]
    whole = scan(out="at-once")
    assert [len(parts) for parts in spans(whole)] == [3]
    files[4].rename("late"), files[-1].rename("last")
    scan(), read.clear()
    Path("late").rename(files[4])
    scan()
    assert read == [path.name for path in files[3:6]]
    Path("last").rename(files[-1])
    result = scan()
    assert [source.source for source in result.sources] == list(map(str, files))
    assert [[part[0] for part in parts] for parts in spans(result)] == [[path.name for path in files[3:6]]]
    assert len(oddwatch.find("run")) == len(oddwatch.find("at-once"))


def test_a_late_clip_that_joins_no_other_is_read_alone_and_judged_in_its_place(read):
    files = hourly(CAM, DAY)
    files[0].rename("late"), scan(online=True, warmup=20), read.clear()
    Path("late").rename(files[0])
    result = scan(online=True, warmup=20)
    assert read == [files[0].name]
    [found], [expected] = result.events, scan(out="at-once", online=True, warmup=20).events
    assert (found.source, found.cue, found.rarity) == (expected.source, expected.cue, expected.rarity)
    clocks = [moment.clock for moment in Run.open("run").moments()]
    assert clocks == sorted(clocks) and clocks[0] == 0


@pytest.mark.parametrize("mishap", ["spelling", "interrupted", "deleted", "damaged store"])
def test_overwrite_keeps_verdicts_ids_and_clips(monkeypatch, mishap):
    files = hourly(CAM, DAY)
    [event] = scan(report=True).events
    mark(event.id, kept=True, note="police ref 4711"), scan()
    if mishap == "interrupted":
        stop_at_the_first_frames(monkeypatch, overwrite=True)
    elif mishap == "deleted":
        files[5].unlink()
    elif mishap == "damaged store":
        os.truncate("run/camera.sqlite", 5000)
    scan(CAM.absolute() if mishap == "spelling" else "cam", overwrite=True, report=True)
    [kept] = listed()
    assert (kept["id"], kept["kept"], kept["note"]) == (event.id, True, "police ref 4711")
    assert Path("run", kept["clip"]).stat().st_size


def test_overwrite_keeps_an_only_clip_though_its_file_goes_while_the_scan_is_stopped(monkeypatch):
    files = hourly(CAM, DAY)
    [event] = scan(report=True).events
    stop_at_the_first_frames(monkeypatch, overwrite=True)
    files[5].unlink()
    assert [(e.id, e.clip) for e in scan(report=True).events] == [(event.id, event.clip)]
    assert Path("run", event.clip).exists()


def test_zones_and_lessons_outlast_overwrite_but_not_into_another_cameras_footage():
    files = hourly(CAM, DAY)
    mark(scan().events[0].id, usual=True)
    with open_run_store("run") as store:
        store.choices.choose(
            zones=[{"name": "sky", "mode": "ignore", "polygon": [(0, 0), (0.1, 0), (0, 0.1)]}]
        )
    files[5].unlink(), hourly(CAM, "odd", day=2)
    scan(overwrite=True)
    assert [event["usual"] for event in listed()] == [True] and Run.open("run").settings.zones

    hourly(Path("other"), DAY, view=2), scan("other", overwrite=True)
    assert [event["usual"] for event in listed()] == [True, False] and not Run.open("run").settings.zones


def test_another_channel_is_not_added_to_a_run():
    files = hourly(CAM, "walk walk", stem="ch01")
    scan()
    for path in files:
        path.unlink()
    hourly(CAM, "walk walk", day=2, stem="ch02")
    with pytest.raises(OddwatchError, match="different camera"):
        scan()


def test_a_scan_is_not_resumed_in_a_file_that_was_replaced(monkeypatch):
    clip(CAM / "rec.mp4", ONE_ODD)
    save = scanner.Scanner.save

    def save_and_stop(self, *key):
        save(self, *key)
        if not key:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(scanner, "CHECKPOINT_FOOTAGE", 20)
        patch.setattr(scanner.Scanner, "save", save_and_stop)
        scan()
    clip(CAM / "rec.mp4", "walk " * 6, seed=1)
    result = scan()
    assert [source.source for source in result.sources] == ["cam/rec.mp4 (replaced)", "cam/rec.mp4"]
    assert result.sources[0].frames < 300 and result.sources[1].frames == 360
    assert not result.conclusive and "has changed" in result.warnings[0].message


def emptiness(**options):
    scan(**options)
    return [row["empty"] for row in csv.DictReader(Path("run/files.csv").read_text("utf-8-sig").splitlines())]


@pytest.mark.parametrize(
    ("clips", "expected"),
    [
        ("sit sit walk idle sit idle", "unknown unknown no yes unknown yes"),
        ("idle idle", "unknown unknown"),
    ],
)
def test_a_clip_is_empty_only_against_a_known_empty_view(clips, expected):
    hourly(CAM, clips)
    said = emptiness()
    # A figure that sits still may also be taken for a subject.
    assert [word == "yes" for word in said] == [word == "yes" for word in expected.split()]


def test_the_view_of_most_days_is_the_empty_one():
    for day, kind in enumerate(["idle", "idle", "sit", "idle", "idle"], 1):
        hourly(CAM, kind, day)
    assert [word == "yes" for word in emptiness()] == [True, True, False, True, True]


def test_someone_who_came_and_stayed_is_not_the_empty_view():
    clip(CAM / "1.mp4", "walk sit"), clip(CAM / "2.mp4", "sit", seed=1), clip(CAM / "3.mp4", "sit", seed=2)
    assert "yes" not in emptiness()


def test_what_was_skipped_is_not_known_to_be_empty():
    clip(CAM / "1.mp4", "walk"), clip(CAM / "2.mp4", "idle " * 4, seed=1)
    assert emptiness() == ["no", "yes"]
    assert emptiness(quick=True, overwrite=True) == ["no", "unknown"] and Run.open("run").sources[1].skipped


def test_unrelated_photographs_are_neither_a_film_nor_empty():
    CAM.mkdir()
    for number in range(30):
        cv2.imwrite(f"cam/IMG_{number:04}.jpg", picture("idle", 0, view=number))
    assert emptiness() == ["unknown"] * 30
    assert len(Run.open("run").sources) == 30 and not Run.open("run").conclusive


def test_what_is_usual_by_day_is_still_an_event_at_night():
    for day in range(1, 4):
        hourly(CAM, DAY if day == 1 else "walk " * 12, day)
    clip(CAM / "cam_20260903_030000.mp4", "odd", seed=1), clip(CAM / "cam_20260903_183000.mp4", "odd", seed=2)
    mark(next(event.id for event in scan().events if "0901_13" in event.source), usual=True)
    scan()
    assert [event["source"] for event in listed() if not event["usual"]] == ["cam/cam_20260903_030000.mp4"]


def test_a_rule_with_a_place_of_its_own_reaches_outside_the_watched_zones():
    hourly(CAM, "walk walk walk walk walk")
    top, path = ([(0, y), (1, y), (1, y + 0.5), (0, y + 0.5)] for y in (0, 0.5))
    zones, rules = [{"name": "top", "polygon": top}], [{"action": "report", "polygon": path}]
    assert [event.cue for event in scan(zones=zones, rules=rules).events] == ["rule"] * 5
    assert scan(zones=zones, rules=[{"action": "report"}]).events == []
    ignored = scan(zones=[{"name": "street", "mode": "ignore", "polygon": path}], rules=rules)
    assert ignored.events == [] and "reports nothing" in ignored.warnings[-1].message

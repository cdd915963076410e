"""What a scan finds and writes."""

import csv
import json
import math
import os
import struct
import subprocess
import sys
import zlib
from datetime import datetime
from pathlib import Path

import cv2
import numpy as np
import pytest
from support.filming import Form
from support.filming import film as film_as
from support.scans import RUNNERS, film, stage

import oddwatch
from oddwatch.demo.stage import Stage, crossing
from oddwatch.model.cues.base import Cue
from oddwatch.objects import FoundObject
from oddwatch.pipeline.scan import models
from oddwatch.pipeline.scan.sources import date
from oddwatch.runs import Run, RunSource
from oddwatch.runs.judging import refresh
from oddwatch.video.reading import Reader


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def finds_runners(events):
    return all(any(e.start < start + 2.6 and e.end > start for e in events) for start in RUNNERS)


def test_the_files_follow_the_contract():
    film(Path("yard.mp4"))
    oddwatch.scan("yard.mp4", "run")

    stored = json.loads(Path("run/events.json").read_text())
    assert (stored["format"], stored["warnings"], stored["settings"]["warmup"]) == (1, [], 10)
    assert [(s["source"], s["frames"], s["size"]) for s in stored["sources"]] == [
        ("yard.mp4", 500, [256, 144])
    ]
    assert [event["id"] for event in stored["events"]] == list(range(1, len(stored["events"]) + 1))
    for event in stored["events"]:
        assert event["source"] == "yard.mp4" and event["reason"] and len(event["box"]) == 4
        assert (event["first_frame"], event["last_frame"]) == (
            round(event["start"] * 10),
            round(event["end"] * 10),
        )
        assert Path("run", event["clip"]).is_file()
    assert Path("run/report.html").is_file()
    rows = list(csv.DictReader(Path("run/scores.csv").read_text().splitlines()))
    assert list(rows[0]) == ["source", "frame", "time", "score"]
    assert [int(row["frame"]) for row in rows] == list(range(0, 500, 2))
    assert finds_runners(Run.open("run").events)


def test_without_a_folder_nothing_is_left_behind(tmp_path, monkeypatch):
    film(Path("yard.mp4"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    result = oddwatch.scan("yard.mp4")
    assert finds_runners(result.events) and result.conclusive
    assert result.scores["yard.mp4"].score.max() == pytest.approx(
        max(e.score for e in result.events), abs=1e-2
    )
    assert list(tmp_path.iterdir()) == [tmp_path / "yard.mp4"]


@pytest.mark.parametrize("method", ["default", "paper"])
def test_an_online_scan_equals_pushing_the_frames_one_by_one(method):
    path = film(Path("yard.mp4"))
    # A scan takes its background from the first 20 s. So does a live detector, if its warm-up is as long.
    warmup = 20 if method == "default" else 12
    settings = oddwatch.Settings(method=method, warmup=warmup, sensitivity=8, online=True)
    detector = oddwatch.Detector(settings)
    with Reader(path) as reader:
        updates = [
            detector.cut("yard.mp4"),
            *(detector.push(f, f.time) for f in reader.read()),
            detector.flush(),
        ]

    result = oddwatch.scan(path, settings=settings)
    pushed = sorted((event for update in updates for event in update.ended), key=lambda event: event.id)
    assert [event.parts for event in result.events] == [event.parts for event in pushed] != []
    scores = [moment.score for update in updates for moment in update.moments]
    assert result.scores["yard.mp4"].score == pytest.approx(scores, rel=1e-5)


def test_a_stored_run_gives_the_events_of_another_sensitivity():
    film(Path("yard.mp4"))
    oddwatch.scan("yard.mp4", "run", report=False)
    stored, fresh = Run.open("run").events_at(sensitivity=9), oddwatch.scan("yard.mp4", sensitivity=9).events
    assert sorted(repr(e.parts) for e in stored) == sorted(repr(e.parts) for e in fresh) != []


def test_an_event_across_two_files_is_one_incident():
    halves = [film(Path("1.mp4"), 0, 39.3), film(Path("2.mp4"), 39.3, 10)]
    events = oddwatch.scan(halves, start_time="2024-05-01 08:00").events
    (spanning,) = [event for event in events if len(event.parts) == 2]
    assert [part.source for part in spanning.parts] == ["1.mp4", "2.mp4"]
    assert "2024-05-01T08:00:37" < spanning.time_of_day < "2024-05-01T08:00:39.3"


def test_the_warm_up_is_capped_and_opens_no_more_files_than_it_needs():
    probes = models.probes([RunSource("", str(film(Path("yard.mp4"))))] * 40, None)
    assert (models.warmup_for(probes), len(list(probes))) == (300, 10)


def test_a_stream_that_declares_no_length_gets_the_same_warm_up():
    film_as(Path("yard.h264"), lambda time, size: stage(size).draw(0), 3, Form("h264", fps=10))
    oddwatch.scan("yard.h264", "run", report=False, method="paper")
    assert Run.open("run").settings.warmup == pytest.approx(0.6, abs=0.15)


@pytest.mark.parametrize("seconds", [0.1, 4])
def test_footage_too_short_to_learn_from_says_so(seconds):
    result = oddwatch.scan(film(Path("short.mp4"), 0, seconds))
    assert [warning.kind for warning in result.warnings] == ["short"] and not result.conclusive
    assert len(result.scores["short.mp4"].frame) == math.ceil(seconds * 5)


def test_a_warm_up_longer_than_the_footage_is_noted_and_still_scored():
    result = oddwatch.scan(film(Path("yard.mp4"), 0, 10), warmup=60, online=True)
    assert [warning.kind for warning in result.warnings] == ["note"]
    assert len(result.scores["yard.mp4"].frame) == 50


def test_frames_too_far_apart_to_compare_are_listed_and_not_counted():
    scene = stage()
    film_as(
        Path("lapse.mkv"), lambda time, size: scene.draw(time), 120, Form("mkv", size=scene.size, fps=1 / 6)
    )
    result = oddwatch.scan("lapse.mkv", "run", report=False)
    assert not result.conclusive and any("--fps" in warning.message for warning in result.warnings)
    assert Run.open("run").seconds < 10


def test_a_picture_that_goes_black_is_listed_and_not_counted():
    scene = stage()
    film_as(Path("a.mp4"), lambda time, size: scene.draw(time) * (time < 6), 40, Form(size=scene.size, fps=5))
    result = oddwatch.scan("a.mp4", "run", report=False)
    (blind,) = [warning for warning in result.warnings if warning.cause]
    assert (blind.cause, blind.kind) == ("blind", "unread") and not result.conclusive
    assert (blind.start, blind.end, Run.open("run").seconds) == pytest.approx((6, 40, 6), abs=1)
    assert "black or covered" in Path("run/files.csv").read_text()


@pytest.mark.parametrize("name", ['a, "b" 100%.mp4', "é [red]ü:.mp4", "two\nlines.mp4", "=1+1.mp4", "-y.mp4"])
def test_a_source_is_a_path_to_programs_and_text_to_spreadsheets(name):
    result = oddwatch.scan(film(Path(name), 0, 4))
    (source,) = result.scores
    assert Path(source) == Path(name) and source == result.sources[0].source
    assert not source.startswith(("=", "-"))


def test_a_name_that_is_not_unicode_is_scanned():
    path = film(Path(os.fsdecode(b"caf\xe9.mp4")))
    assert finds_runners(oddwatch.scan(path, "run").events)
    assert Path(Run.open("run").sources[0].path).samefile(path)


def test_events_carry_the_time_of_day_from_the_user():
    film(Path("1.mp4"), 0, 30), film(Path("2.mp4"), 30, 20)
    last = oddwatch.scan(["1.mp4", "2.mp4"], start_time="2024-05-01 23:59:50", timezone="Asia/Tokyo").events[
        -1
    ]
    since_midnight = datetime.fromisoformat(last.time_of_day) - datetime.fromisoformat(
        "2024-05-02T00:00+09:00"
    )
    assert (last.source, since_midnight.total_seconds()) == ("2.mp4", pytest.approx(20 + last.start))


def test_events_carry_the_time_of_day_from_the_file():
    scene, form = stage(), Form(size=(256, 144), metadata={"creation_time": "2024-05-01T10:00:00Z"})
    film_as(Path("yard.mp4"), lambda time, size: scene.draw(time), 26, form)
    event = oddwatch.scan("yard.mp4", warmup=12).events[0]
    began = datetime.fromisoformat(event.time_of_day).timestamp() - event.start
    assert began == pytest.approx(datetime.fromisoformat("2024-05-01T10:00:00Z").timestamp(), abs=0.01)


def test_a_given_start_keeps_known_gaps_and_guesses_nothing_past_an_unread_file():
    sources = [
        RunSource("", duration=60, frames=frames, own_time=hour and (datetime(2000, 1, 1, hour), "tag"))
        for hour, frames in [(1, 1), (3, 1), (None, 1), (None, 0), (None, 1)]
    ]
    for previous, source in zip([None, *sources], sources, strict=False):
        date(source, previous, datetime(2024, 5, 1, 12))
    times = [s.start_time and s.start_time.strftime("%H:%M") for s in sources]
    assert times == ["12:00", "14:00", "14:01", "14:02", None]


def test_clips_are_taken_in_order_of_the_times_in_their_names_and_a_gap_is_a_gap():
    film(Path("in/a_20240501230000.mp4"), 34, 12), oddwatch.scan("in", "run", report=False)
    film(Path("in/b_20240501080000.mp4"), 0, 34)
    result = oddwatch.scan("in", "run", report=False)
    assert [(s.source[3], s.time_origin) for s in result.sources] == [("b", "file name"), ("a", "file name")]
    assert any(event.time_of_day.startswith("2024-05-01T23:00:0") for event in result.events)
    assert Run.open("run").seconds == pytest.approx(46)


def test_a_start_time_that_no_calendar_holds_is_refused():
    with pytest.raises(oddwatch.OddwatchError, match="start_time: the year"):
        oddwatch.scan(film(Path("a.mp4"), 0, 4), start_time="9999-12-31 23:59:59")


def test_a_mask_too_large_to_decode_is_refused():
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 40000, 40000, 1, 0, 0, 0, 0))
    Path("mask.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b"") + chunk(b"IEND", b""))
    with pytest.raises(oddwatch.OddwatchError, match=r"^mask\.png: "):
        oddwatch.scan(film(Path("a.mp4"), 0, 4), mask="mask.png")


def test_the_table_of_files_tells_empty_clips_from_the_others():
    lawn = Stage([], (256, 144))
    film(Path("card/1.mp4"), 14, 12)
    film_as(Path("card/2.mp4"), lambda time, size: lawn.draw(time), 3, Form(size=lawn.size, fps=10))
    Path("card/3.mp4").write_text("not video")
    oddwatch.scan("card", "run", report=False, start_time="2024-05-01 08:00")
    rows = list(csv.DictReader(Path("run/files.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["file"], row["empty"]) for row in rows] == [
        ("card/1.mp4", "no"),
        ("card/2.mp4", "yes"),
        ("card/3.mp4", "unknown"),
    ]
    assert int(rows[0]["subjects"]) > 0 and float(rows[0]["top_score"]) > float(rows[1]["top_score"])
    assert rows[1]["time"] == "2024-05-01 08:00:12" and rows[2]["problem"]


def test_each_still_has_a_row_of_its_own():
    scene = Stage([crossing(3, 3)], (256, 144))
    film_as(
        Path("stills"), lambda time, size: scene.draw(time), 9, Form("images-png", size=scene.size, fps=4)
    )
    oddwatch.scan("stills", "run", report=False, fps=4)
    rows = list(csv.DictReader(Path("run/files.csv").read_text("utf-8-sig").splitlines()))
    assert [row["file"] for row in rows] == [f"stills/frame{n}.png" for n in range(1, 37)]
    assert [rows[n]["empty"] for n in (2, 18, 35)] == ["yes", "no", "yes"]


def test_a_burst_of_stills_is_empty_or_not_as_a_whole():
    scene = Stage([crossing(0, 12)], (256, 144))
    Path("card").mkdir()
    for minute, times in enumerate([(20, 21, 22), (3, 4, 5), (20, 21, 22), (20,)]):
        for second, time in enumerate(times):
            cv2.imwrite(f"card/20240501_08{minute:02}{second:02}.jpg", scene.draw(time))
    oddwatch.scan("card", "run", report=False)
    rows = list(csv.DictReader(Path("run/files.csv").read_text("utf-8-sig").splitlines()))
    assert [row["empty"] for row in rows] == ["yes"] * 3 + ["no"] * 3 + ["yes"] * 3 + ["unknown"]
    assert rows[4]["time"] == "2024-05-01 08:01:01"


def test_subjects_are_named_once_by_a_detector_of_the_users():
    looks = []

    def people(crop):
        looks.append(crop)
        return [FoundObject("person", 0.99, (64, 64, 128, 128))]

    events = oddwatch.scan(film(Path("yard.mp4")), "run", object_detector=people, report=False).events
    assert "person" in {event.label for event in events} and "person" in Path("run/files.csv").read_text()
    looks.clear()
    assert (
        oddwatch.scan("yard.mp4", "run", object_detector=people, report=False).events == events and not looks
    )


class Anyone(Cue):
    name, reason = "anyone", "someone is there"

    def __init__(self, oddness):
        self.oddness = oddness

    def score(self, tracks, context):
        return np.full(len(tracks.points), self.oddness)


class Brightness:
    name, reason, crops = "bright", "brighter than usual", 0

    def extract(self, crop):
        self.crops += 1
        return [crop.mean() / 255]


def test_the_users_cues_and_extractors_reach_the_detector_and_outlast_a_retune():
    extractor, options = Brightness(), {"out": "run", "report": False}
    footage = film(Path("yard.mp4"), 0, 12)
    for oddness in (0.0, 3.0):
        events = oddwatch.scan(footage, cues=[Anyone(oddness)], extractors=[extractor], **options).events
        assert any(event.cue == "anyone" for event in events) == bool(oddness)
    assert extractor.crops > 10
    with Run.open("run").open_store() as store:
        store.choices.choose(zones=[{"name": "all", "polygon": [(0, 0), (1, 0), (1, 1), (0, 1)]}])
        refresh(store, rescore=True)
    assert [event.id for event in Run.open("run").events] == [event.id for event in events]
    with pytest.raises(oddwatch.OddwatchError, match="different extractors"):
        oddwatch.scan(footage, **options)


def test_an_ignored_zone_hides_its_events():
    path = {"name": "path", "mode": "ignore", "polygon": [(0, 0), (1, 0), (1, 0.9), (0, 0.9)]}
    assert oddwatch.scan(film(Path("yard.mp4")), zones=[path]).events == []


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_scan_works_in_a_process_forked_after_opencv_made_its_threads():
    program = """
import multiprocessing, cv2, numpy, oddwatch
cv2.setNumThreads(4)
cv2.resize(numpy.zeros((2000, 2000), numpy.uint8), (3000, 3000))
child = multiprocessing.get_context("fork").Process(target=oddwatch.scan, args=("yard.mp4", "run"))
child.start()
child.join()
"""
    film(Path("yard.mp4"))
    subprocess.run([sys.executable, "-c", program], check=True, timeout=120)
    assert finds_runners(Run.open("run").events) and Path("run/report.html").exists()

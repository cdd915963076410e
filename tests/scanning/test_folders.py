"""A scan never destroys what is in its folder, and never passes off old results as new."""

import json
import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from support.scans import contents, film, results, run_command

import oddwatch
from oddwatch import OddwatchError
from oddwatch.pipeline.scan.feed import Feed
from oddwatch.runs import Run
from oddwatch.runs.footage import absence
from oddwatch.store.folders import open_run_store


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
    return oddwatch.scan(inputs, out, **{"warmup": 6, "report": False} | options)


def first_file():
    return film(Path("cam/1.mp4"), 0, 26)


def the_runner(events):
    return max((event for event in events if event.end > 22), key=lambda event: event.score)


def refused(match, *arguments, **options):
    before = contents(Path())
    with pytest.raises(OddwatchError, match=match):
        scan(*arguments, **options)
    assert contents(Path()) == before


def test_the_same_command_on_a_finished_run_changes_nothing(read):
    first_file()
    found = scan().events
    before = results(Path("run"))
    assert scan().events == found != []
    assert results(Path("run")) == before and read == ["1.mp4"]


@pytest.mark.parametrize(
    ("first", "change"), [({}, {"fps": 5}), ({}, {"method": "paper"}), ({"method": "paper"}, {"warmup": 7})]
)
def test_settings_that_need_the_footage_again_are_refused_by_name(first, change):
    first_file(), scan(**first)
    refused(f"holds another run.*different {next(iter(change))}.*--overwrite", **first | change)


@pytest.mark.parametrize(
    "change",
    [
        {"sensitivity": 8},
        {"threshold": 1.5},
        {"online": True, "warmup": 4},
        {"start_time": "2024-05-01 03:00"},
        {"zones": [{"name": "left", "polygon": [(0, 0), (0.5, 0), (0.5, 1), (0, 1)]}]},
    ],
    ids=lambda change: next(iter(change)),
)
def test_other_settings_decode_nothing_and_equal_a_fresh_scan(read, change):
    first_file(), scan(), scan(**change)
    assert read == ["1.mp4"]
    scan(out="fresh", **change)
    assert results(Path("run"), ids=False) == results(Path("fresh"), ids=False)


def test_a_choice_made_later_outlasts_the_same_scan():
    first_file(), scan(sensitivity=6)
    assert run_command("report", "run", "--threshold", 1000, "--max-clips", 0).returncode == 0
    film(Path("cam/2.mp4"), 26, 4)
    run = scan(sensitivity=6)
    assert (run.threshold, run.events) == (1000, []) and "threshold 1000" in run.warnings[-1].message
    assert scan(sensitivity=5).events


def test_verdicts_and_ids_outlast_new_footage_and_starting_again():
    first_file()
    runner = the_runner(scan().events)
    with open_run_store("run") as store:
        store.events.change(runner.id, kept=True, note="=who?")
    film(Path("cam/2.mp4"), 26, 4)
    for options in ({"threshold": 1000}, {"overwrite": True}):
        scan(**options)
        events = json.loads(Path("run/events.json").read_text())["events"]
        assert [(e["id"], e["note"]) for e in events if e["kept"]] == [(runner.id, "=who?")]
        assert sum(e["start"] <= runner.peak_time <= e["end"] for e in events) == 1


def test_the_ids_of_other_footage_are_not_used_again():
    first_file()
    used = [event.id for event in scan().events]
    film(Path("cam/1.mp4"), 16, 26)
    assert min(event.id for event in scan(overwrite=True).events) > max(used)


def test_an_export_that_the_user_edited_is_kept():
    first_file(), scan()
    edited = Path("run/scores.csv").read_text().replace("\n", ",mine\n")
    Path("run/scores.csv").write_text(edited)
    scan()
    assert Path("run/scores.csv").read_text() == edited
    film(Path("cam/2.mp4"), 26, 4), scan(), scan(out="fresh")
    assert Path("run/scores-kept-1.csv").read_text() == edited
    assert Path("run/scores.csv").read_text() == Path("fresh/scores.csv").read_text()


def test_a_report_of_other_events_does_not_stay():
    first_file(), scan(report=True), scan()
    assert Path("run/report.html").exists()
    scan(threshold=1000)
    assert not Path("run/report.html").exists()


def test_lost_exports_are_written_again():
    first_file(), scan()
    before = results(Path("run"))
    Path("run/scores.csv").unlink(), Path("run/events.json").unlink()
    scan()
    assert results(Path("run")) == before


@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_short_first_scan_does_not_fix_the_warm_up(method):
    options = {"method": method, "warmup": None, "online": True}
    film(Path("cam/1.mp4"), 0, 10)
    assert not scan(**options).conclusive
    film(Path("cam/2.mp4"), 10, 20)
    assert scan(**options).conclusive and Run.open("run").settings.warmup == 6
    scan(out="at-once", **options)
    assert results(Path("run"), ids=False) == results(Path("at-once"), ids=False)


def test_named_files_may_be_added_to():
    files = [first_file(), film(Path("cam/2.mp4"), 26, 4)]
    scan(files[:1])
    assert len(scan(files).sources) == 2
    refused("different inputs", files[:1])


def test_other_inputs_are_refused():
    first_file(), scan()
    refused("different inputs", film(Path("other.mp4"), 0, 4))


def test_a_named_file_may_grow_but_not_hold_other_footage():
    scan(first_file())
    assert [source.frames for source in scan(film(Path("cam/1.mp4"))).sources] == [500]
    refused("different inputs", film(Path("cam/1.mp4"), 16, 26))


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_folder_of_other_files_is_refused(overwrite):
    first_file()
    film(Path("run/clips/holiday.mp4"), 0, 4)
    refused("holds other files", overwrite=overwrite)
    refused("is a file", out="cam/1.mp4", overwrite=overwrite)


def test_overwrite_replaces_the_run_and_keeps_the_users_files():
    first_file()
    clip = Path("run", scan(report=True).events[0].clip)
    mine = [Path("run/labels.csv"), Path("run/clips/mine.mp4")]
    for path in mine:
        path.write_text("mine")
    refused("lies in the run that would be replaced", clip, overwrite=True)
    refused("missing.mp4", "missing.mp4", overwrite=True)

    other = film(Path("other.mp4"), 0, 10)
    scan(other, overwrite=True), scan(other, "fresh")
    assert results(Path("run"), ids=False) == results(Path("fresh"), ids=False)
    assert not clip.exists() and not Path("run/report.html").exists()
    assert [path.read_text() for path in mine] == ["mine", "mine"]


@pytest.mark.parametrize("size", [0, 30, 50_000])
def test_a_damaged_store_is_refused_and_costs_no_clip(size):
    first_file(), scan(report=True)
    os.truncate("run/camera.sqlite", size)
    refused("camera.sqlite: damaged.*--overwrite")
    before = contents(Path("run"))
    done = run_command("report", "run")
    assert (
        done.returncode == 1 and "camera.sqlite: damaged" in done.stderr and contents(Path("run")) == before
    )
    assert scan(overwrite=True).events


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE state SET value = x'00' WHERE key LIKE '%.detector'",
        "UPDATE state SET value = '{' WHERE key != 'revision'",
        "UPDATE events SET event = '{'",
    ],
)
def test_overwrite_replaces_a_run_whose_stored_values_cannot_be_read(damage):
    first_file(), scan()
    with open_run_store("run") as store:
        store.run(damage)
    film(Path("cam/2.mp4"), 26, 4)
    with pytest.raises(OddwatchError, match=r"camera\.sqlite"):
        scan()
    assert scan(overwrite=True).events


def test_new_files_in_a_folder_are_added_as_if_they_had_been_there(read):
    film(Path("cam/1.mp4"), 14, 9.3), scan()
    film(Path("cam/2.mp4"), 23.3, 18), scan()
    assert read == ["1.mp4", "2.mp4"]
    scan(out="at-once")
    assert results(Path("run"), ids=False) == results(Path("at-once"), ids=False)


def test_the_last_file_of_a_folder_may_still_have_been_recording(read):
    first_file(), film(Path("cam/2.mp4"), 26, 4), scan()
    film(Path("cam/2.mp4"), 26, 16), scan()
    assert read == ["1.mp4", "2.mp4", "2.mp4"]
    scan(out="at-once")
    assert results(Path("run"), ids=False) == results(Path("at-once"), ids=False)


def test_a_file_that_could_not_be_read_is_tried_again():
    first_file()
    Path("cam/2.mp4").write_text("still being copied")
    assert [warning.source for warning in scan().warnings] == ["cam/2.mp4"]
    assert [warning.source for warning in scan().warnings] == ["cam/2.mp4"]
    film(Path("cam/2.mp4"), 26, 4)
    result = scan()
    assert result.warnings == [] and len(result.sources) == 2


def test_results_outlive_footage_that_the_recorder_deleted():
    old = first_file()
    runner = the_runner(scan().events)
    old.unlink(), film(Path("cam/2.mp4"), 0, 4)
    assert (runner.id, "cam/1.mp4") in [(event.id, event.source) for event in scan().events]


def test_a_mask_still_hides_events_when_its_file_has_gone():
    first_file()
    mask = np.zeros((20, 20), np.uint8)
    mask[0] = 255
    cv2.imwrite("mask.png", mask)
    assert scan().events and not scan(mask="mask.png").events
    Path("mask.png").unlink()
    assert Run.open("run").events_at(sensitivity=8) == []


def test_clips_outlive_footage_that_was_rotated_away_or_replaced():
    files = [film(Path(f"cam/{n}.mp4"), 4 * n - 4, 4) for n in range(1, 10)]
    clips = {Path("run", event.clip) for event in scan(report=True).events}
    before = {clip: clip.read_bytes() for clip in clips}
    for path in files[:7]:
        path.unlink()
    film(Path("cam/10.mp4"), 0, 4), scan(report=True)
    assert {clip: clip.read_bytes() for clip in clips} == before != {}

    source = Run.open("run").sources[7]
    assert absence(source) is None
    files[7].write_bytes(files[8].read_bytes().ljust(source.bytes)[: source.bytes])
    assert "changed" in absence(source) and "no longer" in absence(Run.open("run").sources[1])


def test_the_clips_of_runs_inside_the_input_are_not_footage():
    first_file()
    scan(out="cam/run", report=True)
    for out in ("cam/run", "cam/second"):
        result = scan(out=out)
        assert [source.source for source in result.sources] == ["cam/1.mp4"] and result.conclusive

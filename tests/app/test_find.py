import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import porch as script
from support.porch import CATS, CLIPS, CRATE, FIRST_LOOK, NIGHT_VISIT, SECOND_LOOK, THEFT, WINDOW, write_porch
from support.sites import command

from oddwatch import find
from oddwatch.app.search.paths import pass_through
from oddwatch.errors import OddwatchError
from oddwatch.store.folders import open_run_store


def clips(matches):
    return [next(clip for clip in CLIPS if clip.name == Path(match.source).name) for match in matches]


def test_every_visit_is_listed_once_in_order_with_no_footage_at_hand(porch, footage):
    footage.rename(footage.with_name("elsewhere"))
    found = find(porch)
    assert clips(found) == CLIPS
    assert [match.event for match in found if match.event] == [1, 2, 3]


def test_who_passed_through_here(porch):
    assert clips(find(porch, area=WINDOW)) == [FIRST_LOOK, SECOND_LOOK]
    assert clips(find(porch, area=CRATE)) == [THEFT]
    assert find(porch, area=(0, 0, 0.1, 0.1)) == []


def test_on_the_ground_it_takes_feet_and_on_a_wall_those_who_reach_it():
    in_front, by_wall, reflection = (0.4, 0.36, 0.1, 0.55), (0.4, 0.2, 0.1, 0.4), (0.44, 0.1, 0.02, 0.04)
    boxes, starts = np.array([in_front, by_wall, reflection]), np.arange(3)
    assert pass_through(boxes, starts, (0.35, 0.5, 0.2, 0.15)).tolist() == [False, True, False]
    assert pass_through(boxes, starts, (0.35, 0.05, 0.2, 0.33)).tolist() == [False, True, True]


def test_a_subject_passes_between_two_points_of_its_track_but_not_between_two_tracks():
    boxes, area = np.array([(0.1, 0.4, 0.05, 0.2), (0.8, 0.4, 0.05, 0.2)]), (0.45, 0.4, 0.05, 0.2)
    assert pass_through(boxes, np.array([0]), area).tolist() == [True]
    assert pass_through(boxes, np.array([0, 1]), area).tolist() == [False, False]


def test_a_change_is_put_down_to_its_visit_or_to_the_gap_between_two_clips(porch):
    (taken,) = find(porch, area=CRATE, changed=True)
    assert (clips([taken]), taken.visit, taken.time_of_day[:19]) == ([THEFT], 7, "2026-09-08T15:00:01")
    (left,) = find(porch, area=script.PARCEL, changed=True)
    assert (clips([left]), left.visit, left.start) == ([script.DELIVERED], None, 0)
    assert "2026-09-10 02:00:05" in left.reason
    assert find(porch, area=WINDOW, changed=True) == []
    assert find(porch, area=CRATE, changed=True, start="2026-09-09") == []
    assert find(porch, area=CRATE, changed=True, label="cat") == []


def test_what_is_left_as_the_footage_ends_is_a_change_before_the_scene_shows_it(footage, tmp_path):
    porch = write_porch(tmp_path / "porch", footage, CLIPS[:2])
    with open_run_store(porch) as store:
        event = store.events.get(1).event
        store.events.save(replace(event, cue="left"))
    area = tuple(np.divide(event.box, script.SIZE * 2))
    assert [match.event for match in find(porch, area=area, changed=True)] == [1]
    with open_run_store(write_porch(porch, footage, CLIPS[2:4])) as store:
        store.events.save(replace(event, cue="left"))
    assert find(porch, area=area, changed=True) == []


def test_the_like_of_one_walk_to_the_window_is_the_other(porch):
    found = clips(find(porch, like=1))
    assert (found[0], len(found), FIRST_LOOK in found) == (SECOND_LOOK, len(CLIPS) - 1, False)
    assert clips(find(porch, like="v3", limit=1)) == [CATS[1]]


def test_without_subjects_the_events_answer(porch):
    with open_run_store(porch) as store:
        store.run("DELETE FROM subjects")
    assert clips(find(porch, area=WINDOW)) == [FIRST_LOOK, SECOND_LOOK]
    assert clips(find(porch, like=1)) == [SECOND_LOOK, NIGHT_VISIT]


def test_by_time_label_reason_and_zone(porch):
    assert clips(find(porch, start="2026-09-08T03:00", end="2026-09-08 04:00")) == [NIGHT_VISIT]
    assert clips(find(porch, start="2026-09-07", end="2026-09-07")) == CLIPS[:3]
    assert clips(find(porch, label="Cats")) == clips(find(porch, label="animal")) == CATS
    assert clips(find(porch, reason="direction")) == [NIGHT_VISIT]
    with open_run_store(porch) as store:
        store.choices.choose(zones=[{"name": "lawn", "polygon": [(0, 0.8), (1, 0.8), (1, 1), (0, 1)]}])
    assert clips(find(porch, zone="lawn")) == [THEFT]


def test_a_time_with_no_offset_is_read_on_the_cameras_clock(footage, tmp_path):
    porch = write_porch(tmp_path / "india", footage, timezone="Asia/Kolkata")
    assert clips(find(porch, start="2026-09-08T03:30", end="2026-09-08T03:40")) == [NIGHT_VISIT]
    assert clips(find(porch, start="2026-09-07T22:00Z", end="2026-09-07T22:10Z")) == [NIGHT_VISIT]


def test_an_archive_is_asked_as_a_whole_or_by_camera(archive):
    assert {match.camera for match in find(archive, area=WINDOW)} == {"前门", "side gate"}
    assert clips(find(archive, area=WINDOW, camera="side gate")) == [SECOND_LOOK]
    with pytest.raises(OddwatchError, match="several cameras have an event 1"):
        find(archive, like=1)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--area", "10,20,30,40"], "from 0 to 1"),
        (["--area", "0.1,0.2,0.3"], "not four numbers"),
        (["--area", "nan,0,1,1"], "not inside"),
        (["--changed"], "give an area"),
        (["--like", "99"], "no event 99"),
        (["--like", "v99"], "no visit v99"),
        (["--like", "first"], "neither"),
        (["--from", "01/02/2026"], "ISO 8601"),
        (["--to", "9999-12-31"], "ISO 8601"),
        (["--from", "2026-09-09", "--to", "2026-09-07"], "ends before"),
        (["--zone", "drive"], "no zone drive"),
        (["--camera", "shed"], "no camera shed"),
        (["--limit", "0"], "1 or more"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused(porch, options, words):
    with pytest.raises(OddwatchError, match=words):
        command("find", porch, *options)


def test_footage_that_tells_no_time_does_not_answer_nothing(run):
    with pytest.raises(OddwatchError, match="does not tell its time"):
        find(run, start="2026-01-01")


def test_the_command_prints_a_table_or_json_and_needs_no_extra(porch):
    assert (
        "v7  2026-09-08 15:00:01  20260908150000.mp4"
        in command("find", porch, "--area", "0.2 0.78 0.1 0.16").stdout
    )
    program = (
        "import sys; sys.modules.update(fastapi=None, numba=None); from oddwatch.cli import main; main()"
    )
    options = ["--area", ",".join(map(str, CRATE)), "--changed", "--json"]
    (match,) = json.loads(subprocess.check_output([sys.executable, "-c", program, "find", porch, *options]))[
        "matches"
    ]
    assert match.items() >= {"start": 1, "end": 5, "box": [64, 140, 32, 29], "label": "person"}.items()
    assert match["source"].endswith(THEFT.name)


@pytest.mark.parametrize("before", [[], ["find"], ["demo"], ["serve", "x"]])
def test_an_address_that_is_not_understood_is_not_echoed_with_its_password(before):
    done = subprocess.run(
        [sys.executable, "-m", "oddwatch", *before, "rtsp://admin:hunter2@camera.invalid/1"],
        capture_output=True,
        text=True,
    )
    assert done.returncode in (1, 2)
    assert "rtsp:" in done.stderr
    assert "hunter2" not in done.stdout + done.stderr

"""`oddwatch watch` on a file, as the simplest camera."""

import shutil
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import av
import pytest
from support.cameras import ENTRY, LAP, ODD, film_laps
from support.clips import DAY, clip, hourly
from support.watching import ODDWATCH, Watch, write_config

import oddwatch
from oddwatch.addresses import DEFAULT_PORT
from oddwatch.app.calendar import calendar
from oddwatch.app.cameras import opened
from oddwatch.pipeline.loop import CameraLoop
from oddwatch.pipeline.watch.inputs import Recordings
from oddwatch.store.folders import open_live_store


def refusal(*arguments):
    done = subprocess.run([ODDWATCH, "watch", *arguments], capture_output=True, text=True, timeout=240)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    return done.stderr


def test_a_file_plays_at_its_own_pace_with_the_default_port_taken(tmp_path, out):
    path = film_laps(tmp_path / "yard.mp4", [[], ODD["runner"]])
    with ExitStack() as stack:
        with suppress(OSError):  # then something else holds it, which does as well
            stack.enter_context(socket.create_server(("127.0.0.1", DEFAULT_PORT)))
        began = time.monotonic()
        watch = stack.enter_context(Watch(path, out, port=None))
        assert "another oddwatch command" in refusal(path, "--out", out)
        assert watch.process.wait(240) == 0
    assert time.monotonic() - began > 2 * LAP
    start, end = watch.lines()
    assert (start["type"], end["type"], start["id"]) == ("start", "end", end["id"])
    assert LAP + ENTRY <= end["start"] < end["end"] <= LAP + ENTRY + 4
    assert start["link"] == f"{watch.url}/#camera=camera&event={start['id']}"
    assert end["first_frame"] == round(end["start"] * 10)
    assert (out / end["snapshot"]).read_bytes().startswith(b"\xff\xd8")
    with av.open(out / end["clip"]) as clip:
        assert clip.duration / 1e6 == pytest.approx(5 + end["end"] - end["start"] + 2, abs=0.5)


def test_a_file_that_breaks_off_is_not_reported_as_all_quiet(tmp_path, out, laps):
    whole = film_laps(tmp_path / "whole.mkv", [[], []]).read_bytes()
    (tmp_path / "cut.mkv").write_bytes(whole[: len(whole) // 8])
    with Watch(tmp_path / "cut.mkv", out) as watch:
        assert watch.process.wait(240) == 3
    assert "breaks off" in watch.log


def test_a_damaged_model_is_reported_and_not_overwritten(out, laps):
    (out / "models/camera.model").write_bytes(b"oddwatch-model 1 damaged\n")
    with Watch(laps["usual"], out) as watch:
        assert watch.process.wait(240) == 3
    assert "the model is damaged" in watch.log
    assert (out / "models/camera.model").read_bytes() == b"oddwatch-model 1 damaged\n"


def test_what_cannot_be_watched_is_refused_in_one_line(tmp_path, laps):
    out, notes = ("--out", tmp_path / "out"), tmp_path / "notes.mp4"
    notes.write_text("not a video")
    assert "notes.mp4" in refusal(notes, *out)
    assert "Zq7" not in refusal(laps["usual"], "rtsp://user:Zq7@127.0.0.1/live", *out)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in refusal(laps["usual"], "--port", str(taken.getsockname()[1]), *out)


def dated_folder(folder, laps, order, first=datetime(2026, 5, 4, 12)):
    """Clips an hour apart, as a triggered camera writes them."""
    folder.mkdir()
    for hour, name in enumerate(order):
        shutil.copy(laps[name], folder / f"cam_{first + timedelta(hours=hour):%Y%m%d_%H%M%S}.mp4")
    return folder


def test_recordings_play_at_their_own_times_and_alert_as_an_online_scan_finds(tmp_path, laps, receiver):
    folder = dated_folder(tmp_path / "clips", laps, ["usual"] * 8 + ["runner", "usual"])
    config = write_config(
        tmp_path / "cameras.toml", {"yard": folder}, f'[alerts]\nwebhook = "{receiver.url()}"'
    )
    with Watch(config, tmp_path / "new", "--warmup", "50") as watch:
        assert watch.process.wait(240) == 0
    expected = oddwatch.scan(folder, warmup=50, online=True).events
    ends = [alert for alert in receiver.taken if alert["type"] == "end"]
    assert [(e["start"], e["end"], e["cue"]) for e in ends] == [(e.start, e.end, e.cue) for e in expected]
    assert any(end["time_of_day"].startswith("2026-05-04T20:00:0") for end in ends)
    assert all((tmp_path / "new" / end[name]).stat().st_size for end in ends for name in ("clip", "snapshot"))


def test_a_new_camera_learns_from_its_recordings_and_needs_no_warm_up(tmp_path, laps):
    folder = dated_folder(tmp_path / "old", laps, ["usual"] * 8)
    with Watch(laps["runner"], tmp_path / "new", "--learn-from", folder, "--warmup", "50") as watch:
        assert watch.process.wait(240) == 0
    assert "learned from 1 minutes" in watch.log
    assert any(line["alerted"] and line["box"][1] > 120 for line in watch.lines("end"))
    assert [path.name for path in (tmp_path / "new/models").iterdir()] == ["camera.model"]
    assert "nowhere" in refusal(
        laps["usual"], "--out", tmp_path / "other", "--learn-from", tmp_path / "nowhere"
    )


def test_old_recordings_are_one_camera_on_its_own_clock_and_are_played_once_and_kept(tmp_path):
    folder = tmp_path / "clips"
    hourly(folder, DAY, stem="daily")
    for day in (1, 2):  # 44 days on, with the camera turned
        clip(folder / f"fall_2026101{4 + day}_010000Z.mp4", "walk", day, view=2)
    for options, lines in ((["--timezone", "Asia/Tokyo"], 1), ([], 0)):
        with Watch(folder, tmp_path / "new", "--warmup", "25", *options) as watch:
            assert watch.process.wait(240) == 0
        assert sum(line["cue"] == "place" for line in watch.lines("end")) == lines
        [event] = oddwatch.find(tmp_path / "new", reason="place")
        assert event.time_of_day.startswith("2026-09-01T13:00:0") and event.time_of_day.endswith("+09:00")
        assert oddwatch.find(tmp_path / "new", start="2026-10-15T10:00", end="2026-10-15T10:01")
        assert len(oddwatch.find(tmp_path / "new", end="2026-09-01")) == 12


def test_only_the_new_part_of_a_recording_that_has_grown_is_played(tmp_path):
    folder, data, script = tmp_path / "clips", tmp_path / "new", "odd idle idle walk"
    hourly(folder, "walk " * 12)
    for stop, visits in ((15, [2]), (24, [2, 20]), (24, [2, 20])):
        clip(folder / "cam_20260902_130000.ts", script, stop=stop)
        with Watch(folder, data, "--warmup", "25") as watch:
            assert watch.process.wait(240) == 0
        found = oddwatch.find(data, start="2026-09-02")
        assert [match.start for match in found] == pytest.approx(visits, abs=1)
        with opened(data) as cameras:
            assert sum(calendar(cameras)["2026-09-02"]["watched"]) == pytest.approx(stop, abs=1)


def test_a_recording_goes_on_where_it_was_stopped(tmp_path):
    clip(tmp_path / "clips/cam_20260902_130000.mp4", "walk")
    played = []
    with open_live_store(tmp_path / "new", "yard") as store:
        for last in (25, 40, None, None):
            stopping, loop = threading.Event(), CameraLoop(store, oddwatch.Detector())

            def push(frame, loop=loop, last=last, stopping=stopping):
                played.append(frame.number)
                loop.reach(frame.time, frame.number)
                if frame.number == last:
                    stopping.set()

            analysis = Mock(loop=loop, push=push, open=lambda source, _, loop=loop: loop.open(source))
            Recordings(tmp_path / "clips", UTC, stopping).play(analysis)
            loop.commit()
    assert played == list(range(60))

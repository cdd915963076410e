"""Runs and batches that 0.1.0 saved open whole, and take new footage."""

import csv
import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from support.samples import OPTIONS, SAMPLES, assert_same_incidents
from support.scans import run_command

import oddwatch
from oddwatch.runs import Run

STATES = ["finished", "warming", "mid-event"]


def events_in(folder):
    return json.loads(Path(folder, "events.json").read_text())["events"]


def assert_kept(events, saved):
    by_id = {event["id"]: event for event in events}
    for event in saved:
        assert {key: by_id[event["id"]][key] for key in event} == event


def score_rows(folder):
    with Path(folder, "scores.csv").open(newline="") as file:
        return list(csv.reader(file))


@pytest.fixture
def more_footage(recorded):
    shutil.copy2("later/3.mp4", "footage")
    yield
    Path("footage/3.mp4").unlink()


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("method", OPTIONS)
def test_a_run_opens_whole_and_takes_new_footage(recorded, more_footage, method, state):
    folder = Path(f"runs/{method}-{state}")
    saved, expected = (recorded["runs"][folder.name][key] for key in ("saved", "next"))
    rows, clips = score_rows(folder), {path: path.read_bytes() for path in folder.glob("clips/*")}
    run = Run.open(folder)
    assert run.finished == saved["finished"]
    assert [(event.id, event.start) for event in run.events] == [
        (e["id"], e["start"]) for e in saved["events"]
    ]
    assert sum(len(scores.score) for scores in run.scores().values()) == len(rows) - 1

    result = oddwatch.scan("footage", folder, report=False, **OPTIONS[method])

    assert [(source.source, source.frames) for source in result.sources] == [
        ("footage/1.mp4", 300),
        ("footage/2.mp4", 300),
        ("footage/3.mp4", 280),
    ]
    events = events_in(folder)
    assert_same_incidents(events, expected["events"])
    assert_kept(events, saved["events"])
    if method == "paper":
        scores = np.concatenate([source.score for source in result.scores.values()])
        unbroken = [row[2] for row in recorded["models"]["paper-warming"]["scores"]]
        assert np.isclose(scores, unbroken, rtol=0.01, atol=1e-3).mean() > 0.9
    assert all(path.read_bytes() == clip for path, clip in clips.items())


def test_a_batch_takes_new_footage(recorded):
    shutil.copy2("later/3.mp4", "archive/yard")
    done = run_command("batch", "archive", "--out", "batch", "--warmup", 35, "--workers", 1)
    assert done.returncode == 0, done.stderr
    for camera in ("gate", "yard"):
        assert_same_incidents(events_in(f"batch/{camera}"), recorded["batch"]["next"][camera]["events"])
        assert_kept(events_in(f"batch/{camera}"), recorded["batch"]["saved"][camera]["events"])
        assert camera in Path("batch/index.html").read_text()


@pytest.mark.parametrize("method", OPTIONS)
def test_a_run_whose_footage_is_gone_can_be_retuned_and_reported(tmp_path, method):
    with tarfile.open(SAMPLES / "0.1.0.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    folder = tmp_path / method
    saved, run = events_in(folder), Run.open(folder)
    assert run.finished and run.scores()["yard.mp4"].time[-1] > 25
    assert [(e.start, e.end) for e in run.events_at(threshold=run.threshold)] == [
        (e["start"], e["end"]) for e in saved
    ]
    assert run.events_at(threshold=1000) == [] != saved
    run_command("report", folder)
    assert (folder / "report.html").exists()
    assert_kept(events_in(folder), [{key: e[key] for key in ("id", "start", "end", "score")} for e in saved])

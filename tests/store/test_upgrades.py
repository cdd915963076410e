"""Folders of version 0.1 that are damaged, edited or retuned when they are upgraded."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.samples import OPTIONS, unpack
from support.scans import contents, read_only

import oddwatch
from oddwatch import OddwatchError
from oddwatch.runs import Run
from oddwatch.store.folders import open_cameras, open_run_store

RUN = Path("runs/default-finished")


@pytest.fixture
def recorded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return unpack(tmp_path, str(RUN), "live")


@pytest.mark.parametrize(
    "name", ["state/moments.jsonl", "state/sources.jsonl", "scores.csv", "state/checkpoint"]
)
def test_a_run_with_an_emptied_log_is_refused_and_left_as_it_was(recorded, name):
    os.truncate(RUN / name, 0)
    before = contents(RUN)
    with pytest.raises(OddwatchError, match=name):
        Run.open(RUN)
    assert contents(RUN) == before
    with pytest.raises(OddwatchError, match="--overwrite"):
        oddwatch.scan("footage", RUN, report=False)
    assert len(oddwatch.scan("footage/1.mp4", RUN, report=False, overwrite=True).sources) == 1


@pytest.mark.parametrize("name", ["state/checkpoint", "state/request.json"])
def test_overwrite_replaces_a_run_whose_state_cannot_be_opened(recorded, name):
    (RUN / name).unlink()
    (RUN / name).mkdir()
    assert len(oddwatch.scan("footage/1.mp4", RUN, report=False, overwrite=True).sources) == 1


READING = """
import sys, pytest, oddwatch
from oddwatch.cli import app
from oddwatch.runs import Run

run = Run.open(sys.argv[1])
assert len(oddwatch.find(run.folder)) == len(run.events) == len(run.events_at(run.settings.sensitivity)) > 0
assert len(run.scores()) == 2
with run.open_store() as store, pytest.raises(oddwatch.OddwatchError, match="read"):
    store.events.change(run.events[0].id, kept=True)
app(["evaluate", sys.argv[1], "seen.csv"])
"""


@pytest.mark.parametrize("upgraded", [False, True])
def test_a_read_only_run_is_opened_searched_and_evaluated(recorded, upgraded):
    Path("seen.csv").write_text("clip,start,end\n2.mp4,1,3\n")
    if upgraded:
        open_run_store(RUN).close()
    before = contents(RUN)
    with read_only(RUN) as prefix:
        done = subprocess.run([*prefix, sys.executable, "-c", READING, RUN], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Frame AUC" in done.stdout
    assert "--plots" in done.stderr
    assert contents(RUN) == before


def test_a_column_added_to_the_old_scores_is_kept(recorded):
    edited = (RUN / "scores.csv").read_text().replace("\n", ",mine\n")
    (RUN / "scores.csv").write_text(edited)
    shutil.copy("later/3.mp4", "footage")
    assert len(oddwatch.scan("footage", RUN, report=False, **OPTIONS["default"]).scores) == 3
    assert (RUN / "scores-kept-1.csv").read_text() == edited


def test_a_threshold_that_report_had_set_becomes_a_choice(recorded):
    events = RUN / "events.json"
    events.write_text(events.read_text().replace('"threshold": null', '"threshold": 6.5'))
    assert oddwatch.scan("footage", RUN, report=False, **OPTIONS["default"]).threshold == 6.5


def test_a_live_folder_keeps_its_events_verdicts_choices_and_ids(recorded):
    saved = recorded["live"]["saved"]["events"]
    stores = open_cameras("live")
    events = stores["yard"].events.select()
    assert sorted(stores) == ["gate", "yard"]
    assert [(s.event.id, s.began, s.kept, s.usual, s.event.clip, s.snapshot) for s in events] == [
        tuple(row[key] for key in ("id", "began", "kept", "usual", "clip", "snapshot")) for row in saved
    ]
    stores["yard"].make_writable()
    settings = stores["yard"].choices.configure(oddwatch.Settings())
    assert (settings.sensitivity, settings.zones[0].name) == (5.5, "windows")
    assert stores["gate"].events.last_id() == saved[-1]["id"]


def test_a_damaged_live_database_is_named(recorded):
    Path("live/events.sqlite-wal").unlink(missing_ok=True)
    os.truncate("live/events.sqlite", 5000)
    with pytest.raises(OddwatchError, match=r"events\.sqlite: damaged"):
        open_cameras("live")
    assert not Path("live/cameras").exists()

"""Runs, a batch, models and a live folder that 0.2.0 saved open whole, and go on."""

import json
import shutil
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

import pytest
from support.samples import assert_same_incidents
from support.samples_0_2 import FIRST, LATER, OPTIONS, SECOND, unpack
from support.scans import run_command
from support.servers import Receiver
from support.watching import Watch

import oddwatch
from oddwatch.runs import Run
from oddwatch.video.reading import Reader

VERDICTS = ("reviewed", "kept", "usual", "note")


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """Each test changes only its own sample."""
    folder = tmp_path_factory.mktemp("released")
    return folder, unpack(folder)


@pytest.fixture
def recorded(samples, monkeypatch):
    monkeypatch.chdir(samples[0])
    monkeypatch.setenv("TZ", "Europe/Berlin")
    return samples[1]


def events_in(folder):
    return json.loads(Path(folder, "events.json").read_text())["events"]


def assert_verdicts_kept(folder, saved):
    now = {event["id"]: event for event in events_in(folder)}
    for event in saved:
        assert all(now[event["id"]][key] == event[key] for key in ("source", "cue", "clip", *VERDICTS))
        assert now[event["id"]]["time_of_day"][:16] == event["time_of_day"][:16]
        assert not event["clip"] or Path(folder, event["clip"]).stat().st_size


@pytest.mark.parametrize("state", ["finished", "warming", "mid-visit"])
@pytest.mark.parametrize("method", OPTIONS)
def test_a_run_opens_whole_and_takes_new_footage(recorded, method, state):
    folder = Path(f"runs/{method}-{state}")
    saved, expected = (recorded["runs"][folder.name][key] for key in ("saved", "next"))
    run = Run.open(folder)
    assert run.finished == saved["finished"]
    assert [(e.id, e.start) for e in run.events] == [(e["id"], e["start"]) for e in saved["events"]]
    assert [zone.name for zone in run.settings.zones] == ["windows"] * (state == "finished")

    added = Path(shutil.copy2(LATER, "footage"))
    try:
        result = oddwatch.scan("footage", folder, report=False, **OPTIONS[method])
    finally:
        added.unlink()

    assert [(s.source, s.frames) for s in result.sources] == [(FIRST, 300), (SECOND, 300), (str(added), 280)]
    assert_same_incidents(events_in(folder), expected["events"])
    assert_verdicts_kept(folder, saved["events"])


def test_visits_keep_their_labels_and_times(recorded):
    saved = recorded["runs"]["default-labelled"]["saved"]
    assert [event.label for event in Run.open("runs/default-labelled").events] == ["person"] * 2
    people = {visit for visit, _, label in saved["visits"] if label == "person"}
    found = {match.visit for match in oddwatch.find("runs/default-labelled", label="person")}
    in_events = {visit for event in Run.open("runs/default-labelled").events for visit in event.subjects}
    assert found - in_events == people - in_events != set()
    in_second = oddwatch.find("runs/default-labelled", start="2024-05-01T12:00:45", end="2024-05-01T12:00:46")
    assert saved["events"][1]["id"] in [match.event for match in in_second]


def test_a_run_that_started_from_a_model_is_judged_again_by_it(recorded):
    options = {"model": "models/default-finished.model", "report": False, "online": True}
    oddwatch.scan("later", "runs/default-from-model", **options)
    saved = recorded["runs"]["default-from-model"]["saved"]["events"]
    assert_same_incidents(events_in("runs/default-from-model"), saved)


def test_a_batch_takes_new_footage(recorded):
    shutil.copy2(LATER, "archive/yard")
    done = run_command("batch", "archive", "--out", "batch", "--workers", 1)
    assert done.returncode == 0, done.stderr
    assert sorted(path.parent.name for path in Path("batch").glob("*/events.json")) == ["gate", "yard"]
    for camera in ("gate", "yard"):
        assert_same_incidents(events_in(f"batch/{camera}"), recorded["batch"]["next"][camera]["events"])
        assert_verdicts_kept(f"batch/{camera}", recorded["batch"]["saved"][camera]["events"])


@pytest.mark.parametrize("state", ["warming", "mid-visit", "finished", "taught", "scanned"])
@pytest.mark.parametrize("method", OPTIONS)
def test_a_model_opens_whole_and_goes_on(recorded, method, state):
    saved, detector = (
        recorded["models"][f"{method}-{state}"],
        oddwatch.load_model(f"models/{method}-{state}.model"),
    )
    assert saved["settings"].items() <= detector.settings.model_dump(mode="json").items()
    assert (detector.threshold, len(detector.lessons)) == (saved["threshold"], saved["lessons"])

    updates = []
    for name, offset in ((FIRST, 0), (SECOND, 30), (LATER, 60)):
        if offset >= saved["saved_at"]:
            updates.append(detector.cut(name, datetime(2024, 5, 1, 12, *divmod(offset, 60))))
        with Reader(Path(name)) as reader:
            frames = reader.read(lambda time, start=offset: round(start + time, 3) >= saved["saved_at"])
            updates += [detector.push(f, f.time) for f in frames] if offset + 30 > saved["saved_at"] else []
    updates.append(detector.flush())
    assert_same_incidents([asdict(event) for update in updates for event in update.ended], saved["events"])


@contextmanager
def watching(folder):
    with (
        Receiver() as webhook,
        Watch("cameras.toml", Path(folder).resolve(), env={"SAMPLE_WEBHOOK": webhook.url()}) as watch,
    ):
        yield watch, webhook.taken


def test_a_live_folder_opens_whole_and_sends_what_was_waiting(recorded):
    saved = recorded["live"]["saved"]
    clips = [Path("live", event["clip"]).read_bytes() for event in saved]
    with watching("live") as (watch, posted):
        for before, clip in zip(saved, clips, strict=True):
            assert before.items() <= watch.get(f"/api/events/{before['id']}").items()
            assert watch.http.get(f"/api/events/{before['id']}/clip.mp4").content == clip
        yard = watch.until_state("watching", "yard")
        assert ([zone["name"] for zone in yard["zones"]], yard["sensitivity"]) == (["windows"], 5.5)
        assert watch.until_state("learning", "gate")["learned"] > 0.05
        watch.until(lambda: len(posted) >= 4)
    assert [[alert["type"], alert["id"]] for alert in posted[:4]] == recorded["live"]["next"]["sent"][:4]


def test_a_folder_that_was_killed_in_an_event_loses_nothing(recorded):
    with watching("live-killed") as (watch, posted):
        wanted = {(1, "start"), (1, "end"), (2, "start"), (2, "end")}
        watch.until(lambda: wanted <= {(alert.get("id"), alert["type"]) for alert in posted})
        taught, cut_short = (watch.get(f"/api/events/{number}") for number in (1, 2))
    assert taught["usual"] and not taught["interrupted"]
    assert cut_short["kept"] and cut_short["note"] and cut_short["interrupted"]

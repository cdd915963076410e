"""From footage to labels, rules and alerts, through the commands and the Python call."""

import json

import cv2
import numpy as np
import pytest
from support.named_scenes import ColourDetector, portrait
from support.scans import run_command

import oddwatch
from oddwatch.demo.stage import Stage
from oddwatch.video.writing import write_video

SIZE = (480, 270)
DAY, NIGHT = "yard_20260907_120000.mp4", "yard_20260908_033500.mp4"
PEOPLE = 'objects = true\nthreshold = 1000\n[[rules]]\naction = "report"\nlabels = "person"\n'


def film(path, sprite, seconds=10):
    """The sprite crosses an empty lawn, after three seconds."""
    lawn, (height, width) = Stage([], SIZE).draw(0), sprite.shape[:2]

    def draw(time):
        move = np.float32([[1, 0, (time - 3) * 100 - width], [0, 1, 240 - height]])
        return cv2.warpAffine(sprite, move, SIZE, lawn.copy(), borderMode=cv2.BORDER_TRANSPARENT)

    path.parent.mkdir(exist_ok=True)
    write_video(path, ((draw(n / 10), n / 10) for n in range(10 * seconds)), 10)
    return path


@pytest.fixture(scope="module")
def visits(tmp_path_factory):
    """The same person at noon and at night."""
    folder = tmp_path_factory.mktemp("archive") / "yard"
    film(folder / DAY, portrait(100, 120))
    film(folder / NIGHT, portrait(96, 116))
    return folder


@pytest.fixture(scope="module")
def cat(tmp_path_factory):
    fur = np.random.default_rng(0).integers(-20, 20, (8, 12, 1)).repeat(5, 0).repeat(5, 1)
    return film(tmp_path_factory.mktemp("cat") / DAY, np.uint8(fur + np.array([20, 230, 20])))


def config(folder, text):
    (folder / "settings.toml").write_text(text)
    return folder / "settings.toml"


@pytest.mark.parametrize("command", ["scan", "batch"])
def test_a_rule_reports_the_person_at_night_and_both_visits_can_be_found(visits, tmp_path, command):
    out, settings = tmp_path / "out", config(tmp_path, PEOPLE + 'hours = "23:00-06:00"')
    inputs = [visits] if command == "scan" else [visits.parent, "--workers", 1]

    done = run_command(command, *inputs, "--out", out, "--config", settings, "--no-report")

    assert done.returncode == 0, done.stderr
    (event,) = json.loads(next(out.rglob("events.json")).read_text())["events"]
    assert (event["label"], event["cue"], event["source"].endswith(NIGHT)) == ("person", "rule", True)
    assert "a person here during 23:00-06:00" in event["reason"]
    found = json.loads(run_command("find", out, "--label", "people", "--json").stdout)["matches"]
    assert [match["source"][-len(DAY) :] for match in found] == [DAY, NIGHT]


def test_a_live_alert_carries_its_label(visits, tmp_path):
    cameras = f"[cameras.yard]\nurl = {json.dumps(str(visits))}\nwarmup = 2\n"
    settings = config(tmp_path, cameras + PEOPLE.replace("[[rules]]", "[[cameras.yard.rules]]"))

    done = run_command("watch", settings, "--out", tmp_path / "out", "--port", 0)

    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [line["label"] for line in lines if line["type"] == "start"] == ["person"] * 2, done


@pytest.mark.parametrize("command", ["scan", "batch", "watch"])
def test_missing_weights_stop_the_command(visits, tmp_path, command):
    out, folder = tmp_path / "out", 'objects_folder = "nowhere"\n'
    if command == "watch":
        arguments = [config(tmp_path, f"[cameras.a]\nurl = {json.dumps(str(visits))}\n{folder}"), "--port", 0]
    else:
        arguments = [visits.parent, "--config", config(tmp_path, folder)]

    done = run_command(command, *arguments, "--out", out, "--objects")

    assert (done.returncode, "nowhere/model.safetensors" in done.stderr) == (1, True), done.stderr
    assert not list(tmp_path.rglob("events.json"))


def test_labels_are_stored_and_a_new_rule_needs_no_new_look(cat, tmp_path):
    detector, out = ColourDetector(), tmp_path / "out"

    def labels(*rules):
        options = {"report": False, "threshold": 0.001, "rules": list(rules)}
        return [event.label for event in oddwatch.scan(cat, out, object_detector=detector, **options).events]

    assert "cat" in labels()
    looks = detector.calls
    assert "cat" not in labels({"action": "ignore", "labels": "animal"})
    assert detector.calls == looks > 0


def test_finding_nothing_removes_no_event(cat):
    def events(**options):
        return oddwatch.scan(cat, threshold=0.001, **options).events

    assert events(object_detector=lambda crop: []) == events() != []

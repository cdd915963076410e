"""Saving, loading and going on equals never having stopped; anything else is refused."""

import hashlib
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.scans import film, stage

import oddwatch
from oddwatch import Detector, OddwatchError, Settings, load_model, save_model
from oddwatch.runs import Run

METHODS = ["default", "paper"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    oddwatch.scan(film(folder / "yard.mp4", 0, 20), warmup=12, save_model=folder / "yard.model")
    return folder / "yard.model"


def assert_same(*updates):
    first, second = (
        replace(
            update,
            tracks=[(tracks.source, tracks.to_bytes()) for tracks in update.tracks],
            backgrounds=[replace(shown, grey=shown.grey.tobytes()) for shown in update.backgrounds],
        )
        for update in updates
    )
    assert first == second


@pytest.mark.parametrize("method", METHODS)
def test_a_detector_saved_at_any_instant_goes_on_unchanged(method):
    zone = {"name": "all", "polygon": [(0, 0), (1, 0), (1, 1), (0, 1)]}
    chosen = Settings(method=method, warmup=12, sensitivity=8, zones=[zone])
    unbroken, reloaded = Detector(chosen), Detector(chosen)
    instants = {0, 1, 119, 120, 121, 122, 230, 235, 300, *np.random.default_rng(0).integers(0, 430, 25)}
    ended = []
    for number, (frame, time) in enumerate(stage().film(43)):
        if number == 300:
            assert_same(unbroken.cut("next"), reloaded.cut("next"))
            for detector in (unbroken, reloaded):
                detector.teach("seen", ended[0])
        if number in instants:
            save_model(reloaded, "model")
            reloaded = load_model("model")
        update = unbroken.push(frame, time)
        assert_same(reloaded.push(frame, time), update)
        ended += update.ended
    assert_same(reloaded.flush(), unbroken.flush())
    assert reloaded.learned() == unbroken.learned()


@pytest.mark.parametrize("method", METHODS)
def test_scanning_with_yesterdays_model_equals_scanning_both_days(method):
    yesterday, today = film(Path("a.mp4"), 0, 31), film(Path("b.mp4"), 31, 14)
    both = oddwatch.scan([yesterday, today], method=method, online=True, warmup=12, sensitivity=7)
    oddwatch.scan(yesterday, method=method, online=True, warmup=12, sensitivity=7, save_model="models/yard")
    yesterday.unlink()

    result = oddwatch.scan(today, "run", model="models/yard", online=True, sensitivity=7)
    assert list(result.scores) == ["b.mp4"] and result.conclusive
    assert np.array_equal(result.scores["b.mp4"].frame, both.scores["b.mp4"].frame)
    for found in (result, both):
        assert any(e.source == "b.mp4" and e.start < 9.6 and e.end > 7 for e in found.events)  # the runner
    if method == "paper":
        assert np.array_equal(result.scores["b.mp4"].score, both.scores["b.mp4"].score)
    assert result.events[0].id == 1 and Path("run/report.html").exists()


def test_a_model_does_not_point_into_a_new_file_with_an_old_name():
    oddwatch.scan(film(Path("today.mp4"), 0, 20), warmup=12, save_model="model")
    oddwatch.scan(film(Path("today.mp4"), 0, 4), "run", model="model", report=False)
    learned = Run.open("run").learned
    assert all(patch.time < 4 for row in learned.usual + learned.atom_patches for patch in row if patch)


def test_repeating_an_old_day_does_not_take_a_rolling_model_back(model):
    Path("model").write_bytes(model.read_bytes())
    monday, tuesday = film(Path("mon.mp4"), 0, 4), film(Path("tue.mp4"), 4, 4)
    for day in (monday, tuesday, monday):
        oddwatch.scan(day, day.stem, model="model", save_model="model", report=False)
    assert load_model("model").seconds_seen == pytest.approx(28, abs=0.3)


@pytest.mark.parametrize("method", METHODS)
def test_a_night_that_a_model_has_learned_is_not_learned_again(method):
    night = film(Path("night.mp4"), 0, 30)
    oddwatch.scan(film(Path("day.mp4"), 0, 20), method=method, warmup=12, save_model="model")
    peaks = []
    for _ in range(3):
        peaks.append(oddwatch.scan(night, model="model", save_model="model").scores["night.mp4"].score.max())
        assert load_model("model").seconds_seen == pytest.approx(50, abs=0.5)
    assert peaks[1] == peaks[2] and (method == "paper" or peaks[1] > 0.9 * peaks[0])


def test_a_good_model_is_not_lost_to_one_that_knows_less(model):
    Path("yard.model").write_bytes(model.read_bytes())
    oddwatch.scan(film(Path("glimpse.mp4"), 0, 2), save_model="yard.model")
    assert Path("yard.model").read_bytes() == model.read_bytes()
    oddwatch.scan(film(Path("short.mp4"), 0, 10), warmup=8, save_model="yard.model")
    assert Path("yard-kept-1.model").read_bytes() == model.read_bytes() != Path("yard.model").read_bytes()


@pytest.mark.filterwarnings("error::UserWarning")
def test_what_was_called_usual_travels_with_the_model_until_it_is_undone():
    def runners_tomorrow():
        oddwatch.scan("today.mp4", "run", warmup=12, save_model="model", report=False)
        return [e for e in oddwatch.scan(tomorrow, model="model").events if e.start < 10 and e.end > 7]

    tomorrow = film(Path("tomorrow.mp4"), 31, 14)
    events = oddwatch.scan(film(Path("today.mp4"), 0, 31), "run", warmup=12, report=False).events
    (runner,) = [event for event in events if event.start < 24 and event.end > 22]
    for usual in (True, False):
        with Run.open("run").open_store() as store:
            store.events.change(runner.id, usual=usual)
        assert bool(runners_tomorrow()) != usual


def test_a_model_from_less_footage_than_its_warm_up_needs_no_more():
    oddwatch.scan(film(Path("yard.mp4"), 0, 10), warmup=60, save_model="model")
    assert load_model("model").threshold is not None


def test_a_mismatched_model_is_refused(model):
    with pytest.raises(OddwatchError, match="learned with the default method, not paper"):
        oddwatch.scan(film(Path("yard.mp4"), 0, 4), "run", model=model, method="paper")
    with pytest.raises(OddwatchError, match=r"256x144.*144x144.*aspect ratio"):
        oddwatch.scan(film(Path("square.mp4"), 0, 1, (144, 144)), "run", model=model)
    assert not Path("run").exists()
    assert oddwatch.scan(film(Path("larger.mp4"), 0, 1, (512, 288)), model=model).conclusive


def test_any_damage_to_a_model_is_noticed(model):
    sound = model.read_bytes()
    for place in [*range(0, 90, 3), *np.random.default_rng(0).integers(90, len(sound), 20)]:
        for data in (sound[:place], sound[:place] + bytes([sound[place] ^ 64]) + sound[place + 1 :]):
            Path("bad").write_bytes(data)
            with pytest.raises(OddwatchError, match=r"^bad: (the model is damaged|not an oddwatch model)"):
                load_model("bad")


@pytest.mark.parametrize(
    ("version", "body", "cause"),
    [
        (1, b'["dict",{"detector":["object","Path",{}]}]\n', "does not know"),
        (1, b'["dict",{"detector":["array","|O",[1],"C",0]}]\n12345678', "does not know"),
        (1, b"[" * 100_000 + b"\n", "does not know"),
        (2, b'{"state":{},"arrays":[]}\n', "does not know"),
        (4, b"{}\n", "newer oddwatch"),
    ],
    ids=["no detector", "array of objects", "deep", "empty state", "newer"],
)
def test_a_model_with_a_good_checksum_still_holds_only_known_things(version, body, cause):
    Path("bad").write_bytes(
        b"oddwatch-model %d %s\n%s" % (version, hashlib.sha256(body).hexdigest().encode(), body)
    )
    with pytest.raises(OddwatchError, match=cause):
        load_model("bad")


def test_a_model_is_not_saved_over_another_kind_of_file():
    path = film(Path("yard.mp4"), 0, 4)
    with pytest.raises(OddwatchError, match="is not a model"):
        oddwatch.scan(path, save_model=path)


def test_a_failed_save_keeps_the_old_model(model):
    Path("model").write_bytes(model.read_bytes())
    detector = load_model("model")
    detector.footage.append(Path())
    with pytest.raises(TypeError):
        save_model(detector, "model")
    assert Path("model").read_bytes() == model.read_bytes()


def test_loading_a_default_model_leaves_the_papers_kernels_alone(model):
    code = f"import sys, oddwatch; oddwatch.load_model({str(model)!r}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "oddwatch.model.method" in modules and ".paper" not in modules

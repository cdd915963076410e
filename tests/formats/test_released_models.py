"""Models that 0.1.0 saved go on with what they had learned."""

from pathlib import Path

import numpy as np
import pytest
from support.samples import assert_same_incidents

import oddwatch
from oddwatch.store.model_v1 import read_tree, upgrade
from oddwatch.video.reading import Reader

FILES = {"footage/1.mp4": 0, "footage/2.mp4": 30, "later/3.mp4": 60}  # seconds into the scene
STATES = ["finished", "warming", "mid-event"]
RUNNER, WRONG_WAY = 7.5, 20  # seconds into 3.mp4


def go_on(detector, start):
    """Push the footage from `start` seconds into the scene. Returns the events and the frame results."""
    updates = []
    for name, offset in FILES.items():
        if offset >= start:
            updates.append(detector.cut(name))
        with Reader(Path(name)) as reader:
            updates += [detector.push(f, f.time) for f in reader.read() if offset + f.time > start - 0.01]
    updates.append(detector.flush())
    return [vars(e) for u in updates for e in u.ended], [m for u in updates for m in u.moments]


@pytest.mark.parametrize("state", STATES)
def test_a_paper_model_gives_the_same_scores(recorded, state):
    expected = recorded["models"][f"paper-{state}"]
    events, results = go_on(oddwatch.load_model(f"models/paper-{state}.model"), expected["saved_at"])
    assert [[r.source, r.frame] for r in results] == [row[:2] for row in expected["scores"]]
    # On another processor a weak interest point may come or go, and its windows with it.
    close = np.isclose(
        [r.score for r in results], [row[2] for row in expected["scores"]], rtol=0.01, atol=1e-4
    )
    assert close.mean() > 0.9
    assert_same_incidents(events, expected["events"])


@pytest.mark.parametrize("state", STATES)
def test_a_default_model_finds_the_same_incidents(recorded, state):
    expected = recorded["models"][f"default-{state}"]
    detector = oddwatch.load_model(f"models/default-{state}.model")
    assert (detector.threshold is None) == (expected["threshold"] is None)
    assert detector.settings.warmup == expected["settings"]["warmup"]
    events, _ = go_on(detector, expected["saved_at"])
    assert_same_incidents(events, expected["events"])


def found_at(seconds, events):
    return any(e["source"] == "later/3.mp4" and e["start"] <= seconds <= e["end"] for e in events)


@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_lesson_holds_until_it_is_undone(recorded, method):
    taught, undone = (oddwatch.load_model(f"models/{method}-taught.model") for _ in range(2))
    undone.unteach("runner")
    events = go_on(taught, 60)[0]
    assert not found_at(RUNNER, events) and found_at(RUNNER, go_on(undone, 60)[0])
    assert method == "paper" or found_at(WRONG_WAY, events)


def old_detector(name):
    return read_tree(Path(f"models/{name}.model").read_bytes().partition(b"\n")[2])["detector"]


def test_a_default_model_knows_where_things_go_and_how_fast(recorded):
    before, after = (
        recorded["models"]["default-finished"]["learned"],
        oddwatch.load_model("models/default-finished.model").learned(),
    )
    used, was_used = np.array(after.activity) > 0, np.array(before["activity"]) > 0
    rows = np.flatnonzero(was_used.any(axis=1))
    assert used[rows].any(axis=0).mean() > 0.8
    assert not used[: rows[0] - 1].any() and not used[rows[-1] + 2 :].any()
    velocity = np.median(np.array(after.velocity)[used], axis=0)
    assert velocity == pytest.approx(np.median(np.array(before["velocity"])[was_used], axis=0), abs=0.03)


def test_it_is_the_old_statistics_that_find_the_runner(recorded):
    """So the tests above fail if a conversion loses them."""
    old = old_detector("default-finished")
    for name in ("_total", "_pending", "tally"):
        old["_scorer"]["_memory"][name][:] = 0
    assert not found_at(RUNNER, go_on(oddwatch.Detector.restore(upgrade(old)), 60)[0])


def test_an_unfinished_warm_up_counts_for_what_it_saw(recorded):
    detector = oddwatch.load_model("models/default-warming.model")
    learned = detector.learned()
    assert detector.threshold is None and detector.seconds_seen == pytest.approx(8, abs=0.3)
    assert np.median(np.array(learned.velocity)[np.array(learned.activity) > 0, 0]) == pytest.approx(
        0.22, abs=0.04
    )


def test_a_default_model_knows_its_view(recorded):
    detector = oddwatch.load_model("models/default-finished.model")
    detector.cut("elsewhere")
    with Reader(Path("later/3.mp4")) as reader:
        for frame in reader.read():
            detector.push(frame.grey(256, 144)[::-1].copy(), frame.time)
    assert sorted(detector.state()["method"]["scorer"]["baselines"]) == ["0", "1"]


def test_a_mask_whose_file_is_gone_still_holds(recorded):
    old = old_detector("default-finished")
    old["settings"]["mask"] = "gone.png"
    old["_area"]["_drawn"][64:] = 0
    assert go_on(oddwatch.Detector.restore(upgrade(old)), 60)[0] == []


def test_a_converted_model_takes_the_users_extractors(recorded):
    class Brightness:
        name, reason = "brightness", "unusually bright"

        def extract(self, crop):
            return [crop.mean() / 255]

    detector = oddwatch.load_model("models/default-finished.model", extractors=[Brightness()])
    assert found_at(RUNNER, go_on(detector, 60)[0])


@pytest.mark.parametrize("name", ["default-mid-event", "paper-mid-event"])
def test_a_converted_model_can_be_saved_again(recorded, tmp_path, name):
    converted = oddwatch.load_model(f"models/{name}.model")
    oddwatch.save_model(converted, tmp_path / "new.model")
    again = oddwatch.load_model(tmp_path / "new.model")
    assert (tmp_path / "new.model").read_bytes().startswith(b"oddwatch-model 3 ")
    assert again.ongoing() == converted.ongoing() != []
    assert go_on(again, 46.4) == go_on(converted, 46.4)

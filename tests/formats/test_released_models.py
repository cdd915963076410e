"""Models that 0.1.0 saved go on with what they had learned."""

from pathlib import Path

import numpy as np
import pytest
from support.samples import assert_same_incidents

import oddwatch
from oddwatch.video.reading import Reader

FILES = {"footage/1.mp4": 0, "footage/2.mp4": 30, "later/3.mp4": 60}  # seconds into the scene
STATES = ["finished", "warming", "mid-event", "taught"]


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
    assert close.mean() > 0.9 or state == "taught"  # lessons now hide events, and leave scores alone
    assert_same_incidents(events, expected["events"])


@pytest.mark.parametrize("state", STATES)
def test_a_default_model_finds_the_same_incidents(recorded, state):
    expected = recorded["models"][f"default-{state}"]
    detector = oddwatch.load_model(f"models/default-{state}.model")
    assert (detector.threshold is None) == (expected["threshold"] is None)
    assert detector.settings.warmup == expected["settings"]["warmup"]
    events, _ = go_on(detector, expected["saved_at"])
    assert_same_incidents(events, expected["events"])

"""States go to bytes and back, and a part that was restored goes on exactly as it would have."""

import hashlib
import json

import numpy as np
import pytest

from oddwatch import OddwatchError, Settings
from oddwatch.demo.stage import Stage, walkers
from oddwatch.features.observer import ArrayPicture
from oddwatch.features.timeline import Timeline
from oddwatch.model.methods import make_observer
from oddwatch.store.state_file import state_from_bytes, state_to_bytes

STATE = {
    "name": "caf\udce9",
    "due": -np.inf,
    "parts": [{"weights": np.asfortranarray(np.arange(6, dtype=np.float32).reshape(2, 3))}, None],
    "empty": np.zeros((0, 4), bool),
    "count": np.int64(3),
}


def test_a_state_comes_back_the_same():
    back = state_from_bytes(state_to_bytes(STATE), "a.model")
    np.testing.assert_equal(back, STATE)
    weights = back["parts"][0]["weights"]
    assert weights.dtype == np.float32 and weights.flags.fnc and weights.flags.writeable


@pytest.mark.parametrize("value", [{1: 2}, object(), np.array(["text"])])
def test_what_would_not_come_back_is_refused_by_name(value):
    with pytest.raises(TypeError, match=r"^cue\.0: "):
        state_to_bytes({"cue": [value]})


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[:-1], "checksum"),
        (lambda data: data[:15], "checksum"),
        (lambda data: data.replace(b'"count":3', b'"count":4'), "checksum"),
        (lambda data: data.replace(b"model 3", b"model 4"), r"newer oddwatch \(format 4\)"),
        (lambda data: b"", "not an oddwatch model"),
    ],
)
def test_a_spoilt_file_is_refused(spoil, message):
    with pytest.raises(OddwatchError, match=f"^a.model: .*{message}"):
        state_from_bytes(spoil(state_to_bytes(STATE)), "a.model")


@pytest.mark.parametrize(
    "change",
    [{"shape": [10**12, 3]}, {"shape": [-1]}, {"shape": [1]}, {"dtype": "|O"}, {"name": ["absent", 0]}],
)
def test_a_manifest_that_does_not_fit_is_refused(change):
    _, manifest, arrays = state_to_bytes(STATE).split(b"\n", 2)
    manifest = json.loads(manifest)
    manifest["arrays"][0] |= change
    body = json.dumps(manifest).encode() + b"\n" + arrays
    with pytest.raises(OddwatchError, match=r"^a\.model: .*manifest"):
        state_from_bytes(
            b"oddwatch-model 3 %s\n%s" % (hashlib.sha256(body).hexdigest().encode(), body), "a.model"
        )


@pytest.mark.parametrize("method", ["default", "paper"])
def test_an_observer_restored_at_every_frame_sees_the_same(method):
    def observe(restoring):
        def parts():
            return make_observer(Settings(method=method), (128, 72)), Timeline()

        (observer, timeline), seen = parts(), []
        for number, (picture, time) in enumerate(Stage(walkers(4), (128, 72)).film(4)):
            shaken = np.roll(picture, number % 3 * (number > 25), axis=1)
            for observation in observer.push(ArrayPicture(shaken), "yard", number, time):
                timeline.place(observation)
                seen.append(observation.state())
            if restoring:
                saved = [state_to_bytes(part.state()) for part in (observer, timeline)]
                observer, timeline = parts()
                observer.restore(state_from_bytes(saved[0], "observer"))
                timeline.restore(state_from_bytes(saved[1], "timeline"))
        return seen

    unbroken = observe(restoring=False)
    assert sum(len(seen["cuboids"]["points"]) for seen in unbroken) > 50
    np.testing.assert_equal(observe(restoring=True), unbroken)

"""What becomes of events round a warm-up or a restart, with footage pushed as fast as it goes."""

import time

import pytest
from support.cameras import ENTRY, LAP, ODD, stage
from support.stations import make_station

from oddwatch.detector import Detector
from oddwatch.pipeline.watch import models
from oddwatch.settings import Settings
from oddwatch.store.model_file import load_model, save_model
from oddwatch.video.reading import Reader
from oddwatch.video.streams.packets import Packet


def play(detector, recorder, laps, seconds=LAP):
    """As if the footage had just ended."""
    recorder.set_clock(Packet(None, b"", True, len(laps) * LAP, time.monotonic()))
    recorder.take(detector.cut(recorder.source))
    for number, odd in enumerate(laps):
        for pixels, at in stage(odd, (320, 180)).film(seconds):
            recorder.take(detector.push(pixels, number * LAP + at))


def test_an_event_in_the_warm_up_is_stored_and_dated_but_not_sent_even_across_a_restart(tmp_path):
    settings, path = Settings(warmup=9.5 * LAP), tmp_path / "half.model"
    first, detector = make_station(tmp_path / "first").cameras["yard"], Detector(settings)
    happened = time.time() - 2 * LAP + ENTRY
    play(detector, first.recorder, [[], [], [], ODD["runner"], []])
    models.pause(detector)
    save_model(detector, path)

    station = make_station(tmp_path / "second")
    detector = models.resume("yard", path, settings)
    assert detector.threshold is None
    play(detector, station.cameras["yard"].recorder, [[]] * 5)
    record = max(station.events.newest(10), key=lambda record: record.event.score)
    assert (record.late, record.alerted) == (True, False)
    assert record.began == pytest.approx(happened, abs=2)


def test_a_camera_goes_on_learning_while_another_ends_its_warm_up(laps):
    settings, detector = Settings(warmup=2), Detector()
    models.configure(detector, settings)
    with Reader(laps["usual"]) as reader:
        frames = list(reader.read())
    with models._turn:
        for frame in frames[:70]:
            models.learn(detector, frame, settings)
    assert detector.threshold is None
    assert any(models.learn(detector, frame, settings).moments for frame in frames[70:])
    assert detector.settings == settings


def test_an_event_that_was_open_in_the_saved_model_is_not_announced_again(tmp_path, model):
    station, detector = make_station(tmp_path), load_model(model)
    play(detector, station.cameras["yard"].recorder, [ODD["runner"]], seconds=3)
    assert station.cameras["yard"].recorder.unusual
    save_model(detector, tmp_path / "open.model")
    assert load_model(tmp_path / "open.model").flush().ended

    update = models.resume("yard", tmp_path / "open.model", Settings()).flush()
    assert (update.started, update.ended) == ([], [])

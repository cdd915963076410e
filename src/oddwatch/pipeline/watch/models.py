"""A camera's detector: where it comes from, and how it is left."""

import threading
from pathlib import Path

import numpy as np

from oddwatch.detector import Detector
from oddwatch.events.results import Update
from oddwatch.logs import log
from oddwatch.settings import LONGEST_DEFAULT_WARMUP, Settings
from oddwatch.store.model_file import load_model
from oddwatch.video.frame import Frame

_LONGEST_WARMUP = 3600.0  # seconds, as in `Settings`
_turn = threading.Lock()


def resume(camera: str, path: Path, settings: Settings) -> Detector:
    """The saved detector, or a new one. Raises OddwatchError rather than overwrite a model it cannot use."""
    if not path.exists():
        return Detector(settings)
    detector = load_model(path, settings)
    pause(detector)  # the events that were open when it was saved have been announced already
    log.info("%s: going on from %s (delete it if this is another view)", camera, path)
    return detector


def configure(detector: Detector, settings: Settings) -> None:
    """A detector that is learning is set to go on doing so, until `learn` lets it finish."""
    detector.configure(
        settings if detector.scale else settings.model_copy(update={"warmup": _LONGEST_WARMUP})
    )


def share_learned(detector: Detector, settings: Settings) -> float:
    return detector.seconds_seen / (settings.warmup or LONGEST_DEFAULT_WARMUP)


def learn(detector: Detector, frame: Frame, settings: Settings) -> Update:
    """Push a frame of the warm-up, and end that if it is due and no other camera is ending its own.

    Ending one takes seconds of CPU. Many at once would starve the cameras that are watching already.
    """
    if share_learned(detector, settings) < 1 or not _turn.acquire(blocking=False):
        return detector.push(frame, frame.time, frame.number)
    try:
        detector.configure(settings)
        return detector.push(frame, frame.time, frame.number)
    finally:
        _turn.release()
        configure(detector, settings)


def pause(detector: Detector) -> Update:
    """End the open events, but never a warm-up: that goes on when pictures come again."""
    return detector.flush() if detector.scale else detector.cut()


def rehearse(settings: Settings) -> None:
    """Run a throw-away detector, so that its kernels are loaded, or compiled, before any camera waits."""
    detector = Detector(Settings(method=settings.method, paper=settings.paper, warmup=2))
    texture = np.random.default_rng(0).integers(0, 256, (6, 6), np.uint8).repeat(4, 0).repeat(4, 1)
    for step in range(40):
        picture = np.full((90, 160), 128, np.uint8)
        picture[30:54, 2 * step : 2 * step + 24] = texture
        detector.push(picture, step / 10)
    detector.flush()

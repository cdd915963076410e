"""Where a live camera's detector comes from."""

import shutil
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np

from oddwatch.detector import Detector
from oddwatch.errors import OddwatchError
from oddwatch.logs import cause, log
from oddwatch.settings import Settings
from oddwatch.store.model_file import load_model


def resume(camera: str, path: Path, settings: Settings) -> Detector:
    """The saved detector, or a new one. Raises OddwatchError rather than overwrite a model it cannot use."""
    if not path.exists():
        return Detector(settings)
    detector = load_model(path, settings)
    detector.scoring = True  # a scan's detector only tracks
    if detector.scale:
        detector.flush()  # the events that were open when it was saved have been announced already
    log.info("%s: going on from %s (delete it if this is another view)", camera, path)
    return detector


def zone_of(path: Path) -> str | None:
    """The time zone in which the model at `path` learned its hours, if it is there and says."""
    with suppress(OddwatchError):  # `resume` will say why
        return load_model(path).settings.timezone if path.exists() else None
    return None


def learn_from(camera: str, recordings: Path, path: Path, settings: Settings, stop: threading.Event) -> None:
    """Scan old recordings into the model at `path`. If stopped, it goes on at the next start."""
    from oddwatch.pipeline.scan.driver import scan_into
    from oddwatch.pipeline.scan.progress import Progress
    from oddwatch.pipeline.scan.settings import ScanSettings

    folder = path.with_suffix(".learning")

    def work() -> None:
        try:
            path.parent.mkdir(exist_ok=True)
            chosen = settings.model_dump() | {"save_model": path, "report": False, "freeze": False}
            run = scan_into(
                [recordings], folder, ScanSettings.model_validate(chosen), Progress(), vouched=True
            )
            minutes = sum(source.duration for source in run.sources) / 60
            log.info("%s: learned from %.0f minutes of recordings", camera, minutes)
        except Exception as error:
            log.error("%s: learning from its recordings failed, so it learns live: %s", camera, cause(error))
        shutil.rmtree(folder, ignore_errors=True)

    log.info("%s: learning from the recordings in %s", camera, recordings)
    thread = threading.Thread(target=work, name=f"{camera} learning", daemon=True)
    thread.start()
    while thread.is_alive() and not stop.is_set():
        thread.join(0.2)


def load_kernels(settings: Settings) -> None:
    """Run a throw-away detector, so that its kernels are loaded, or compiled, before any camera waits."""
    detector = Detector(Settings(method=settings.method, paper=settings.paper, warmup=2))
    texture = np.random.default_rng(0).integers(0, 256, (6, 6), np.uint8).repeat(4, 0).repeat(4, 1)
    for step in range(40):
        picture = np.full((90, 160), 128, np.uint8)
        picture[30:54, 2 * step : 2 * step + 24] = texture
        detector.push(picture, step / 10)
    detector.flush()

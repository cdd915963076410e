"""A whole watch: from what the user typed to the last clip."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
from pydantic import SecretStr

from oddwatch.app.web.server import listen, serving
from oddwatch.atomic import writing
from oddwatch.errors import OddwatchError
from oddwatch.events.zones import WatchedArea
from oddwatch.logs import log
from oddwatch.pipeline.watch.config import CameraConfig, WatchConfig
from oddwatch.pipeline.watch.models import rehearse
from oddwatch.pipeline.watch.station import Station
from oddwatch.runs import locked
from oddwatch.settings import LONGEST_DEFAULT_WARMUP
from oddwatch.settings_file import load_settings
from oddwatch.video.reading import probe
from oddwatch.video.streams.reader import is_file


def load_config(source: str, camera_options: dict[str, Any], web_options: dict[str, Any]) -> WatchConfig:
    """`source` is a cameras.toml or one camera's address. `camera_options` apply to every camera."""
    if source.lower().endswith(".toml") and "://" not in source:
        path, folder = Path(source), Path(source).parent
        options = dict.fromkeys(
            load_settings(WatchConfig, path, {"web": web_options}).cameras, camera_options
        )
    else:
        path, folder = None, Path()
        options = {"camera": camera_options | {"url": source}}
    config = load_settings(WatchConfig, path, {"cameras": options, "web": web_options})
    cameras = {name: _checked(name, camera, folder) for name, camera in config.cameras.items()}
    return config.model_copy(update={"cameras": cameras})


def _checked(name: str, camera: CameraConfig, folder: Path) -> CameraConfig:
    """Find now what no amount of reconnecting would mend."""
    try:
        WatchedArea(camera.zones, camera.mask)
    except OddwatchError as error:
        raise OddwatchError(f"{name}: {error}") from None
    address = camera.url.get_secret_value()
    if not is_file(address):
        return camera
    path = folder / Path(address).expanduser()
    if not path.is_file():
        # It may be a URL that has lost its beginning, password and all.
        shown = name if set(address) & set(":@=?") else path
        raise OddwatchError(f"{shown}: no such video file, and not an address that starts like rtsp://")
    duration = probe(path).duration
    warmup = camera.warmup or (duration and min(duration / 5, LONGEST_DEFAULT_WARMUP))
    return camera.model_copy(update={"url": SecretStr(str(path)), "warmup": warmup or None})


def watch(config: WatchConfig, out: Path, should_stop: Callable[[], bool]) -> bool:
    """Watch until told to stop, or until every camera is a file that has ended.

    Returns False if a file could not be analysed to its end.
    """
    cv2.setNumThreads(1)  # the cameras are the parallelism
    sys.setswitchinterval(0.001)  # a camera that is busy in Python holds up the others for less
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
    with locked(out), listen(config.web) as socket:
        for camera in {camera.method: camera for camera in config.cameras.values()}.values():
            rehearse(camera)
        station = Station(config, out)
        cameras = station.cameras.values()
        with serving(station, socket):
            station.start()
            while not should_stop() and not all(camera.finished for camera in cameras):
                station.tend()
                time.sleep(0.1)
            whole = not any(camera.failed for camera in cameras)
            station.stop()
    log.info("stopped")
    return whole

"""A whole watch: from what the user typed to the last clip."""

import ipaddress
import platform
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
from oddwatch.events import rules
from oddwatch.events.zones import WatchedArea
from oddwatch.logs import log
from oddwatch.pipeline.scan.models import probes, warmup_for
from oddwatch.pipeline.watch.config import CameraConfig, WatchConfig
from oddwatch.pipeline.watch.folder import DataFolder
from oddwatch.pipeline.watch.models import load_kernels
from oddwatch.pipeline.watch.service import WatchService
from oddwatch.settings_file import load_settings
from oddwatch.store.lock import locked
from oddwatch.store.records import RunSource
from oddwatch.video.cameras import Source, find_camera
from oddwatch.video.streams.opening import is_file

_PATIENCE_WHEN_STOPPED, _PATIENCE_AT_THE_END = 3.0, 60.0  # seconds for working targets to take their alerts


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
        area = WatchedArea(camera.zones, camera.mask)
        if camera.ca_file:
            camera.context()
    except OddwatchError as error:
        raise OddwatchError(f"{name}: {error}") from None
    for problem in rules.problems(camera, area=area):
        log.warning("%s: %s", name, problem)
    address = camera.url.get_secret_value()
    if not is_file(address):
        return camera
    path = folder / Path(address).expanduser()
    if not path.exists():
        # It may be a URL that has lost its beginning, password and all.
        shown = name if set(address) & set(":@=?") else path
        raise OddwatchError(f"{shown}: no such video file, and not an address that starts like rtsp://")
    sources = find_camera([path], vouched=True)[0].sources if path.is_dir() else [Source(path)]
    found = probes([RunSource(str(each.path), str(each.path), track=each.track) for each in sources], None)
    default = warmup_for(found)  # this also refuses what is not video
    return camera.model_copy(update={"url": SecretStr(str(path)), "warmup": camera.warmup or default})


def _page_address(host: str, port: int) -> str:
    """The best guess at where people open the page."""
    if ipaddress.ip_address(host).is_unspecified:
        host = platform.node()
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def watch(config: WatchConfig, out: Path, should_stop: Callable[[], bool]) -> bool:
    """Watch until told to stop, or until every camera is a file or folder that has ended.

    Returns False if a file could not be analysed to its end.
    """
    cv2.setNumThreads(1)  # the cameras are the parallelism
    sys.setswitchinterval(0.001)  # a camera that is busy in Python holds up the others for less
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
    for name, camera in config.cameras.items():
        if camera.learn_from and not DataFolder(out).model(name).exists():
            find_camera([camera.learn_from], vouched=True)  # so that a wrong folder is refused now
    with locked(out), listen(config.web) as socket:
        for camera in {camera.method: camera for camera in config.cameras.values()}.values():
            load_kernels(camera)
        service = WatchService(config, out, page=_page_address(*socket.getsockname()[:2]))
        cameras = service.cameras.values()
        with serving(service, socket):
            service.start()
            while not should_stop() and not all(camera.finished for camera in cameras):
                service.tend()
                time.sleep(0.1)
            whole = not any(camera.failed for camera in cameras)
            service.stop(_PATIENCE_WHEN_STOPPED if should_stop() else _PATIENCE_AT_THE_END)
    log.info("stopped")
    return whole

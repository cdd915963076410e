"""Sends one test alert to each target, past the queue."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from zoneinfo import ZoneInfo

import cv2
import numpy as np

from oddwatch.alerts.settings import AlertsConfig
from oddwatch.alerts.target import Alert, Target
from oddwatch.alerts.targets import make_targets
from oddwatch.logs import cause
from oddwatch.timezones import time_of_day


def send_test(config: AlertsConfig, camera: str, timezone: str | None) -> Iterator[tuple[str, str | None]]:
    """Each target's name, and why the alert did not get there, if it did not."""
    now = time_of_day(time.time(), ZoneInfo(timezone) if timezone else None)
    message = {"type": "test", "camera": camera, "time_of_day": now}
    picture = np.full((180, 320, 3), 32, np.uint8)
    cv2.putText(
        picture, "oddwatch test", (50, 100), cv2.FONT_HERSHEY_SIMPLEX, 1, (38, 183, 255), 2, cv2.LINE_AA
    )
    snapshot = cv2.imencode(".jpg", picture)[1].tobytes()

    def attempt(target: Target) -> str | None:
        try:
            target.send(Alert(message, snapshot))
        except Exception as error:
            return cause(error)
        finally:
            target.close()
        return None

    targets = make_targets(config, arming=None)
    with ThreadPoolExecutor() as threads:
        yield from zip(targets, threads.map(attempt, targets.values()), strict=True)

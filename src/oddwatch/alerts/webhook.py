"""Alerts as JSON in an HTTP POST."""

import base64

import requests

from oddwatch.alerts.target import PATIENCE, Message, Refused, Target
from oddwatch.errors import OddwatchError

_ABOUT_THE_MESSAGE = {400, 413, 415, 422}


class Webhook(Target):
    def __init__(self, url: str) -> None:
        self._url = url

    def send(self, message: Message, snapshot: bytes | None) -> None:
        body = message | {"snapshot_base64": base64.b64encode(snapshot).decode() if snapshot else None}
        # Following a redirect would turn the POST into a GET, and lose the alert without a sign.
        with requests.post(
            self._url, json=body, timeout=PATIENCE, allow_redirects=False, stream=True
        ) as reply:
            if reply.status_code >= 300:
                failure = Refused if reply.status_code in _ABOUT_THE_MESSAGE else OddwatchError
                raise failure(f"the server answered {reply.status_code}")

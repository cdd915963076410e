"""Alerts as JSON in an HTTP POST."""

import base64

import requests

from oddwatch.alerts.target import PATIENCE, Alert, Refused, Target
from oddwatch.errors import OddwatchError
from oddwatch.tls import TlsSettings

_TOO_LARGE = 413
_ABOUT_THE_MESSAGE = {400, _TOO_LARGE, 415, 422}


class Webhook(Target):
    def __init__(self, url: str, tls: TlsSettings) -> None:
        self._url = url
        self._verify: str | bool = tls.verify_tls
        if tls.ca_file:
            tls.context()  # a file that cannot be used is refused now, not at the first alert
            self._verify = tls.trusted

    def send(self, alert: Alert) -> None:
        status = self._post(alert, alert.snapshot)
        if status == _TOO_LARGE and alert.snapshot:
            status = self._post(alert, None)
        if status >= 300:
            raise (Refused if status in _ABOUT_THE_MESSAGE else OddwatchError)(
                f"the server answered {status}"
            )

    def _post(self, alert: Alert, snapshot: bytes | None) -> int:
        body = alert.message | {"snapshot_base64": base64.b64encode(snapshot).decode() if snapshot else None}
        # Following a redirect would turn the POST into a GET, and lose the alert without a sign.
        with requests.post(
            self._url, json=body, timeout=PATIENCE, allow_redirects=False, stream=True, verify=self._verify
        ) as reply:
            return reply.status_code

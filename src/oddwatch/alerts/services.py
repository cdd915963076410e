"""Alerts for people to read, through any service that Apprise knows."""

import hashlib
from contextvars import copy_context
from typing import Any

from apprise import Apprise, NotifyBase, NotifyFormat, NotifyType
from apprise.attachment.memory import AttachMemory
from apprise.plugins.base import _delivery_tracker

from oddwatch.alerts.target import Alert, Refused, Target
from oddwatch.alerts.wording import in_words
from oddwatch.errors import OddwatchError

_CALM = {"online", "summary", "test"}


class Service(Target):
    takes_ends = False

    def __init__(self, setting: str, url: str) -> None:
        self._apprise = Apprise()
        if not self._apprise.add(url):
            raise OddwatchError(f"{setting}: Apprise does not know this kind of address, or it is incomplete")
        for service in self._apprise:
            service.retry = 0  # the queue does that, and Apprise's own would forget who has the alert

    def send(self, alert: Alert) -> None:
        taken = [_send(service, alert, _Reached(alert.reached, n)) for n, service in enumerate(self._apprise)]
        if not all(taken):
            some = "some of its recipients" if alert.reached else "the service"
            raise Refused(f"{some} could not be reached, or refused the alert")


class _Reached(set[Any]):
    """Apprise's record of who has a message, kept in an alert as digests, since recipients can be secrets.

    Apprise reports one result for all recipients of an address, and keeps this record for one call only.
    """

    def __init__(self, digests: set[str], service: int) -> None:
        self._digests, self._service = digests, service

    def add(self, recipient: object) -> None:
        self._digests.add(self._digest(recipient))

    def __contains__(self, recipient: object) -> bool:
        return self._digest(recipient) in self._digests

    def _digest(self, recipient: object) -> str:
        return hashlib.sha256(repr((self._service, recipient)).encode()).hexdigest()[:12]


def _send(service: NotifyBase, alert: Alert, reached: _Reached) -> bool:
    if "all" in reached:
        return True
    # One failure may be chance. After two, the picture may be the cause, and the words matter more.
    pictures = [alert.snapshot] * 2 if alert.snapshot and service.attachment_support else []
    context = copy_context()
    context.run(_delivery_tracker.set, reached)
    if any(context.run(_notify, service, alert, picture) for picture in [*pictures, None]):
        reached.add("all")
    return "all" in reached


def _notify(service: NotifyBase, alert: Alert, picture: bytes | None) -> bool:
    title, body = in_words(alert.message)
    grave = NotifyType.FAILURE if alert.message.get("urgent") else NotifyType.WARNING
    attachment = picture and AttachMemory(content=picture, name="snapshot.jpg", mimetype="image/jpeg")
    return bool(
        Apprise(service).notify(
            body,
            title,
            NotifyType.INFO if alert.message["type"] in _CALM else grave,
            body_format=NotifyFormat.TEXT,  # so that a zone's name is escaped for services that take HTML
            attach=attachment,
        )
    )

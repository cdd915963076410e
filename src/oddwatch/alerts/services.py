"""Alerts for people to read, through any service that Apprise knows."""

from hashlib import sha256

from apprise import Apprise, NotifyBase, NotifyFormat, NotifyType
from apprise.attachment.memory import AttachMemory

from oddwatch.alerts.target import Alert, Refused, Target
from oddwatch.alerts.wording import in_words
from oddwatch.errors import OddwatchError

_CALM = {"online", "summary", "test"}


class Service(Target):
    takes_ends = False

    def __init__(self, setting: str, url: str) -> None:
        services = Apprise()
        if not services.add(url):
            raise OddwatchError(f"{setting}: Apprise does not know this kind of address, or it is incomplete")
        recipients = [recipient for service in services for recipient in _recipients(service)]
        # By digest, since the queue stores who has an alert, and an address can be a secret.
        self._recipients = {_digest(n, one): one for n, one in enumerate(recipients)}
        for recipient in recipients:
            recipient.retry = 0  # the queue does that

    def send(self, alert: Alert) -> None:
        for key, recipient in self._recipients.items():
            if key not in alert.reached and _send(recipient, alert):
                alert.reached.add(key)
        if not self._recipients.keys() <= alert.reached:
            some = "some of its recipients" if alert.reached else "the service"
            raise Refused(f"{some} could not be reached, or refused the alert")


def _recipients(service: NotifyBase) -> list[NotifyBase]:
    """One service for each recipient, since Apprise gives one result for all those of an address."""
    fields = service.parse_url(service.url()) or {}
    targets = fields.get("targets") or []
    if len(service) < 2 or len(targets) != len(service):
        return [service]
    parts = [Apprise.instantiate(fields | {"targets": [target]}) for target in targets]
    single = [part for part in parts if part is not None and len(part) == 1]
    return single if len(single) == len(parts) else [service]


def _digest(number: int, recipient: NotifyBase) -> str:
    return sha256(f"{number} {recipient.url(privacy=True)}".encode()).hexdigest()[:12]


def _send(recipient: NotifyBase, alert: Alert) -> bool:
    # One failure may be chance. After two, the picture may be the cause, and the words matter more.
    pictures = [alert.snapshot] * 2 if alert.snapshot and recipient.attachment_support else []
    return any(_notify(recipient, alert, picture) for picture in [*pictures, None])


def _notify(recipient: NotifyBase, alert: Alert, picture: bytes | None) -> bool:
    title, body = in_words(alert.message)
    grave = NotifyType.FAILURE if alert.message.get("urgent") else NotifyType.WARNING
    attachment = picture and AttachMemory(content=picture, name="snapshot.jpg", mimetype="image/jpeg")
    return bool(
        Apprise(recipient).notify(
            body,
            title,
            NotifyType.INFO if alert.message["type"] in _CALM else grave,
            body_format=NotifyFormat.TEXT,  # so that a zone's name is escaped for services that take HTML
            attach=attachment,
        )
    )

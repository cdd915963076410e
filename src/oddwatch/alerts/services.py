"""Alerts for people to read, through any service that Apprise knows."""

from datetime import datetime

from apprise import Apprise, NotifyFormat, NotifyType
from apprise.attachment.memory import AttachMemory

from oddwatch.alerts.target import Message, Refused, Target
from oddwatch.errors import OddwatchError


class Service(Target):
    types = ("start", "offline", "online", "test")

    def __init__(self, name: str, url: str) -> None:
        self._apprise = Apprise()
        if not self._apprise.add(url):
            raise OddwatchError(f"{name}: Apprise does not know this kind of address, or it is incomplete")

    def send(self, message: Message, snapshot: bytes | None) -> None:
        title, body = _in_words(message)
        shows_pictures = all(service.attachment_support for service in self._apprise)
        taken = self._apprise.notify(
            body,
            title,
            NotifyType.WARNING if message["type"] in {"start", "offline"} else NotifyType.INFO,
            body_format=NotifyFormat.TEXT,  # so that a zone's name is escaped for services that take HTML
            attach=AttachMemory(content=snapshot, name="snapshot.jpg", mimetype="image/jpeg")
            if snapshot and shows_pictures
            else None,
        )
        if not taken:
            raise Refused("the service could not be reached, or refused the alert")


def _in_words(message: Message) -> tuple[str, str]:
    camera, when = message["camera"], f"{datetime.fromisoformat(message['time_of_day']):%H:%M:%S on %d %b}"
    match message["type"]:
        case "start":
            zones = f" ({', '.join(message['zones'])})" if message["zones"] else ""
            return f"Unusual on {camera}", f"{message['reason'].capitalize()}{zones}, at {when}."
        case "offline":
            return f"{camera} is offline", f"Since {when}: {message['problem']}."
        case "online":
            return f"{camera} is back", f"Since {when}."
    return "Test alert from oddwatch", f"Alerts arrive here. Sent at {when}."

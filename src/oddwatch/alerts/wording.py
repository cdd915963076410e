"""Alerts in words, and many alerts as one summary."""

import time
from collections import Counter
from datetime import datetime

from oddwatch.alerts.target import Message
from oddwatch.timezones import time_of_day
from oddwatch.words import counted

_LISTED = 10  # lines in the words of a summary
_BRIEF = (
    "type",
    "id",
    "camera",
    "time_of_day",
    "cue",
    "reason",
    "label",
    "score",
    "urgent",
    "link",
    "problem",
)


def summary(kind: str, messages: list[Message]) -> Message:
    """One message that lists all of these, with the picture and link of the foremost.

    Args:
        kind: `flood` or `daily`.
        messages: In order of time. A later one about the same event takes the place of the earlier.
    """
    latest = list({(m.get("id"), None if "id" in m else n): m for n, m in enumerate(messages)}.values())
    cameras, foremost = {message["camera"] for message in latest}, max(latest, key=_importance)
    return {
        "type": "summary",
        "kind": kind,
        "camera": cameras.pop() if len(cameras) == 1 else None,
        "time_of_day": time_of_day(time.time(), datetime.fromisoformat(latest[-1]["time_of_day"]).tzinfo),
        "count": len(latest),
        "events": [{key: message[key] for key in _BRIEF if key in message} for message in latest],
        "snapshot": foremost.get("snapshot"),
        "link": foremost.get("link"),
    }


def in_words(message: Message) -> tuple[str, str]:
    """A title and a body."""
    title, body = _summary_in_words(message) if message["type"] == "summary" else _one_in_words(message)
    return title, f"{body}\n{message['link']}" if message.get("link") else body


def _one_in_words(message: Message) -> tuple[str, str]:
    camera, when = message["camera"], f"{datetime.fromisoformat(message['time_of_day']):%H:%M:%S on %d %b}"
    match message["type"]:
        case "start" | "update":
            reason = message["reason"]
            zones = f" ({', '.join(message['zones'])})" if message.get("zones") else ""
            label = f": {message['label']}" if message.get("label") else ""
            rarity = f" Seen in {message['rarity']}." if message.get("rarity") else ""
            return (
                f"Unusual on {camera}{label}",
                f"{reason[:1].upper()}{reason[1:]}{zones}, at {when}.{rarity}",
            )
        case "reminder":
            return (
                f"Still on the floor on {camera}",
                f"Someone has been down since {when}, and has not been seen to get up."
                " Mark the event as reviewed to stop these reminders.",
            )
        case "offline" | "covered" | "frozen":
            return f"{camera} is {message['type']}", f"Since {when}: {message['problem']}."
        case "online":
            return f"{camera} is back", f"Since {when}."
        case "degraded":
            return "oddwatch cannot record", f"Since {when}: {message['problem']}. Alerts are still sent."
    return "Test alert from oddwatch", f"Alerts arrive here. Sent at {when}."


def _summary_in_words(message: Message) -> tuple[str, str]:
    events, count = message["events"], message["count"]
    foremost = sorted(events, key=_importance, reverse=True)[:_LISTED]
    lines = [" - ".join(_one_in_words(event)) for event in events if event in foremost]
    rest = Counter(event["camera"] for event in events if event not in foremost)
    lines += [f"And {more} more on {camera or 'the disk'}." for camera, more in rest.items()]
    if message["kind"] == "daily":
        return f"oddwatch: {counted(count, 'event')} in a day", "\n".join(lines)
    return f"{counted(count, 'more event')} on {message['camera']}", "\n".join(lines)


def _importance(message: Message) -> tuple[bool, float]:
    return bool(message.get("urgent")), message.get("score", 0.0)

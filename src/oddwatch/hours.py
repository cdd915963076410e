"""Times of the day and week as people write them: `22:00-06:00`, `mon-fri 08:00-18:00`, `sat,sun`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Any

from pydantic_core import CoreSchema, core_schema

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_TIME = r"(\d{1,2})(?:[:.](\d\d)(?::00)?)? ?([ap]m)?"
_RANGE = re.compile(rf"([a-z ,-]*?) ?(?:{_TIME}-{_TIME})?")
_FORM = 'write hours like "22:00-06:00", "mon-fri 08:00-18:00" or "sat,sun"'
_WHOLE_DAY = 24 * 60


@dataclass(frozen=True)
class Hours:
    """A range of local time on some days. One that passes midnight belongs to the day on which it starts.

    As a field of a settings model, it is read from text and written as text.
    """

    text: str
    days: frozenset[int]
    """Monday is 0."""
    start: int
    """Minutes after midnight."""
    length: int
    """Minutes."""

    @classmethod
    def parse(cls, text: str) -> "Hours":
        """Raises ValueError, with the forms that are understood."""
        plain = re.sub(r" ?(?:[-–—]|\bto\b) ?", "-", " ".join(text[:200].lower().split()))
        match = _RANGE.fullmatch(plain)
        if not match or not plain:
            raise ValueError(_FORM)
        days = frozenset(_days(match[1]) if match[1] else range(7))
        if match[2] is None:
            return cls(text, days, 0, _WHOLE_DAY)
        start, end = _minutes(*match.group(2, 3, 4)), _minutes(*match.group(5, 6, 7))
        if start == end:
            raise ValueError('the hours start and end at the same time; a whole day is "00:00-24:00"')
        return cls(text, days, start % _WHOLE_DAY, (end - start) % _WHOLE_DAY or _WHOLE_DAY)

    def contains(self, when: datetime) -> bool:
        """Whether the clock on the wall, as `when` gives it, is within these hours."""
        since_start = when.hour * 60 + when.minute - self.start
        day = (when.weekday() - (since_start < 0)) % 7
        return day in self.days and since_start % _WHOLE_DAY < self.length

    def edges(self, after: datetime) -> Iterator[datetime]:
        """The times in the week from `after` at which these hours start or end."""
        for offset in range(-1, 8):
            midnight = datetime.combine(after.date() + timedelta(days=offset), time(), after.tzinfo)
            if midnight.weekday() in self.days:
                edges = (midnight + timedelta(minutes=self.start + more) for more in (0, self.length))
                yield from (edge for edge in edges if edge > after)

    def __str__(self) -> str:
        return self.text

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> CoreSchema:
        from_text = core_schema.no_info_after_validator_function(cls.parse, core_schema.str_schema())
        return core_schema.no_info_before_validator_function(
            lambda value: value.text if isinstance(value, cls) else value,
            from_text,
            serialization=core_schema.to_string_ser_schema(when_used="always"),
        )


def parse_time(text: str) -> time:
    """A time of day such as `18:00` or `6 pm`. Raises ValueError."""
    match = re.fullmatch(_TIME, text.strip().lower())
    if not match:
        raise ValueError('write a time of day like "18:00"')
    return time(*divmod(_minutes(*match.group(1, 2, 3)) % _WHOLE_DAY, 60))


def _minutes(hour: str, minute: str | None, half: str | None) -> int:
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    minutes = hours * 60 + int(minute or 0)
    if int(minute or 0) > 59 or minutes > _WHOLE_DAY or (half and not 1 <= int(hour) <= 12):
        raise ValueError("there is no such time of day; use 00:00 to 24:00")
    return minutes


def _days(text: str) -> Iterator[int]:
    for span in re.split(r"[, ]+", text.strip(", ")):
        first, _, last = span.partition("-")
        start = _day(first)
        yield from ((start + step) % 7 for step in range((_day(last or first) - start) % 7 + 1))


def _day(name: str) -> int:
    for number, day in enumerate(_DAYS):
        if len(name) >= 2 and day.startswith(name):
            return number
    raise ValueError(_FORM)

"""Reads the date and time that recorders write into the names of files and folders.

A name alone can mislead: `100101_100200` may be frame numbers, and `01-05-2024` is one of two days. So names
are read together with all others of the same pattern.
"""

import functools
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, timezone
from pathlib import Path

from oddwatch.video.times import is_plausible

TIME_MARK = "\0"
"""Stands where a date or time was taken out of a name."""

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_FOLDERS_READ = 7  # above a file


def _patterns(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.IGNORECASE | re.ASCII) for pattern in patterns]


# `a` and `b` are the day and the month, in either order.
_DATES = _patterns(
    rf"(?<!\d){_YEAR}[-_. Y年]?(?P<month>\d\d)[-_. M月]?(?P<day>\d\d)[D日]?",
    rf"(?<!\d){_YEAR}[-_.年](?P<month>\d\d?)[-_.月](?P<day>\d\d?)(?!\d)日?",
    rf"(?<!\d){_YEAR}[-_. ]?{_MONTH}[-_. ]?(?P<day>\d\d?)(?!\d)",
    rf"(?<!\d)(?P<day>\d\d?)[-_. ]?{_MONTH}[-_. ]?{_YEAR}",
    rf"(?<![a-z]){_MONTH}[-_. ]?(?P<day>\d\d?)[-_., ]{{1,2}}{_YEAR}",
    rf"(?<!\d)(?P<a>\d\d?)(?P<sep>[-_.])(?P<b>\d\d?)(?P=sep){_YEAR}(?!\d)",
    rf"(?<!\d)(?P<a>\d\d)(?P<b>\d\d){_YEAR}(?=\D|$|\d{{6}}(?!\d))",
    rf"(?<=\d){_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?=[-_]?\d{{6}}(?!\d))",  # straight after a channel's number
)
[_SHORT_DATE] = _patterns(r"(?<!\d)(?P<year>[1-3]\d)(?P<sep>[-_]?)(?P<month>\d\d)(?P=sep)(?P<day>\d\d)")
_ZONE = (
    r"(?P<zone>Z(?![a-z])|\+\d\d[-_:]?\d\d(?!\d)"
    r"|[-_. ]?(?:UTC|GMT)(?![a-z])(?:[-+](?:0?\d|1[0-4])(?:[_:]?(?:00|30|45))?(?!\d))?)?"
)
_AFTER_CLOCK = r"(?:[-_ \u202f]?(?P<half>[AP]M)(?![a-z]))?" + _ZONE
_CLOCKS = _patterns(
    rf"(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)(?P<part>\d{{6}}|\.?\d{{1,3}})?(?!\d){_AFTER_CLOCK}",
    r"(?P<hour>\d\d?)(?P<sep>[-_.: ])(?P<minute>\d\d)(?P=sep)(?P<second>\d\d)(?P<part>\.\d{3})?(?!\d)"
    + _AFTER_CLOCK,
    rf"(?P<hour>\d\d?)[h时][-_]?(?P<minute>\d\d)[m分][-_]?(?P<second>\d\d)[s秒]?{_AFTER_CLOCK}",
)
[_CLOCK_TO_THE_MINUTE, _BETWEEN, _ISO_WEST, _UNIX_TIME, _YEAR_AND_MONTH] = _patterns(
    rf"(?P<hour>\d\d)(?P<sep>[-_.:h])?(?P<minute>\d\d)(?!\d){_AFTER_CLOCK}",
    r" at |[-_.,T ]{0,3}",
    r"-(?:0\d|1[0-2]):?[03]0(?!\d)|-00[-_]00(?!\d)",
    r"(?<![\da-f])(1[3-9]\d{8})(\d{3})?(?![\da-f])",
    rf"{_YEAR}(?:[-_.]?(?P<month>\d\d))?",
)
# These are searched for in the whole path, less its suffix.
_IN_UTC = _patterns(
    r"\d{4}-\d\d-\d\d/\d\d/[^/]+/\d\d\.\d\d$",  # Frigate
    r"/\d\d-\d\d-\d\d/\d\d-\d\d-\d\d_[^/]+_\d{3}$|/blink_backups?/",  # the drive in Blink's Sync Module
    r"/PXL_[^/]*$",  # Pixel phones
    r"(?:[-_. ]UTC|\d[-_]?(?-i:Z))$",
)
[_ZONEMINDER_DEEP, _ZONEMINDER_EVENT, _DAHUA_SNAPSHOT] = _patterns(
    r"/(?:20)?([1-9]\d)/(\d\d)/(\d\d)/(\d\d)/(\d\d)/(\d\d)(/[^/]*[^/\d][^/]*)?$",
    r"/(?:\d+-(?:video|capture|analyse)|Event-\d+[^/]*)$",
    r"/(\d\d)/(\d\d)/(\d\d)\[[^/]*$",
)
_MINUTES = _patterns(r"(\d\d)M(\d\d)S", r"^(\d\d)[-_.](\d\d)(?!\d)", r"^(\d\d)(\d\d)?$")
_NUMBER = re.compile(r"[0-9]+")
_FOLDER_FORMATS = ("%Y", "%m", "%d", "%H", "%M", "%Y%m", "%y%m", "%m%d")


@dataclass
class NamedTime:
    """What a path says about when its footage began."""

    parts: list[str]
    """The folders and the name without its suffix, with `TIME_MARK` for each date and time."""
    start: datetime | None = None
    time_from: str | None = None


@dataclass
class _Reading(NamedTime):
    starts: dict[str, datetime] = field(default_factory=dict)
    """By the order in which the date is read: "year", "day" or "month" first."""
    doubtful: bool = False
    """Plain numbers could look like this by chance."""
    unit: int = 0
    """For a clock that looks like a counter, with no separators or hours: the seconds in its last digit."""
    habit: str | None = None
    """The order that goes with the way in which it is written."""


@dataclass(frozen=True)
class _Date:
    days: dict[str, date]
    match: re.Match[str] | None = None


@dataclass(frozen=True)
class _Folders:
    parts: tuple[str, ...]
    date: _Date | None
    hour: int | None
    only_date: bool
    """Whether the folder with the date is named nothing else."""


def times_in_names(paths: Iterable[Path]) -> dict[Path, NamedTime]:
    """What each path says, given the others."""
    readings: dict[Path, NamedTime] = {}
    families: defaultdict[str, list[_Reading]] = defaultdict(list)
    for path in paths:
        whole = Path(os.path.abspath(path))  # noqa: PTH100  (a link keeps its own name)
        readings[path] = reading = _read(whole)
        families[_NUMBER.sub("0", str(whole))].append(reading)
    for family in families.values():
        _settle(family)
        _mark_time_folders(family)
    return readings


def _read(path: Path) -> _Reading:
    folders = _read_folders(path.parent)
    name = re.sub(r"(\.(?:[a-z][a-z0-9]{1,4}|26[45]|3g[p2]))+$", "", path.name, flags=re.IGNORECASE)
    whole = f"{path.parent.as_posix()}/{name}"
    if reading := _from_zoneminder(path, whole, name, folders):
        return reading
    reading = _from_name(name, folders) or _from_snapshot(whole, name, folders)
    reading = reading or _from_folders_and_name(name, folders) or _from_unix_time(name)
    if reading is None:
        reading = _from_name(path.parent.name, _read_folders(path.parent.parent)) or _Reading([])
        day = _find_date(name)
        reading.parts = [_without(name, *day.match.span()) if day and day.match else name]
        reading.time_from = "folder name"
    if any(pattern.search(whole) for pattern in _IN_UTC):
        reading.starts = {order: s.replace(tzinfo=s.tzinfo or UTC) for order, s in reading.starts.items()}
    reading.parts = [*folders.parts, *reading.parts]
    return reading


def _from_zoneminder(path: Path, whole: str, name: str, folders: _Folders) -> _Reading | None:
    """Its deep scheme is YY/MM/DD/HH/MM/SS/. The others name an event by an id, which is no clock."""
    if deep := _ZONEMINDER_DEEP.search(whole):
        year, month, day, hour, minute, second = map(int, deep.groups()[:6])
        with suppress(ValueError):
            starts = {"year": datetime(2000 + year, month, day, hour, minute, second)}
            if deep[7]:
                return _Reading([*path.parts[:-7], *[TIME_MARK] * 6, name], None, "folder names", starts)
            return _Reading([*path.parts[:-6], *[TIME_MARK] * 6], None, "folder and file names", starts)
    is_event_folder = name.isdigit() and (path / "00001-capture.jpg").exists()
    if folders.only_date and (is_event_folder or _ZONEMINDER_EVENT.search(whole)):
        return _Reading([*folders.parts, name], time_from="folder name")
    return None


def _from_snapshot(whole: str, name: str, folders: _Folders) -> _Reading | None:
    """Dahua writes DATE/CHANNEL/jpg/HH/MM/SS[M][0@0][0].jpg."""
    if folders.date and (found := _DAHUA_SNAPSHOT.search(whole)):
        with suppress(ValueError):
            at = time(int(found[1]), int(found[2]), int(found[3]))
            starts = {order: datetime.combine(on, at) for order, on in folders.date.days.items()}
            return _Reading([_without(name, 0, 2)], None, "folder and file names", starts)
    return None


def _from_name(name: str, folders: _Folders) -> _Reading | None:
    for day in _dates(name, _DATES):
        if reading := _with_clock(name, day, anywhere=True):
            return reading
    for day in _dates(name, [_SHORT_DATE]):
        # In a day's folder, 181011_181111 is when a clip starts and ends.
        agrees = not folders.date or day.days["year"] in folders.date.days.values()
        if (agrees or day.days["year"].year > 2023) and (reading := _with_clock(name, day, anywhere=False)):
            reading.doubtful = True
            return reading
    return None


def _with_clock(name: str, day: _Date, anywhere: bool) -> _Reading | None:
    assert day.match
    first, last = day.match.span()
    between = _BETWEEN.match(name, last)
    assert between
    adjacent = (pattern.match(name, between.end()) for pattern in _CLOCKS)
    rest = _without(name, first, last)
    if clock := next((match for match in adjacent if match and _clock(match)), None):
        reading = _reading(_without(name, first, clock.end()), day, clock, "file name")
        if between[0].upper() == "T" and (west := _ISO_WEST.match(name, clock.end())):
            reading.starts = {order: s.replace(tzinfo=_zone(west[0])) for order, s in reading.starts.items()}
        return reading
    if not anywhere:
        return None
    if clock := _find_clock(rest):
        reading = _reading(_without(rest, *clock.span()), day, clock, "file name")
    elif (clock := _CLOCK_TO_THE_MINUTE.match(name, between.end())) and _clock(clock):
        reading = _reading(_without(name, first, clock.end()), day, clock, "file name")
    else:
        return None
    reading.doubtful = True
    return reading


def _from_folders_and_name(name: str, folders: _Folders) -> _Reading | None:
    day, time_from = folders.date, "folder and file names"
    if day is None:
        return None
    clock = _find_clock(name)
    if clock and (folders.only_date or "sep" in clock.groupdict()):
        reading = _reading(_without(name, *clock.span()), day, clock, time_from)
    elif folders.hour is not None and (found := next(filter(None, (p.search(name) for p in _MINUTES)), None)):
        try:
            at = time(folders.hour, int(found[1]), int(found[2] or 0))
        except ValueError:
            return None
        starts = {order: datetime.combine(on, at) for order, on in day.days.items()}
        reading = _Reading([_without(name, *found.span())], None, time_from, starts)
        reading.unit = int(found[0].isdigit() and bool(found[2]))
    elif folders.only_date and (clock := _CLOCK_TO_THE_MINUTE.fullmatch(name)) and _clock(clock):
        reading = _reading(TIME_MARK, day, clock, time_from)
    else:
        return None
    reading.doubtful = True
    return reading


def _from_unix_time(name: str) -> _Reading | None:
    if not (found := _UNIX_TIME.search(name)):
        return None
    start = datetime.fromtimestamp(int(found[1]), UTC) + timedelta(milliseconds=int(found[2] or 0))
    return _Reading([_without(name, *found.span())], None, "file name", {"year": start}, doubtful=True)


@functools.lru_cache(256)
def _read_folders(folder: Path) -> _Folders:
    """The date is in one folder's name, or in folders for the year, the month and the day."""
    parts = list(folder.parts)
    day, hour, only_date = None, None, False
    fields: list[int] = []
    first = 0
    for index in range(max(len(parts) - _FOLDERS_READ, 0), len(parts)):
        part = parts[index]
        number = int(part) if _NUMBER.fullmatch(part) and len(part) <= 2 else None
        if found := _find_date(part) or _whole_short_date(part):
            assert found.match
            day, fields = found, []
            after = re.fullmatch(r"[-_ T]?([01]\d|2[0-3])H?|[AP]M|", part[found.match.end() :])
            hour = int(after[1]) if after and after[1] else None
            parts[index] = _without(part, found.match.start(), len(part) if after else found.match.end())
            only_date = parts[index] == TIME_MARK
        elif begun := _YEAR_AND_MONTH.fullmatch(part):
            first = first if fields == [int(begun["year"])] else index
            fields = [int(text) for text in begun.groups() if text]
        elif number is not None and fields:
            fields.append(number)
            if len(fields) == 3:
                with suppress(ValueError):
                    day, hour, only_date = _Date({"year": date(*fields)}), None, True
                    parts[first : index + 1] = [TIME_MARK] * (index + 1 - first)
                fields = []
        elif number is not None and day and hour is None and len(part) == 2 and number < 24:
            hour = number
        else:
            fields = []
    return _Folders(tuple(parts), day, hour, only_date)


def _find_date(text: str) -> _Date | None:
    """Not the first digits of a longer number, unless those that follow could be the time."""
    for day in _dates(text, _DATES):
        assert day.match
        if len(_NUMBER.findall("0" + text[day.match.end() :])[0]) - 1 in {0, 2, 4, 6, 9}:
            return day
    return None


def _whole_short_date(folder: str) -> _Date | None:
    return next((d for d in _dates(folder, [_SHORT_DATE]) if d.match and d.match[0] == folder), None)


def _dates(text: str, patterns: list[re.Pattern[str]]) -> Iterator[_Date]:
    for match in (match for pattern in patterns for match in _overlapping(pattern, text)):
        found = match.groupdict()
        year = int(found["year"]) + 2000 * (len(found["year"]) == 2)
        if "a" in found:
            orders = {"day": (found["b"], found["a"]), "month": (found["a"], found["b"])}
        else:
            orders = {"year": (found["month"], found["day"])}
        days = {}
        for order, (month, day) in orders.items():
            with suppress(ValueError):
                number = int(month) if month.isdigit() else _MONTHS.index(month.lower()) + 1
                if is_plausible(on := date(year, number, int(day))):
                    days[order] = on
        if days:
            yield _Date(days, match)


def _overlapping(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """A match that is no date must not use up the digits of one that is."""
    match = pattern.search(text)
    while match:
        yield match
        match = pattern.search(text, match.start() + 1)


def _find_clock(text: str) -> re.Match[str] | None:
    starts = [number.start() for number in _NUMBER.finditer(text)]
    matches = (pattern.match(text, start) for pattern in _CLOCKS[::-1] for start in starts)
    return next((match for match in matches if match and _clock(match)), None)


def _clock(match: re.Match[str]) -> time | None:
    found = match.groupdict()
    hour, half = int(found["hour"]), (found["half"] or "").upper()
    if half and hour <= 12:
        hour = hour % 12 + 12 * (half == "PM")
    microseconds = int((found.get("part") or "").lstrip(".").ljust(6, "0"))
    try:
        return time(
            hour, int(found["minute"]), int(found.get("second", 0)), microseconds, _zone(found["zone"])
        )
    except ValueError:
        return None


def _zone(text: str | None) -> timezone | None:
    if not text:
        return None
    offset = re.search(r"([-+])(\d\d?)[-_:]?(\d\d)?$", text)
    if offset is None:
        return UTC
    return timezone(int(offset[1] + "1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))


def _reading(rest: str, day: _Date, clock: re.Match[str], time_from: str) -> _Reading:
    at = _clock(clock)
    assert at is not None
    starts = {order: datetime.combine(on, at) for order, on in day.days.items()}
    unit = (clock[0].isdigit() and not at.hour) * (1 if "second" in clock.groupdict() else 60)
    dotted = day.match and day.match.groupdict().get("sep") == "."
    habit = "month" if clock["half"] else "day" if dotted else None
    return _Reading([rest], None, time_from, starts, unit=unit, habit=habit)


def _without(text: str, first: int, last: int) -> str:
    return text[:first] + TIME_MARK + text[last:]


def _settle(family: list[_Reading]) -> None:
    """Give each of the readings of one pattern its `start`, or none."""
    complete = all(reading.starts for reading in family)
    dated = [reading for reading in family if reading.starts and (complete or not reading.doubtful)]
    if dated and not _is_counter(dated):
        order, assumed = _date_order(dated)
        for reading in dated:
            reading.start = reading.starts.get(order) or next(iter(reading.starts.values()))
            if assumed and len(set(reading.starts.values())) > 1:
                reading.time_from = f"{reading.time_from} ({order} first assumed)"
    for reading in family:
        reading.time_from = reading.time_from if reading.start else None


def _date_order(dated: list[_Reading]) -> tuple[str, bool]:
    """The order that makes all dates valid, or else keeps them closest; and whether that is a guess."""
    orders = [order for order in ("year", "day", "month") if all(order in r.starts for r in dated)]

    def days_spanned(order: str) -> int:
        days = [reading.starts[order].toordinal() for reading in dated]
        return max(days) - min(days)

    best = min(orders, key=lambda order: (days_spanned(order), order != dated[0].habit), default="day")
    return best, len(orders) != 1


def _is_counter(dated: list[_Reading]) -> bool:
    """As in 20240501_000001 and 20240501_000002."""
    if not all(reading.unit for reading in dated):
        return False
    known = {(reading.parts[-1], next(iter(reading.starts.values()))) for reading in dated}
    return dated[0].unit > 1 or any((rest, start + timedelta(seconds=1)) in known for rest, start in known)


def _mark_time_folders(family: list[_Reading]) -> None:
    """A folder `08` is an hour if it matches its files' times throughout, and may be a channel if not."""
    starts = [reading.start for reading in family if reading.start]
    if len(starts) < len(family):
        return
    for depth, part in enumerate(family[0].parts[:-1]):
        if re.fullmatch(r"[0-9][-_0-9]+", part):
            digits = ["".join(_NUMBER.findall(reading.parts[depth])) for reading in family]
            if any(
                all(text == start.strftime(form) for text, start in zip(digits, starts, strict=True))
                for form in _FOLDER_FORMATS
            ):
                for reading in family:
                    reading.parts[depth] = TIME_MARK

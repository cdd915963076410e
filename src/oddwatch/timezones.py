"""A camera's clock: its time zone, and the step between instants and what that clock shows.

Python adds and subtracts times of one zone as if clocks never changed, so sums go through Unix time.
"""

import time
import warnings
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, available_timezones

_WEEK = 7 * 86400


def zone_name(text: str) -> str:
    """The name of a zone, in whatever letter case it was typed. Raises ValueError if there is none."""
    with suppress(KeyError, ValueError, OSError):
        if text != "localtime":  # which would be another zone on each machine
            return ZoneInfo(text).key
    names = {name.lower(): name for name in available_timezones() - {"localtime"}}
    if name := names.get(text.strip().lower().replace(" ", "_")):
        return name
    raise ValueError('not the name of a time zone, such as "Europe/Berlin" or "UTC"')


def machine_zone() -> str:
    """The name of this machine's zone.

    A container is often given the host's clock rules with no name, or under the image's. Then it is a zone
    whose clock has agreed with the machine's for the past year.
    """
    import tzlocal

    with suppress(KeyError, ValueError, OSError, UserWarning), warnings.catch_warnings(action="error"):
        return zone_name(tzlocal.reload_localzone().key)
    weeks = [time.time() - week * _WEEK for week in range(53)]

    def disagreement(name: str) -> tuple[float, bool, str]:
        seconds = sum(abs(utc_offset(at, ZoneInfo(name)) - time.localtime(at).tm_gmtoff) for at in weeks)
        return seconds, name != "UTC" and not name.startswith("Etc/"), name

    return min(available_timezones() - {"localtime"}, key=disagreement)


def utc_offset(unix: float, zone: tzinfo) -> float:
    """Seconds by which the zone's clock was ahead of UTC then."""
    return (datetime.fromtimestamp(unix, zone).utcoffset() or timedelta()).total_seconds()


def in_zone(when: datetime, zone: tzinfo) -> datetime:
    """A time as the zone's clock shows it. One with no offset is taken to be by that clock already."""
    return datetime.fromtimestamp((when if when.tzinfo else when.replace(tzinfo=zone)).timestamp(), zone)


def later(when: datetime, seconds: float) -> datetime:
    """The time after so many seconds have passed, on the same clock."""
    if when.tzinfo is None:
        return when + timedelta(seconds=seconds)
    return (when.astimezone(UTC) + timedelta(seconds=seconds)).astimezone(when.tzinfo)


def time_of_day(unix: float, zone: tzinfo | None) -> str:
    """In ISO 8601, with its offset from UTC. With no zone, by this machine's clock."""
    return datetime.fromtimestamp(unix, UTC).astimezone(zone).isoformat(timespec="milliseconds")

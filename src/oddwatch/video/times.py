"""Real time: which dates are believed, and how times with and without a zone compare."""

from datetime import date, datetime

# A clock that was never set says 1904, 1970 or 1980, and one that is broken 2106 or 9999.
FIRST_YEAR, LAST_YEAR = 1990, 2099


def is_plausible(when: date) -> bool:
    return FIRST_YEAR <= when.year <= LAST_YEAR


def wall_clock(when: datetime) -> datetime:
    """The time as it was written, without its zone: all that two recorders' times may have in common."""
    return when.replace(tzinfo=None)


def parse_time(text: object) -> datetime | None:
    """A tag's date and time, in ISO 8601 or as EXIF writes it. None if it is neither, or not plausible."""
    text = str(text).strip("\0 ")
    if text[4:5] == ":":
        text = text.replace(":", "-", 2)
    try:
        when = datetime.fromisoformat(text)
    except ValueError:
        return None
    return when if is_plausible(when) and ":" in text else None

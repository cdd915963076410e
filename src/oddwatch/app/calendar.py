"""For each hour on the cameras' own clocks: how much of it was watched, and how many visits it had."""

from collections import Counter, defaultdict
from datetime import date, timedelta

from oddwatch.app.cameras import Cameras, Json
from oddwatch.store.camera import CameraStore
from oddwatch.timezones import utc_offset

_HOUR = 3600
_BUCKET = 900  # seconds; every time zone is a whole number of these from UTC
_LONGEST = 366 * 24 * _HOUR  # of one source; more than that is a broken clock


def calendar(cameras: Cameras) -> Json:
    """By date, `watched` (seconds, averaged over the cameras) and `visits`, each with 24 numbers."""
    watched: dict[int, float] = defaultdict(float)
    visits: Counter[int] = Counter()
    for store in cameras.values():
        _add_camera(store, watched, visits)
    days = sorted({hour // 24 for hour in [*watched, *visits]})
    return {
        str(date(1970, 1, 1) + timedelta(day)): {
            "watched": [max(round(watched[day * 24 + hour] / len(cameras), 1), 0) for hour in range(24)],
            "visits": [visits[day * 24 + hour] for hour in range(24)],
        }
        for day in days
    }


def _add_camera(store: CameraStore, watched: dict[int, float], visits: Counter[int]) -> None:
    zone = store.zone
    for sign, spans in ((1, store.sources.spans()), (-1, store.sources.unwatched_spans())):
        for time, end in spans:
            end = min(end, time + _LONGEST)
            while time < end - 1e-3:
                hour, into = divmod(time + utc_offset(time, zone), _HOUR)
                step = max(min(_HOUR - into, end - time), 1e-3)
                watched[int(hour)] += sign * step
                time += step
    for time, count in store.subjects.counts(_BUCKET):
        visits[int((time + utc_offset(time, zone)) // _HOUR)] += count

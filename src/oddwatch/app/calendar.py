"""For each hour on the cameras' own clocks: how much of it was watched, and how many visits it had."""

from collections import Counter, defaultdict
from datetime import UTC, date, datetime, timedelta

import numpy as np

from oddwatch.app.cameras import Cameras, Json
from oddwatch.store.camera import CameraStore

_HOUR = 3600
_BUCKET = 900  # seconds; every time zone is a whole number of these from UTC
_LONGEST = 366 * 24 * _HOUR  # of one source; more than that is a broken clock
_WALL_START = "strftime('%s', substr(json_extract(about, '$.start_time'), 1, 19))"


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
    dated = f"SELECT began, ended, {_WALL_START} - began FROM sources WHERE began NOT NULL ORDER BY began"
    if not (sources := store.run(dated)):
        return
    starts = np.array([row[0] for row in sources])
    offsets = np.rint(np.array([row[2] or 0 for row in sources]) / _BUCKET) * _BUCKET

    def on_clock(times: np.ndarray) -> np.ndarray:
        if store.live:  # one connection may outlast a change to summer time
            return np.array([datetime.fromtimestamp(time).replace(tzinfo=UTC).timestamp() for time in times])
        return times + offsets[(np.searchsorted(starts, times + _BUCKET) - 1).clip(0)]

    lost = store.run(
        "SELECT began + coalesce(start, 0), min(coalesce(began + end, ended), ended) FROM warnings"
        " JOIN sources ON id = source_id WHERE cause NOT NULL AND began NOT NULL"
    )
    for sign, rows in ((1, sources), (-1, lost)):
        spans = np.array([row[:2] for row in rows]).reshape(-1, 2)
        lengths = (spans[:, 1] - spans[:, 0]).clip(0, _LONGEST)
        for start, length in zip(on_clock(spans[:, 0]).tolist(), lengths.tolist(), strict=True):
            for hour in range(int(start // _HOUR), int((start + length - 1e-3) // _HOUR) + 1):
                watched[hour] += sign * (min(start + length, (hour + 1) * _HOUR) - max(start, hour * _HOUR))

    counts = store.run(
        f"SELECT CAST(began / {_BUCKET} AS INT), count(*) FROM subjects WHERE began NOT NULL GROUP BY 1"
    )
    hours = on_clock(np.array([row[0] * _BUCKET for row in counts], float)) // _HOUR
    for hour, row in zip(hours.astype(int).tolist(), counts, strict=True):
        visits[hour] += row[1]

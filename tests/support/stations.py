"""The parts of a watch in the test's own process, with events put in by hand and no camera started."""

import time

from oddwatch.events.results import Event, Evidence, Part, TrackPoint
from oddwatch.pipeline.watch.config import WatchConfig
from oddwatch.pipeline.watch.station import Station

JPEG = b"\xff\xd8 a snapshot"


def make_station(out, **tables):
    out.mkdir(exist_ok=True)
    cameras = {name: {"url": "never-opened.mp4"} for name in ("yard", "gate")}
    return Station(WatchConfig.model_validate({"cameras": cameras} | tables), out)


def an_event(camera="yard", zones=()):
    box = (10, 20, 30, 40)
    part = Part(camera, (320, 180), 1.0, 1.0, 10, 10, [TrackPoint(10, 1.0, box, 9.0, (0.5, 0.0))])
    return Event(
        *(
            1,
            camera,
            1.0,
            1.0,
            10,
            10,
            1.0,
            10,
            9.0,
            box,
            "fast",
            "moving fast",
            list(zones),
            Evidence(),
            [part],
        ),
        time_of_day="2026-05-01T12:00:00.000+00:00",
    )


def announce(station, camera="yard", age=0.0, clip=b"a clip", late=False, zones=()):
    """A whole event, with its files. Returns it as the API does."""
    record = station.announcer.start(an_event(camera, zones), time.time() - age, late, JPEG)
    station.folder.prepare(station.announcer.clip_name(record)).write_bytes(clip)
    station.announcer.end(record)
    return station.events.get(record.event.id).to_json()

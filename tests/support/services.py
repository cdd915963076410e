"""A watch's service in the test's own process, with events put in by hand and no camera started."""

import time
from dataclasses import replace
from datetime import datetime

from oddwatch.events.results import Event, Evidence, Part, TrackPoint
from oddwatch.pipeline.watch.config import WatchConfig
from oddwatch.pipeline.watch.service import WatchService
from oddwatch.timezones import time_of_day

JPEG = b"\xff\xd8 a snapshot"
_subjects = iter(range(1000, 10**6))


def make_service(out, **tables):
    out.mkdir(exist_ok=True)
    cameras = {name: {"url": "never-opened.mp4"} for name in ("yard", "gate")}
    service = WatchService(WatchConfig.model_validate({"cameras": cameras} | tables), out, lambda crop: [])
    next(
        iter(service.cameras.values())
    ).announcer.shared.lines.close()  # its thread would outlive the capture
    return service


def an_event(camera="yard", zones=(), box=(10, 20, 30, 40), **changes):
    """Each has a subject of its own, unless `subjects` says otherwise."""
    part = Part(camera, (320, 180), 1.0, 1.0, 10, 10, [TrackPoint(10, 1.0, box, 9.0, (0.5, 0.0))])
    fields = 1, camera, 1.0, 1.0, 10, 10, 1.0, 10, 9.0, box, "fast", "moving fast", list(zones), Evidence()
    event = Event(*fields, [part], time_of_day(time.time(), None), subjects=[next(_subjects)])
    return replace(event, **changes)


def begin(service, camera="yard", age=0.0, at=None, withheld=None, **changes):
    """Start an event `age` seconds ago, or at a local time. Returns its notice."""
    when = (at or datetime.fromtimestamp(time.time() - age)).astimezone()
    event = an_event(camera, time_of_day=when.isoformat(timespec="milliseconds"), **changes)
    return service.cameras[camera].announcer.start(event, when, JPEG, withheld)


def announce(service, camera="yard", age=0.0, clip=b"a clip", late=False, **changes):
    """A whole event, with its files. Returns it as the API does."""
    announcer = service.cameras[camera].announcer
    notice = begin(service, camera, age, withheld="late" if late else None, **changes)
    record = notice.record
    announcer.close(notice, record.event, datetime.fromtimestamp(record.began).astimezone())
    if clip:
        announcer.shared.folder.prepare(announcer.file_name(record, ".mp4")).write_bytes(clip)
    announcer.end(notice)
    return {"camera": camera, **(announcer.store.events.get(record.event.id) or record).to_json()}


def waiting(service):
    return {queue.target: queue.waiting for queue in service.queues()}


def problem(service, target):
    return next(queue.problem for queue in service.queues() if queue.target == target) or ""

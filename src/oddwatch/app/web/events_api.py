"""The API for events and their verdicts. Files are asked for by an event's number, never by a path."""

import heapq
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Response
from fastapi.responses import FileResponse
from pydantic import Field

from oddwatch.app.cameras import NotFound, find_event, stored_file
from oddwatch.app.replies import NEVER_USUAL
from oddwatch.app.web.site import Site
from oddwatch.errors import OddwatchError
from oddwatch.events.results import Event
from oddwatch.settings import StrictModel

LARGEST_ID = 2**63 - 1
EventId = Annotated[int, Path(ge=0, le=LARGEST_ID)]


@dataclass(kw_only=True)
class EventRecord(Event):
    """An event as `events.json` holds it, and what has become of it."""

    camera: str
    snapshot: str | None
    open: bool
    late: bool
    interrupted: bool
    alerted: bool
    reviewed: bool
    kept: bool
    usual: bool
    note: str


class EventChange(StrictModel):
    reviewed: bool | None = None
    kept: bool | None = None
    usual: bool | None = None
    note: str | None = Field(default=None, max_length=10_000)


def router(site: Site) -> APIRouter:
    api = APIRouter(prefix="/api/events")

    @api.get("", response_model=list[EventRecord])
    def list_events(
        camera: str | None = None,
        kept: bool | None = None,
        usual: bool | None = None,
        reviewed: bool | None = None,
        before: Annotated[int | None, Query(ge=0, le=LARGEST_ID)] = None,
        limit: Annotated[int, Query(ge=1, le=500)] = 50,
    ) -> Any:
        """Highest id first. For the next page, give the last id as `before`."""
        tests = {"kept = ?": kept, "usual = ?": usual, "reviewed = ?": reviewed, "id < ?": before}
        given = {test: value for test, value in tests.items() if value is not None}
        newest = f"SELECT id FROM events WHERE {' AND '.join(['shown', *given])} ORDER BY id DESC LIMIT ?"
        names = [name for name in site.cameras if camera in (None, name)]
        ids = [
            (row[0], name) for name in names for row in site.cameras[name].run(newest, *given.values(), limit)
        ]
        found = ((name, site.cameras[name].events.get(n)) for n, name in heapq.nlargest(limit, ids))
        return [{"camera": name, **known.to_json()} for name, known in found if known]

    @api.get("/{event_id}", response_model=EventRecord)
    def get_event(event_id: EventId, camera: str | None = None) -> Any:
        """`camera` is needed where the cameras of an archive share an id."""
        store, known = find_event(site.cameras, event_id, camera)
        return {"camera": store.name, **known.to_json()}

    @api.patch("/{event_id}", response_model=EventRecord)
    def change_event(event_id: EventId, change: EventChange, camera: str | None = None) -> Any:
        """`kept` marks it as important and spares it from retention. `usual` teaches its camera."""
        store, known = find_event(site.cameras, event_id, camera)
        if change.usual and known.event.cue in NEVER_USUAL:
            raise OddwatchError("a covered or turned camera, and what a rule asks for, are always reported")
        if columns := change.model_dump(exclude_none=True):
            with site.changing(store, relink="usual" in columns):
                store.events.change(event_id, **columns)
        return get_event(event_id, store.name)

    @api.get("/{event_id}/snapshot.jpg", response_class=Response)
    def snapshot(event_id: EventId, camera: str | None = None) -> Response:
        store, known = find_event(site.cameras, event_id, camera)
        if path := stored_file(store, known.snapshot):
            return FileResponse(path, media_type="image/jpeg")
        if made := site.media.picture(store, lambda pictures: pictures.snapshot(known.event)):
            return Response(made, media_type="image/jpeg")
        raise NotFound("this event has no such file")

    @api.get("/{event_id}/clip.mp4", response_class=FileResponse)
    def clip(event_id: EventId, camera: str | None = None) -> FileResponse:
        store, known = find_event(site.cameras, event_id, camera)
        if path := stored_file(store, known.event.clip):
            return FileResponse(path, media_type="video/mp4")
        raise NotFound("this event has no such file")

    return api

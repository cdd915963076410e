"""The API for events. Files are asked for by an event's number, never by a path."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Query
from fastapi.responses import FileResponse

from oddwatch.events.results import Event
from oddwatch.pipeline.watch.station import Station
from oddwatch.settings import StrictModel
from oddwatch.store.live.events import Record

_LARGEST_ID = 2**63 - 1
EventId = Annotated[int, Path(ge=0, le=_LARGEST_ID)]


@dataclass(kw_only=True)
class LiveEvent(Event):
    """An event as `events.json` holds it, and what has become of it."""

    camera: str
    snapshot: str | None
    open: bool
    late: bool
    interrupted: bool
    alerted: bool
    kept: bool
    usual: bool


class EventChange(StrictModel):
    kept: bool | None = None
    usual: bool | None = None


def _found(record: Record | None) -> Record:
    if record is None:
        raise HTTPException(404, "no such event")
    return record


def router(station: Station) -> APIRouter:
    api = APIRouter(prefix="/api/events")
    events = station.events

    def send(name: str | None, media_type: str) -> FileResponse:
        if path := station.folder.file(name):
            return FileResponse(path, media_type=media_type)
        raise HTTPException(404, "this event has no such file")

    @api.get("", response_model=list[LiveEvent])
    def list_events(
        camera: str | None = None,
        kept: bool | None = None,
        usual: bool | None = None,
        before: Annotated[int | None, Query(ge=0, le=_LARGEST_ID)] = None,
        limit: Annotated[int, Query(ge=1, le=500)] = 50,
    ) -> Any:
        """Newest first. For the next page, give the last id as `before`."""
        return [r.to_json() for r in events.newest(limit, before, camera=camera, kept=kept, usual=usual)]

    @api.get("/{event_id}", response_model=LiveEvent)
    def get_event(event_id: EventId) -> Any:
        return _found(events.get(event_id)).to_json()

    @api.patch("/{event_id}", response_model=LiveEvent)
    def change_event(event_id: EventId, change: EventChange) -> Any:
        """`kept` spares the event from retention. `usual` teaches its camera. False undoes either."""
        columns = change.model_dump(exclude_none=True)
        record = _found(events.change(event_id, **columns) if columns else events.get(event_id))
        if camera := station.cameras.get(record.event.source):
            camera.refresh()
        return record.to_json()

    @api.get("/{event_id}/snapshot.jpg", response_class=FileResponse)
    def snapshot(event_id: EventId) -> FileResponse:
        return send(_found(events.get(event_id)).snapshot, "image/jpeg")

    @api.get("/{event_id}/clip.mp4", response_class=FileResponse)
    def clip(event_id: EventId) -> FileResponse:
        return send(_found(events.get(event_id)).event.clip, "video/mp4")

    return api

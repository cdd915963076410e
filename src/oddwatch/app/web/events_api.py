"""The API for events. Files are asked for by an event's number, never by a path."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Query
from fastapi.responses import FileResponse

from oddwatch.events.results import Event
from oddwatch.pipeline.watch.folder import DataFolder
from oddwatch.pipeline.watch.service import WatchService
from oddwatch.settings import StrictModel
from oddwatch.store.records import StoredEvent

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


def _json(record: StoredEvent) -> dict[str, Any]:
    return {"camera": record.event.source, **record.to_json()}


def router(station: WatchService) -> APIRouter:
    api = APIRouter(prefix="/api/events")

    def find(event_id: int) -> StoredEvent:
        for store in station.stores.values():
            if record := store.events.get(event_id):
                return record
        raise HTTPException(404, "no such event")

    def send(name: str | None, media_type: str) -> FileResponse:
        if path := DataFolder(station.folder).file(name):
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
        where = "id < ? AND kept = coalesce(?, kept) AND usual = coalesce(?, usual) ORDER BY id DESC LIMIT ?"
        stores = [store for name, store in station.stores.items() if camera in (None, name)]
        values = _LARGEST_ID if before is None else before, kept, usual, limit
        found = [record for store in stores for record in store.events.select(where, *values)]
        return [_json(record) for record in sorted(found, key=lambda r: -r.event.id)[:limit]]

    @api.get("/{event_id}", response_model=LiveEvent)
    def get_event(event_id: EventId) -> Any:
        return _json(find(event_id))

    @api.patch("/{event_id}", response_model=LiveEvent)
    def change_event(event_id: EventId, change: EventChange) -> Any:
        """`kept` spares the event from retention. `usual` teaches its camera. False undoes either."""
        columns = change.model_dump(exclude_none=True)
        record = find(event_id)
        station.stores[record.event.source].events.change(event_id, **columns)
        if camera := station.cameras.get(record.event.source):
            camera.refresh()
        return _json(find(event_id))

    @api.get("/{event_id}/snapshot.jpg", response_class=FileResponse)
    def snapshot(event_id: EventId) -> FileResponse:
        return send(find(event_id).snapshot, "image/jpeg")

    @api.get("/{event_id}/clip.mp4", response_class=FileResponse)
    def clip(event_id: EventId) -> FileResponse:
        return send(find(event_id).event.clip, "video/mp4")

    return api

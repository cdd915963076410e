"""The API for questions and exports, and what the page lists."""

import secrets
import shutil
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Response
from fastapi.responses import FileResponse
from pydantic import Field
from pydantic_core import to_json

from oddwatch.app.cameras import Json, NotFound, find_event, narrowed
from oddwatch.app.case import write_case
from oddwatch.app.replies import weaker_events
from oddwatch.app.search import Question, answer, read_area, read_time
from oddwatch.app.web.events_api import LARGEST_ID, EventId
from oddwatch.app.web.site import Site
from oddwatch.errors import OddwatchError
from oddwatch.settings import StrictModel

_MOST_EXPORTS = 3  # zip files that stay on disk


class ChosenEvent(StrictModel):
    id: int = Field(ge=0, le=LARGEST_ID)
    camera: str | None = None


class ExportRequest(StrictModel):
    events: list[ChosenEvent] = Field(default=[])
    camera: str | None = None
    start: str | None = Field(default=None, alias="from")
    end: str | None = Field(default=None, alias="to")


def _json(reply: Any) -> Response:
    """FastAPI's own encoder takes ten times as long over thousands of cards."""
    return Response(to_json(reply, inf_nan_mode="null"), media_type="application/json")


def router(site: Site) -> APIRouter:
    api, replies = APIRouter(prefix="/api"), site.replies

    @api.get("/find")
    def find(
        camera: str | None = None,
        area: str | None = None,
        changed: bool = False,
        like: str | None = None,
        label: str | None = None,
        reason: str | None = None,
        zone: str | None = None,
        start: Annotated[str | None, Query(alias="from")] = None,
        end: Annotated[str | None, Query(alias="to")] = None,
        limit: Annotated[int, Query(ge=1, le=10_000)] = 200,
    ) -> Response:
        """As `oddwatch find --json`, with the `total` number of matches and the page's `cards` for them."""
        times = read_time(start), read_time(end, is_end=True)
        question = Question(read_area(area), changed, like, label, reason, zone, *times)
        found = answer(narrowed(site.cameras, camera), question, None if like else limit)
        makers = {name: replies.cards_of(store) for name, store in site.cameras.items()}
        matches = found.matches[:limit]
        cards = [makers[match.camera].of_match(match) for match in matches]
        listed = [match.to_json() for match in matches]
        return _json({"matches": listed, "total": found.total, "notes": found.notes, "cards": cards})

    @api.post("/exports")
    def export(request: ExportRequest) -> dict[str, Any]:
        """As `oddwatch export`. Replies with the `url` of a zip file, and `notes` on what it lacks."""
        cameras = narrowed(site.cameras, request.camera)
        chosen = [
            (s.name, known) for s, known in (find_event(cameras, e.id, e.camera) for e in request.events)
        ]
        period = Question(start=read_time(request.start), end=read_time(request.end, is_end=True))
        if not (chosen or period.start or period.end):
            raise OddwatchError("choose events, or a range of time")
        name, folder = f"case-{datetime.now():%Y-%m-%d-%H%M%S}", site.media.scratch / secrets.token_hex(8)
        try:
            notes = write_case(cameras, chosen, period, folder / name)
            shutil.make_archive(str(folder), "zip", folder, name)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
        for old in sorted(folder.parent.glob("*.zip"), key=lambda path: path.stat().st_mtime)[
            :-_MOST_EXPORTS
        ]:
            old.unlink(missing_ok=True)
        return {"url": f"api/exports/{folder.name}.zip", "name": f"{name}.zip", "notes": notes}

    @api.get("/exports/{ticket}.zip", response_class=FileResponse)
    def exported(ticket: Annotated[str, Path(pattern="^[0-9a-f]+$")]) -> FileResponse:
        if not (path := site.media.scratch / f"{ticket}.zip").is_file():
            raise NotFound("that export is no longer here")
        return FileResponse(path, media_type="application/zip")

    # The rest is the page's own, and may change from one release to the next.

    @api.get("/overview", include_in_schema=False)
    def overview() -> Response:
        reply: Json = replies.overview() | {"guarded": bool(site.config.token)}
        if service := site.service:
            reply |= {"title": "Live cameras", "live": True, "retention_days": service.config.retention.days}
            for camera in reply["cameras"]:
                if (live := site.live(camera["name"])) and (status := live.status()).size:
                    camera |= {"size": status.size, "view": site.links.view(site.store(camera["name"]))}
        return _json(reply)

    @api.get("/cards", include_in_schema=False)
    def cards(since: str | None = None) -> Response:
        return _json(replies.cards(since))

    @api.get("/cards/{event_id}", include_in_schema=False)
    def details(event_id: EventId, camera: str) -> Response:
        store, known = find_event(site.cameras, event_id, camera)
        return _json(replies.cards_of(store).details(known))

    @api.get("/weaker", include_in_schema=False)
    def weaker(camera: str) -> Response:
        return _json(replies.weaker(site.store(camera), weaker_events(site.store(camera))))

    @api.get("/calendar", include_in_schema=False)
    def calendar(camera: str | None = None) -> Response:
        return _json(replies.calendar(camera))

    @api.get("/timeline", include_in_schema=False)
    def timeline(camera: str) -> Response:
        return _json(replies.timeline(site.store(camera)))

    @api.get("/learned", include_in_schema=False)
    def learned(camera: str) -> Response:
        return _json(replies.learned(site.store(camera)))

    return api

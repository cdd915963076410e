"""The page's pictures and video. Footage is asked for by a source's number, never by a path."""

import re
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse

from oddwatch.app.cameras import NotFound, find_event, stored_file
from oddwatch.app.review.clips import LONGEST_CLIP, clip_stretches, stretches, thumbnail
from oddwatch.app.review.names import DIGEST, EVIDENCE, PICTURES, TABLE, VIEW, still_name
from oddwatch.app.review.pictures import calm_moment, clear_background
from oddwatch.app.review.settings import ReviewSettings
from oddwatch.app.search.matches import Matches
from oddwatch.app.web.events_api import LARGEST_ID
from oddwatch.app.web.site import Site
from oddwatch.events.results import Part
from oddwatch.runs.footage import absence

Id = Annotated[int, Query(ge=0, le=LARGEST_ID)]
Seconds = Annotated[float, Query(ge=0, le=1e9)]
Pixels = Annotated[
    tuple[Annotated[int, Query(ge=0, le=2**15)], ...] | None, Query(min_length=4, max_length=4)
]

_REPORT_FILE = re.compile(rf"({PICTURES}|{EVIDENCE})/[\w-][\w.-]*|{re.escape(DIGEST)}|{re.escape(TABLE)}")
_MARGIN = ReviewSettings().margin


def _jpeg(data: bytes | None) -> Response:
    if not data:
        raise NotFound("there is no such picture")
    return Response(data, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=60"})


def router(site: Site) -> APIRouter:
    api, media = APIRouter(prefix="/api", include_in_schema=False), site.media

    @api.get("/files/{name:path}")
    def report_file(name: str, camera: str) -> Response:
        if not (path := _REPORT_FILE.fullmatch(name) and stored_file(site.store(camera), name)):
            raise NotFound("there is no such file")
        return FileResponse(
            path, filename=path.name, content_disposition_type="inline" if name == DIGEST else "attachment"
        )

    @api.get("/still.jpg")
    def still(camera: str, source: Id, time: Seconds, box: Pixels = None) -> Response:
        store = site.store(camera)
        found, part = Matches(store).source(source), (box[0], box[1], box[2], box[3]) if box else None
        if path := stored_file(store, still_name(found, time, part)):
            return _jpeg(path.read_bytes())
        return _jpeg(media.picture(store, lambda pictures: pictures.still(found.source, time, part)))

    @api.get("/background.jpg")
    def background(camera: str, row: Id) -> Response:
        rows = site.store(camera).run("SELECT jpeg FROM backgrounds WHERE row = ?", row)
        return _jpeg(rows[0][0] if rows else None)

    @api.get("/view.jpg")
    def view(camera: str, latest: bool | None = None) -> Response:
        """In colour where the camera or the footage gives it, and else a stored grey picture."""
        store, live = site.store(camera), site.live(camera)
        if latest is not False and live and (frame := live.picture):
            return _jpeg(thumbnail(frame, (min(1280, frame.size[0]), frame.size[1])))
        saved = stored_file(store, VIEW)
        if saved and latest is None:
            return _jpeg(saved.read_bytes())
        empty = clear_background(store, latest is not False)
        moment = (Matches(store).source(empty[1]).source, empty[2]) if empty else calm_moment(store)
        if made := moment and media.picture(store, lambda pictures: pictures.view(*moment)):
            return _jpeg(made)
        return background(camera, empty[0]) if empty else _jpeg(saved.read_bytes() if saved else None)

    @api.get("/original")
    def original(camera: str, source: Id) -> Response:
        found = Matches(site.store(camera)).source(source)
        if not Path(found.path).is_file() or absence(found):
            raise NotFound("that footage is gone, or has changed")
        return FileResponse(found.path, media_type="video/mp4")

    @api.get("/cut.mp4")
    def cut(
        camera: str, event: Id = 0, visit: Id = 0, source: Id = 0, start: Seconds = 0, end: Seconds = 0
    ) -> Response:
        store = site.store(camera)
        if event:
            shown = clip_stretches(find_event(site.cameras, event, camera)[1].event, _MARGIN)
        elif visit:
            shown = stretches(Matches(store).visit(visit).parts, _MARGIN, LONGEST_CLIP)
        else:
            found = Matches(store).source(source)
            shown = stretches(
                [Part(found.source, found.size, start, max(start, end), 0, 0, [])], _MARGIN, LONGEST_CLIP
            )
        return FileResponse(media.clip(store, shown), media_type="video/mp4")

    return api

"""The API for cameras: their state, their picture, their zones and their alerts."""

from typing import Annotated

import cv2
import numpy as np
from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, Field, field_validator

from oddwatch.app.cameras import NotFound
from oddwatch.app.replies import threshold_of
from oddwatch.app.review.clips import thumbnail
from oddwatch.app.web.site import Site
from oddwatch.errors import OddwatchError
from oddwatch.settings import StrictModel, Zone

_SMALLEST_ZONE = 1e-5  # of the picture


class CameraStatus(BaseModel):
    name: str
    state: str = Field(
        default="recorded", description="learning, watching, covered, frozen, offline or recorded"
    )
    problem: str | None = Field(default=None, description="Why it sees nothing")
    learned: float = Field(default=1, description="The share of the warm-up that is done")
    unusual: bool = Field(default=False, description="Whether an event is going on")
    size: tuple[int, int] | None = None
    dropped_frames: int = 0
    sensitivity: float
    threshold: float | None = Field(
        default=None, description="For recorded footage: the score that raises an event"
    )
    zones: list[Zone]
    armed: bool = Field(default=False, description="By the switch and the schedule, whatever the snooze")
    snoozed_until: str | None = None
    schedule: list[str] = []
    fallen: list[int] = Field(
        default=[], description="Events of people on the floor. Mark one as reviewed to stop its reminders"
    )


class AlertStatus(BaseModel):
    target: str
    waiting: int
    problem: str | None


class Status(BaseModel):
    cameras: list[CameraStatus]
    alerts: list[AlertStatus]
    problems: list[str] = Field(description="Those of neither a camera nor a target, such as a full disk")
    revision: int = Field(description="Rises whenever an event changes")


class CameraChange(StrictModel):
    sensitivity: float | None = Field(default=None, ge=0, le=10)
    threshold: float | None = Field(default=None, gt=0)
    event_count: int | None = Field(default=None, ge=0, description="Show only this many, the strongest")
    zones: list[Zone] | None = Field(default=None, max_length=100)
    previous_zones: list[Zone] | None = Field(
        default=None, description="Refuse, with 409, unless these are in force"
    )
    armed: bool | None = None
    snooze: float | None = Field(default=None, ge=0, le=7 * 86400, description="Seconds; 0 ends a snooze")

    @field_validator("zones")
    @classmethod
    def _enclose_something(cls, zones: list[Zone] | None) -> list[Zone] | None:
        """Watching only a dot or a line would blind the camera."""
        for zone in zones or ():
            if cv2.contourArea(cv2.convexHull(np.array(zone.polygon, np.float32))) < _SMALLEST_ZONE:
                raise ValueError(f"the corners of the zone {zone.name} enclose nothing")
        return zones


def router(site: Site) -> APIRouter:
    api, service = APIRouter(prefix="/api"), site.service

    def status_of(name: str) -> CameraStatus:
        if camera := site.live(name):
            return CameraStatus(**vars(camera.status()))
        store = site.store(name)
        settings = store.choices.settings()
        return CameraStatus(
            name=name, sensitivity=settings.sensitivity, threshold=threshold_of(store), zones=settings.zones
        )

    @api.get("/status")
    def status() -> Status:
        """The state of every camera and alert target."""
        queues = service.queues() if service else []
        of_targets = {f"{queue.target}: {queue.problem}" for queue in queues}
        return Status(
            cameras=[status_of(name) for name in (service.cameras if service else site.cameras)],
            alerts=[AlertStatus(target=q.target, waiting=q.waiting, problem=q.problem) for q in queues],
            problems=[text for text in service.health().problems if text not in of_targets]
            if service
            else [],
            revision=sum(store.revision for store in site.cameras.values()),
        )

    @api.patch("/cameras/{name}")
    def change_camera(name: str, change: CameraChange) -> CameraStatus:
        """Zones and sensitivity hold until the command or its settings file gives them another value."""
        store = site.store(name)
        if (change.armed, change.snooze) != (None, None) and not site.live(name):
            raise OddwatchError("only a camera that is being watched has alerts")
        if choices := change.model_dump(
            mode="json", include={"sensitivity", "threshold", "event_count", "zones"}, exclude_none=True
        ):
            with site.changing(store, relink=True):
                if change.previous_zones not in (None, status_of(name).zones):
                    raise HTTPException(
                        409, "the zones were changed elsewhere. Look them over, and save again"
                    )
                site.choose(store, choices)
        if service and change.armed is not None:
            service.arming.arm(name, change.armed)
        if service and change.snooze is not None:
            service.arming.snooze(name, change.snooze)
        return status_of(name)

    @api.get("/cameras/{name}/picture.jpg", response_class=Response)
    def picture(name: str, width: Annotated[int, Query(ge=64, le=1920)] = 640) -> Response:
        """The latest picture, at most `width` pixels wide."""
        camera = site.live(site.store(name).name)
        if not (frame := camera and camera.picture):
            raise NotFound("this camera has sent no picture yet")
        return Response(thumbnail(frame, (min(width, frame.size[0]), frame.size[1])), media_type="image/jpeg")

    return api

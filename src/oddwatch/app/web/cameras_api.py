"""The API for cameras: their state, their picture, their zones."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, Field

from oddwatch.app.review.clips import thumbnail
from oddwatch.pipeline.watch.camera import Camera, State
from oddwatch.pipeline.watch.station import Station
from oddwatch.settings import StrictModel, Zone


class CameraStatus(BaseModel):
    name: str
    state: State
    problem: str | None = Field(description="Why it is offline")
    learned: float = Field(description="The share of the warm-up that is done")
    unusual: bool = Field(description="Whether an event is going on")
    size: tuple[int, int] | None
    dropped_frames: int
    sensitivity: float
    zones: list[Zone]


class AlertStatus(BaseModel):
    target: str
    waiting: int
    problem: str | None


class Status(BaseModel):
    cameras: list[CameraStatus]
    alerts: list[AlertStatus]
    revision: int = Field(description="Changes whenever an event does")


class CameraChange(StrictModel):
    sensitivity: float | None = Field(default=None, ge=0, le=10)
    zones: list[Zone] | None = Field(default=None, max_length=100)


def _status(camera: Camera) -> CameraStatus:
    frame = camera.feed.latest
    return CameraStatus(
        name=camera.name,
        state=camera.state,
        problem=camera.problem,
        learned=round(camera.learned, 3),
        unusual=camera.recorder.unusual,
        size=frame.size if frame else None,
        dropped_frames=camera.feed.dropped,
        sensitivity=camera.settings.sensitivity,
        zones=camera.settings.zones,
    )


def router(station: Station) -> APIRouter:
    api = APIRouter(prefix="/api")

    def find(name: str) -> Camera:
        if name not in station.cameras:
            raise HTTPException(404, "no such camera")
        return station.cameras[name]

    @api.get("/status")
    def status() -> Status:
        """The state of every camera and alert target."""
        alerts = [
            AlertStatus(target=target, waiting=count, problem=station.outbox.problems.get(target))
            for target, count in station.outbox.waiting().items()
        ]
        cameras = [_status(camera) for camera in station.cameras.values()]
        return Status(cameras=cameras, alerts=alerts, revision=station.events.revision)

    @api.patch("/cameras/{name}")
    def change_camera(name: str, change: CameraChange) -> CameraStatus:
        """Set the zones or the sensitivity. They hold until cameras.toml gives that setting another value."""
        find(name).adjust(change.model_dump(mode="json", exclude_none=True))
        return _status(find(name))

    @api.get("/cameras/{name}/picture.jpg", response_class=Response)
    def picture(name: str, width: Annotated[int, Query(ge=64, le=1920)] = 640) -> Response:
        """The latest picture, at most `width` pixels wide."""
        frame = find(name).feed.latest
        if frame is None:
            raise HTTPException(404, "this camera has sent no picture yet")
        return Response(thumbnail(frame, (min(width, frame.size[0]), frame.size[1])), media_type="image/jpeg")

    return api

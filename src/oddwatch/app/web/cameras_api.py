"""The API for cameras: their state, their picture, their zones."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, Field

from oddwatch.alerts.outbox import QueueStatus
from oddwatch.app.review.clips import thumbnail
from oddwatch.pipeline.watch.camera import LiveCamera
from oddwatch.pipeline.watch.service import WatchService
from oddwatch.pipeline.watch.status import CameraStatus
from oddwatch.settings import StrictModel, Zone


class Status(BaseModel):
    cameras: list[CameraStatus]
    alerts: list[QueueStatus]
    revision: int = Field(description="Changes whenever an event does")


class CameraChange(StrictModel):
    sensitivity: float | None = Field(default=None, ge=0, le=10)
    zones: list[Zone] | None = Field(default=None, max_length=100)


def router(station: WatchService) -> APIRouter:
    api = APIRouter(prefix="/api")

    def find(name: str) -> LiveCamera:
        if name not in station.cameras:
            raise HTTPException(404, "no such camera")
        return station.cameras[name]

    @api.get("/status")
    def status() -> Status:
        """The state of every camera and alert target."""
        cameras = [camera.status() for camera in station.cameras.values()]
        return Status(cameras=cameras, alerts=station.queues(), revision=station.revision)

    @api.patch("/cameras/{name}")
    def change_camera(name: str, change: CameraChange) -> CameraStatus:
        """Set the zones or the sensitivity. They hold until cameras.toml gives that setting another value."""
        find(name).adjust(change.model_dump(mode="json", exclude_none=True))
        return find(name).status()

    @api.get("/cameras/{name}/picture.jpg", response_class=Response)
    def picture(name: str, width: Annotated[int, Query(ge=64, le=1920)] = 640) -> Response:
        """The latest picture, at most `width` pixels wide."""
        frame = find(name).picture
        if frame is None:
            raise HTTPException(404, "this camera has sent no picture yet")
        return Response(thumbnail(frame, (min(width, frame.size[0]), frame.size[1])), media_type="image/jpeg")

    return api

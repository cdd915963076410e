"""Which camera a run is of, for when none of its files is left to tell."""

import cv2
import numpy as np
from pydantic import TypeAdapter

from oddwatch.store.camera import CameraStore
from oddwatch.video.cameras import Camera, Identity
from oddwatch.video.similarity import View, view_of, views_differ

_IDENTITY = TypeAdapter(Identity)
_VIEWS = 5


def save_identity(store: CameraStore, camera: Camera) -> None:
    if camera.found:
        store.put("camera", _IDENTITY.dump_python(camera.identity, mode="json"))


def stored_identity(store: CameraStore) -> Identity | None:
    """None for a run of an older release."""
    with store.parsing():
        return (stored := store.get("camera")) and _IDENTITY.validate_python(stored)


def stored_views(store: CameraStore) -> list[View]:
    jpegs = store.subjects.some_backgrounds(_VIEWS)
    pictures = (cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE) for jpeg in jpegs)
    return [view for picture in pictures if picture is not None and (view := view_of(picture))]


def is_another_camera(store: CameraStore, camera: Camera) -> bool:
    """It is if its names give another channel, or are otherwise different and its view is too."""
    before, now = stored_identity(store), camera.identity
    if before is None or not camera.found or before.has_names_of(now):
        return False
    return before.has_other_channel(now) or views_differ(stored_views(store), camera.views())

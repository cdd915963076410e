"""The records in a run folder, and their JSON."""

from pydantic import TypeAdapter

from oddwatch.events.results import FrameResult
from oddwatch.store.records import EVENT, LEARNED, RunSource, RunWarning

__all__ = ["EVENT", "FORMAT", "LEARNED", "MOMENT", "RunSource", "RunWarning"]

FORMAT = 1
MOMENT = TypeAdapter(FrameResult)

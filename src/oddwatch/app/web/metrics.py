"""Prometheus metrics, read from the station when they are asked for."""

from collections.abc import Callable, Iterator
from typing import get_args

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from oddwatch.pipeline.watch.service import WatchService
from oddwatch.pipeline.watch.status import Counters, State

_Family = type[CounterMetricFamily] | type[GaugeMetricFamily]
_BY_CAMERA: list[tuple[_Family, str, str, Callable[[Counters], float]]] = [
    (CounterMetricFamily, "frames", "Frames received", lambda camera: camera.frames),
    (CounterMetricFamily, "dropped_frames", "Frames dropped to stay current", lambda c: c.dropped_frames),
    (CounterMetricFamily, "damaged_frames", "Frames that did not decode", lambda c: c.damaged_frames),
    (CounterMetricFamily, "connections", "Connections made", lambda camera: camera.connections),
    (CounterMetricFamily, "events", "Events raised", lambda camera: camera.events),
    (GaugeMetricFamily, "lag_seconds", "How long the latest frame waited", lambda camera: camera.lag_seconds),
]


class _StationCollector(Collector):
    def __init__(self, station: WatchService) -> None:
        self._station = station

    def collect(self) -> Iterator[Metric]:
        cameras = self._station.cameras
        for kind, name, meaning, read in _BY_CAMERA:
            family = kind(f"oddwatch_{name}", meaning, labels=["camera"])
            for camera in cameras.values():
                family.add_metric([camera.name], read(camera.counters()))
            yield family
        states = GaugeMetricFamily("oddwatch_camera_state", "1 for its state", labels=["camera", "state"])
        for camera in cameras.values():
            for state in get_args(State):
                states.add_metric([camera.name, state], camera.status().state == state)
        yield states
        waiting = GaugeMetricFamily("oddwatch_alerts_waiting", "Alerts not yet delivered", labels=["target"])
        for queue in self._station.queues():
            waiting.add_metric([queue.target], queue.waiting)
        yield waiting
        stored = self._station.stored_bytes()
        yield GaugeMetricFamily("oddwatch_stored_bytes", "Size of all clips and snapshots", stored)


def registry_for(station: WatchService) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_StationCollector(station))
    ProcessCollector(registry=registry)
    return registry

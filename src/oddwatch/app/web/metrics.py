"""Prometheus metrics, read from the watch when they are asked for."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

if TYPE_CHECKING:
    from oddwatch.pipeline.watch.service import WatchService

_STATES = ("learning", "watching", "covered", "frozen", "offline")
_BY_CAMERA: list[tuple[type[CounterMetricFamily] | type[GaugeMetricFamily], str, str]] = [
    (CounterMetricFamily, "frames", "Frames received"),
    (CounterMetricFamily, "dropped_frames", "Frames dropped to stay current"),
    (CounterMetricFamily, "damaged_frames", "Frames that did not decode"),
    (CounterMetricFamily, "connections", "Connections made"),
    (CounterMetricFamily, "events", "Events raised"),
    (GaugeMetricFamily, "lag_seconds", "How long the latest frame waited"),
]


class _WatchCollector(Collector):
    def __init__(self, service: "WatchService") -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        counters = {name: camera.counters() for name, camera in self._service.cameras.items()}
        for kind, field, meaning in _BY_CAMERA:
            family = kind(f"oddwatch_{field}", meaning, labels=["camera"])
            for name, counted in counters.items():
                family.add_metric([name], getattr(counted, field))
            yield family
        states = GaugeMetricFamily("oddwatch_camera_state", "1 for its state", labels=["camera", "state"])
        for name, camera in self._service.cameras.items():
            present = camera.status().state
            for state in _STATES:
                states.add_metric([name, state], state == present)
        yield states
        waiting = GaugeMetricFamily("oddwatch_alerts_waiting", "Alerts not yet delivered", labels=["target"])
        for queue in self._service.queues():
            waiting.add_metric([queue.target], queue.waiting)
        yield waiting
        stored = self._service.stored_bytes()
        yield GaugeMetricFamily("oddwatch_stored_bytes", "Size of all clips and snapshots", stored)


def registry_for(service: "WatchService | None") -> CollectorRegistry:
    registry = CollectorRegistry()
    if service:
        registry.register(_WatchCollector(service))
    ProcessCollector(registry=registry)
    return registry

"""The retained messages by which Home Assistant discovers each camera as a device."""

from importlib.metadata import version
from typing import Any

from oddwatch.pipeline.watch.config import MqttConfig


def discovery(config: MqttConfig, camera: str) -> dict[str, dict[str, Any]]:
    """By topic, the configuration of each of the camera's entities."""
    base = f"{config.prefix}/{camera}"
    device = f"{config.prefix.replace('/', '_')}_{camera}"
    running = {"topic": f"{config.prefix}/status"}
    # While a camera learns or is offline, "nothing unusual" would be a claim that nobody has checked.
    watching = {
        "topic": f"{base}/state",
        "value_template": "{{ 'online' if value == 'watching' else 'offline' }}",
    }
    entities: dict[tuple[str, str], dict[str, Any]] = {
        ("binary_sensor", "unusual"): {
            "name": "Unusual",
            "device_class": "motion",
            "state_topic": f"{base}/unusual",
            "json_attributes_topic": f"{base}/last_event",
            "availability": [running, watching],
            "availability_mode": "all",
        },
        ("sensor", "state"): {
            "name": "State",
            "state_topic": f"{base}/state",
            "entity_category": "diagnostic",
        },
        ("image", "snapshot"): {
            "name": "Last event",
            "image_topic": f"{base}/snapshot",
            "content_type": "image/jpeg",
        },
    }
    shared = {
        "availability": [running],
        "device": {"identifiers": [device], "name": f"oddwatch {camera}", "model": "oddwatch"},
        "origin": {"name": "oddwatch", "sw_version": version("oddwatch")},
    }
    return {
        f"{config.discovery_prefix}/{component}/{device}/{name}/config": shared
        | entity
        | {"unique_id": f"{device}_{name}"}
        for (component, name), entity in entities.items()
    }

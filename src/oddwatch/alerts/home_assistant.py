"""The retained messages by which Home Assistant discovers each camera as a device."""

import re
from importlib.metadata import version
from typing import Any

from oddwatch.alerts.settings import MqttConfig


def discovery(config: MqttConfig, camera: str) -> dict[str, dict[str, Any]]:
    """By topic, the configuration of each of the camera's entities."""
    base = f"{config.prefix}/{camera}"
    # Home Assistant takes only ASCII in an id. The codes keep apart prefixes that differ in other letters.
    device = re.sub(r"[^A-Za-z0-9_-]", lambda m: f"u{ord(m[0]):x}", base.replace("/", "_"))
    running = {"topic": f"{config.prefix}/status"}
    # Unless a camera is watching, "nothing unusual" would be a claim that nobody has checked.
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
        ("binary_sensor", "fallen"): {
            "name": "Fallen",
            "device_class": "safety",
            "state_topic": f"{base}/fallen",
        },
        ("button", "acknowledge"): {
            "name": "Acknowledge",
            "icon": "mdi:check",
            "command_topic": f"{base}/acknowledge/set",
            "payload_press": "ON",
            "qos": 1,
        },
        ("sensor", "state"): {
            "name": "State",
            "state_topic": f"{base}/state",
            "entity_category": "diagnostic",
        },
        ("sensor", "label"): {"name": "Label", "state_topic": f"{base}/label", "icon": "mdi:tag"},
        ("image", "snapshot"): {
            "name": "Last event",
            "image_topic": f"{base}/snapshot",
            "content_type": "image/jpeg",
        },
    }
    for switch, icon in (("armed", "mdi:shield-home"), ("snoozed", "mdi:bell-sleep")):
        topics = {"state_topic": f"{base}/{switch}", "command_topic": f"{base}/{switch}/set"}
        entities["switch", switch] = {"name": switch.title(), "icon": icon, "qos": 1, **topics}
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

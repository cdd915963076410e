"""Alerts and each camera's state, to an MQTT broker."""

import json
import threading
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from oddwatch.alerts.home_assistant import discovery
from oddwatch.alerts.target import PATIENCE, Message, Target
from oddwatch.errors import OddwatchError
from oddwatch.pipeline.watch.config import MqttConfig

_KEEP_ALIVE = 15  # seconds


class Broker(Target):
    """With no `cameras` it only sends messages, and leaves the status of a running watch alone."""

    def __init__(self, config: MqttConfig, cameras: list[str]) -> None:
        self._prefix = config.prefix
        self._status = f"{config.prefix}/status" if cameras else None
        self._lock = threading.Lock()
        self._retained = {
            topic: json.dumps(entity)
            for camera in cameras
            for topic, entity in discovery(config, camera).items()
        }
        self._connected = threading.Event()
        self._problem = "the broker cannot be reached"
        self._unconfirmed: tuple[Message, MQTTMessageInfo] | None = None
        self._client = self._connect(config.url.get_secret_value())
        self._client.loop_start()

    def show(self, camera: str, topic: str, value: str) -> None:
        """Set a retained state. Only its latest value matters, so it is not queued, and this never waits."""
        topic = f"{self._prefix}/{camera}/{topic}"
        with self._lock:
            if self._retained.get(topic) != value:
                self._retained[topic] = value
                self._client.publish(topic, value, retain=True)

    def send(self, message: Message, snapshot: bytes | None) -> None:
        if not self._connected.wait(PATIENCE):
            raise OddwatchError(self._problem)
        # The client itself sends an unconfirmed message again, so doing so here would double it.
        if self._unconfirmed is None or self._unconfirmed[0] != message or self._unconfirmed[1].rc:
            self._unconfirmed = message, self._publish(message, snapshot)
        self._unconfirmed[1].wait_for_publish(PATIENCE)
        if not self._unconfirmed[1].is_published():
            raise OddwatchError("the broker does not answer")
        self._unconfirmed = None

    def close(self) -> None:
        if self._status and self._connected.is_set():
            with suppress(RuntimeError):  # the connection has just gone, so the will says the same
                self._client.publish(self._status, "offline", qos=1, retain=True).wait_for_publish(2)
        self._client.disconnect()

    def _publish(self, message: Message, snapshot: bytes | None) -> MQTTMessageInfo:
        text, base = json.dumps(message), f"{self._prefix}/{message['camera']}"
        if message["type"] in {"start", "end"}:
            if snapshot:
                self._client.publish(f"{base}/snapshot", snapshot, qos=1, retain=True)
            self._client.publish(f"{base}/last_event", text, qos=1, retain=True)
        return self._client.publish(f"{self._prefix}/events", text, qos=1)

    def _connect(self, url: str) -> Client:
        address = urlsplit(url)
        client = Client(CallbackAPIVersion.VERSION2)
        client.on_connect = self._on_connect
        client.on_disconnect = lambda *_: self._connected.clear()
        client.reconnect_delay_set(1, 10)
        if address.username:
            client.username_pw_set(unquote(address.username), unquote(address.password or ""))
        if address.scheme == "mqtts":
            client.tls_set()
        if self._status:
            client.will_set(self._status, "offline", qos=1, retain=True)
        port = address.port or (8883 if address.scheme == "mqtts" else 1883)
        client.connect_async(str(address.hostname), port, _KEEP_ALIVE)
        return client

    def _on_connect(self, client: Client, _data: Any, _flags: Any, reason: ReasonCode, _more: Any) -> None:
        if reason.is_failure:
            self._problem = f"the broker refused the connection: {reason}"
            return
        with self._lock:  # a restarted broker may have forgotten what it retained
            for topic, value in self._retained.items():
                client.publish(topic, value, retain=True)
        if self._status:
            client.publish(self._status, "online", retain=True)
        self._problem = "the broker cannot be reached"
        self._connected.set()

"""Alerts and each camera's state to an MQTT broker, and its switches from there."""

import hashlib
import json
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from oddwatch.alerts.arming import Arming
from oddwatch.alerts.home_assistant import discovery
from oddwatch.alerts.settings import MqttConfig
from oddwatch.alerts.target import PATIENCE, Alert, Message, Target
from oddwatch.errors import OddwatchError
from oddwatch.logs import cause, log

_KEEP_ALIVE = 15  # seconds
_SNOOZE = {"ON": 60.0, "OFF": 0.0}  # minutes
_UNREACHABLE = "the broker cannot be reached"


class Broker(Target):
    """Without `arming` it only sends messages, and leaves the status of a running watch alone."""

    def __init__(self, config: MqttConfig, arming: Arming | None) -> None:
        self._prefix, self._arming = config.prefix, arming
        self._cameras = sorted(arming.schedules) if arming else []
        self.acknowledgers: dict[str, Callable[[], None]] = {}
        """By camera, what stops its reminders."""
        self._status = f"{config.prefix}/status"
        self._lock = threading.Lock()
        self._retained = {
            topic: json.dumps(entity)
            for camera in self._cameras
            for topic, entity in discovery(config, camera).items()
        }
        self._connected = threading.Event()
        self._closing = False
        self._unconfirmed: tuple[Message, MQTTMessageInfo] | None = None
        self._client = self._connect(config)
        self._client.loop_start()

    def show(self, camera: str, topic: str, value: str) -> None:
        """Set a retained state. Only its latest value matters, so it is not queued, and this never waits."""
        topic = f"{self._prefix}/{camera}/{topic}"
        with self._lock:
            if self._retained.get(topic) != value:
                self._retained[topic] = value
                self._client.publish(topic, value, retain=True)

    def send(self, alert: Alert) -> None:
        if not self._connected.wait(PATIENCE):
            raise OddwatchError(self.problem or _UNREACHABLE)
        # The client itself sends an unconfirmed message again, so doing so here would double it.
        if self._unconfirmed is None or self._unconfirmed[0] != alert.message or self._unconfirmed[1].rc:
            self._unconfirmed = alert.message, self._publish(alert)
        self._unconfirmed[1].wait_for_publish(PATIENCE)
        if not self._unconfirmed[1].is_published():
            raise OddwatchError("the broker does not answer")
        self._unconfirmed = None

    def close(self) -> None:
        self._closing = True
        if self._arming and self._connected.is_set():
            with suppress(RuntimeError):  # the connection has just gone, so the will says the same
                self._client.publish(self._status, "offline", qos=1, retain=True).wait_for_publish(2)
        self._client.disconnect()

    def _publish(self, alert: Alert) -> MQTTMessageInfo:
        text, base = json.dumps(alert.message), f"{self._prefix}/{alert.message['camera']}"
        if alert.message["type"] in {"start", "update", "reminder", "end"}:
            if alert.snapshot:
                self._client.publish(f"{base}/snapshot", alert.snapshot, qos=1, retain=True)
            self._client.publish(f"{base}/last_event", text, qos=1, retain=True)
        return self._client.publish(f"{self._prefix}/events", text, qos=1)

    def _connect(self, config: MqttConfig) -> Client:
        address = urlsplit(config.url.get_secret_value())
        # With a fixed id, connecting again ends the old session at once, so its will cannot come later.
        # Brokers need only take 23 letters and digits.
        digest = hashlib.sha256(repr((self._prefix, self._cameras)).encode()).hexdigest()
        client = Client(CallbackAPIVersion.VERSION2, f"oddwatch{digest[:15]}" if self._arming else "")
        client.on_connect, client.on_connect_fail = self._on_connect, self._on_connect_fail
        client.on_disconnect = lambda *_: self._connected.clear()
        client.on_message = self._on_message
        client.reconnect_delay_set(1, 10)
        if address.username:
            client.username_pw_set(unquote(address.username), unquote(address.password or ""))
        if address.scheme == "mqtts":
            client.tls_set_context(config.context())
        if self._arming:
            client.will_set(self._status, "offline", qos=1, retain=True)
        port = address.port or (8883 if address.scheme == "mqtts" else 1883)
        client.connect_async(str(address.hostname), port, _KEEP_ALIVE)
        return client

    def _on_connect(self, client: Client, _data: Any, _flags: Any, reason: ReasonCode, _more: Any) -> None:
        if reason.is_failure:
            self.problem = f"the broker refused the connection: {reason}"
            return
        with self._lock:  # a restarted broker may have forgotten what it retained
            for topic, value in self._retained.items():
                client.publish(topic, value, retain=True)
        if self._arming:
            client.publish(self._status, "online", retain=True)
            client.subscribe([(self._status, 1), (f"{self._prefix}/+/+/set", 1)])
        self.problem = None
        self._connected.set()

    def _on_connect_fail(self, *_: Any) -> None:
        error = sys.exception()  # the client calls this while it handles the error, but does not pass it
        self.problem = f"cannot connect to the broker: {cause(error)}" if error else _UNREACHABLE

    def _on_message(self, client: Client, _data: Any, message: MQTTMessage) -> None:
        # A retained command would be obeyed again at every connection, and disarm a camera unasked.
        if message.retain or self._closing:
            return
        if message.topic == self._status:
            if message.payload == b"offline":  # a will from an earlier connection
                client.publish(self._status, "online", retain=True)
            return
        camera, switch, _ = message.topic.rsplit("/", 3)[1:]
        try:
            if camera in self._cameras:
                self._switch(camera, switch, message.payload.decode().strip().upper())
        except (ValueError, KeyError, OddwatchError):
            log.warning(
                "%s: a command over MQTT was not understood: send ON, OFF or minutes to snooze", camera
            )

    def _switch(self, camera: str, switch: str, value: str) -> None:
        assert self._arming
        if switch == "armed":
            self._arming.arm(camera, {"ON": True, "OFF": False}[value])
        elif switch == "acknowledge":
            if value != "ON":
                raise ValueError(value)
            self.acknowledgers[camera]()
        elif switch == "snoozed":
            self._arming.snooze(camera, 60 * (_SNOOZE[value] if value in _SNOOZE else float(value)))

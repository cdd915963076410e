import base64
import contextlib
import json
import re
import signal
import socket
import subprocess
import time

import jinja2
import pytest
from support.servers import PASSWORD, Certificates, Mosquitto, Ntfy, Receiver, Relay, Subscriber, until
from support.services import JPEG, announce, make_service, problem, waiting
from support.watching import ODDWATCH, write_config

from oddwatch.alerts.home_assistant import discovery
from oddwatch.alerts.settings import MqttConfig


def kinds(alerts):
    return [(alert["type"], alert["id"]) for alert in alerts]


def test_a_webhook_gets_the_picture_a_link_and_the_login(tmp_path, receiver):
    service = make_service(
        tmp_path, alerts={"webhook": receiver.url()}, web={"url": "https://home.example/cams/"}
    )
    announce(service, "gate", late=True)
    assert announce(service)["alerted"]
    service.outbox.close(patience=60)
    assert kinds(receiver.taken) == [("start", 2), ("end", 2)]
    assert base64.b64decode(receiver.taken[0]["snapshot_base64"]) == JPEG
    assert receiver.taken[0]["link"] == "https://home.example/cams/#camera=yard&event=2"
    assert receiver.logins == {f"hook:{PASSWORD}"}


def test_a_webhook_that_finds_the_picture_too_large_gets_the_rest(tmp_path, receiver):
    receiver.status = lambda body: 413 if body["snapshot_base64"] else 200
    service = make_service(tmp_path, alerts={"webhook": receiver.url()})
    announce(service)
    service.outbox.close(patience=60)
    assert kinds(receiver.taken) == [("start", 1), ("end", 1)]


def test_alerts_wait_in_order_through_failures_and_a_restart(tmp_path, receiver):
    alerts = {"webhook": receiver.url(), "cooldown": 0}
    receiver.status = lambda body: 302 if receiver.calls else 503
    service = make_service(tmp_path, alerts=alerts)
    announce(service)
    announce(service)
    until(lambda: "302" in problem(service, "webhook"))
    service.outbox.close()

    receiver.status = lambda body: 200
    make_service(tmp_path, alerts=alerts).outbox.close(patience=60)
    assert kinds(receiver.taken) == [("start", 1), ("end", 1), ("start", 2), ("end", 2)]


def test_one_refused_alert_does_not_hold_up_the_rest(tmp_path, receiver):
    receiver.status = lambda body: 422 if (body["type"], body["id"]) == ("start", 1) else 200
    service = make_service(tmp_path, alerts={"webhook": receiver.url(), "cooldown": 0})
    announce(service)
    announce(service)
    until(lambda: len(receiver.taken) == 3)
    until(lambda: waiting(service) == {"webhook": 1})
    service.outbox.close()
    assert kinds(receiver.taken) == [("end", 1), ("start", 2), ("end", 2)]


def test_apprise_gets_words_and_the_snapshot_and_is_retried(tmp_path, receiver, monkeypatch):
    monkeypatch.setenv("HOOK", PASSWORD)
    receiver.status = lambda body: 200 if receiver.calls else 500
    service = make_service(tmp_path, alerts={"apprise": [receiver.url("json", "${HOOK}") + "?format=html"]})
    announce(service, zones=["<b>lawn</b>"])
    until(lambda: waiting(service) == {"apprise-1": 0})
    service.outbox.close()
    (note,) = receiver.taken
    assert note["title"].replace("&nbsp;", " ") == "Unusual on yard"
    assert "&lt;b&gt;lawn" in note["message"]
    assert base64.b64decode(note["attachments"][0]["base64"]) == JPEG
    assert receiver.logins == {f"hook:{PASSWORD}"}


def test_ntfy_without_attachments_gets_the_words_and_a_bad_topic_repeats_nothing(tmp_path):
    with Ntfy(tmp_path) as ntfy:
        alerts = {"apprise": f"ntfy://127.0.0.1:{ntfy.port}/mine/denied/yours?mode=private&image=no"}
        for run in range(2):
            service = make_service(tmp_path / "out", alerts=alerts, web={"url": "https://home.example"})
            if run == 0:
                announce(service, label="person")
            until(lambda service=service: "some of its recipients" in problem(service, "apprise-1"))
            service.outbox.close()
        assert waiting(service) == {"apprise-1": 1}
        for topic in ("mine", "yours"):
            (note,) = ntfy.messages(topic)
            assert note["title"] == "Unusual on yard: person"
            assert note["message"].startswith("Moving fast, at ")
            assert note["message"].endswith("https://home.example/#camera=yard&event=1")


def test_a_broker_that_was_stopped_frozen_or_killed_loses_nothing(tmp_path, broker):
    service = make_service(tmp_path / "out", alerts={"mqtt": {"url": broker.url()}, "cooldown": 0})
    with Subscriber(broker) as listener:

        def heard(count):
            until(lambda: len({alert["id"] for alert in listener.alerts("end")}) == count)
            until(lambda: waiting(service) == {"mqtt": 0})

        until(lambda: listener.latest("oddwatch/status") == b"online")
        broker.kill(signal.SIGTERM)
        announce(service)
        broker.start()
        heard(1)

        broker.freeze()
        announce(service)
        broker.thaw()
        heard(2)

        broker.freeze()
        announce(service)  # these reach the broker's socket, and die with it
        broker.kill()
        broker.start()
        heard(3)
        assert {alert["id"] for alert in listener.alerts("start")} == {1, 2, 3}
        assert listener.latest("oddwatch/yard/snapshot") == JPEG
        service.outbox.close()
        until(lambda: listener.latest("oddwatch/status") == b"offline")


def test_home_assistant_finds_each_camera_even_when_it_starts_later(tmp_path, broker):
    service = make_service(tmp_path / "out", alerts={"mqtt": {"url": broker.url()}})
    service.tend()
    announce(service)
    until(lambda: waiting(service) == {"mqtt": 0})
    with Subscriber(broker) as listener:
        until(lambda: len({message.topic for message in listener.heard}) >= 12 + 1 + 10 + 2)
        retained = {message.topic: message.payload for message in listener.heard}
    service.outbox.close()

    form = r"homeassistant/(binary_sensor|sensor|image|switch|button)/[a-zA-Z0-9_-]+/[a-zA-Z0-9_-]+/config"
    entities = [json.loads(text) for topic, text in retained.items() if re.fullmatch(form, topic)]
    assert len({entity["unique_id"] for entity in entities}) == 16
    for entity in (entity for entity in entities if entity["device"]["identifiers"] == ["oddwatch_yard"]):
        topics = [topic for key, topic in entity.items() if key.endswith("_topic") and key != "command_topic"]
        assert set(topics + [check["topic"] for check in entity["availability"]]) <= set(retained)
    sensor = json.loads(retained["homeassistant/binary_sensor/oddwatch_yard/unusual/config"])
    assert retained[sensor["state_topic"]] == b"OFF"
    available = jinja2.Template(sensor["availability"][1]["value_template"])
    assert [available.render(value=state) for state in ("watching", "learning")] == ["online", "offline"]


def test_any_prefix_gives_ids_that_home_assistant_takes():
    configs = [MqttConfig(url="mqtt://b.example", prefix=prefix) for prefix in ("küche", "köche", "家/庭")]
    topics = [topic for config in configs for topic in discovery(config, "yard")]
    assert all(re.fullmatch(r"homeassistant/\w+/[\w-]+/\w+/config", topic, re.ASCII) for topic in topics)
    assert len(set(topics)) == 3 * 8


def test_after_a_network_blip_the_old_will_does_not_stand(tmp_path, broker):
    with Relay(broker.port) as relay, Subscriber(broker) as listener:
        url = broker.url().replace(str(broker.port), str(relay.port))
        service = make_service(tmp_path / "out", alerts={"mqtt": {"url": url}})
        until(lambda: listener.on("oddwatch/status"))
        (old,) = relay.drop_callers()
        until(lambda: listener.on("oddwatch/status").count(b"online") >= 2)
        with contextlib.suppress(OSError):  # the broker has closed it already, as it should
            old.shutdown(socket.SHUT_RDWR)
        announce(service)
        until(lambda: listener.alerts("end"))
        assert listener.latest("oddwatch/status") == b"online"
        service.outbox.close()


def test_switches_over_mqtt_arm_and_snooze_but_a_retained_command_does_not(tmp_path, broker):
    with Subscriber(broker) as listener:
        listener.publish("oddwatch/gate/armed/set", "OFF", retain=True)
        service = make_service(tmp_path / "out", alerts={"mqtt": {"url": broker.url()}})

        def switch(name, command, shown):
            def obeyed():
                listener.publish(f"oddwatch/yard/{name}/set", command)
                service.tend()
                return listener.latest(f"oddwatch/yard/{name}") == shown

            until(obeyed)

        until(lambda: listener.on("oddwatch/status"))
        for nonsense in (b"\xff", "nan", "-5", "1e99", "maybe"):
            listener.publish("oddwatch/yard/snoozed/set", nonsense)
        switch("armed", "OFF", b"OFF")
        assert [announce(service, camera)["alerted"] for camera in ("yard", "gate")] == [False, True]
        switch("armed", "on", b"ON")
        switch("snoozed", "15", b"ON")
        assert service.arming.snoozed_until("yard") == pytest.approx(time.time() + 900, abs=120)
        assert not announce(service)["alerted"]
        switch("snoozed", "OFF", b"OFF")
        assert announce(service)["alerted"]
        service.outbox.close()


def test_a_private_ca_is_named_as_the_cause_and_can_be_trusted(tmp_path):
    tls = Certificates(tmp_path)
    with Mosquitto(tmp_path, tls) as broker, Receiver(tls) as receiver:
        url = f"mqtts://house:{PASSWORD}@127.0.0.1:{broker.tls_port}"
        for number, trust in enumerate([{}, {"ca_file": tls.ca}, {"verify_tls": False}]):
            alerts = {
                "mqtt": {"url": url, **trust},
                "targets": {"hook": {"webhook": receiver.url("https"), **trust}},
            }
            service = make_service(tmp_path / f"out{number}", alerts=alerts)
            announce(service)
            if trust:
                until(lambda service=service: waiting(service) == {"hook": 0, "mqtt": 0})
            else:
                until(
                    lambda service=service: all(
                        "is not trusted" in problem(service, name) for name in ("mqtt", "hook")
                    )
                )
            service.outbox.close()
    assert len(receiver.taken) == 4


def run_test_alert(tmp_path, alerts):
    config = write_config(tmp_path / "cameras.toml", {"yard": "never-opened.mp4"}, f"[alerts]\n{alerts}")
    return subprocess.run([ODDWATCH, "test-alert", config], capture_output=True, text=True)


def test_the_test_alert_reaches_every_target_and_leaves_the_status_alone(tmp_path, broker, receiver):
    alerts = f'mqtt.url = "{broker.url()}"\nwebhook = "{receiver.url()}"\n'
    with Subscriber(broker) as listener:
        done = run_test_alert(tmp_path, alerts + f'apprise = ["{receiver.url("json", "plain")}"]')
        assert (done.returncode, done.stderr.count(": sent")) == (0, 3)
        until(lambda: listener.alerts("test"))
        assert [message.topic for message in listener.heard] == ["oddwatch/events"]
    assert sorted(body["type"] for body in receiver.taken) == ["info", "test"]


def test_a_failed_test_alert_says_why_and_shows_no_password(tmp_path, broker, receiver):
    receiver.status = lambda body: 401
    alerts = f'mqtt.url = "{broker.url("Zq7-wrong")}"\nwebhook = "{receiver.url()}?key=Zq7"\n'
    done = run_test_alert(tmp_path, alerts + f'apprise = ["{receiver.url("json", "Zq7")}"]')
    assert (done.returncode, done.stderr.count(": failed")) == (1, 3)
    assert "Not authorized" in done.stderr
    assert "answered 401" in done.stderr
    unknown = run_test_alert(tmp_path, 'apprise = ["nosuch://user:Zq7@127.0.0.1"]')
    assert "alerts.apprise[1]" in unknown.stderr
    assert "Zq7" not in done.stdout + done.stderr + unknown.stderr

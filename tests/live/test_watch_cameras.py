"""`oddwatch watch` on a real RTSP server and a real broker, in real time."""

import signal
import socket

import av
import psutil
from support.cameras import Publisher, film_laps
from support.servers import PASSWORD, RTSP_PASSWORD, HttpServer, Subscriber, until
from support.watching import Watch, install_model, write_config


def test_a_camera_comes_back_after_a_kill_a_freeze_and_a_new_size(tmp_path, out, rtsp, publisher, receiver):
    config = write_config(
        tmp_path / "cameras.toml",
        {"camera": rtsp.url("yard")},
        f'[alerts]\nwebhook = "{receiver.url()}"\noffline_after = 0\n',
    )
    with Watch(config, out) as watch:
        watch.until_state("watching")
        assert watch.get("/health")["cameras"] == {"camera": "watching"}
        rtsp.kill()
        watch.until(lambda: watch.camera()["problem"] == "Connection refused")
        assert watch.http.get("/health").status_code == 503
        rtsp.start()
        watch.until_state("watching")

        rtsp.freeze()
        assert "no picture" in watch.until_state("offline")["problem"]
        rtsp.kill()
        publisher.__exit__()
        rtsp.start()
        with Publisher(rtsp, "yard", film_laps(tmp_path / "larger.mp4", [[]], (480, 270))):
            assert watch.until_state("watching")["size"] == [480, 270]
            rtsp.freeze()
            assert watch.stop() == 0
    presence = [alert["type"] for alert in receiver.taken if alert["type"] in {"offline", "online"}]
    assert presence[:4] == ["offline", "online"] * 2
    assert watch.log.count("back online") >= 2


def test_bad_cameras_and_dead_targets_delay_nothing_and_leak_nothing(
    tmp_path, out, model, laps, rtsp, publisher, broker, receiver
):
    def send_junk(request):
        request.send_response(200)
        request.end_headers()
        request.wfile.write(b"<html>Log in</html>")

    install_model(model, out, "stalled")
    receiver.status = lambda body: 500
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        HttpServer(send_junk) as junk,
        Publisher(rtsp, "stalled", laps["usual"]) as stalling,
        Subscriber(broker) as listener,
    ):
        bad = {
            "silent": f"rtsp://user:{PASSWORD}@127.0.0.1:{silent.getsockname()[1]}/",
            "junk": f"http://127.0.0.1:{junk.port}/Zq7/video?password=${{SECRET}}",
            "locked": rtsp.url("yard", "Zq7-wrong"),
            "stalled": rtsp.url("stalled"),
        }
        alerts = (
            f'[alerts]\ncooldown = 0\noffline_after = 0\nmqtt.url = "{broker.url()}"\n'
            f'webhook = "{receiver.url()}?key=Zq7"\napprise = ["{receiver.url("json", "${SECRET}")}"]\n'
        )
        config = write_config(
            tmp_path / "cameras.toml", {"camera": rtsp.url("yard", "${RTSP}")} | bad, alerts
        )
        with Watch(config, out, env={"SECRET": PASSWORD, "RTSP": RTSP_PASSWORD}) as watch:
            watch.until_state("watching", "stalled")
            until(lambda: listener.latest("oddwatch/camera/state") == b"watching")
            stalling.stalled, publisher.clip = True, laps["runner"]
            broker.freeze()
            start = watch.until(
                lambda: [line for line in watch.lines("start") if line["camera"] == "camera"]
            )[0]
            broker.thaw()
            until(lambda: start in listener.alerts("start"))
            assert listener.latest("oddwatch/camera/snapshot").startswith(b"\xff\xd8")
            until(lambda: b"ON" in listener.on("oddwatch/camera/unusual"))

            until(lambda: set(bad) <= {alert["camera"] for alert in listener.alerts("offline")})
            assert "401" in watch.camera("locked")["problem"]
            assert watch.get("/health")["status"] == "degraded"
            assert watch.metric("oddwatch_camera_state", state="watching") == [1, 0, 0, 0, 0]
            assert watch.metric("oddwatch_alerts_waiting", target="webhook")[0] >= 5
            stalling.stalled = False
            watch.until_state("watching", "stalled")
            for process in (watch.process, rtsp.process, broker.process):
                assert {c.laddr.ip for c in psutil.Process(process.pid).net_connections()} == {"127.0.0.1"}

            pages = ["/", "/api/status", "/api/events", "/metrics", "/health", "/openapi.json"]
            shown = [watch.http.get(page).content for page in pages]
            assert watch.stop() == 0
        shown += [watch.log.encode(), str(watch.lines()).encode(), *(m.payload for m in listener.heard)]
    stored = [
        path.read_bytes() for path in out.rglob("*") if path.is_file() and path.suffix not in {".mp4", ".jpg"}
    ]
    assert len(stored) >= 4
    assert not [text for text in shown + stored if b"Zq7" in text and not text.startswith(b"\xff\xd8")]


def test_no_event_is_lost_or_repeated_by_a_kill_and_sigterm_finishes_the_clip(
    tmp_path, out, laps, rtsp, publisher, broker
):
    config = write_config(
        tmp_path / "cameras.toml", {"camera": rtsp.url("yard")}, f'[alerts.mqtt]\nurl = "{broker.url()}"\n'
    )
    publisher.clip = laps["runner"]
    with Subscriber(broker) as listener:
        with Watch(config, out) as killed:
            first = killed.until(killed.lines)[0]
            until(lambda: listener.latest("oddwatch/camera/unusual") == b"ON")
            killed.stop(signal.SIGKILL)
        until(lambda: listener.latest("oddwatch/status") == b"offline")

        with Watch(config, out) as watch:
            recovered = watch.until(watch.lines)[0]
            assert (recovered["type"], recovered["id"], recovered["interrupted"]) == (
                "end",
                first["id"],
                True,
            )
            assert watch.http.get(f"/api/events/{first['id']}/snapshot.jpg").status_code == 200
            second = watch.until(lambda: watch.lines("start"))[0]
            assert watch.stop() == 0
        assert second["id"] > first["id"]
        ended = next(line for line in watch.lines("end") if line["id"] == second["id"])
        with av.open(out / ended["clip"]) as clip:
            assert len(list(clip.decode(video=0))) > 1
        until(lambda: ended in listener.alerts("end"))
        until(lambda: listener.latest("oddwatch/camera/unusual") == b"OFF")
    assert not list(out.rglob("*.part"))


def test_a_new_camera_learns_and_a_restart_needs_no_warm_up(tmp_path, rtsp, publisher):
    with Watch(rtsp.url("yard"), tmp_path / "new", "--warmup", "6") as watch:
        assert watch.until_state("learning")["learned"] < 1
        watch.until_state("watching")
        watch.until((tmp_path / "new/models/camera.model").exists)
        watch.stop(signal.SIGKILL)
    with Watch(rtsp.url("yard"), tmp_path / "new") as watch:
        watch.until(lambda: "camera: watching" in watch.log)
        assert "learning" not in watch.log


def test_a_covered_camera_has_that_state_for_as_long_as_it_lasts(
    tmp_path, out, rtsp, publisher, receiver, laps
):
    black = tmp_path / "black.mp4"
    film_laps(black, [[]], dimmed=0)
    alerts = f'[alerts]\nwebhook = "{receiver.url()}"\noffline_after = 0\n'
    with Watch(write_config(tmp_path / "cameras.toml", {"camera": rtsp.url("yard")}, alerts), out) as watch:
        watch.until_state("watching")
        publisher.clip = black
        watch.until_state("covered")
        frames = watch.metric("oddwatch_frames_total")[0]
        watch.until(lambda: watch.metric("oddwatch_frames_total")[0] > frames + 40, every=0.5)
        health = watch.get("/health")
        assert (health["status"], health["cameras"]) == ("degraded", {"camera": "covered"})
        publisher.clip = laps["usual"]
        watch.until_state("watching")
        watch.until(lambda: any(alert["type"] == "online" for alert in receiver.taken))
    assert [alert["type"] for alert in receiver.taken if "problem" in alert][-2:] == ["covered", "online"]

"""Real servers on loopback, which can be killed, frozen and started again. `.ci/servers` installs them."""

import base64
import hashlib
import json
import os
import shutil
import signal
import socket
import ssl
import subprocess
import threading
import time
from contextlib import AbstractContextManager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
import trustme
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

PASSWORD = "Zq7@kx#vw/jy:9t"
RTSP_PASSWORD = PASSWORD.replace(":", "")  # mediamtx takes no password that holds a colon
_SEARCHED = [os.environ["PATH"], "/usr/sbin", str(Path(__file__).parents[2] / ".tools/mediamtx/bin")]


def until(condition, seconds=90, every=0.05):
    """Wait for `condition()` to give something true, and return that. The limit is for a loaded machine."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(every)
    return result


def program(name):
    found = shutil.which(name, path=os.pathsep.join(_SEARCHED))
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed: run .ci/servers")
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Certificates:
    """A private CA in `ca`, and in `server` the key and certificate that it has issued."""

    def __init__(self, folder, name="127.0.0.1"):
        authority, self.ca, self.server = trustme.CA(), folder / f"ca-{name}.pem", folder / f"{name}.pem"
        authority.cert_pem.write_to_path(self.ca)
        authority.issue_cert(name).private_key_and_cert_chain_pem.write_to_path(self.server)


class Server(AbstractContextManager):
    def __init__(self, command, folder, port):
        self.command, self.folder, self.port = command, folder, port
        self.start()

    def start(self):
        with (self.folder / f"{Path(self.command[0]).name}.log").open("a") as log:
            self.process = subprocess.Popen(self.command, cwd=self.folder, stdout=log, stderr=log)
        until(self._listens)

    def _listens(self):
        assert self.process.poll() is None, f"{self.command[0]} ended; its log is in {self.folder}"
        with socket.socket() as caller:
            return caller.connect_ex(("127.0.0.1", self.port)) == 0

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def kill(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        self.process.wait()

    def __exit__(self, *_):
        self.kill()


class RtspServer(Server):
    """Anyone may publish; reading takes the user `viewer` and `RTSP_PASSWORD`."""

    def __init__(self, folder, tls=None):
        """With `tls`, it also listens on `tls_port`."""
        port, self.tls_port = free_port(), free_port()
        hashed = "sha256:" + base64.b64encode(hashlib.sha256(RTSP_PASSWORD.encode()).digest()).decode()
        settings = {
            "rtspAddress": f"127.0.0.1:{port}",
            "rtspTransports": ["tcp"],
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt", "api", "metrics", "pprof", "playback"], False),
            "readTimeout": "60s",
            "writeQueueSize": 4096,
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": "viewer", "pass": hashed, "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }
        if tls:
            settings |= {"rtspEncryption": "optional", "rtspsAddress": f"127.0.0.1:{self.tls_port}"}
            settings |= dict.fromkeys(["rtspServerKey", "rtspServerCert"], str(tls.server))
        (folder / "mediamtx.yml").write_text(json.dumps(settings))
        super().__init__([program("mediamtx"), "mediamtx.yml"], folder, port)

    def url(self, path, password=RTSP_PASSWORD):
        return f"rtsp://viewer:{password}@127.0.0.1:{self.port}/{path}"


class Mosquitto(Server):
    """It takes the user `house` and `PASSWORD`, and keeps its sessions over an orderly stop."""

    def __init__(self, folder, tls=None):
        """With `tls`, it also listens on `tls_port`."""
        port, self.tls_port = free_port(), free_port()
        secure = (
            f"listener {self.tls_port} 127.0.0.1\ncertfile {tls.server}\nkeyfile {tls.server}\n"
            if tls
            else ""
        )
        subprocess.run(
            [program("mosquitto_passwd"), "-c", "-b", folder / "users", "house", PASSWORD], check=True
        )
        (folder / "mosquitto.conf").write_text(
            f"listener {port} 127.0.0.1\npassword_file users\npersistence true\nuser root\n{secure}"
        )
        super().__init__([program("mosquitto"), "-c", "mosquitto.conf"], folder, port)

    def url(self, password=PASSWORD):
        return f"mqtt://house:{password}@127.0.0.1:{self.port}"


class Ntfy(Server):
    """As it is when newly set up, so it takes no attachments. `denied` is a topic that refuses everyone."""

    def __init__(self, folder):
        port = free_port()
        settings = {
            "listen-http": f"127.0.0.1:{port}",
            "auth-file": "ntfy.db",
            "auth-access": ["*:denied:deny"],
        }
        (folder / "ntfy.yml").write_text(json.dumps(settings | {"visitor-request-limit-burst": 10_000}))
        super().__init__([program("ntfy"), "serve", "--config", "ntfy.yml"], folder, port)

    def messages(self, topic):
        reply = httpx.get(f"http://127.0.0.1:{self.port}/{topic}/json?poll=1").raise_for_status()
        return [json.loads(line) for line in reply.text.splitlines()]


class Relay(AbstractContextManager):
    """Passes connections on to a port on loopback, and can drop them so that only the caller notices."""

    def __init__(self, port):
        self._listener, self._pairs = socket.create_server(("127.0.0.1", 0)), []
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, args=(port,), daemon=True).start()

    def _accept(self, port):
        with suppress(OSError):
            while True:
                pair = self._listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                self._pairs.append(pair)
                for ends in (pair, pair[::-1]):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    @staticmethod
    def _copy(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)

    def drop_callers(self):
        """Returns the connections to the server, which stay open."""
        pairs, self._pairs = self._pairs, []
        for caller, _ in pairs:
            caller.shutdown(socket.SHUT_RDWR)
        return [onward for _, onward in pairs]

    def __exit__(self, *_):
        self._listener.close()


class Subscriber(AbstractContextManager):
    """Hears every topic, in a session that the broker keeps while it is away."""

    def __init__(self, broker, name="listener"):
        self.heard = []
        subscribed = threading.Event()
        self._client = client = Client(CallbackAPIVersion.VERSION2, name, clean_session=False)
        client.username_pw_set("house", PASSWORD)
        client.on_connect = lambda *_: client.subscribe("#", qos=1)
        client.on_subscribe = lambda *_: subscribed.set()
        client.on_message = lambda _client, _data, message: self.heard.append(message)
        client.reconnect_delay_set(1, 1)
        client.connect("127.0.0.1", broker.port)
        client.loop_start()
        until(subscribed.is_set)

    def publish(self, topic, payload, retain=False):
        self._client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(60)

    def on(self, topic):
        return [message.payload for message in self.heard if message.topic == topic]

    def latest(self, topic):
        return next(reversed(self.on(topic)), None)

    def alerts(self, kind):
        return [alert for alert in map(json.loads, self.on("oddwatch/events")) if alert["type"] == kind]

    def __exit__(self, *_):
        self._client.disconnect()
        self._client.loop_stop()


class HttpServer(AbstractContextManager):
    """Calls `answer(request)` for every GET and POST."""

    def __init__(self, answer, tls=None):
        methods = {"do_GET": answer, "do_POST": answer, "log_message": lambda *_: None}
        self._server = ThreadingHTTPServer(
            ("127.0.0.1", 0), type("Handler", (BaseHTTPRequestHandler,), methods)
        )
        self._server.handle_error = lambda *_: None  # a client that hangs up
        self.port = self._server.server_port
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(tls.server)
            self._server.socket = context.wrap_socket(
                self._server.socket, True, do_handshake_on_connect=False
            )
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


def login_of(request):
    """`user:password` from a request's Basic authentication."""
    return base64.b64decode(request.headers.get("Authorization", "").removeprefix("Basic ")).decode()


class Receiver(HttpServer):
    """A webhook. It answers with `status(body)`, and lists in `taken` the bodies that it accepted."""

    def __init__(self, tls=None):
        self.taken, self.logins, self.calls = [], set(), 0
        self.status = lambda body: 200

        def answer(request):
            body = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
            status = self.status(body)
            self.calls += 1
            self.logins.add(login_of(request))
            if status == 200:
                self.taken.append(body)
            request.send_response(status)
            request.send_header("Location", "/elsewhere")
            request.end_headers()

        super().__init__(answer, tls)

    def url(self, scheme="http", password=PASSWORD):
        return f"{scheme}://hook:{password}@127.0.0.1:{self.port}/alerts"

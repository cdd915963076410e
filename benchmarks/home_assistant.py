"""Checks `oddwatch watch` against Home Assistant itself, a real broker and a real RTSP server, on loopback.

Home Assistant needs an environment of its own, with the Python that it asks for:

    uv venv --python 3.14 ~/hass && uv pip install --python ~/hass homeassistant paho-mqtt aiohasupervisor
    python benchmarks/home_assistant.py ~/hass/bin/python
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

import psutil
from support import ROOT

sys.path.append(str(ROOT))
from tests.support.cameras import ODD, Publisher, film_laps, learn
from tests.support.servers import PASSWORD, Mosquitto, Relay, RtspServer, free_port, until
from tests.support.watching import Watch, install_model, write_config

UNUSUAL, STATE = "binary_sensor.oddwatch_yard_unusual", "sensor.oddwatch_yard_state"
ARMED, SNOOZED = "switch.oddwatch_yard_armed", "switch.oddwatch_yard_snoozed"
LABEL, PICTURE = "sensor.oddwatch_yard_label", "image.oddwatch_yard_last_event"


class HomeAssistant(AbstractContextManager):
    def __init__(self, python: str, folder: Path, broker: Mosquitto) -> None:
        folder.mkdir(exist_ok=True)
        http = {"server_host": "127.0.0.1", "server_port": free_port()}
        (folder / "configuration.yaml").write_text(json.dumps({"http": http}))
        login = {"broker": "127.0.0.1", "port": broker.port, "username": "house", "password": PASSWORD}
        driver = Path(__file__).parent / "support/hass_driver.py"
        self._process = subprocess.Popen(
            [python, "-I", driver, folder, json.dumps(login)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"SETUP_PORT": str(http["server_port"])},
        )
        self.pid = self._process.pid

    def ask(self, call: list[str] | None = None) -> dict[str, list]:
        print(json.dumps(call), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def shows(self, wanted: dict[str, str]) -> None:
        try:
            until(lambda: wanted.items() <= {k: v[0] for k, v in self.ask().items()}.items(), every=0.1)
        except AssertionError:
            raise SystemExit(f"wanted {wanted}, but Home Assistant has {self.ask()}") from None

    def __exit__(self, *_: object) -> None:
        self._process.communicate(timeout=120)


def checks(python: str, folder: Path) -> Iterator[str]:
    usual, runner = (film_laps(folder / f"{name}.mp4", [ODD[name]]) for name in ("usual", "runner"))
    install_model(learn(usual, folder / "model"), folder / "out", "yard")
    quiet = {STATE: "watching", UNUSUAL: "off", ARMED: "on", SNOOZED: "off"}
    with ExitStack() as stack:
        rtsp, broker = stack.enter_context(RtspServer(folder)), stack.enter_context(Mosquitto(folder))
        camera, relay = (
            stack.enter_context(Publisher(rtsp, "yard", usual)),
            stack.enter_context(Relay(broker.port)),
        )
        url = broker.url().replace(f":{broker.port}", f":{relay.port}")
        alerts = f'[alerts.mqtt]\nurl = "{url}"\nprefix = "k\\u00fcche"\n'
        config = write_config(folder / "cameras.toml", {"yard": rtsp.url("yard")}, alerts)
        watch = stack.enter_context(Watch(config, folder / "out"))

        with HomeAssistant(python, folder / "hass", broker) as home:
            home.shows(quiet | {LABEL: "unknown", PICTURE: "unknown"})
            assert {c.laddr.ip for c in psutil.Process(home.pid).net_connections()} == {"127.0.0.1"}
            yield "six entities appear, under the prefix küche"

            camera.clip = runner
            home.shows({UNUSUAL: "on"})
            camera.clip = usual
            until(lambda: home.ask()[UNUSUAL][1].get("reason") and home.ask()[PICTURE][0] != "unknown")
            home.shows(quiet)
            yield "a runner turns Unusual on, with a reason and a picture, and it goes off again"

            home.ask(["switch", "turn_on", SNOOZED])
            home.shows({SNOOZED: "on"})
            assert watch.camera("yard")["snoozed_until"]
            home.ask(["switch", "turn_off", SNOOZED])
            home.ask(["switch", "turn_off", ARMED])
            home.shows(quiet | {ARMED: "off"})
            assert not watch.camera("yard")["armed"]
            yield "the switches snooze and disarm the camera"

            watch.stop(signal.SIGKILL)
            home.shows({UNUSUAL: "unavailable", ARMED: "unavailable"})
            stack.enter_context(Watch(config, folder / "out"))
            home.shows(quiet | {ARMED: "off"})
            yield "a killed watch is unavailable, and comes back still disarmed"

            for connection in relay.drop_callers():
                stack.callback(connection.close)
            time.sleep(30)  # past the time at which the broker gives up the old connection
            home.ask(["switch", "turn_on", ARMED])
            home.shows(quiet)
            yield "it is available 30 s after a network blip"

            rtsp.kill()
            home.shows({STATE: "offline", UNUSUAL: "unavailable"})
            rtsp.start()
            home.shows(quiet)
            yield "an offline camera makes Unusual unavailable, until it is back"

            broker.kill()
            home.shows({STATE: "unavailable"})
            broker.start()
            home.shows(quiet)
            yield "it recovers from a killed broker"

        with HomeAssistant(python, folder / "hass", broker) as home:
            home.shows(quiet)
            yield "it recovers from a restart of Home Assistant"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("python", help="of the environment that holds Home Assistant")
    with tempfile.TemporaryDirectory() as folder:
        for passed in checks(parser.parse_args().python, Path(folder)):
            print("ok:", passed, flush=True)


if __name__ == "__main__":
    main()

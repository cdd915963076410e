from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.servers import PASSWORD

from oddwatch.addresses import expand_url, resolve
from oddwatch.errors import OddwatchError
from oddwatch.pipeline.watch.watching import load_config


def parts(url):
    split = urlsplit(url)
    return unquote(split.password or ""), split.hostname, split.path + "?" * bool(split.query) + split.query


@pytest.mark.parametrize(
    "host", ["192.0.2.7", "192.0.2.7:554", "cam.example", "cam:8554", "[2001:db8::1]:554"]
)
@pytest.mark.parametrize("path", ["", "/live", "/cam?channel=1&subtype=0"])
@settings(max_examples=40, derandomize=True, deadline=None)
@given(password=st.text("ab1@#/:?&+ é", min_size=1, max_size=12))
def test_a_password_may_be_typed_as_it_is(host, path, password):
    expected = password, urlsplit(f"//{host}").hostname, path
    assert parts(resolve(f"rtsp://admin:{password}@{host}{path}")) == expected


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("rtsp://admin:a%40b@cam.example/live", ("a@b", "cam.example", "/live")),
        ("rtsp://admin:100%@cam.example/live", ("100%", "cam.example", "/live")),
        ("rtsp://admin:pw@192.0.2.7/live@2", ("pw", "192.0.2.7", "/live@2")),
        ("rtsp://192.0.2.7:554/live@2", ("", "192.0.2.7", "/live@2")),
        ("http://cam.example/v?user=a@b.example", ("", "cam.example", "/v?user=a@b.example")),
        ("http://cam.example:81/v?pwd=a@b", ("", "cam.example", "/v?pwd=a@b")),
        ("http://admin:pw@cam.example/v?to=a@b", ("pw", "cam.example", "/v?to=a@b")),
    ],
)
def test_an_at_sign_elsewhere_does_not_move_the_host(url, expected):
    assert parts(resolve(url)) == expected


def test_a_variable_is_taken_letter_for_letter(monkeypatch):
    secret = PASSWORD + "%41?&=${X}"
    monkeypatch.setenv("SECRET", secret)
    monkeypatch.setenv("HOST", "cam.example:554")
    assert parts(resolve("rtsp://admin:${SECRET}@${HOST}/live")) == (secret, "cam.example", "/live")
    assert parse_qs(urlsplit(resolve("http://cam.example/v?pwd=${SECRET}")).query) == {"pwd": [secret]}
    assert parts(expand_url("mailto://me:${SECRET}@mail.example"))[0] == secret


def test_a_whole_address_may_come_from_a_variable(monkeypatch):
    monkeypatch.setenv("URL", f"rtsp://admin:{PASSWORD}@cam.example/live")
    assert parts(resolve("${URL}")) == (PASSWORD, "cam.example", "/live")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[cameras.a]\nurl = "rtps://u:Zq7@cam.example/"', "must start with"),
        ('[cameras.a]\nurl = "rtsp://u:Zq7/live"', "must have the form"),
        ('[cameras.a]\nurl = "u:Zq7@cam.example/live"', "no such video file"),
        ('[cameras.a]\nurl = "rtsp://u:${ODDWATCH_UNSET}@cam.example/"', "ODDWATCH_UNSET is not set"),
        ('[cameras.a]\nurl = ["rtsp://u:Zq7@cam.example/"]', "cameras.a.url"),
        ('[cameras.a]\nulr = "rtsp://u:Zq7@cam.example/"', "did you mean url"),
        ("[cameras.a]\nurl = rtsp://u:Zq7@cam.example/", "not valid TOML"),
        ('[cameras."../a"]\nurl = "rtsp://u:Zq7@cam.example/"', "name may hold only"),
        ('cameras.a.url = "rtsp://c.example"\nalerts.mqtt.url = "u:Zq7@b.example"', "mqtt://"),
        ('cameras.a.url = "rtsp://c.example"\nweb.token = "Zq7"', "16 or more"),
        ("", "cameras"),
    ],
)
def test_a_mistake_is_named_without_the_password(tmp_path, text, cause):
    (tmp_path / "cameras.toml").write_text(text)
    with pytest.raises(OddwatchError, match=cause) as refusal:
        load_config(str(tmp_path / "cameras.toml"), {}, {})
    assert "Zq7" not in str(refusal.value)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.7", "nvr.example", ""])
def test_an_address_other_than_loopback_needs_a_token(monkeypatch, host):
    """Only the settings are read: nothing is bound."""
    monkeypatch.delenv("ODDWATCH_TOKEN", raising=False)
    with pytest.raises(OddwatchError, match="needs a token"):
        load_config("rtsp://cam.example/", {}, {"host": host})
    monkeypatch.setenv("ODDWATCH_TOKEN", "Zq7" * 6)
    config = load_config(f"rtsp://u:{PASSWORD}@cam.example/", {}, {"host": host})
    assert config.web.host == host
    assert "Zq7" not in repr(config) + config.model_dump_json()


def test_each_camera_has_its_own_settings_and_options_apply_to_all(tmp_path, laps):
    (tmp_path / "near.mp4").symlink_to(laps["usual"])
    (tmp_path / "Cameras.TOML").write_text(
        '[cameras.a]\nurl = "near.mp4"\nsensitivity = 2\n[cameras.b]\nurl = "RTSP://cam.example/"\n'
    )
    cameras = load_config(str(tmp_path / "Cameras.TOML"), {"warmup": 7}, {}).cameras
    assert [(camera.sensitivity, camera.warmup) for camera in cameras.values()] == [(2, 7), (5, 7)]
    urls = [camera.url.get_secret_value() for camera in cameras.values()]
    assert urls == [str(tmp_path / "near.mp4"), "rtsp://cam.example/"]

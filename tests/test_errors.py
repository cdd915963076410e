"""No error shows the secrets in an address."""

import pickle
from pathlib import Path

import pytest

from oddwatch import OddwatchError, Settings, load_model
from oddwatch.errors import redact
from oddwatch.settings_file import load_settings

ADDRESSES = [
    "rtsp://admin:Zq7@camera.example/live",
    "RTSP://admin:a@b#Zq7/c@camera.example:554/live",
    "rtsp://admin:two Zq7 words@camera.example/live",
    "rtsp://camera.example/user=admin_password=Zq7_channel=1",
    "http://camera.example/video.cgi?user=admin&pwd=Zq7",
    "http://Zq7:80/x@camera.example/video",
    "tgram://123:Zq7/456",
]


@pytest.mark.parametrize("address", ADDRESSES)
def test_an_address_given_for_a_file_is_not_repeated(address):
    for attempt in (lambda: load_settings(Settings, Path(address)), lambda: load_model(address)):
        with pytest.raises(OddwatchError, match=r"\*\*\*: cannot read") as refusal:
            attempt()
        assert "Zq7" not in repr(refusal.value)
    error = OddwatchError(f"cannot open '{address}' or {address}")
    assert "Zq7" not in str(error)
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


@pytest.mark.parametrize(
    "text",
    [
        "the address must start with one of rtsp://, rtsps://",
        "the address must have the form rtsp://user:password@host:port/path",
        "http://127.0.0.1:8765/: the port is in use",
        r"C:/footage/a@b.mp4 and D:\footage\18:30.mp4: cannot read",
    ],
)
def test_other_text_stays(text):
    assert redact(text) == text

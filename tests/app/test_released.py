"""The app on what version 0.1.0 saved."""

import shutil
from pathlib import Path

import httpx
import pytest
from support.samples import unpack
from support.scripted_run import stored_events
from support.sites import served

from oddwatch import export, find
from oddwatch.review import build_report

RUN = Path("runs/default-finished")


@pytest.fixture(autouse=True)
def samples(tmp_path, monkeypatch):
    unpack(tmp_path)
    monkeypatch.chdir(tmp_path)


def test_a_runs_old_clips_stay_when_its_footage_has_gone():
    before = {event["clip"]: (RUN / event["clip"]).read_bytes() for event in stored_events(RUN)}
    shutil.rmtree("footage")
    build_report(RUN)
    assert before
    assert {event["clip"]: (RUN / event["clip"]).read_bytes() for event in stored_events(RUN)} == before
    assert all(f"pictures/{Path(clip).stem}.jpg" in (RUN / "report.html").read_text() for clip in before)


@pytest.mark.parametrize("folder", [RUN, "batch", "live"])
def test_every_kind_of_folder_is_searched_served_and_exported(folder):
    events = len(find(folder))
    export(folder, "case")
    assert Path("case/summary.html").read_text().count("<h2>Event") == events > 0
    with served(Path(folder)) as url, httpx.Client(base_url=url, timeout=60) as http:
        assert http.get("api/overview").is_success
        cards = http.get("api/cards").json()["cards"]
        assert len(cards) == events
        assert http.get(f"api/cards/{cards[0]['id']}", params={"camera": cards[0]["camera"]}).is_success

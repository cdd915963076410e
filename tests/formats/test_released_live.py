"""The data folder of a 0.1.0 watch goes on with its events, lessons, zones and queued alerts."""

import json
from contextlib import contextmanager
from pathlib import Path

from support.samples import assert_same_incidents
from support.servers import Receiver
from support.watching import Watch


@contextmanager
def watching(folder):
    with (
        Receiver() as webhook,
        Watch("cameras.toml", Path(folder).resolve(), env={"SAMPLE_WEBHOOK": webhook.url()}) as watch,
    ):
        yield watch, webhook.taken


def test_a_live_folder_opens_whole_and_goes_on(recorded):
    saved, expected = recorded["live"]["saved"], recorded["live"]["next"]
    files = {
        row[key]: Path("live", row[key]).read_bytes()
        for row in saved["events"]
        for key in ("clip", "snapshot")
    }
    chosen = {row["setting"]: json.loads(row["value"]) for row in saved["adjustments"]}
    with watching("live") as (watch, posted):
        for row in saved["events"]:
            event, before = watch.get(f"/api/events/{row['id']}"), json.loads(row["event"])
            for key in ("source", "start", "end", "score", "box", "cue", "time_of_day"):
                assert event[key] == before[key]
            assert (event["kept"], event["usual"], event["open"]) == (row["kept"], row["usual"], False)
            assert watch.http.get(f"/api/events/{row['id']}/clip.mp4").content == files[row["clip"]]
            assert watch.http.get(f"/api/events/{row['id']}/snapshot.jpg").content == files[row["snapshot"]]
        yard = watch.until_state("watching", "yard")
        assert (yard["zones"], yard["sensitivity"]) == (chosen["zones"], chosen["sensitivity"])
        assert watch.until_state("learning", "gate")["learned"] > 0.05

        assert watch.process.wait(240) == 0
        new = [event for event in watch.lines("end") if event["camera"] == "yard"]
    assert_same_incidents(new, expected["events"])  # the runner was taught as usual
    assert min(event["id"] for event in new) > max(row["id"] for row in saved["events"])
    queued = [json.loads(row["message"]) for row in saved["outbox"]]
    assert len(queued) == 4
    assert sorted((alert["id"], alert["type"]) for alert in posted[:4]) == sorted(
        (a["id"], a["type"]) for a in queued
    )


def test_a_folder_that_was_killed_in_an_event_loses_nothing(recorded):
    with watching("live-killed") as (watch, posted):
        taught, cut_short = (watch.get(f"/api/events/{number}") for number in (1, 2))
        assert taught["usual"] and not taught["interrupted"]
        assert cut_short["kept"] and cut_short["interrupted"] and not cut_short["open"]
        watch.until(
            lambda: {(1, "start"), (1, "end"), (2, "start")} <= {(a.get("id"), a["type"]) for a in posted}
        )

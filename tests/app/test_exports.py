import csv
from dataclasses import replace

import av
import pytest
from support.scripted_run import ON_LAWN, RUNNER, Oddity, crossing, stored_events, write_run

from oddwatch.app.review import build_report
from oddwatch.app.review.exports import write_table
from oddwatch.app.review.pictures import usual_patch
from oddwatch.events.results import Patch
from oddwatch.runs import Run
from oddwatch.store.records import StoredEvent


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def named(run, name):
    event = Run.open(run).events[0]
    return StoredEvent(
        replace(event, parts=[replace(event.parts[0], source=name)], zones=[name], label=name), note=name
    )


def cues(run):
    """As FFmpeg, and so most players, read them."""
    (path,) = (run / "subtitles").iterdir()
    with av.open(path) as container:
        packets = [packet for packet in container.demux() if packet.size]
        return [(p.pts / 1000, (p.pts + p.duration) / 1000, bytes(p).decode()) for p in packets]


def test_the_table_agrees_with_events_json(run):
    build_report(run)
    table = rows(run / "events.csv")
    assert len(table) == 3
    for row, event in zip(table, stored_events(run), strict=True):
        assert [row[key] for key in ("source", "reason", "clip")] == [
            event[key] for key in ("source", "reason", "clip")
        ]
        for key in ("id", "start", "end", "first_frame", "last_frame", "score"):
            assert float(row[key]) == event[key]
        assert [int(row[key]) for key in "xywh"] == event["box"]


@pytest.mark.parametrize("name", ["=1+1.mp4", "+a", "-cam.mp4", "@home", "\t=1", " =1", "\r=1"])
def test_a_name_is_never_a_formula(run, tmp_path, name):
    write_table(tmp_path / "t.csv", [named(run, name)])
    (row,) = rows(tmp_path / "t.csv")
    assert row["source"] == row["zones"] == row["note"] == row["label"] == f"'{name}"


def test_other_names_come_back_as_they_were(run, tmp_path):
    name = 'café, "north";=1\n2.mp4'
    write_table(tmp_path / "t.csv", [named(run, name)])
    assert rows(tmp_path / "t.csv")[0]["source"] == name


def test_subtitles_show_each_event_while_it_happens(video, tmp_path):
    run = write_run(tmp_path / "run", [video], [RUNNER, ON_LAWN])
    build_report(run)
    runner, lawn = stored_events(run)
    assert cues(run) == [
        (runner["start"], runner["end"], "Event 1 (centre): moving faster than usual here"),
        (lawn["start"], lawn["end"], "Event 2 (bottom): movement where there is usually none"),
    ]


def test_events_that_overlap_share_a_subtitle(video, tmp_path):
    run = write_run(tmp_path / "run", [video], [ON_LAWN, Oddity(crossing(15, 5, y=0.4), 8, "fast")])
    build_report(run)
    assert [text.count("Event") for _, _, text in cues(run)] == [1, 2, 1]


@pytest.mark.parametrize(("after", "shown"), [(-0.5, False), (1, False), (10, True)])
def test_what_is_usual_is_never_a_picture_of_the_event_itself(video, tmp_path, after, shown):
    event = Run.open(write_run(tmp_path / "run", [video], [RUNNER])).events[0]
    patch = Patch(event.source, event.end + after, event.box)
    event.evidence.usual_visit = patch
    assert usual_patch(event, None) == (patch if shown else None)

from datetime import UTC, datetime

import av
import cv2
import numpy as np
import pytest
from support import filming
from support.scripted_run import (
    ON_LAWN,
    RUNNER,
    SECONDS,
    SIZE,
    amber,
    decode,
    film,
    stage,
    stored_events,
    write_run,
)

from oddwatch.app.review import ReviewSettings, build_report, clips
from oddwatch.app.review.drawing import Canvas
from oddwatch.runs import Run
from oddwatch.video.seeking import Seeker


def test_clips_are_h264_that_phones_play_with_the_index_first(run):
    assert build_report(run) == []
    events = stored_events(run)
    assert len(events) == 3
    for event in events:
        with av.open(run / event["clip"]) as clip:
            codec = clip.streams.video[0].codec_context
            assert (codec.name, codec.pix_fmt, codec.profile) == ("h264", "yuv420p", "Constrained Baseline")
            assert clip.duration / 1e6 == pytest.approx(event["end"] - event["start"] + 4, abs=0.2)
        data = (run / event["clip"]).read_bytes()
        assert data.index(b"moov") < data.index(b"mdat")


def test_the_box_follows_the_subject_and_is_absent_from_the_margins(run):
    build_report(run)
    event = stored_events(run)[1]
    frames = decode(run / event["clip"])
    for time, picture in frames[22:-22]:
        x, y, w, h = ON_LAWN.spot(event["start"] - 2 + time, SIZE).box
        rows, columns = np.nonzero(amber(picture)[160:])
        assert (columns.min() + columns.max()) / 2 == pytest.approx(x + w / 2, abs=4)
        assert rows.max() + 160 == pytest.approx(y + h, abs=7)
    assert not amber(frames[0][1])[160:].any()
    assert not amber(frames[-1][1])[160:].any()


@pytest.mark.parametrize("turn", [90, 180])
def test_clips_and_thumbnails_are_upright(tmp_path, turn):
    scene, form = stage(), filming.Form(size=SIZE, turn=turn)
    video = filming.film(tmp_path / "phone.mp4", lambda time, size: scene.draw(time), 12, form)
    run = write_run(tmp_path / "run", [video], [RUNNER])
    build_report(run)
    (event,) = Run.open(run).events
    thumbnail = cv2.imread(str(run / event.clip.replace("clips", "pictures").replace(".mp4", ".jpg")))
    first = decode(run / event.clip)[0][1][: SIZE[1]]
    for picture, time in ((first, event.start - 2), (thumbnail[..., ::-1], event.peak_time)):
        assert np.abs(picture.astype(int) - scene.draw(time)).mean() < 5


def test_the_digest_is_the_clips_in_order_of_time(run):
    build_report(run)
    joined = [picture for event in stored_events(run) for _, picture in decode(run / event["clip"])]
    times, pictures = zip(*decode(run / "digest.mp4"), strict=True)
    assert np.array_equal(pictures, joined)
    assert 0.05 < np.diff(times).min() <= np.diff(times).max() < 0.11


@pytest.mark.parametrize(
    ("start", "when"),
    [(None, "0:00:03"), (datetime(2024, 5, 1, 18, 30, tzinfo=UTC), "2024-05-01 18:30:03 UTC")],
)
def test_the_caption_gives_the_source_and_the_time(video, tmp_path, start, when):
    run = write_run(tmp_path / "run", [video], [RUNNER], start_time=start)
    build_report(run)
    bar = decode(run / "digest.mp4")[0][1][SIZE[1] :, :, 1]

    def likeness(*text):
        canvas = Canvas(SIZE, captioned=True)
        canvas.caption(*text)
        return np.corrcoef(bar.ravel(), canvas.pixels[SIZE[1] :][: len(bar)].ravel())[0, 1]

    assert likeness("yard.mp4", when) > max(0.95, likeness("yard.mp4", when.replace(":03", ":04")))


def test_a_name_that_the_font_lacks_is_left_out_of_the_caption():
    def drawn(text):
        canvas = Canvas(SIZE, captioned=True)
        canvas.caption(text, "0:00:03")
        return canvas.pixels.tobytes()

    assert drawn("😀.mp4") == drawn("") != drawn("?.mp4")
    assert drawn("前门.mp4") != drawn("??.mp4")  # some builds of OpenCV have these letters
    assert len({drawn(text) for text in ("Küche", "Kuche", "K?che", "Двор", "????", "")}) == 6
    assert drawn("Ku\u0308che") == drawn("Küche")


def test_an_event_across_two_files_is_one_clip(tmp_path):
    videos = [film(tmp_path / f"{number}.mp4", 8, 8 * number) for number in range(SECONDS // 8)]
    run = write_run(tmp_path / "run", videos, [ON_LAWN])
    build_report(run)
    (event,) = stored_events(run)
    assert len(event["parts"]) == 2
    frames, scene = decode(run / event["clip"]), stage()
    start = 8 + event["parts"][0]["start"] - 2
    assert len(frames) == pytest.approx(10 * (16 + event["parts"][1]["end"] + 2 - start), abs=2)
    for time, picture in frames[::10]:
        assert (
            np.abs(picture[: SIZE[1]].astype(int) - scene.draw(start + time)).max(axis=2) > 80
        ).sum() < 400


def test_sources_of_other_shapes_are_fitted_into_one_digest(tmp_path):
    upright = filming.Form(size=(120, 214))
    scene = stage(upright.size)
    videos = [
        film(tmp_path / "1.mp4", 20),
        filming.film(tmp_path / "2.mp4", lambda t, _: scene.draw(20 + t), 20, upright),
    ]
    run = write_run(tmp_path / "run", videos)
    build_report(run)
    frames = decode(run / "digest.mp4")
    assert len({picture.shape for _, picture in frames}) == 1
    lit = [(picture[100].max(axis=1) > 30).sum() for _, picture in (frames[0], frames[-1])]
    assert lit == pytest.approx([SIZE[0], 121], abs=3)


def test_a_long_event_is_shown_round_its_peak(run, monkeypatch):
    monkeypatch.setattr(clips, "LONGEST_CLIP", 1.0)
    build_report(run, ReviewSettings(margin=0))
    frames = decode(run / stored_events(run)[1]["clip"])
    assert len(frames) == pytest.approx(11, abs=1)
    assert np.nonzero(amber(frames[5][1])[160:])[1].mean() == pytest.approx(SIZE[0] / 2, abs=15)


def test_the_caps_keep_the_strongest_and_every_event_stays_listed(run):
    notes = build_report(run, ReviewSettings(max_clips=2))
    assert [bool(event["clip"]) for event in stored_events(run)] == [True, True, False]
    assert "1 of 3 events have no clip" in notes[0]
    strongest = (run / stored_events(run)[1]["clip"]).stat().st_size
    build_report(run, ReviewSettings(max_clip_megabytes=1.2 * strongest / 1e6))
    assert [bool(event["clip"]) for event in stored_events(run)] == [False, True, False]
    assert len(list((run / "clips").iterdir())) == 1
    build_report(run, ReviewSettings(max_clips=0))
    assert not (run / "digest.mp4").exists()


def test_a_clip_is_reached_by_seeking(video, tmp_path, monkeypatch):
    decoded, close = [], Seeker.close
    monkeypatch.setattr(Seeker, "close", lambda seeker: (decoded.append(seeker.decoded), close(seeker)))
    run = write_run(tmp_path / "run", [video], [ON_LAWN])
    with Run.open(run).open_store() as store:
        store.learned = None
    build_report(run)
    assert 70 < sum(decoded) < 170  # of 400

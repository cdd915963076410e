from contextlib import closing

import av
import numpy as np
import pytest
from support.filming import Form, film
from support.scripted_run import RUNNER, SIZE, stage, write_run

from oddwatch.app.review import ReviewSettings, build_report
from oddwatch.video.cutting import Cutter
from oddwatch.video.reading import Frame, Reader

SOUND = ("sound",)
FORMS = {
    "mp4": Form(first_tracks=SOUND),
    "turned": Form("mov", turn=90, first_tracks=SOUND),
    "mkv": Form("mkv", first_tracks=SOUND),
    "late clock": Form("ts", clock_start=5000),
    "ts": Form("ts", first_tracks=SOUND),
    "avi": Form("avi", "mpeg4", first_tracks=SOUND),
    "raw": Form("h264"),
    "mpeg": Form("mpg", "mpeg2video", fps=25),
    "dahua": Form("dav", options={"bf": "0"}),
}


def filmed(path, form):
    scene = stage(form.size)
    return film(path.with_suffix(f".{form.suffix}"), lambda time, size: scene.draw(time), 12, form)


def pictures(path):
    with Reader(path) as reader:
        return [(frame.time, frame.rgb().tobytes()) for frame in reader.read() if isinstance(frame, Frame)]


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_cut_has_the_very_pictures_of_the_original_and_its_sound(tmp_path, form):
    video = filmed(tmp_path / "yard", form)
    with closing(Cutter(video)) as cutter:
        cutter.cut(9, 10, tmp_path / "later")
        cut = cutter.cut(5, 8, tmp_path / "cut")
    original, copied = pictures(video), [pixels for _, pixels in pictures(cut)]
    wanted = [pixels for time, pixels in original if 5 <= time <= 8]
    first = copied.index(wanted[0])
    assert copied[first : first + len(wanted)] == wanted
    assert len(copied) < (9 if form.suffix == "h264" else 5) * form.fps  # raw streams need a longer run-up
    with av.open(cut) as container:
        assert len(container.streams.audio) == len(form.first_tracks)
        if form.first_tracks:
            sound = list(container.decode(audio=0))
            assert np.sum([frame.samples for frame in sound]) / 8000 == pytest.approx(
                len(copied) / form.fps, abs=0.4
            )
            assert sound[0].time == pytest.approx(container.start_time / 1e6, abs=0.3)


def test_evidence_is_linked_from_the_page_and_outlives_later_reports(tmp_path):
    video = filmed(tmp_path / "yard", Form(size=SIZE, first_tracks=SOUND))
    run = write_run(tmp_path / "run", [video], [RUNNER])
    assert build_report(run, ReviewSettings(evidence=True)) == []
    (cut,) = (run / "evidence").iterdir()
    build_report(run)
    assert cut.exists()
    assert f"evidence/{cut.name}" in (run / "report.html").read_text()


def test_a_folder_of_images_has_clips_but_says_that_it_has_no_evidence(tmp_path):
    run = write_run(tmp_path / "run", [filmed(tmp_path / "yard", Form("images-jpg", size=SIZE))], [RUNNER])
    (note,) = build_report(run, ReviewSettings(evidence=True))
    assert "a folder of images has no video to cut" in note
    assert len(list((run / "clips").iterdir())) == 1

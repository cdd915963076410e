import numpy as np
import pytest
from support.labelled_run import write_run

from oddwatch.errors import OddwatchError
from oddwatch.evaluation import Comparison
from oddwatch.evaluation.clips import Label


@pytest.fixture(scope="module")
def one_video(tmp_path_factory):
    return write_run(tmp_path_factory.mktemp("run"), {"day/Yard 1.mp4": np.zeros(10_000)}, every=2)


@pytest.fixture(scope="module")
def two_videos(tmp_path_factory):
    return write_run(tmp_path_factory.mktemp("run"), {"mon/a.mp4": np.zeros(99), "tue/a.mp4": np.zeros(99)})


def read(run, folder, text, **options):
    path = folder / "mine.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return [clip.labels for clip in Comparison(run, path, **options).clips]


@pytest.mark.parametrize(
    "text",
    [
        "clip,first_frame,last_frame,kind\nYard 1.mp4,835,12505,running\n",
        'First frame,Last frame,Kind\n835.0,"12,505",Running\n',
        "start frame;end frame;type\n835;12.505;running\n",
        "start,end,kind\n83.5,1250.5,running",
        "start,end,kind\n83.54,1250.59,running",
        'start,end,kind\n83.5,"1,250.5",running',
        "Start (s);End (s);Label\r\n83,5;1.250,5;running\r\n",
        "\ufeffStart time\tEnd time\tType\n1:23.5\t20:50.5\t Running \n",
        "sep=;\nfrom;to;what;notes\n0:01:23,5;00:20:50,500;running;a, b\n",
        "file, start, end, kind\nyard 1, 1m 23.5s, 1250.5 s, running\n",
        "Seen in the yard,,,\n,,,\n,start,end,kind\n,,,\n# checked twice\n,83.5,1250.5,running\n,,,\n",
        "video,start,end,kind\rDAY\\yard 1.MP4,83.5,1250.5,running\r",
        "start,end,kind\n-,-,\n83.5,1250.5,running\n",
        "start,end,kind\n(s),[seconds],\n83.5,1250.5,running\n83.5,1250.5,Total\n",
        "clip,start,end,kind\nname,mm:ss,mm:ss,text\nyard 1,1:23.5,20:50.5,running\nTOTAL:,,1 event,\n",
        "clip,first_frame,last_frame,kind\n,frames,frames,\nyard 1,835,12505,running\nSum,835,12505,\n",
        "source,start,end,kind\n/footage/day/Yard 1.mp4,83.5,1250.5,running\n",
    ],
)
def test_a_label_means_the_same_however_it_is_typed(one_video, tmp_path, text):
    assert read(one_video, tmp_path, text) == [[Label(835, 12505, "running")]]


def test_a_rounded_end_may_pass_the_last_frame(one_video, tmp_path):
    assert read(one_video, tmp_path, "start,end\n33:00,33:21") == [[Label(19800, 19999, "unusual")]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header row"),
        ("10,20\n30,40", "no header row"),
        ("start (min),end (min)\n1,2", "no header row"),
        ("start,end\nmin,min\n1,2", 'line 2: start cannot be given in "min"'),
        ("start,end\nms,ms\n100,200", 'cannot be given in "ms"'),
        ("start,end\nframes,frames\n100,200", 'cannot be given in "frames"'),
        ("start,end\n1,2\n5,6\n10,12\n16,20", "line 5: this is the sum of the rows above"),
        ("start,start,end\n1,2,3", "2 columns could be the start"),
        ("start,end\n1,2\n5,", 'line 3: end should be a time.*not ""'),
        ("start,end\nsoon,5", 'line 2: start should be a time.*not "soon"'),
        ("start,end\n1:75,200", "should be a time"),
        ("start,end\nnan,inf", "should be a time"),
        ("start,end\n1:30:00 AM,1:40:00 AM", "should be a time"),
        ('start,end,kind\n1,2,"run\n5,6,walk', "stray quote"),
        ("start,end\n9,5", "in order"),
        ("start,end\n-1,5", "count from 0"),
        ("start,end\n1,5,2,5", "more cells than the header"),
        ('start,end\n1,"1,250"', "thousands or a decimal"),
        ("start,end\n01:30:00,01:40:00", "past the end.*type 0:01:30"),
        ("first_frame,last_frame\n5,30000", "past the end"),
        ("first_frame,last_frame\n1.5,30", "whole number"),
        ("clip,start,end\nother.mp4,1,2", 'no video "other.mp4"'),
        ("start,end,kind\n1,2,café".encode("utf-16"), "CSV UTF-8"),
        (b"PK\x03\x04\x14\x00\x06\x00\xb5\x55", "CSV UTF-8"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused(one_video, tmp_path, text, cause):
    with pytest.raises(OddwatchError, match=rf"mine\.csv.*{cause}"):
        read(one_video, tmp_path, text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("start,end\n1,2", 'column "clip"'), ("clip,start,end\na.mp4,1,2", "mon/a.mp4 or tue/a.mp4")],
)
def test_a_label_must_pick_one_video(two_videos, tmp_path, text, cause):
    with pytest.raises(OddwatchError, match=cause):
        read(two_videos, tmp_path, text)


def test_labels_of_other_videos_can_be_left_out_but_not_all_of_them(two_videos, tmp_path):
    others = "clip,start,end\nwed/a.mp4,3,4\n"

    assert read(two_videos, tmp_path, others + "tue/a,1,2", skip_missing=True) == [
        [],
        [Label(10, 20, "unusual")],
    ]
    with pytest.raises(OddwatchError, match="names none of the videos"):
        read(two_videos, tmp_path, others, skip_missing=True)


def test_an_accent_is_the_same_joined_to_its_letter_or_apart(tmp_path):
    run = write_run(tmp_path / "run", {"cafe\u0301.mp4": np.zeros(99)})
    text = "clip,first_frame,last_frame,kind\ncaf\u00e9.mp4,1,2,v\u00e9lo\ncafe\u0301,5,6,ve\u0301lo"
    assert read(run, tmp_path, text) == [[Label(1, 2, "v\u00e9lo"), Label(5, 6, "v\u00e9lo")]]


def test_a_kind_that_begins_with_total_is_a_label(one_video, tmp_path):
    assert read(one_video, tmp_path, "start,end,kind\n1,2,total darkness") == [
        [Label(10, 20, "total darkness")]
    ]


@pytest.mark.parametrize(("last", "labels"), [(",40,60,", 2), ("Summe,40,60,", 2), (",40,60,run", 3)])
def test_sums_under_any_heading_are_not_a_label(one_video, tmp_path, last, labels):
    text = f"note,start,end,kind\n,10,20,run\n,30,40,run\n{last}"

    assert len(read(one_video, tmp_path, text)[0]) == labels

"""Each data set's labels, laid out as it is published. In all, frames 10 to 19 of one video are unusual."""

import json

import cv2
import numpy as np
import pytest
from scipy.io import savemat
from support.labelled_run import BOX, SIZE, part, spots, write_run, write_table
from support.scans import run_command

from oddwatch.errors import OddwatchError
from oddwatch.evaluation import Comparison, evaluate

MARKED = np.uint8([0] * 10 + [1] * 10 + [0] * 20)
MASKS = np.zeros((40, SIZE[1], SIZE[0]), np.uint8)
MASKS[10:20, BOX[1] : BOX[1] + BOX[3], BOX[0] : BOX[0] + BOX[2]] = 1


def scan_of(folder, unusual, *training):
    """A perfect scan, but for training footage, which would spoil the figures if it were scored."""
    scores = {name: np.full(40, 9) for name in training} | {unusual: 5 * MARKED}
    results = [spots(unusual, frame, (5, BOX)) for frame in range(10, 20)]
    return write_run(folder / "run", scores, [[part(unusual, 10, 19)]], results)


def made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def ucsd(root):
    lines = [f"TestVideoFile{{end+1}}.gt_frame = [{frames}];" for frames in ("5:9, 14:20", "11:20")]
    write_table(made(root / "UCSDped1/Test/UCSDped1.m"), "TestVideoFile = {};", *lines)
    made(root / "UCSDped1/Test/Test002_gt/._frame001.bmp").write_bytes(b"resource fork")
    for number, mask in enumerate(MASKS, start=1):
        cv2.imwrite(root / f"UCSDped1/Test/Test002_gt/frame{number:03}.bmp", 255 * mask)
    return scan_of(root, "Test/Test002", "Train/Train002")


def avenue(root):
    cells = np.empty((1, 40), object)
    cells[0] = list(MASKS)
    savemat(made(root / "ground_truth_demo/testing_label_mask/2_label.mat"), {"volLabel": cells})
    write_table(root / "ground_truth_demo/demo.m", "load('1_label.mat');")
    return scan_of(root, "testing_videos/02.avi", "training_videos/02.avi", "training_videos/12.avi")


def shanghaitech(root):
    np.save(made(root / "testing/test_frame_mask/01_0014.npy"), MARKED)
    np.save(root / "testing/test_frame_mask/02_0128.npy", MARKED[:5])
    np.save(made(root / "testing/test_pixel_mask/01_0014.npy"), MASKS[:, ::2, ::2])
    return scan_of(root, "frames/01_0014", "videos/01_001.avi")


def ucf_crime(root):
    lines = ["Abuse028_x264.mp4  Abuse  11  20  -1  -1  ", "Arson011_x264.mp4  Arson  150  420  680  1267  "]
    write_table(made(root / "ucf/Temporal_Anomaly_Annotation.txt"), *lines)
    return scan_of(root, "Abuse/Abuse028_x264.mp4", "Abuse/Abuse001_x264.mp4")


@pytest.mark.parametrize(
    ("make", "labels", "boxed", "absent"),
    [
        (ucsd, "UCSDped1", True, 1),
        (ucsd, "UCSDped1/Test/UCSDped1.m", False, 1),
        (ucsd, "UCSDped1/Test/Test002_gt", True, 0),
        (avenue, "ground_truth_demo", True, 0),
        (avenue, "ground_truth_demo/testing_label_mask/2_label.mat", True, 0),
        (shanghaitech, "testing", True, 1),
        (shanghaitech, "testing/test_frame_mask", False, 1),
        (shanghaitech, "testing/test_pixel_mask/01_0014.npy", True, 0),
        (ucf_crime, "ucf", False, 1),
        (ucf_crime, "ucf/Temporal_Anomaly_Annotation.txt", False, 1),
    ],
)
def test_a_perfect_scan_scores_full_marks(tmp_path, make, labels, boxed, absent):
    metrics = evaluate(make(tmp_path), tmp_path / labels)

    assert (metrics.clips, metrics.found, metrics.labelled, metrics.frame_auc) == (1, 1, 1, 1)
    assert (metrics.rbdc, metrics.tbdc, metrics.labelled_without_boxes) == (
        (1, 1, 0) if boxed else (None, None, 1)
    )
    assert (metrics.clips_not_scanned, metrics.clips_not_labelled > 0) == (absent, True)


def test_the_command_reads_matlab_files(tmp_path):
    done = run_command("evaluate", avenue(tmp_path), tmp_path / "ground_truth_demo", "--json")

    assert json.loads(done.stdout)["frame_auc"] == 1


def test_a_normal_video_is_scored_and_a_span_is_cut_at_the_end(tmp_path):
    run = write_run(tmp_path / "run", {"Arson011_x264.mp4": np.zeros(1266), "Normal_003.mp4": np.zeros(50)})
    lines = [
        "Arson011_x264.mp4  Arson  150  420  680  1267  \r",
        "",
        "Normal_003.mp4\tNormal\t-1\t-1\t-1\t-1",
    ]

    clips = Comparison(run, write_table(tmp_path / "ucf.txt", *lines)).clips

    spans = [[(x.first_frame, x.last_frame, x.kind) for x in clip.labels] for clip in clips]
    assert spans == [[(149, 419, "arson"), (679, 1265, "arson")], []]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("Test001.npy", MARKED[:30], "has 30 frames, but Test001 has 40"),
        ("Test001.npy", MARKED / 2, "0 for usual or 1"),
        ("Test001.npy", MASKS[0], "a number or a mask for each frame"),
        ("Test001.npy", np.array([{}] * 40), "not a NumPy array of numbers"),
        ("Test001.npy", "", "damaged"),
        ("other.npy", MARKED, 'none of the videos that it names, such as "other"'),
        ("1_label.mat", "junk" * 50, "volLabel"),
        ("a.m", "TestVideoFile{end+1}.gt_frame = [1:2:9];", "line 1: expected"),
        ("a.m", "TestVideoFile{end+1}.gt_frame = [50:60];", "line 1: frame 50 is past the end"),
        ("a.txt", "Test001 Abuse 1 5 -1 -1\nTest002 Abuse 1", "line 2: expected"),
        ("a.txt", "Test001 Abuse 9 5 -1 -1", "in order"),
    ],
)
def test_labels_that_do_not_fit_are_refused(tmp_path, name, content, cause):
    (write_table if isinstance(content, str) else np.save)(tmp_path / name, content)

    with pytest.raises(OddwatchError, match=f"{name}.*{cause}"):
        evaluate(scan_of(tmp_path, "Test001"), tmp_path / name)


def test_two_data_sets_in_one_folder_are_not_mixed(tmp_path):
    run = ucsd(tmp_path)
    write_table(made(tmp_path / "UCSDped2/Test/UCSDped2.m"), "TestVideoFile{2}.gt_frame = [1:5];")

    with pytest.raises(OddwatchError, match="both label Test/Test002"):
        evaluate(run, tmp_path)

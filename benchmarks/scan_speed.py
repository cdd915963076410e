"""The default scan against DVR-Scan and against decoding alone: whole processes, one after another.

    python benchmarks/scan_speed.py [WORD...] [--rounds N]

Words pick rows by name, as in `1280x720`, `hevc` or `600s`. `--prepare` only makes the clips.
"""

import argparse
import sys

from support.clips import Clip
from support.peer import dvr_scan_command
from support.processes import Cost, best, measure, measure_scan

SMALL, HD, FULL_HD, UHD = (512, 384), (1280, 720), (1920, 1080), (3840, 2160)
CLIPS = [
    Clip(SMALL),
    Clip(SMALL, seconds=600),
    Clip(HD),
    Clip(FULL_HD),
    Clip(SMALL, "empty"),
    Clip(SMALL, "empty", seconds=600),
    Clip(FULL_HD, "empty"),
    Clip(HD, "road", b_frames=3),  # nothing was tuned on this scene
    Clip(HD, codec="hevc"),
    Clip(UHD, seconds=30),
]

_DECODE_ALONE = """
import sys, av
with av.open(sys.argv[1]) as container:
    container.streams.video[0].codec_context.thread_type = "AUTO"
    for _ in container.decode(video=0):
        pass
"""


def one_round(clip: Clip) -> list[Cost]:
    path = clip.path()
    return [
        measure_scan(path),
        measure(*dvr_scan_command(path)),
        measure(*dvr_scan_command(path, fastest_for_height=clip.size[1])),
        measure(sys.executable, "-c", _DECODE_ALONE, path),
    ]


def row(clip: Clip, rounds: int) -> str:
    """The programs take turns, and each counts its best: what disturbs a shared machine only slows it."""
    by_program = zip(*(one_round(clip) for _ in range(rounds)), strict=True)
    ours, peer, fastest, decoding = map(best, by_program)
    cells = [clip.name, clip.seconds, f"{clip.frames / ours.seconds:.0f}", f"{ours.peak_megabytes:.0f}"]
    for other in (peer, fastest, decoding):
        cells.append(f"{other.seconds / ours.seconds:.2f}x ({clip.frames / other.seconds:.0f})")
    return "| " + " | ".join(map(str, cells)) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--prepare", action="store_true")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    words = arguments.words
    clips = [clip for clip in CLIPS if all(word in f"{clip.name}-{clip.seconds}s" for word in words)]
    paths = [clip.path() for clip in clips]
    if not clips:
        parser.error(f"no such clip among {', '.join(clip.name for clip in CLIPS)}")
    dvr_scan_command(paths[0])
    if arguments.prepare:
        return
    measure_scan(Clip(SMALL, seconds=10).path())  # compiles the kernels
    print("Our speed as a multiple of each other's, with its frames a second in brackets.\n")
    print(
        "| Clip | Seconds | Frames a second | Peak MB | DVR-Scan | DVR-Scan at its fastest | Decoding alone |"
    )
    print("|---|---|---|---|---|---|---|")
    for clip in clips:
        print(row(clip, arguments.rounds), flush=True)


if __name__ == "__main__":
    main()

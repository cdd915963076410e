"""Puts four questions to the doorway footage, and exits with 1 if any answer is not exactly the right clips.

    python benchmarks/doorway_questions.py [RUN]

RUN is a scan of that footage. Without it, the footage is scanned first.
"""

import csv
import sys
import tempfile
from pathlib import Path

from support import FOOTAGE

import oddwatch

# The true boxes of the crate and of someone at the window, as fractions of 480x320.
CRATE = (158 / 480, 151 / 320, 29 / 480, 47 / 320)
WINDOW = (381 / 480, 47 / 320, 43 / 480, 101 / 320)


def ask(run):
    with (FOOTAGE / "doorway/contents.csv").open() as file:
        contents = {row["clip"]: row["content"] for row in csv.DictReader(file)}

    def holding(content):
        return [clip for clip in contents if contents[clip] == content]

    at_window = oddwatch.find(run, area=WINDOW)
    first = next(match for match in at_window if Path(match.source).name == holding("off-path")[0])
    night = {"start": "2026-09-11T03:00", "end": "2026-09-11T04:00"}
    like = first.event or f"v{first.visit}"
    questions = {
        "When did the crate go?": (oddwatch.find(run, area=CRATE, changed=True), holding("taken-object")),
        "Who was at the window?": (at_window, holding("off-path")),
        "What is like the first walk to it?": (
            oddwatch.find(run, like=like, limit=1),
            holding("off-path")[1:],
        ),
        "Who came between 03:00 and 04:00?": (oddwatch.find(run, **night), holding("night-visitor")[:1]),
    }
    wrong = 0
    for question, (matches, right) in questions.items():
        clips = sorted({Path(match.source).name for match in matches})
        print(question, "right" if clips == right else f"WRONG: {clips}")
        wrong += clips != right
    return wrong


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if not sys.argv[1:]:
            oddwatch.scan([FOOTAGE / "doorway/clips"], out=Path(scratch) / "run", report=False)
        sys.exit(ask(sys.argv[1] if sys.argv[1:] else Path(scratch) / "run") > 0)

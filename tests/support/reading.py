"""Reading a source whole, and comparing what was read."""

import functools
import random

import numpy as np
from support.filming import film
from support.forms import FORMS

from oddwatch.demo.stage import Stage, walkers
from oddwatch.video.reading import Frame, Reader, Unread

SECONDS = 12
THUMBNAIL = (160, 90)


@functools.cache
def _stage(size):
    return Stage(walkers(SECONDS, every=1), size)


def draw(time, size):
    return _stage(size).draw(time)


def filmer(folder, draw=draw, seconds=SECONDS):
    """A function from the name of a form to its file, which is made on first use."""
    return functools.cache(
        lambda name: film(folder / f"{name}.{FORMS[name].suffix}", draw, seconds, FORMS[name])
    )


def read(path, *arguments, **options):
    """The frames and the unread stretches."""
    with Reader(path, **options) as reader:
        items = list(reader.read(*arguments))
    return [i for i in items if isinstance(i, Frame)], [i for i in items if isinstance(i, Unread)]


def fingerprints(frames):
    return [(frame.number, frame.time, hash(frame.grey(*THUMBNAIL).tobytes())) for frame in frames]


def share_changed(a, b, by=40):
    """The share of pixels in which two grey pictures plainly differ."""
    return float(np.mean(np.abs(a.astype(int) - b) > by))


def damaged_copy(path, folder, how, seed, within=(0.15, 0.8)):
    """A copy that is cut short, overwritten, missing bytes or flecked with them, `within` these fractions."""
    chance = random.Random(seed)
    data = bytearray(path.read_bytes())
    start = int(len(data) * chance.uniform(*within))
    length = min(chance.choice([64, 512, 4096, 16384]), len(data) - start)
    if how == "scatter":
        for _ in range(100):
            data[chance.randrange(len(data))] = chance.randrange(256)
    else:
        filling = {"zeros": bytes(length), "noise": chance.randbytes(length), "removal": b"", "cut": b""}
        data[start : None if how == "cut" else start + length] = filling[how]
    copy = folder / f"damaged{path.suffix}"
    copy.write_bytes(data)
    return copy

"""Very small clips of a yard, in which one figure at a time walks the usual path, or across the top."""

from functools import cache
from io import BytesIO

import av
import numpy as np

SIZE, FPS, SCENE_SECONDS = (128, 96), 10, 6
_ROWS = {"walk": 66, "odd": 8}
_COAT = np.kron(np.random.default_rng(2).integers(10, 80, (8, 4)), np.ones((3, 3)))[:20, :9]


@cache
def _yard(view):
    return np.kron(np.random.default_rng(view).normal(150, 10, (24, 32)), np.ones((4, 4)))


def picture(script, number, seed=0, view=1):
    """Frame `number`. The script has a word for each six seconds: walk, odd, idle, or sit."""
    scene, step = divmod(number, FPS * SCENE_SECONDS)
    kind, pixels, random = script.split()[scene], _yard(view).copy(), np.random.default_rng([seed, scene])
    y, x = _ROWS.get(kind, 40) + random.integers(-2, 3), int(random.uniform(3.0, 3.4) * (step - 8)) - 10
    if kind == "sit":
        pixels[40:60, 60:69] = _COAT
    elif kind in _ROWS and -9 < x < SIZE[0]:
        pixels[y : y + 20, max(x, 0) : x + 9] = _COAT[:, max(-x, 0) : SIZE[0] - x]
    noise = np.random.default_rng([seed, scene, step]).integers(-1, 2, pixels.shape)
    return np.clip(pixels + noise, 0, 255).astype(np.uint8)


def clip(path, script, seed=0, start=0, stop=None, view=1):
    """Write the script from second `start` to `stop`. A longer clip begins with a shorter one's frames."""
    stop = len(script.split()) * SCENE_SECONDS if stop is None else stop
    path.parent.mkdir(parents=True, exist_ok=True)
    form = {".ts": "mpegts", ".mkv": "matroska"}.get(path.suffix, "mp4")
    path.write_bytes(_encoded(script, seed, start, stop, view, form))
    return path


@cache
def _encoded(script, seed, start, stop, view, form):
    data = BytesIO()
    with av.open(data, "w", form) as container:
        options = {"preset": "ultrafast", "tune": "zerolatency", "qp": "18", "g": "20", "threads": "1"}
        stream = container.add_stream("libx264", FPS, options=options)
        stream.width, stream.height = SIZE
        for number in range(start * FPS, stop * FPS):
            container.mux(
                stream.encode(av.VideoFrame.from_ndarray(picture(script, number, seed, view), "gray"))
            )
        container.mux(stream.encode())
    return data.getvalue()


def hourly(folder, kinds, day=1, stem="cam", view=1):
    """A clip for each word, an hour apart from 08:00 on that day of September 2026."""
    names = (f"{stem}_202609{day:02}_{8 + hour:02}0000.mp4" for hour in range(24))
    return [
        clip(folder / next(names), kind, 100 * day + n, view=view) for n, kind in enumerate(kinds.split())
    ]


DAY = "walk walk walk walk walk odd walk walk walk walk walk walk"

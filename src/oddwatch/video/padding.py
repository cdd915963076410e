"""Recorders make files of a fixed size and fill them later. The unwritten part is not footage, nor damage."""

from pathlib import Path

_FILLINGS = (b"\0", b"\xff")  # erased flash memory reads as the second
_SHORTEST = 256  # bytes; footage itself may end in a few
_BLOCK = 2**20
_SAMPLES, _SAMPLE_SIZE = 64, 4096


def written_length(path: Path) -> int | None:
    """The bytes before the padding, or None if the file has none."""
    with path.open("rb") as file:
        end = file.seek(0, 2)
        file.seek(max(end - _SHORTEST, 0))
        tail = file.read()
        if (filling := tail[:1]) not in _FILLINGS or tail != filling * _SHORTEST:
            return None
        while end:
            start = file.seek(max(end - _BLOCK, 0))
            if (block := file.read(end - start)) != filling * len(block):
                return start + len(block.rstrip(filling))
            end = start
    return 0


def is_blank(path: Path) -> bool:
    """Whether a file is only padding, by samples: a card may hold a hundred gigabytes of it."""
    with path.open("rb") as file:
        head, size = file.read(_SHORTEST), file.seek(0, 2)
        if (filling := head[:1]) not in _FILLINGS or head != filling * _SHORTEST:
            return False
        for start, length in [(0, _BLOCK), *((size * n // _SAMPLES, _SAMPLE_SIZE) for n in range(_SAMPLES))]:
            file.seek(start)
            if (block := file.read(length)) != filling * len(block):
                return False
    return True

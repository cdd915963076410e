"""A `State` as bytes: the container of a model file.

Line one is `oddwatch-model FORMAT SHA256`; the checksum covers all that follows. Line two is the manifest,
in JSON: the state with its arrays left out, and the name, type and shape of each array. The arrays' bytes
follow in that order. Reading makes only JSON values and arrays of numbers, so a file can run no code.
"""

import hashlib
import json
import math
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from oddwatch.errors import OddwatchError
from oddwatch.state import State

FORMAT = 3
MAGIC = b"oddwatch-model"
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
"""What reading a tree of the wrong shape may raise."""

_Name = list[str | NonNegativeInt]
"""The keys and list positions that lead to a value."""
_LONGEST_HEAD = 128  # bytes


class _Array(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    name: _Name = Field(min_length=1)
    dtype: str = Field(pattern=r"^[<>|][biuf][1248]$")
    shape: list[NonNegativeInt]
    order: Literal["C", "F"]
    """The order in memory decides the order of sums, and so the last bits of later scores."""


class _Manifest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    state: State
    arrays: list[_Array]


def state_to_bytes(state: State) -> bytes:
    """The file that holds `state`. Tuples come back as lists, and NumPy's scalars as Python's."""
    arrays: list[tuple[_Name, np.ndarray]] = []
    tree = _without_arrays(state, [], arrays)
    entries, parts = [], []
    for name, array in arrays:
        order: Literal["C", "F"] = "F" if array.flags.fnc else "C"
        entries.append({"name": name, "dtype": array.dtype.str, "shape": array.shape, "order": order})
        parts.append(array.tobytes(order))
    manifest = json.dumps({"state": tree, "arrays": entries}, separators=(",", ":"))
    body = b"".join([manifest.encode(), b"\n", *parts])
    return b"%s %d %s\n%s" % (MAGIC, FORMAT, _checksum(body), body)


def state_from_bytes(data: bytes, name: object) -> State:
    """The state in `data`. `name` says in errors where it came from."""
    return parse_body(checked_body(data, name)[1], name)


def parse_body(body: bytes, name: object) -> State:
    """The state in what follows the first line. `name` is for errors."""
    try:
        start = body.index(b"\n") + 1
        manifest = _Manifest.model_validate(json.loads(body[:start]))
        for entry in manifest.arrays:
            flat = np.frombuffer(body, entry.dtype, math.prod(entry.shape), start)
            start += flat.nbytes
            holder: Any = manifest.state
            for key in entry.name[:-1]:
                holder = holder[key]
            holder[entry.name[-1]] = flat.reshape(entry.shape, order=entry.order).copy(entry.order)
        if start == len(body):
            return manifest.state
    except MALFORMED:
        pass
    raise OddwatchError(f"{name}: the model is damaged: its manifest does not describe its content")


def checked_body(data: bytes, name: object) -> tuple[int, bytes]:
    """The format of a whole and undamaged file, and what follows its first line. `name` is for errors."""
    line = data[:_LONGEST_HEAD].partition(b"\n")[0]
    head, body = line.split(), data[len(line) + 1 :]
    if head[:1] != [MAGIC]:
        raise OddwatchError(f"{name}: not an oddwatch model")
    version = int(head[1]) if len(head) > 1 and head[1].isdigit() else 0
    if version > FORMAT:
        raise OddwatchError(f"{name}: saved by a newer oddwatch (format {version})")
    if not version or head[2:] != [_checksum(body)]:
        raise OddwatchError(f"{name}: the model is damaged: its checksum does not match")
    return version, body


def read_file(path: Path) -> bytes:
    """The bytes of a model file. Of another file, which may be a long video, only the start is read."""
    try:
        with path.open("rb") as file:
            start = file.read(len(MAGIC))
            return start + file.read() if start == MAGIC else start
    except OSError as error:
        raise OddwatchError(f"{path}: cannot read the model: {error.strerror}") from None


def _checksum(body: bytes) -> bytes:
    return hashlib.sha256(body).hexdigest().encode()


def _without_arrays(value: Any, name: _Name, arrays: list[tuple[_Name, np.ndarray]]) -> Any:
    """`value` as JSON can hold it. Its arrays are added to `arrays`, and leave null in their place."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        arrays.append((name, value))
        return None
    if isinstance(value, list | tuple):
        return [_without_arrays(item, [*name, index], arrays) for index, item in enumerate(value)]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: _without_arrays(item, [*name, key], arrays) for key, item in value.items()}
    raise TypeError(
        f"{'.'.join(map(str, name))}: a state holds only JSON values, arrays of numbers, lists, "
        f"and dicts with text keys, which this {type(value).__name__} is not"
    )

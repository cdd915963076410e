"""A detector's objects to JSON plus raw arrays, and back, without pickle.

JSON's own scalars stand for themselves. Anything else is a list that starts with its kind. Whatever can be
changed in place is numbered as it is met, so two references to one thing are still one thing when unpacked.
"""

import json
import math
from collections import deque
from typing import Any

import numpy as np
from pydantic import BaseModel

from oddwatch.store.stored_classes import class_named, name_of

_SCALARS = frozenset({type(None), bool, int, float, str})


def dump(value: Any) -> bytes:
    """One line of JSON, then the bytes of the arrays."""
    packer = _Packer()
    return json.dumps(packer.pack(value), separators=(",", ":")).encode() + b"\n" + packer.arrays


def parse(data: bytes) -> Any:
    end = data.index(b"\n")
    return _Unpacker(memoryview(data)[end + 1 :]).unpack(json.loads(data[:end]))


class _Packer:
    def __init__(self) -> None:
        self.arrays = bytearray()
        self._numbers: dict[int, int] = {}

    def pack(self, value: Any) -> Any:
        kind = type(value)
        if kind in _SCALARS:
            return value
        if isinstance(value, tuple):
            return ["tuple", [self.pack(item) for item in value]]
        if isinstance(value, np.generic):
            return ["number", _numeric(value.dtype).str, value.item()]
        if isinstance(value, BaseModel):
            return ["settings", name_of(kind), value.model_dump(mode="json")]
        if id(value) in self._numbers:
            return ["same", self._numbers[id(value)]]
        self._numbers[id(value)] = len(self._numbers)
        return self._pack_mutable(value)

    def _pack_mutable(self, value: Any) -> list[Any]:
        kind = type(value)
        if kind is np.ndarray:
            # The order in memory decides the order of sums, and so the last bits of later scores.
            order = "F" if value.flags.fnc else "C"
            start = len(self.arrays)
            self.arrays += value.tobytes(order)
            return ["array", _numeric(value.dtype).str, value.shape, order, start]
        if kind is list:
            return ["list", [self.pack(item) for item in value]]
        if kind is deque:
            return ["deque", [self.pack(item) for item in value], value.maxlen]
        if kind is dict:
            return ["dict", self._pack_items(value)]
        return ["object", name_of(kind), self._pack_items(vars(value))]

    def _pack_items(self, items: dict[str, Any]) -> dict[str, Any]:
        if not all(type(key) is str for key in items):
            raise TypeError("only a dict whose keys are strings can be stored")
        return {key: self.pack(item) for key, item in items.items()}


class _Unpacker:
    def __init__(self, arrays: memoryview) -> None:
        self._arrays = arrays
        self._met: list[Any] = []

    def unpack(self, packed: Any) -> Any:
        if type(packed) is not list:
            return packed
        match packed:
            case ["tuple", items]:
                return tuple(map(self.unpack, items))
            case ["number", dtype, number]:
                return _numeric(np.dtype(dtype)).type(number)
            case ["settings", name, fields]:
                return class_named(name)(**fields)
            case ["same", number]:
                return self._met[number]
            case ["array", dtype, shape, order, start]:
                flat = np.frombuffer(self._arrays, _numeric(np.dtype(dtype)), math.prod(shape), start)
                return self._meet(flat.reshape(shape, order=order).copy(order))
            case ["list", items]:
                return self._fill(self._meet([]), items)
            case ["deque", items, longest]:
                return self._fill(self._meet(deque(maxlen=longest)), items)
            case ["dict", items]:
                return self._fill_items(self._meet({}), items)
            case ["object", name, attributes]:
                made = self._meet(object.__new__(class_named(name)))
                self._fill_items(vars(made), attributes)
                return made
        raise ValueError("unknown kind of record")

    def _meet(self, value: Any) -> Any:
        self._met.append(value)
        return value

    def _fill(self, sequence: Any, items: list[Any]) -> Any:
        sequence.extend([self.unpack(item) for item in items])
        return sequence

    def _fill_items(self, target: dict[str, Any], items: dict[str, Any]) -> dict[str, Any]:
        target.update({key.replace("glance", "thumbnail"): self.unpack(item) for key, item in items.items()})
        return target


def _numeric(dtype: np.dtype) -> np.dtype:
    if dtype.kind not in "biuf":
        raise TypeError(f"only arrays of numbers can be stored, not {dtype}")
    return dtype

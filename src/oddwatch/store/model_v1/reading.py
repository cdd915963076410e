"""Reads format 1 into plain trees.

It is a dump of objects: a line of JSON, then the bytes of the arrays. A JSON scalar stands for itself, and
anything else is a list that starts with its kind. Lists, dicts, arrays and objects are numbered as they are
met, and `["same", n]` refers back to one.
"""

import json
import math
from typing import Any

import numpy as np

Tree = dict[str, Any]


def read_tree(body: bytes) -> Tree:
    """What follows the file's first line, with each object as a dict of its attributes."""
    start = body.index(b"\n") + 1
    met: list[Any] = []

    def unpack(packed: Any) -> Any:
        match packed:
            case ["tuple", items]:
                return tuple(map(unpack, items))
            case ["number" | "settings", _, value]:
                return value
            case ["same", number]:
                return met[number]
            case ["array", dtype, shape, order, offset] if np.dtype(dtype).kind in "biuf":
                flat = np.frombuffer(body, dtype, math.prod(shape), start + offset)
                met.append(array := flat.reshape(shape, order=order).copy(order))
                return array
            case ["list", items] | ["deque", items, _]:
                sequence: list[Any] = []
                met.append(sequence)
                sequence.extend(map(unpack, items))
                return sequence
            case ["dict", items] | ["object", _, items]:
                tree: Tree = {}
                met.append(tree)
                tree.update({key: unpack(item) for key, item in items.items()})
                return tree
            case list() | dict():
                raise ValueError("unknown kind of record")
        return packed

    return dict(unpack(json.loads(body[:start])))

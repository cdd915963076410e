"""NumPy structured arrays as tables: joining them, and saving them column by column."""

from collections.abc import Sequence

import numpy as np

from oddwatch.state import State


def join(tables: Sequence[np.ndarray]) -> np.ndarray:
    """`np.concatenate` for tables of one type, without its slow comparison of their fields."""
    return np.frombuffer(bytearray().join(table.tobytes() for table in tables), tables[0].dtype)


def columns_of(table: np.ndarray) -> State:
    return {name: table[name].copy() for name in table.dtype.names or ()}


def from_columns(columns: State, dtype: np.dtype) -> np.ndarray:
    names = dtype.names or ()
    table = np.zeros(len(columns[names[0]]), dtype)
    for name in names:
        table[name] = columns[name]
    return table

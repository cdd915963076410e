"""Optimal assignment by the Hungarian method. Importing SciPy's takes as long as scanning a short clip."""

import numpy as np

from oddwatch.compiled import kernel


def best_pairs(gains: np.ndarray) -> list[tuple[int, int]]:
    """The (row, column) pairs, each used once, whose gains sum highest. Only gains above zero are paired."""
    if not gains.size:
        return []
    rows, columns = gains.shape
    costs = np.zeros((rows + 1, max(rows, columns) + 1))
    costs[1:, 1 : columns + 1] = -np.maximum(gains, 0)
    owners = _assign(costs).tolist()
    return [(row - 1, column - 1) for column, row in enumerate(owners) if column and costs[row, column] < 0]


@kernel
def _assign(costs: np.ndarray) -> np.ndarray:
    """The row of each column, or 0. Row and column 0 are spare, and there are no more rows than columns."""
    rows, columns = costs.shape
    row_price, column_price = np.zeros(rows), np.zeros(columns)
    owners, previous = np.zeros(columns, np.int64), np.zeros(columns, np.int64)
    for row in range(1, rows):
        # Grow a tree of shortest paths from this row until it reaches a free column.
        owners[0], column = row, 0
        slack, reached = np.full(columns, np.inf), np.zeros(columns, np.bool_)
        while owners[column]:
            reached[column], step, nearest = True, np.inf, 0
            for j in range(1, columns):
                if not reached[j]:
                    cost = costs[owners[column], j] - row_price[owners[column]] - column_price[j]
                    if cost < slack[j]:
                        slack[j], previous[j] = cost, column
                    if slack[j] < step:
                        step, nearest = slack[j], j
            for j in range(columns):
                if reached[j]:
                    row_price[owners[j]] += step
                    column_price[j] -= step
                else:
                    slack[j] -= step
            column = nearest
        while column:
            owners[column], column = owners[previous[column]], previous[column]
    return owners

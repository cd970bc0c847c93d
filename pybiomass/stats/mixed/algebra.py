"""Linear algebra on stacks of matrices, where NumPy's own is slow."""

from __future__ import annotations

from itertools import cycle
from typing import Any

import numpy as np

_MOST_TO_INVERT_WHOLE = 24  # rows of a triangular matrix


def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right`. An outer product is several times quicker by broadcasting."""
    return left * right if left.shape[-1] == 1 else left @ right


def sparse_products(matrices: list[Any], stack: np.ndarray) -> np.ndarray:
    """Each sparse matrix times its member of `stack`. A single one serves them all."""
    products = [matrix @ member for matrix, member in zip(cycle(matrices), stack)]
    return products[0][None] if len(products) == 1 else np.stack(products)


def invert_tiny(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Inverses and log-determinants of many tiny matrices, each I plus a square, by sweeping all of them at once.

    LAPACK spends far longer on calling than on computing at this size.
    """
    swept = np.moveaxis(matrices, (-2, -1), (0, 1)).copy()
    log_det = np.zeros(swept.shape[2:])
    for index in range(len(swept)):
        pivot = np.maximum(swept[index, index], 1.0)
        row = swept[index].copy()
        scaled = row / pivot
        swept -= row[:, None] * scaled
        swept[index] = scaled
        swept[:, index] = scaled
        swept[index, index] = -1 / pivot
        log_det += np.log(pivot)
    return np.ascontiguousarray(np.moveaxis(-swept, (0, 1), (-2, -1))), log_det


def cholesky(matrices: np.ndarray) -> np.ndarray:
    """Cholesky factors. One that rounding has spoiled, at an absurd trial step, is NaN and so is never accepted."""
    try:
        return np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        if len(matrices) == 1:
            return np.full_like(matrices, np.nan)
        return np.concatenate([cholesky(matrix[None]) for matrix in matrices])


def invert_lower(matrices: np.ndarray) -> np.ndarray:
    """Inverses of lower triangular matrices, half by half. NumPy's `inv` makes no use of the zeros."""
    size = matrices.shape[-1]
    if size <= _MOST_TO_INVERT_WHOLE:
        return np.linalg.inv(matrices)
    first = slice(None, size // 2)
    second = slice(size // 2, None)
    inverse = np.zeros(matrices.shape)
    inverse[:, first, first] = invert_lower(matrices[:, first, first])
    inverse[:, second, second] = invert_lower(matrices[:, second, second])
    inverse[:, second, first] = -(inverse[:, second, second] @ matrices[:, second, first] @ inverse[:, first, first])
    return inverse

"""Orthogonal polynomials and splines, with the same columns as R's `poly`, `splines::ns` and `splines::bs`."""

from __future__ import annotations

import numpy as np

_CUBIC = 3


def polynomial_coefficients(x: np.ndarray, degree: int) -> tuple[np.ndarray, np.ndarray]:
    """The `alpha` and `norm2` of the three-term recurrence for polynomials that are orthogonal over `x`."""
    alpha = []
    norm2 = [1.0, float(len(x))]
    previous, current = np.zeros(len(x)), np.ones(len(x))
    for _ in range(degree):
        alpha.append(x @ current**2 / norm2[-1])
        previous, current = current, (x - alpha[-1]) * current - norm2[-1] / norm2[-2] * previous
        norm2.append(current @ current)
    return np.array(alpha), np.array(norm2)


def orthogonal_polynomials(x: np.ndarray, alpha: np.ndarray, norm2: np.ndarray) -> np.ndarray:
    columns = [np.zeros(len(x)), np.ones(len(x))]
    for step, centre in enumerate(alpha):
        columns.append((x - centre) * columns[-1] - norm2[step + 1] / norm2[step] * columns[-2])
    return np.column_stack(columns[2:]) / np.sqrt(norm2[2:])


def quantile_knots(x: np.ndarray, count: int, boundary: np.ndarray) -> np.ndarray:
    """`count` inner knots, evenly among the values of `x` that are within the boundary."""
    inside = x[(x >= boundary[0]) & (x <= boundary[1])]
    return np.quantile(inside, np.linspace(0, 1, count + 2)[1:-1])


def b_splines(x: np.ndarray, knots: np.ndarray, boundary: np.ndarray, degree: int, derivative: int = 0) -> np.ndarray:
    """Every B-spline on these knots, at `x`. Beyond the boundary each goes on as its last polynomial."""
    from scipy.interpolate import BSpline  # deferred: it is slow to import

    all_knots = np.sort(np.concatenate([np.repeat(boundary, degree + 1), knots]))
    return BSpline(all_knots, np.eye(len(all_knots) - degree - 1), degree)(x, derivative)


def natural_splines(x: np.ndarray, knots: np.ndarray, boundary: np.ndarray) -> np.ndarray:
    """Cubic splines that are straight beyond the boundary, less the first, which the intercept stands in for."""
    nearest = np.clip(x, *boundary)
    slopes = b_splines(nearest, knots, boundary, _CUBIC, derivative=1)
    splines = b_splines(nearest, knots, boundary, _CUBIC) + (x - nearest)[:, None] * slopes
    curvatures = b_splines(boundary, knots, boundary, _CUBIC, derivative=2)
    rotation, _ = np.linalg.qr(curvatures[:, 1:].T + 0.0, mode="complete")  # a zero's sign would choose a column's
    return (splines[:, 1:] @ rotation)[:, 2:]

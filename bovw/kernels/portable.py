"""Every kernel as plain array code, written once for NumPy and CuPy (`xp`).

This is the path for hardware with no tuned kernel, and the reference that tuned kernels must equal.
"""

from typing import Any, NamedTuple

from bovw.kernels.batch import Array, DescriptorBatch
from bovw.runtime.workers import slices

#: float32 holds integers up to 2²⁴, and 2·128·255² is just below that.
_EXACT_DIMENSIONS = 128
#: The cost of rounding is added up in whole 65,536ths, so that every device reaches the same total.
COST_SCALE = 2**16
#: A word with under e⁻¹⁴, about a millionth, of the best word's share is dropped, as in VLFeat.
SOFT_REACH = 14.0


class Quantizer:
    """Finds the nearest of `centres`, (k, d), by matrix products of about `block` scores at a time.

    ‖x − c‖² = ‖x‖² + (‖c‖² − 2·x·c), and only the bracket depends on the centre. With `exact`, points and
    centres are bytes and every result is an exact integer, even under TF32, which keeps 11 bits of a factor
    where a byte has 8. Ties go to the lowest index.
    """

    def __init__(self, xp: Any, centres: Array, *, exact: bool, block: int) -> None:
        self._xp, self._exact = xp, exact
        self._rows = max(256, block // max(centres.shape))
        centres = centres.astype(xp.float64 if centres.dtype == xp.float64 else xp.float32)
        # Far from the origin, float data would lose its distances to cancellation.
        self._origin = None if exact else centres.mean(axis=0)
        centres = centres if exact else centres - self._origin
        self._parts = slices(centres.shape[1], _EXACT_DIMENSIONS if exact else centres.shape[1])
        self._minus_twice = xp.ascontiguousarray(-2 * centres.T)
        self._norms = [self._squares(centres[:, part]) for part in self._parts]

    def __call__(self, points: Array) -> tuple[Array, Array]:
        """The index of each point's nearest centre, int32, and the squared distance, int64 or float64."""
        xp = self._xp
        labels = xp.empty(len(points), xp.int32)
        distances = xp.empty(len(points), xp.int64 if self._exact else xp.float64)
        for rows in slices(len(points), self._rows):
            block = points[rows].astype(xp.float32) if self._exact else points[rows] - self._origin
            scores, squares = self._scores(block)
            labels[rows] = nearest = scores.argmin(axis=1)
            distances[rows] = xp.maximum(squares + scores[xp.arange(len(block)), nearest], 0)
        return labels, distances

    def _scores(self, block: Array) -> tuple[Array, Array]:
        """‖c‖² − 2·x·c and ‖x‖². Long byte rows are added part by part, in integers."""
        total: Any = None
        for part, norms in zip(self._parts, self._norms, strict=True):
            scores, squares = block[:, part] @ self._minus_twice[part], self._squares(block[:, part])
            scores += norms
            if len(self._parts) > 1:
                scores, squares = scores.astype(self._xp.int64), squares.astype(self._xp.int64)
            total = (scores, squares) if total is None else (total[0] + scores, total[1] + squares)
        return total

    def _squares(self, rows: Array) -> Array:
        return self._xp.einsum("ij,ij->i", rows, rows)


def move_points(xp: Any, points: Array, old: Array, new: Array, sums: Array, counts: Array) -> None:
    """Update each cluster's `sums`, (k, d), and `counts`, (k,), for the points whose label has changed.

    An old label of −1 means that the point was in no cluster.
    """
    dimensions = points.shape[1]
    for labels, sign in ((new, 1), (old, -1)):
        moved = xp.flatnonzero((old != new) & (labels >= 0))
        for part in slices(len(moved), max(1, 2**24 // dimensions)):
            clusters = labels[moved[part]].astype(xp.int64)
            entries = (clusters[:, None] * dimensions + xp.arange(dimensions)).ravel()
            values = points[moved[part]].ravel().astype(xp.float64)
            sums += sign * xp.bincount(entries, values, sums.size).reshape(sums.shape).astype(sums.dtype)
            counts += sign * xp.bincount(clusters, minlength=len(counts))


class Rounding(NamedTuple):
    """What moving the centres to their rounded means does, if no point changes cluster."""

    gain: float  #: how far the inertia falls
    cost: float  #: how much further it would fall without the rounding
    shift: float  #: the sum of squared moves of the centres
    empty: int  #: clusters with no point, whose centres stay

    @classmethod
    def from_totals(cls, gain: Any, scaled_cost: Any, shift: Any, empty: Any) -> "Rounding":
        return cls(float(gain), int(scaled_cost) / COST_SCALE, float(shift), int(empty))


def round_means(xp: Any, sums: Array, counts: Array, old: Array) -> tuple[Array, Rounding]:
    """Each cluster's mean as bytes, halves rounded up, from its int64 `sums` and `counts`."""
    counts, old = counts[:, None], old.astype(xp.int64 if old.dtype == xp.uint8 else xp.float64)
    divisors = xp.maximum(counts, 1)
    new = xp.where(counts > 0, (2 * sums + counts) // (2 * divisors), xp.clip(old, 0, 255)).astype(xp.int64)
    # A centre that is e off its mean adds count·e² to the inertia. The excess is count·e.
    excess, moves = (counts * new - sums).astype(xp.float64), old - new
    cost = (excess * excess / divisors * COST_SCALE).astype(xp.int64).sum()
    gain = (moves * (counts * (old + new) - 2 * sums)).sum()
    return new.astype(xp.uint8), Rounding.from_totals(gain, cost, (moves * moves).sum(), (counts == 0).sum())


def locate_cells(xp: Any, xy: Array, sizes: Array, rows: int, columns: int) -> Array:
    """The cell, counted row by row, of each position when an image is cut into rows × columns.

    `xy` is (n, 2) float32 and `sizes` is (width, height), for all positions or for each. Pixel 0 spans
    −0.5 to 0.5.
    """
    sizes = xp.asarray(sizes, xp.float32)
    column, row = (
        ((xy[:, axis] + xp.float32(0.5)) * count / sizes[..., axis]).clip(0, count - 1).astype(xp.int64)
        for axis, count in enumerate(map(xp.float32, (columns, rows)))
    )
    return row * columns + column


def count_words(xp: Any, batch: DescriptorBatch, labels: Array, words: int, rows: int, columns: int) -> Array:
    """(images, rows × columns, words) int32: how often each word occurs in each cell of each image."""
    counts = xp.zeros((len(batch), rows * columns * words), xp.int32)
    for image, span in enumerate(batch.spans()):
        if span.stop > span.start:
            cells = locate_cells(xp, batch.xy[span], batch.sizes[image], rows, columns)
            counts[image] = xp.bincount(cells * words + labels[span], minlength=counts.shape[1])
    return counts.reshape(len(batch), rows * columns, words)


def soft_sums(xp: Any, costs: Array, values: Array, cells: Array, sums: Array) -> float:
    """Share each row of `values`, (n, d), among k words by softmax(−costs), and add it to its cell's sums.

    `costs` is (n, k) and `sums` is (cells, k, d), all float32. Words whose cost is more than SOFT_REACH
    above the least get nothing. Returns the total over the rows of log Σ exp(−cost).
    """
    lowest = costs.min(axis=1, keepdims=True)
    gaps = xp.minimum(costs - lowest, 2 * SOFT_REACH)  # exp is slow where it underflows
    shares = xp.exp(-gaps) * (gaps < SOFT_REACH)
    totals = shares.sum(axis=1, keepdims=True)
    shares /= totals
    for cell in xp.unique(cells).tolist():
        members = xp.flatnonzero(cells == cell)
        sums[cell] += shares[members].T @ values[members]
    return float((xp.log(totals) - lowest).sum(dtype=xp.float64))


def additive_kernel(xp: Any, left: Array, right: Array, chi2: bool, block: int) -> Array:
    """(m, n) float32: Σ min(x, y), or with `chi2` Σ 2xy / (x + y), between rows that are not negative."""
    out = xp.empty((len(left), len(right)), xp.float32)
    for columns in slices(len(right), max(1, block // right.shape[1])):
        for rows in slices(len(left), max(1, block // right[columns].size)):
            x, y = left[rows, None], right[None, columns]
            terms = 2 * x * y / xp.maximum(x + y, 1e-30) if chi2 else xp.minimum(x, y)
            out[rows, columns] = terms.sum(axis=2)
    return out

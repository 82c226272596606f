"""Sparse weights regrouped into small dense tiles, which BLAS multiplies several times faster."""

from typing import NamedTuple

import numpy as np
from numba import njit, uint64

from ringpool.arrays import Floats, Indices

_MOST_ROWS = 128


class Tiles(NamedTuple):
    rows: Indices
    pixels: Indices
    values: Floats
    starts: Indices
    """(tile, 3): where each tile begins in the three arrays above, and last where they end."""


class Factor(NamedTuple):
    """What the tiles are multiplied by."""

    slots: Indices
    """Each pixel's row of ``columns``, or -1 for zeros."""
    columns: Floats
    spans: Indices
    """The range outside of which each row is zero."""


def make_tiles(starts: Indices, pixels: Indices, values: Floats) -> Tiles:
    """Rows that share their innermost pixel lie close together, and so share most others too."""
    return Tiles(*_make_tiles(starts, pixels.astype(np.uint32, copy=False), values))


@njit(cache=True)
def _make_tiles(
    starts: Indices, pixels: Indices, values: Floats
) -> tuple[Indices, Indices, Floats, Indices]:
    rows = np.flatnonzero(np.diff(starts))
    keys = np.array([pixels[starts[row] : starts[row + 1]].min() for row in rows], np.int64)
    order = np.argsort(keys, kind="mergesort")
    rows, keys = rows[order], keys[order]
    column = np.full(pixels.max() + 1 if len(pixels) else 0, -1)
    used, columns = np.empty(len(pixels), np.uint32), np.empty(len(pixels), np.uint16)
    bounds = np.zeros((len(rows) + 1, 3), np.int64)
    tile = width = 0
    for i, row in enumerate(rows):
        first_row, first_pixel, first_value = bounds[tile]
        for k in range(starts[row], starts[row + 1]):
            if column[pixels[k]] < 0:
                column[pixels[k]], used[first_pixel + width] = width, pixels[k]
                width += 1
            columns[k] = column[pixels[k]]
        height = i + 1 - first_row
        if i + 1 == len(rows) or keys[i + 1] != keys[i] or height == _MOST_ROWS:
            column[used[first_pixel : first_pixel + width]] = -1
            tile += 1
            bounds[tile] = i + 1, first_pixel + width, first_value + height * width
            width = 0
    dense = np.zeros(bounds[tile, 2])
    for t in range(tile):
        width, at = bounds[t + 1, 1] - bounds[t, 1], bounds[t, 2]
        for row in rows[bounds[t, 0] : bounds[t + 1, 0]]:
            for k in range(starts[row], starts[row + 1]):
                dense[at + columns[k]] = values[k]
            at += width
    return rows, used[: bounds[tile, 1]].copy(), dense, bounds[: tile + 1].copy()


@njit(cache=True)
def multiply(tiles: Tiles, factor: Factor, out: Floats) -> None:
    """Write the product into (row, column) ``out``, which holds zeros."""
    room = _room(tiles, factor)
    for tile in range(len(tiles.starts) - 1):
        rows, first, product = _product(tiles, tile, factor, room)
        for i, row in enumerate(rows):
            copy(product[i], out[row, first:])


@njit(cache=True)
def multiply_and_fold(tiles: Tiles, factor: Factor, out: Floats) -> None:
    """Add each aperture's square product M to a packed lower triangle: M + M', diagonal once."""
    room = _room(tiles, factor)
    for tile in range(len(tiles.starts) - 1):
        rows, first, product = _product(tiles, tile, factor, room)
        for i, row in enumerate(rows):
            aperture, frame = divmod(row, factor.columns.shape[1])
            split = min(max(frame - first, 0), product.shape[1])
            add(product[i, :split], out[aperture, frame * (frame + 1) // 2 + first :])
            place = (first + split) * (first + split + 1) // 2 + frame
            for j in range(split, product.shape[1]):
                out[aperture, uint64(place)] += product[i, uint64(j)]
                place += first + j + 1


@njit(cache=True)
def multiply_and_sum(tiles: Tiles, factor: Factor, by: Floats, out: Floats) -> None:
    """Add the product, times (frame, column) ``by``, to (aperture, column) ``out``."""
    room = _room(tiles, factor)
    for tile in range(len(tiles.starts) - 1):
        rows, first, product = _product(tiles, tile, factor, room)
        for i, row in enumerate(rows):
            aperture, frame = divmod(uint64(row), uint64(len(by)))
            for j in range(product.shape[1]):
                column = uint64(first + j)
                out[aperture, column] += product[i, j] * by[frame, column]


@njit(cache=True)
def _room(tiles: Tiles, factor: Factor) -> Floats:
    deepest = np.diff(tiles.starts[:, 1].copy()).max() if len(tiles.rows) else 0
    return np.empty((deepest + _MOST_ROWS) * factor.columns.shape[1])


@njit(cache=True)
def _product(tiles: Tiles, tile: int, factor: Factor, room: Floats) -> tuple[Indices, int, Floats]:
    """One tile's rows, and their product from the first column on that is not zero."""
    (slots, columns, spans), (start, stop) = factor, (tiles.starts[tile], tiles.starts[tile + 1])
    rows, pixels = tiles.rows[start[0] : stop[0]], tiles.pixels[start[1] : stop[1]]
    first, last = columns.shape[1], 0
    for pixel in pixels:
        if slots[pixel] >= 0:
            first, last = min(first, spans[slots[pixel], 0]), max(last, spans[slots[pixel], 1])
    if last <= first:
        return rows[:0], 0, room[:0].reshape(0, 0)
    depth, width = len(pixels), last - first
    gathered = room[: depth * width].reshape(depth, width)
    product = room[depth * width : (depth + len(rows)) * width].reshape(len(rows), width)
    for i, pixel in enumerate(pixels):
        slot = slots[pixel]
        for j in range(width):
            gathered[i, j] = columns[uint64(slot), uint64(first + j)] if slot >= 0 else 0.0
    np.dot(tiles.values[start[2] : stop[2]].reshape(len(rows), depth), gathered, product)
    return rows, first, product


@njit(cache=True, inline="always")
def copy(source: Floats, target: Floats) -> None:
    """Numba's slice assignment is several times slower than this loop."""
    for i in range(len(source)):
        target[i] = source[i]


@njit(cache=True, inline="always")
def add(values: Floats, total: Floats) -> None:
    for i in range(len(values)):
        total[i] += values[i]

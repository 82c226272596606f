"""Taking the smooth halo out of frames, with nothing drawn from beyond the mask."""

import numpy as np
from numba import njit, uint64

from ringpool.arrays import Flags, Floats, Indices
from ringpool.engine.planets import Track
from ringpool.engine.stack import Stack


class HighPass:
    """Subtracts from each pixel the mean of the mask's pixels in a square around it."""

    def __init__(self, stack: Stack, width_px: float) -> None:
        self._stack, self._half = stack, int(width_px / 2)
        self._counts = _count_in_squares(stack.index >= 0, self._half)

    def __call__(self, track: Track, pixels: slice) -> Track:
        """The filtered values, on those of ``pixels`` where they are not zero."""
        stack, half = self._stack, self._half
        sources = _slots(stack.index, stack.x, stack.y, track.pixels)
        near = _count_in_squares(sources >= 0, half)
        reached = np.flatnonzero(near[stack.y[pixels], stack.x[pixels]]) + pixels.start
        values = np.empty((len(reached), track.values.shape[1]))
        if len(reached):
            x, y = stack.x[reached], stack.y[reached]
            box = tuple(slice(max(v.min() - half, 0), v.max() + half + 1) for v in (y, x))
            targets = _slots(stack.index, stack.x, stack.y, reached)
            _slide(sources[box], track.values, targets[box], half, self._counts[box], values)
        return Track(reached, values)


@njit(cache=True)
def _slots(index: Indices, x: Indices, y: Indices, pixels: Indices) -> Indices:
    """For each detector pixel, its place in ``pixels``, or -1."""
    slots = np.full(index.shape, -1, np.int32)
    for slot, pixel in enumerate(pixels):
        slots[y[pixel], x[pixel]] = slot
    return slots


@njit(cache=True)
def _count_in_squares(flags: Flags, half: int) -> Indices:
    height, width = flags.shape
    table, counts = np.zeros((height + 1, width + 1), np.int32), np.empty(flags.shape, np.int32)
    for y in range(height):
        in_row = 0
        for x in range(width):
            in_row += flags[y, x]
            table[y + 1, x + 1] = table[y, x + 1] + in_row
    for y in range(height):
        strip = table[min(y + half + 1, height)] - table[max(y - half, 0)]
        for x in range(width):
            counts[y, x] = strip[uint64(min(x + half + 1, width))] - strip[uint64(max(x - half, 0))]
    return counts


@njit(cache=True, fastmath=True)
def _slide(
    sources: Indices, values: Floats, targets: Indices, half: int, counts: Indices, out: Floats
) -> None:
    """Running sums down the columns and then along each row, for all frames at once."""
    (height, width), n = sources.shape, values.shape[1]
    # Column x is kept at x + side, with zeros on either hand.
    side = 2 * half + 1
    columns, square = np.zeros((width + side + half, n)), np.empty(n)
    for y in range(-half, height):
        square[:] = 0
        for x in range(width + half):
            column = uint64(x + side)
            for row, sign in ((y + half, 1.0), (y - half - 1, -1.0)):
                if 0 <= row < height and x < width and sources[row, x] >= 0:
                    source = uint64(sources[row, x])
                    for i in range(n):
                        columns[column, i] += sign * values[source, i]
            if y < 0:
                continue
            for i in range(n):
                square[i] += columns[column, i] - columns[x, i]
            if x >= half and targets[y, x - half] >= 0:
                target, own = uint64(targets[y, x - half]), sources[y, x - half]
                share = 1 / counts[y, x - half]
                for i in range(n):
                    out[target, i] = (values[uint64(own), i] if own >= 0 else 0) - share * square[i]

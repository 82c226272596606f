"""A loop that is several times faster than the array expression for it."""

import numpy as np
from numba import njit, uint64

from ringpool.arrays import Floats

_BATCH = 128


@njit(cache=True, fastmath=True)
def subtract_from_frames(data: Floats, first: int, models: Floats) -> Floats:
    """Turn (frame, variant, pixel) ``models`` of the frames from ``first`` on into residuals.

    ``data`` is (pixel, frame). A few pixels at a time keep both layouts in the cache.
    """
    room = np.empty((len(models), _BATCH + 8))
    for start in range(0, len(data), _BATCH):
        count = min(_BATCH, len(data) - start)
        for i in range(count):
            for frame in range(len(models)):
                room[frame, i] = data[uint64(start + i), uint64(first + frame)]
        for frame in range(len(models)):
            for variant in range(models.shape[1]):
                for i in range(count):
                    pixel = uint64(start + i)
                    models[frame, variant, pixel] = room[frame, i] - models[frame, variant, pixel]
    return models

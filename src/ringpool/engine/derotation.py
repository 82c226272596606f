"""Turning frames north up and adding them, and the same operator as weights on the frames.

Both directions sample the frames through ``_taps``, so an aperture sum on the final image and
the one from the weights agree to rounding.
"""

from collections.abc import Iterable

import numpy as np
from numba import njit, uint64

from ringpool.arrays import Floats, Indices
from ringpool.engine.simd import blend_rows
from ringpool.engine.stack import Stack
from ringpool.engine.weights import Weights
from ringpool.geometry.apertures import Apertures

SUPPORT_PX = 3.0
"""No pixel farther than this from a sampled point takes part in it."""
_BATCH = 256
_STEPS_PER_PX = 4


def derotate(
    stack: Stack,
    blocks: Iterable[Floats],
    pixels: slice,
    sky: slice,
    *,
    with_reversed: bool = False,
) -> Floats:
    """The sum of the north-up frames as (realization, image, sky pixel).

    ``blocks`` yields all frames in order as (frame, image, pixel) on the stack's ``pixels``.
    The first realization is the science image; the second, if asked for, has reversed angles.
    """
    places, width, star = _canvas(stack, pixels)
    # Sampling row by row keeps the canvas in the cache.
    order = np.argsort(stack.field.pixels[sky, 1].astype(np.int16), kind="stable")
    sky_x, sky_y = (offsets[order].astype(float) for offsets in stack.field.pixels[sky].T)
    angles = [stack.angles_deg]
    if with_reversed:
        angles.append(reversed_angles(stack.angles_deg))
    turns = np.radians(angles).T.copy()
    total, done, canvas = None, 0, np.zeros(width * width)
    for block in blocks:
        if total is None:
            total = np.zeros((len(angles), block.shape[1], len(order)))
        turn = turns[done : done + len(block)]
        _add_frames(block, places, canvas, width, star, turn, sky_x, sky_y, total)
        done += len(block)
        del block
    assert total is not None and done == stack.n_frames
    total[..., order] = total.copy()
    return total


def reversed_angles(angles_deg: Floats) -> Floats:
    """The same angles handed out in the opposite order, however the frames are listed."""
    order = np.argsort(angles_deg, kind="stable")
    return angles_deg[order[::-1]][np.argsort(order)]


def coverage(stack: Stack) -> Floats:
    """For each sky pixel, the number of frames in which the mask holds it."""
    places, width, star = _canvas(stack, stack.everything)
    sky = stack.field.pixels, stack.field.separation_px
    return _turn_mask(places, width, star, np.radians(stack.angles_deg), *sky)


def pixels_under(stack: Stack, sky: slice) -> slice:
    """The stack's pixels that a band of the sky draws on."""
    inner, outer = stack.field.separation_px[sky][[0, -1]]
    return stack.annulus(inner - SUPPORT_PX, outer + SUPPORT_PX)


def frame_weights(stack: Stack, apertures: Apertures, sky_weight: Floats) -> Weights:
    """The weights W that give ``apertures`` on ``derotate(frames) * sky_weight``."""
    place = stack.field.pixel_index(apertures.x, apertures.y)
    weights = apertures.weights * np.where(place >= 0, sky_weight[place], 0)
    x, y = apertures.x.astype(float), apertures.y.astype(float)
    span = int(np.hypot(np.ptp(x, axis=1), np.ptp(y, axis=1)).max() + 2 * SUPPORT_PX + 3)
    starts, pixels, values = _scatter(
        x, y, weights, np.radians(stack.angles_deg), stack.center, stack.index, span
    )
    first, last = (int(pixels.min()), int(pixels.max()) + 1) if len(pixels) else (0, 0)
    pixels -= np.uint32(first)
    return Weights(starts, pixels, values, slice(first, last), stack.n_frames)


def _canvas(stack: Stack, pixels: slice) -> tuple[Indices, int, Floats]:
    """A flattened square that holds all that the field samples: places, width and star."""
    edge = stack.field.half_width + 4
    origin = np.floor(stack.center).astype(int) - edge
    width = 2 * edge + 2
    x, y = stack.x[pixels] - origin[0], stack.y[pixels] - origin[1]
    # Pixels beyond it land on its first element, which is never sampled.
    places = np.where((x >= 0) & (y >= 0) & (x < width) & (y < width), y * width + x, 0)
    return places, width, stack.center - origin


@njit(cache=True, inline="always", fastmath=True)
def _cubic(t: float) -> tuple[float, float, float, float]:
    """The interpolating cubic of Keys (1981), for the four pixels around an offset ``t``."""
    u = 1 - t
    first, last = -0.5 * t * u * u, -0.5 * t * t * u
    return first, u - 2 * first + last, t + first - 2 * last, last


@njit(cache=True, inline="always", fastmath=True)
def _taps(
    x: float, y: float, cos: float, sin: float, star_x: float, star_y: float
) -> tuple[int, int, float, float]:
    """The lowest of the 4 x 4 detector pixels that a sky offset draws on, and its fractions."""
    source_x, source_y = star_x + cos * x + sin * y, star_y + cos * y - sin * x
    left, bottom = np.floor(source_x), np.floor(source_y)
    return int(left) - 1, int(bottom) - 1, source_x - left, source_y - bottom


@njit(cache=True, fastmath=True)
def _add_frames(
    block: Floats,
    places: Indices,
    canvas: Floats,
    width: int,
    star: Floats,
    turns: Floats,
    sky_x: Floats,
    sky_y: Floats,
    total: Floats,
) -> None:
    for frame in range(len(block)):
        for image in range(block.shape[1]):
            for pixel in range(len(places)):
                canvas[uint64(places[pixel])] = block[frame, image, pixel]
            for realization, turn in enumerate(turns[frame]):
                _add_turned(canvas, width, star, turn, sky_x, sky_y, total[realization, image])


@njit(cache=True)
def _turn_mask(
    places: Indices, width: int, star: Floats, turns: Floats, sky: Indices, separation_px: Floats
) -> Floats:
    """A sky pixel that passes near no gap is in every frame, and one near no data in none."""
    mask = np.zeros(width * width)
    mask[places] = 1
    # How many gaps, and how many pixels with data, lie within each distance of the star.
    within = np.zeros((2, _STEPS_PER_PX * width), np.int64)
    for y in range(width):
        for x in range(width):
            dx, dy = x - star[0], y - star[1]
            radius = np.sqrt(dx * dx + dy * dy)
            within[int(mask[y * width + x]), int(_STEPS_PER_PX * radius) + 1] += 1
    gaps, data = within[0].cumsum(), within[1].cumsum()
    frames, mixed = np.zeros(len(sky)), np.zeros(len(sky), np.bool_)
    for i, radius in enumerate(separation_px):
        inner = int(_STEPS_PER_PX * max(radius - SUPPORT_PX, 0))
        outer = int(_STEPS_PER_PX * (radius + SUPPORT_PX)) + 1
        if data[outer] > data[inner]:
            frames[i], mixed[i] = len(turns), gaps[outer] > gaps[inner]
    partly = np.flatnonzero(mixed)
    sky_x, sky_y, sums = sky[partly, 0] * 1.0, sky[partly, 1] * 1.0, np.zeros(len(partly))
    for turn in turns:
        _add_turned(mask, width, star, turn, sky_x, sky_y, sums)
    frames[partly] = sums
    return frames


@njit(cache=True, fastmath=True)
def _add_turned(
    canvas: Floats, width: int, star: Floats, turn: float, sky_x: Floats, sky_y: Floats, out: Floats
) -> None:
    """Three loops over a few pixels at a time, since each of them alone can be vectorised."""
    cos, sin, (star_x, star_y) = np.cos(turn), np.sin(turn), star
    corner, along = np.empty(_BATCH, np.int64), np.empty(_BATCH)
    taps, columns = np.empty((4, _BATCH)), np.empty(4 * _BATCH)
    b0, b1, b2, b3 = taps[0], taps[1], taps[2], taps[3]
    for start in range(0, len(out), _BATCH):
        x, y, sums = sky_x[start:], sky_y[start:], out[start : start + _BATCH]
        for i in range(len(sums)):
            left, bottom, along[i], across = _taps(x[i], y[i], cos, sin, star_x, star_y)
            corner[i] = bottom * width + left
            b0[i], b1[i], b2[i], b3[i] = _cubic(across)
        for i in range(len(sums)):
            blend_rows(canvas, corner[i], width, (b0[i], b1[i], b2[i], b3[i]), columns, 4 * i)
        for i in range(len(sums)):
            a0, a1, a2, a3 = _cubic(along[i])
            sums[i] += (
                a0 * columns[4 * i]
                + a1 * columns[4 * i + 1]
                + a2 * columns[4 * i + 2]
                + a3 * columns[4 * i + 3]
            )


@njit(cache=True, fastmath=True)
def _scatter(
    x: Floats, y: Floats, weights: Floats, turns: Floats, star: Floats, index: Indices, span: int
) -> tuple[Indices, Indices, Floats]:
    """The transpose of ``_add_frames``, as sparse rows that run over apertures and frames."""
    star_x, star_y = star
    n_rows = len(x) * len(turns)
    starts = np.zeros(n_rows + 1, np.int64)
    # Room that stays unused is never touched, so it takes no memory.
    pixels, values = np.empty(n_rows * span * span, np.uint32), np.empty(n_rows * span * span)
    patch = np.zeros((span, span))
    count = 0
    for aperture in range(len(x)):
        middle_x = (x[aperture].min() + x[aperture].max()) / 2
        middle_y = (y[aperture].min() + y[aperture].max()) / 2
        for frame, turn in enumerate(turns):
            cos, sin = np.cos(turn), np.sin(turn)
            x0, y0, _, _ = _taps(middle_x, middle_y, cos, sin, star_x, star_y)
            x0, y0 = x0 + 2 - span // 2, y0 + 2 - span // 2
            for i, weight in enumerate(weights[aperture]):
                if weight != 0:
                    left, bottom, along, across = _taps(
                        x[aperture, i], y[aperture, i], cos, sin, star_x, star_y
                    )
                    for row, b in enumerate(_cubic(across)):
                        for column, a in enumerate(_cubic(along)):
                            patch[uint64(bottom - y0 + row), uint64(left - x0 + column)] += (
                                weight * a * b
                            )
            for row in range(max(0, -y0), min(span, index.shape[0] - y0)):
                for column in range(max(0, -x0), min(span, index.shape[1] - x0)):
                    if patch[row, column] != 0 and index[y0 + row, x0 + column] >= 0:
                        pixels[count] = index[y0 + row, x0 + column]
                        values[count] = patch[row, column]
                        count += 1
            patch[:] = 0
            starts[aperture * len(turns) + frame + 1] = count
    return starts, pixels[:count], values[:count]

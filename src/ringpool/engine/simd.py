"""The one step of the engine that Numba does not vectorise by itself.

Cubic interpolation reads four neighbours in each of four rows. Numba would fetch those sixteen
values one by one, which makes derotation two and a half times slower.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_FOUR = ir.VectorType(ir.DoubleType(), 4)
_LANE = ir.IntType(32)


def _blend_rows(_: Any, flat: Any, corner: Any, step: Any, taps: Any, out: Any, at: Any) -> Any:
    """``out[at:][:4] = sum(tap * flat[corner + row * step :][:4] for row, tap in enumerate(taps))``

    Both arrays must be contiguous and of double precision. As in all Numba code, bounds are not
    checked.
    """
    if not flat == out == types.float64[::1]:
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        source, place, stride, weights, target, start = arguments

        def four_at(array: Any, index: Any) -> Any:
            values = context.make_array(flat)(context, builder, array).data
            return builder.bitcast(builder.gep(values, [index]), _FOUR.as_pointer())

        total = _FOUR(None)
        for row in range(len(taps)):
            tap = _FOUR(None)
            for lane in range(4):
                tap = builder.insert_element(tap, builder.extract_value(weights, row), _LANE(lane))
            term = builder.fmul(tap, builder.load(four_at(source, place), align=8), flags=["fast"])
            total, place = builder.fadd(total, term, flags=["fast"]), builder.add(place, stride)
        builder.store(total, four_at(target, start), align=8)

    return types.void(flat, types.int64, types.int64, taps, out, types.int64), generate


blend_rows: Callable[..., None] = intrinsic(_blend_rows)
"""For use inside Numba functions, without the first argument."""

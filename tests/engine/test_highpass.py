import numpy as np
import pytest
from scenes import drawn
from scipy.ndimage import uniform_filter

from ringpool.engine.highpass import HighPass
from ringpool.engine.planets import Track
from ringpool.engine.stack import Stack
from ringpool.geometry.field import make_field
from ringpool.settings import Settings


@pytest.mark.parametrize("seed", range(8))
def test_each_pixel_loses_the_mean_of_its_square(seed):
    rng = np.random.default_rng(seed)
    hemisphere = drawn(size=45, center=(20.3, 23.0), dark_side_deg=[None, 70.0][seed % 2])
    stack = Stack(hemisphere, make_field([hemisphere], Settings().rings, Settings().mask))
    side = [3, 9, 21, 101][seed // 2]
    pixels = np.sort(rng.choice(len(stack.x), rng.choice([4, len(stack.x)]), replace=False))
    track, wanted = Track(pixels, rng.normal(size=(len(pixels), 5))), stack.annulus(6, 17)

    frames = np.zeros((45, 45, 5))
    frames[stack.y[pixels], stack.x[pixels]] = track.values
    sums, counts = (
        uniform_filter(each, (side, side, 1), mode="constant")[stack.y, stack.x]
        for each in (frames, (stack.index >= 0)[..., None] * 1.0)
    )
    expected = (frames[stack.y, stack.x] - sums / counts)[wanted]
    np.testing.assert_allclose(
        HighPass(stack, side)(track, wanted).dense(wanted), expected, atol=1e-12
    )

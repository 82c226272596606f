import numpy as np
import oracle
import pytest
from scenes import drawn
from scipy.sparse import csr_array

from ringpool.engine.derotation import coverage, derotate, frame_weights, reversed_angles
from ringpool.engine.gram import Perturbation
from ringpool.engine.stack import Stack
from ringpool.geometry.field import make_field
from ringpool.settings import Settings
from ringpool.settings.reduction import MaskSettings


def random_stack(seed):
    rng = np.random.default_rng(seed)
    angles = rng.uniform(0, 150, 20)
    hemisphere = drawn(angles, size=51, dark_side_deg=rng.choice([None, 30.0]), seed=seed)
    field = make_field([hemisphere], Settings().rings, Settings().mask)
    return rng, Stack(hemisphere, field, psf_radius_fwhm=2)


@pytest.mark.parametrize("seed", range(6))
def test_weights_are_the_transpose_of_derotation(seed):
    rng, stack = random_stack(seed)
    values, sky_weight = rng.normal(size=stack.data.shape), rng.random(len(stack.field.pixels))
    apertures = stack.field.apertures(2 + seed % 4)
    image = derotate(stack, [values.T[:, None]], stack.everything, slice(None))[0, 0]
    weights = frame_weights(stack, apertures, sky_weight)
    expected = stack.field.measure(image * sky_weight, apertures)
    np.testing.assert_allclose(weights.sums(values[weights.support]), expected, atol=1e-11)


@pytest.mark.parametrize("seed", range(6))
def test_tiled_products_equal_plain_ones(seed):
    rng, stack = random_stack(seed)
    weights = frame_weights(stack, stack.field.apertures(4), np.ones(len(stack.field.pixels)))
    track = stack.track(np.c_[rng.uniform(-16, 16, (2, 2)), [1, -2]])
    matrix = csr_array((weights.values, weights.pixels, weights.starts))
    expected = (matrix @ track.dense(weights.support)).reshape(25, 20, 20)
    np.testing.assert_allclose(weights.times_track(track), expected, atol=1e-13)
    images, modes = rng.normal(size=(matrix.shape[1], 7)), rng.normal(size=(7, 20))
    expected = np.einsum("afm,mf->am", (matrix @ images).reshape(25, 20, 7), modes)
    np.testing.assert_allclose(weights.mode_sums(images, modes), expected, atol=1e-11)

    planet = track.dense(stack.everything)
    changed = stack.data + 1e-3 * (planet - planet.mean(1, keepdims=True))
    gram = Perturbation(stack.data.T @ stack.data, stack.data, track).series.at(1e-3)
    np.testing.assert_allclose(gram, changed.T @ changed, atol=1e-17)


def test_reversed_angles_are_the_reversed_order_of_the_sequence():
    angles, order = np.array([50.0, 41, 40, 12, 3]), [3, 0, 4, 2, 1]
    assert reversed_angles(angles).tolist() == angles[::-1].tolist()
    assert reversed_angles(angles[order]).tolist() == angles[::-1][order].tolist()


@pytest.mark.parametrize("inner_fwhm", [0, 1.3, 2.1])
@pytest.mark.parametrize("bad_pixel", [False, True])
@pytest.mark.parametrize("dark_side_deg", [None, 200.0])
def test_coverage_is_the_derotated_mask(inner_fwhm, bad_pixel, dark_side_deg):
    hemisphere = drawn(size=58, center=(30.2, 27.6), dark_side_deg=dark_side_deg)
    hemisphere.good[40, 41] = not bad_pixel
    field = make_field([hemisphere], Settings().rings, MaskSettings(inner_fwhm))
    masks = [oracle.mask(hemisphere, field)] * 24
    expected = oracle.north_up_sum(masks, hemisphere.angles_deg, (30.2, 27.6), field.half_width)
    ours = field.to_image(coverage(Stack(hemisphere, field)))
    np.testing.assert_allclose(ours[np.isfinite(ours)], expected[np.isfinite(ours)], atol=1e-10)

import numpy as np
import pytest
from astropy.io import fits
from toy_inputs import airy, gaussian

from ringpool.errors import InputError
from ringpool.psf import gaussian_psf, measure_psf


@pytest.mark.parametrize(
    ("shape", "center"),
    [
        (21, (10, 10)),
        (20, (9.5, 9.5)),
        (20, (10, 10)),
        (7, (3, 3)),
        ((30, 44), (31.3, 8.8)),
        (25, (2.7, 21.2)),
    ],
)
def test_centre_and_width_are_exact_and_the_stamp_is_untouched(shape, center):
    image = gaussian(shape, center, 4.78)
    psf = measure_psf(image)
    assert psf.center == pytest.approx(center, abs=1e-4)
    assert psf.fwhm_px == pytest.approx(4.78, abs=1e-4)
    np.testing.assert_array_equal(psf.image, image)


def test_a_huge_stamp_is_cut_by_whole_pixels_and_a_hot_pixel_is_not_the_star():
    image = gaussian(700, (512.3, 100.6), 4.78)
    image[600, 30] = 50
    psf = measure_psf(image)
    assert max(psf.image.shape) < 120
    np.testing.assert_allclose(psf.image, gaussian(psf.image.shape, psf.center, 4.78), atol=1e-6)


def test_noisy_airy_cores_at_any_sampling():
    rng = np.random.default_rng(1)
    for fwhm in np.geomspace(2, 14, 60):
        center = 40 + rng.random(2)
        psf = measure_psf(airy(81, center, fwhm) + rng.normal(0, 0.005, (81, 81)))
        assert np.remainder(np.subtract(psf.center, center) + 0.5, 1) == pytest.approx(
            0.5, abs=0.04
        )
        # An Airy core falls off faster than a Gaussian, so the fit is a little narrow.
        assert 0.93 < psf.fwhm_px / fwhm < 1


@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
def test_sky_left_in_the_stamp_is_removed_in_any_unit(scale):
    star = gaussian(41, (20, 20))
    psf = measure_psf((star + 3) * scale)
    np.testing.assert_allclose(psf.image / scale, star, atol=1e-9)


@pytest.mark.parametrize("size", [13, 15, 19])
def test_sky_is_removed_from_a_small_stamp_but_a_halo_is_not(size):
    star = airy(size, (size // 2, size // 2), 4)
    clean = measure_psf(star)
    np.testing.assert_array_equal(clean.image, star)
    for sky in 0.5, -0.2:
        assert measure_psf(star + sky).fwhm_px == pytest.approx(clean.fwhm_px, rel=0.02)


@pytest.mark.parametrize("size", [11, 13, 15, 17, 21, 25, 41])
@pytest.mark.parametrize("halo", [0.04, 0.1])
def test_the_halo_of_a_low_strehl_ratio_is_not_taken_for_sky(size, halo):
    radius_fwhm = np.hypot(*(np.indices((size, size)) - size // 2)) / 4
    star = airy(size, (size // 2, size // 2), 4) + halo * (1 + 0.05 * radius_fwhm**2) ** -2.5
    np.testing.assert_array_equal(measure_psf(star).image, star)


def test_no_crop_of_a_real_app_star_loses_its_halo(real_data):
    for number in range(1, 5):
        whole = measure_psf(fits.getdata(real_data / f"naco_app/frame{number}.fits"))
        x, y = map(round, whole.center)
        for half in range(11, 26):
            stamp = whole.image[y - half : y + half + 1, x - half : x + half + 1]
            np.testing.assert_array_equal(measure_psf(stamp).image, stamp)


@pytest.mark.parametrize("level", [0.7, 0.5, 0.2, 0.02, 0.002])
@pytest.mark.parametrize("roughness", [0, 0.01])
@pytest.mark.parametrize("fwhm", [3.5, 4.7, 9])
def test_a_saturated_core_is_refused(level, roughness, fwhm):
    flat_field = np.random.default_rng(2).normal(1, roughness, (81, 81))
    with pytest.raises(InputError, match="saturated"):
        measure_psf(np.minimum(airy(81, (40.2, 39.7), fwhm), level) * flat_field)


@pytest.mark.parametrize(
    "image",
    [
        np.zeros((21, 21)),
        np.full((21, 21), np.nan),
        np.random.default_rng(3).normal(size=(64, 64)),
        np.pad([[1.0]], 10),
        -gaussian(21, (10, 10)),
        np.indices((21, 21))[0],
    ],
)
def test_a_stamp_without_a_star_is_refused(image):
    with pytest.raises(InputError, match="no star"):
        measure_psf(image)


def test_a_core_cut_by_the_edge_is_refused():
    with pytest.raises(InputError, match="edge"):
        measure_psf(gaussian(21, (0.6, 10)))


def test_nan_is_filled_in_the_wings_and_refused_in_the_core():
    star = gaussian(21, (10, 10))
    image = star.copy()
    image[10, 15] = np.nan
    np.testing.assert_allclose(measure_psf(image).image, star, atol=0.02)
    image[10, 10] = np.nan
    with pytest.raises(InputError, match="without a value"):
        measure_psf(image)


def test_a_cube_is_averaged_unless_it_is_dithered():
    star = gaussian(41, (20, 20))
    np.testing.assert_allclose(measure_psf([star, 0 * star, 1.4 * star]).image, 1.2 * star)
    with pytest.raises(InputError, match="moves"):
        measure_psf([star, gaussian(41, (10, 30))])


def exposures(strehls, levels=1.0, *, size=61, noise=0.002):
    """What the core loses goes into a seeing halo, most of which misses the stamp."""
    middle = (size // 2,) * 2
    core, halo = airy(size, middle), gaussian(size, middle, 50) * (4 / 50) ** 2
    stars = np.array([strehl * core + (1 - strehl) * halo for strehl in strehls])
    sky = np.random.default_rng(0).normal(0.3, noise, stars.shape)
    return np.reshape(levels, (-1, 1, 1)) * stars + sky


@pytest.mark.parametrize("size", [31, 61])
@pytest.mark.parametrize(
    "levels", [[1, 3], [1] * 30 + [3] * 30, [1] * 19 + [3], [1] * 4 + [3] * 16, [1, 3, 9] * 5]
)
def test_planes_of_different_exposure_are_refused(levels, size):
    strehls = np.random.default_rng(1).normal(0.6, 0.06, len(levels))
    with pytest.raises(InputError, match=r"plane \d+ .* times as bright as in plane \d+"):
        measure_psf(exposures(strehls, levels, size=size))


@pytest.mark.parametrize("size", [31, 61])
@pytest.mark.parametrize(
    ("strehls", "noise"),
    [
        (np.linspace(0.15, 0.6, 40), 0.002),
        ([0.3, 0.45, 0.6], 0.002),
        ([0.6] * 17 + [0.01, 0.02, 0.0], 0.0002),
        ([0.6] * 17 + [0.01, 0.02, 0.0], 0.005),
        ([0.6] * 4 + [0.0], 0.002),
        ([0.6] * 300, 0.05),
    ],
)
def test_seeing_noise_and_a_few_open_loops_pass(strehls, noise, size):
    assert measure_psf(exposures(strehls, size=size, noise=noise)).fwhm_px < 4.4


def test_a_declared_width_is_kept_unless_it_is_far_off():
    assert measure_psf(gaussian(21, (10, 10)), fwhm_px=4.78).fwhm_px == 4.78
    with pytest.raises(InputError, match=r"4\.00 pixels wide"):
        measure_psf(gaussian(21, (10, 10)), fwhm_px=108)


def test_the_stand_in_has_the_width_asked_for():
    psf = gaussian_psf(4.78)
    assert not psf.photometric
    np.testing.assert_allclose(psf.image, gaussian(psf.image.shape, psf.center, 4.78))


def test_the_beta_pic_psf_is_as_wide_as_its_half_maximum_contour(real_data):
    image = fits.getdata(real_data / "betapic/naco_betapic_psf.fits")
    cuts = [image[19, 19:24], image[19, 19:14:-1], image[19:24, 19], image[19:14:-1, 19]]
    direct = 2 * np.mean([np.interp(-image.max() / 2, -cut, range(5)) for cut in cuts])
    psf = measure_psf(image)
    assert psf.fwhm_px == pytest.approx(direct, rel=0.02)
    assert psf.center == pytest.approx((19, 19), abs=0.05)


def test_the_real_app_core_is_found_and_the_vortex_is_refused(real_data):
    for path in (real_data / "naco_app").glob("*.fits"):
        psf = measure_psf(fits.getdata(path))
        assert psf.center == pytest.approx((72.1, 72.5), abs=0.35)
        assert psf.fwhm_px == pytest.approx(9.2, abs=0.4)
    with pytest.raises(InputError, match="coronagraph"):
        measure_psf(fits.getdata(real_data / "betapic/naco_betapic.fits"))

"""The iterative components against a singular value decomposition of the changed frames."""

import numpy as np
import pytest

from ringpool.engine import gram, subspace
from ringpool.engine.gram import Perturbation
from ringpool.engine.planets import Track
from ringpool.engine.subspace import WarmStart

FRAMES, PIXELS, COUNT = 360, 900, 12


@pytest.fixture
def direct_calls(monkeypatch):
    calls, direct = [], subspace.temporal_modes
    monkeypatch.setattr(subspace, "temporal_modes", lambda *a: calls.append(a) or direct(*a))
    return calls


def noise(rng, speckles=0.0):
    data = rng.normal(size=(PIXELS, FRAMES))
    strengths = speckles * 0.8 ** np.arange(60)
    data += rng.normal(size=(PIXELS, 60)) * strengths @ rng.normal(size=(60, FRAMES))
    return data - data.mean(1, keepdims=True)


def moving_planet(rng):
    places = rng.permutation(np.linspace(300, 300 + rng.uniform(10, 90), FRAMES))
    return np.exp(-((np.arange(PIXELS)[:, None] - places) ** 2) / 18)


def worst_error(data, planet, contrasts):
    """Over all counts: the length of the error in the residuals, over that of one frame of them."""
    products = data.T @ data
    changed = Perturbation(products, data, Track(np.arange(PIXELS), planet))
    errors = []
    for c, modes in zip(
        contrasts, WarmStart(products, COUNT).modes(changed, contrasts), strict=True
    ):
        frames = data + c * planet
        centred = frames - frames.mean(1, keepdims=True)
        _, lengths, truth = np.linalg.svd(centred, full_matrices=False)
        for k in range(1, COUNT + 1):
            ours = frames - frames @ modes[: k + 1].T @ modes[: k + 1]
            error = np.linalg.norm(ours - centred + centred @ truth[:k].T @ truth[:k])
            errors.append(error / np.sqrt(np.mean(lengths[k:] ** 2)))
    return max(errors)


@pytest.mark.parametrize("speckles", [0, 1, 300])
@pytest.mark.parametrize("most_frames_to_form", [0, FRAMES])
def test_the_error_stays_within_the_tolerance(
    speckles, most_frames_to_form, direct_calls, monkeypatch
):
    monkeypatch.setattr(gram, "_MOST_FRAMES_TO_FORM", most_frames_to_form)
    rng = np.random.default_rng(speckles + most_frames_to_form)
    contrasts = np.array([0.3, 0, -2, 8, 0.3, 200])
    assert worst_error(noise(rng, speckles), moving_planet(rng), contrasts) < 2 * subspace.TOLERANCE
    assert not direct_calls


def test_a_planet_that_leaves_no_residual_on_the_clean_modes_is_still_found(direct_calls):
    data, planet = noise(np.random.default_rng(0)), np.zeros((PIXELS, FRAMES))
    data[0] = 0
    planet[0] = np.linalg.svd(data, full_matrices=False)[2][200]
    assert worst_error(data, planet, np.array([100.0])) < 2 * subspace.TOLERANCE
    assert not direct_calls


def test_a_change_of_full_rank_goes_to_the_direct_solver(direct_calls):
    rng = np.random.default_rng(0)
    assert worst_error(noise(rng), noise(rng), np.array([1.0])) < 1e-9
    assert direct_calls


def test_frames_of_low_rank_keep_orthonormal_modes():
    rng = np.random.default_rng(0)
    data, planet = noise(rng)[:5], moving_planet(rng)[300:305]
    changed = Perturbation(data.T @ data, data, Track(np.arange(5), planet))
    (modes,) = WarmStart(changed.gram, COUNT).modes(changed, np.ones(1))
    np.testing.assert_allclose(modes @ modes.T, np.eye(COUNT + 1), atol=1e-10)
    np.testing.assert_allclose((data + planet) @ modes.T @ modes, data + planet, atol=1e-10)

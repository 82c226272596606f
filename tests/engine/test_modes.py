import numpy as np
import pytest

from ringpool.engine.modes import temporal_modes


@pytest.mark.parametrize("repeats", [4, 170, 200], ids=["short", "long", "Lanczos"])
def test_the_constant_mode_comes_first_even_when_frames_repeat(repeats):
    frames = np.random.default_rng(0).normal(size=(3, 50)).repeat(repeats, axis=0)
    frames -= frames.mean(0)
    count = 12 if repeats == 170 else 8
    modes = temporal_modes(frames @ frames.T, count)
    np.testing.assert_allclose(abs(modes[0]), len(frames) ** -0.5)
    np.testing.assert_allclose(modes @ modes.T, np.eye(count + 1), atol=1e-12)
    np.testing.assert_allclose(modes.T @ modes @ frames, frames, atol=1e-11)


@pytest.mark.parametrize(("n", "count"), [(40, 20), (200, 8), (510, 30), (510, 8)])
@pytest.mark.parametrize("decades", [0, 4], ids=["white", "steep"])
@pytest.mark.parametrize("unit", [1, 1e-16, 1e16])
def test_modes_are_the_singular_vectors(n, count, decades, unit):
    rng = np.random.default_rng(n + count)
    frames = rng.normal(size=(n, 700)) * (1 + 10**decades * 0.3 ** np.arange(700))
    frames -= frames.mean(0)
    truth = np.linalg.svd(frames, full_matrices=False)[0].T[:count]
    modes = temporal_modes(frames @ frames.T * unit**2, count)[1:]
    np.testing.assert_allclose(modes * np.sign((modes * truth).sum(1))[:, None], truth, atol=1e-7)

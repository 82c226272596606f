import numpy as np
import pytest

from ringpool.engine.mixers import component_mixer, least_squares_mixer
from ringpool.engine.references import find_references

N = 30


def frames_and_references(seed, most=N):
    rng = np.random.default_rng(seed)
    frames = rng.normal(size=(N, 200)) + 30 * rng.normal(size=(N, 3)) @ rng.normal(size=(3, 200))
    return frames + 100, find_references(rng.uniform(0, 90, N), 4, 0.5, most=most)


@pytest.mark.parametrize(("seed", "most"), [(0, N), (1, 8), (2, 1)])
def test_loci_coefficients_equal_a_direct_least_squares_solution(seed, most):
    frames, references = frames_and_references(seed, most)
    rows = least_squares_mixer(references)(frames @ frames.T, slice(0, N))[:, 0]
    for i, row in enumerate(rows):
        own, truth = references.frames[i, : references.counts[i]], np.eye(N)[i]
        truth[own] = -np.linalg.lstsq(frames[own].T, frames[i])[0]
        np.testing.assert_allclose(row, truth, atol=1e-8)


def test_repeated_and_blank_frames_leave_the_least_squares_residual():
    frames, references = frames_and_references(3)
    frames[5:9], frames[12] = frames[4], 0
    gram = frames @ frames.T
    rows = least_squares_mixer(references)(gram, slice(0, N))[:, 0]
    for i, row in enumerate(rows):
        own = frames[references.frames[i, : references.counts[i]]]
        truth = frames[i] - np.linalg.lstsq(own.T, frames[i])[0] @ own
        np.testing.assert_allclose(row @ frames, truth, atol=1e-6)


@pytest.mark.parametrize(
    ("rank", "most", "counts"), [(N, N, (1, 4, 9)), (3, N, (2, 9)), (N, 1, (1,))]
)
def test_components_equal_a_direct_svd(rank, most, counts):
    frames, references = frames_and_references(4, most)
    frames = np.random.default_rng(0).normal(size=(N, rank)) @ frames[:rank]
    frames -= frames.mean(0)
    rows = component_mixer(references, counts)(frames @ frames.T, slice(0, N))
    for i, row in enumerate(rows):
        basis = np.linalg.svd(frames[references.frames[i, : references.counts[i]]])[2]
        truth = [frames[i] - frames[i] @ basis[:k].T @ basis[:k] for k in counts]
        np.testing.assert_allclose(row @ frames, truth, atol=1e-5)


def test_few_components_of_many_references_equal_a_direct_svd():
    rng, counts = np.random.default_rng(0), (2, 5)
    frames = rng.normal(size=(90, 150)) * (1 + 300 * 0.6 ** np.arange(150))
    frames -= frames.mean(0)
    references = find_references(np.linspace(0, 90, 90), 4, 0.5, most=70)
    rows = component_mixer(references, counts)(frames @ frames.T, slice(0, 90))
    for i in range(0, 90, 9):
        basis = np.linalg.svd(frames[references.frames[i, : references.counts[i]]])[2]
        truth = [frames[i] - frames[i] @ basis[:k].T @ basis[:k] for k in counts]
        np.testing.assert_allclose(rows[i] @ frames, truth, atol=1e-8)

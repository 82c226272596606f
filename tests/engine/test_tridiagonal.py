import numpy as np
import pytest
from scipy.linalg import eigh_tridiagonal

from ringpool.engine.tridiagonal import strongest


@pytest.mark.parametrize(
    ("decay", "hidden", "cut"),
    [(0.8, 0, True), (1, 0, False), (0.8, 5, False)],
    ids=["falling", "flat", "a strong one beyond the block"],
)
@pytest.mark.parametrize("seed", range(3))
def test_the_leading_block_is_used_only_where_it_holds_the_answer(decay, hidden, cut, seed):
    rng, scales = np.random.default_rng(seed), decay ** np.arange(100)
    diagonal, beside = rng.uniform(2, 2.1, 100) * scales, rng.uniform(0.7, 0.8, 99) * scales[1:]
    diagonal[90] += hidden
    values, vectors = strongest(diagonal, beside, 6)
    true_values, true_vectors = eigh_tridiagonal(diagonal, beside)
    assert (len(vectors) < 100) == cut
    np.testing.assert_allclose(values, true_values[::-1][:6], rtol=1e-12)
    whole = np.pad(vectors, ((0, 100 - len(vectors)), (0, 0))).T
    np.testing.assert_allclose(abs(whole), abs(true_vectors.T[::-1][:6]), atol=1e-10)


@pytest.mark.parametrize("link", [1, 1e-3, 1e-6, 1e-9, 1e-13, 0])
@pytest.mark.parametrize("half", [3, 6, 10])
def test_vectors_stay_orthogonal_as_their_values_close_up(link, half):
    """Wilkinson's matrices have close pairs of values, and two of them joined have close fours."""
    diagonal = np.tile(2.0 + abs(np.arange(-half, half + 1)), 2)
    beside = np.r_[np.ones(2 * half), link, np.ones(2 * half)]
    matrix = np.diag(diagonal) + np.diag(beside, 1) + np.diag(beside, -1)
    for count in 1, 2, 5, len(diagonal):
        values, vectors = strongest(diagonal, beside, count)
        np.testing.assert_allclose(values, np.linalg.eigvalsh(matrix)[::-1][:count], rtol=1e-13)
        np.testing.assert_allclose(vectors.T @ vectors, np.eye(count), atol=1e-7)
        np.testing.assert_allclose(matrix @ vectors, vectors * values, atol=1e-12)

import numpy as np
import pytest

from ringpool.engine.householder import carry_back, tridiagonalize


@pytest.mark.parametrize("n", [2, 3, 4, 7, 70, 109, 110, 131])
@pytest.mark.parametrize("kind", ["full", "rank two", "diagonal", "zero"])
def test_the_reflections_give_the_matrix_back(n, kind):
    frames = np.random.default_rng(n).normal(size=(n, 2 if kind == "rank two" else 200))
    matrix = frames @ frames.T * {"diagonal": np.eye(n), "zero": 0}.get(kind, 1)
    tails, diagonal, beside, scales = tridiagonalize(matrix.copy())
    basis = carry_back(tails, scales, np.eye(n))
    tridiagonal = np.diag(diagonal) + np.diag(beside, 1) + np.diag(beside, -1)
    np.testing.assert_allclose(basis @ basis.T, np.eye(n), atol=1e-13)
    np.testing.assert_allclose(basis.T @ tridiagonal @ basis, matrix, atol=1e-11)
    np.testing.assert_array_equal(basis[0], np.eye(n)[0])
    for short in range(1, min(n, 5)):
        np.testing.assert_allclose(
            carry_back(tails, scales, np.eye(short)), basis[:short], atol=1e-14
        )

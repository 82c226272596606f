"""Principal components taken over one set of pixels, with exact injections.

With U_k the top k eigenvectors of G(c), the residual is (I - U_k U_k') (X + c S), and its sum in
an aperture is trace M - sum over j <= k of u_j' M u_j, where M = W X' + c W S'. Nothing is
linearised and no image is rotated; one eigenproblem serves every component count.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from ringpool.arrays import Floats
from ringpool.engine.blocks import frame_blocks
from ringpool.engine.gram import Perturbation
from ringpool.engine.kernels import subtract_from_frames
from ringpool.engine.modes import temporal_modes
from ringpool.engine.planets import Track
from ringpool.engine.projectors import residual_sums
from ringpool.engine.subspace import WarmStart, worth_iterating
from ringpool.engine.weights import Weights


class Projection:
    """PCA of mean-subtracted (pixel, frame) ``data``, fitted on the pixels in ``fit``."""

    def __init__(
        self, data: Floats, fit: slice, counts: tuple[int, ...], *, gram: Floats | None = None
    ) -> None:
        self.data, self.fit, self.counts = data, fit, np.array(counts)
        self.gram = data[fit].T @ data[fit] if gram is None else gram

    @cached_property
    def modes(self) -> Floats:
        return temporal_modes(self.gram, self.counts[-1])

    def residuals(self, pixels: slice) -> Iterator[Floats]:
        """Blocks of (frame, count, pixel)."""
        frames = self.data[pixels].T
        images = self.modes @ frames
        used = np.arange(len(self.modes)) <= self.counts[:, None]
        # Each block reads all the images, so one of a single large frame would be slow.
        for block in frame_blocks(len(frames), len(self.counts) * frames.shape[1], images.size):
            shares = self.modes.T[block, None] * used
            model = (shares.reshape(-1, len(images)) @ images).reshape(*shares.shape[:2], -1)
            yield subtract_from_frames(frames.T, block.start, model)
            del model

    def perturbed_modes(self, track: Track, contrasts: Floats) -> Iterable[Floats]:
        planet = Perturbation(self.gram, self.data, track.within(self.fit))
        if worth_iterating(len(self.gram), self.counts[-1]):
            return self._warm_start.modes(planet, contrasts)
        return (temporal_modes(planet.series.at(c), self.counts[-1]) for c in contrasts)

    @cached_property
    def _warm_start(self) -> WarmStart:
        return WarmStart(self.gram, self.counts[-1])

    def responder(self, weights: Weights) -> _ThroughProjectors | _ThroughImages:
        """A function from a track and contrasts to (contrast, count, aperture) sums."""
        n = len(self.gram)
        # Projectors cost n^2 for each count, images n for each component and weight in a row.
        quicker = n * (len(self.counts) + 4) < 100 * (self.counts[-1] + 10)
        if quicker and weights.n_apertures * n * n < 1 << 24:
            return _ThroughProjectors(self, weights)
        return _ThroughImages(self, weights)


class _ThroughProjectors:
    """For short sequences: all apertures and counts in one product of packed n-by-n matrices."""

    def __init__(self, projection: Projection, weights: Weights) -> None:
        self.projection, self.weights = projection, weights
        self.star = weights.folded(projection.data[weights.support])

    def __call__(self, track: Track, contrasts: Floats) -> Floats:
        modes = self.projection.perturbed_modes(track, contrasts)
        planet = self.weights.folded_track(track)
        return residual_sums(self.star, planet, contrasts, modes, self.projection.counts)


class _ThroughImages:
    """For long sequences: the eigenimages under the apertures, with no n-by-n matrix for each."""

    def __init__(self, projection: Projection, weights: Weights) -> None:
        self.projection, self.weights = projection, weights
        self.star = projection.data[weights.support]
        self.star_sums = weights.sums(self.star)

    def __call__(self, track: Track, contrasts: Floats) -> Floats:
        support, counts = self.weights.support, self.projection.counts
        part = track.within(support)
        planet_sums = self.weights.sums(track.dense(support))
        result = []
        for contrast, modes in zip(
            contrasts, self.projection.perturbed_modes(track, contrasts), strict=True
        ):
            images = (modes @ self.star.T).T.copy()  # BLAS is quicker this way round.
            images[part.pixels - support.start] += contrast * (modes @ part.values.T).T
            removed = self.weights.mode_sums(images, modes).T.cumsum(0)
            result.append(self.star_sums + contrast * planet_sums - removed[counts])
        return np.array(result)

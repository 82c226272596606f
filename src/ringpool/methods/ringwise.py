"""What the kinds of PCA share that take other components for each ring."""

from collections.abc import Iterator
from dataclasses import dataclass

from ringpool.arrays import Floats
from ringpool.engine.gram import Perturbation
from ringpool.engine.mixers import component_mixer
from ringpool.engine.mixing import MixedSums, Mixer, mixed_residuals
from ringpool.engine.planets import Track
from ringpool.engine.references import find_references, shortage
from ringpool.engine.stack import Stack
from ringpool.engine.weights import Weights
from ringpool.methods.pca import normalized_frames, renormalizing, usable_counts
from ringpool.methods.protocol import EmptyRing, Responder
from ringpool.settings.methods import PcaSettings, RejectionSettings


class RingwisePca:
    per_ring = True

    def __init__(self, stack: Stack, settings: PcaSettings) -> None:
        self.stack, self._normalize = stack, settings.normalize
        self.variants, self.notes = usable_counts(settings.components, stack.field.fewest_frames)
        self.data = normalized_frames(stack) if settings.normalize else stack.data

    def counts_for(self, fit: slice, most: int) -> tuple[int, ...]:
        """The leading variants, up to ``most``, that leave a residual on the pixels in ``fit``."""
        n_pixels = fit.stop - fit.start
        if n_pixels <= self.variants[0]:
            raise EmptyRing(f"its {n_pixels} pixels are too few for {self.variants[0]} components")
        return tuple(count for count in self.variants if count <= min(most, n_pixels - 1))

    def for_planets(self, respond: Responder) -> Responder:
        """Turn a responder to changes of ``data`` into one to planets in the frames."""
        return renormalizing(respond, self.stack, self.data) if self._normalize else respond


@dataclass(frozen=True)
class _Ring:
    fit: slice
    gram: Floats
    mixer: Mixer
    n_counts: int


class RejectingPca(RingwisePca):
    """Each frame has components of its own, from the frames in which a planet has moved away.

    They are taken from an annulus ``width_fwhm`` wide around each ring, or else from all pixels.
    """

    def __init__(
        self,
        stack: Stack,
        settings: PcaSettings,
        rejection: RejectionSettings,
        *,
        width_fwhm: float | None = None,
    ) -> None:
        super().__init__(stack, settings)
        self._rejection, self._width_fwhm = rejection, width_fwhm
        self._whole_gram = self.data.T @ self.data if width_fwhm is None else None

    def residuals(self, ring: int, pixels: slice) -> Iterator[Floats]:
        own = self._ring(ring)
        return mixed_residuals(own.mixer, own.gram, self.data[pixels], own.n_counts)

    def responder(self, ring: int, weights: Weights) -> Responder:
        own = self._ring(ring)
        sums = MixedSums(self.data, weights, own.n_counts)

        def respond(track: Track, contrasts: Floats) -> Floats:
            series = Perturbation(own.gram, self.data, track.within(own.fit)).series
            return sums(own.mixer, map(series.at, contrasts), track, contrasts)

        return self.for_planets(respond)

    def _ring(self, ring: int) -> _Ring:
        rule, fit, gram = self._rejection, self._fit(ring), self._whole_gram
        references = find_references(
            self.stack.angles_deg, ring, rule.rejection_fwhm, most=rule.max_references
        )
        if self.variants[0] > rule.max_references:
            raise EmptyRing(f"max_references is below the {self.variants[0]} components asked for")
        needed = max(rule.min_references, self.variants[0])
        if reason := shortage(references, needed, rule.rejection_fwhm):
            raise EmptyRing(reason)
        counts = self.counts_for(fit, int(references.counts.min()))
        if gram is None:
            gram = self.data[fit].T @ self.data[fit]
        return _Ring(fit, gram, component_mixer(references, counts), len(counts))

    def _fit(self, ring: int) -> slice:
        if self._width_fwhm is None:
            return self.stack.everything
        half, fwhm_px = self._width_fwhm / 2, self.stack.field.fwhm_px
        return self.stack.annulus((ring - half) * fwhm_px, (ring + half) * fwhm_px)

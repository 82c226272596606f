"""The components of a long sequence with a planet in it, without a whole eigenproblem each time.

A planet hardly turns the components, so they are sought in a small basis that starts from those
of the clean frames and serves all contrasts of one planet. The basis grows by Davidson's
corrections until the residuals bound the error. Where they never do, the direct solver is used.
"""

import numpy as np

from ringpool.arrays import Floats
from ringpool.engine.gram import GramSeries, Perturbation
from ringpool.engine.modes import spectrum, temporal_modes

TOLERANCE = 1e-5
"""The most that the residual frames may be off, in units of their noise, if all err alike."""
_ROUNDING = 1e-14
_SPARE_MODES = 40
_PLANET_MODES = 24
_GROWTH = 4
"""A basis is given up at this many times its first size."""


def worth_iterating(n_frames: int, count: int) -> bool:
    """For shorter sequences the direct solver is as quick."""
    return n_frames > 300 + 2 * count


class WarmStart:
    """What all planets share: the whole spectrum of the clean Gram matrix."""

    def __init__(self, gram: Floats, count: int) -> None:
        self.count, self.kept = count, count + _SPARE_MODES
        self.values, self.vectors = spectrum(gram)
        self.noise = self.values[count:].mean()
        """The power of one residual frame."""

    def modes(self, planet: Perturbation, contrasts: Floats) -> list[Floats]:
        """``temporal_modes`` of G(c) for each contrast."""
        basis, found = _Basis(self, planet), {}
        # The brightest planet needs the largest basis, which then mostly does for the others.
        for contrast in sorted(set(contrasts), key=abs, reverse=True):
            modes = basis.solve(contrast)
            found[contrast] = (
                temporal_modes(planet.series.at(contrast), self.count) if modes is None else modes
            )
        return [found[contrast] for contrast in contrasts]


class _Basis:
    """Orthonormal rows V of zero mean, with V T and V T V' for each term T of the series."""

    def __init__(self, start: WarmStart, planet: Perturbation) -> None:
        self._start, self._planet, self._random = start, planet, np.random.default_rng(0)
        n = len(planet.gram)
        room = min(_GROWTH * (start.kept + _PLANET_MODES), n - 1)
        self._rows, self._size = np.empty((room, n)), 0
        self._products, self._small = np.empty((3, room, n)), np.empty((3, room, room))
        clean = start.vectors[: start.kept]
        self._append(clean, start.values[: start.kept, None] * clean)

    def solve(self, contrast: float) -> Floats | None:
        """The constant mode and the components, or nothing if their error stays too large."""
        start = self._start
        while True:
            size, beyond = self._size, self._beyond(contrast)
            # A planet's own modes could outshine a component unseen, so they come first.
            if beyond > (start.values[start.count] + start.values[start.kept]) / 2:
                probes = self._random.standard_normal((_PLANET_MODES, self._rows.shape[1]))
                if not self._extend(self._planet.times(self._outside(probes))[1], 0):
                    return None
                continue
            values, mixes = np.linalg.eigh(GramSeries(*self._small[:, :size, :size]).at(contrast))
            values, mixes = values[::-1][: start.count + 1], mixes.T[::-1][: start.count + 1].copy()
            if values[-1] <= beyond or start.noise <= _ROUNDING * values[0]:
                return None
            modes = mixes @ self._rows[:size]
            residuals = mixes @ GramSeries(*self._products[:, :size]).at(contrast)
            residuals -= values[:, None] * modes
            strengths = np.sqrt(values / start.noise)
            if np.linalg.norm(strengths * _turns(values, residuals, beyond)) < TOLERANCE:
                return np.vstack([np.full(modes.shape[1], modes.shape[1] ** -0.5), modes[:-1]])
            weak = start.vectors[start.kept :]
            gains = strengths[:, None] / (values[:, None] - start.values[start.kept :])
            corrections = (residuals @ weak.T * gains) @ weak
            floor = 0.1 * min(TOLERANCE, np.linalg.norm(corrections, axis=1).mean())
            if not self._extend(corrections, floor):
                return None

    def _beyond(self, contrast: float) -> float:
        """No direction outside the basis has more power than this, by the triangle inequality."""
        planet = self._planet.power - np.trace(self._small[2, : self._size])
        star = self._start.values[self._start.kept]
        return (np.sqrt(max(star, 0)) + abs(contrast) * np.sqrt(max(planet, 0))) ** 2

    def _extend(self, directions: Floats, floor: float) -> bool:
        """Add what ``directions`` hold that is new and longer than ``floor``, if there is room."""
        new = self._outside(directions)
        powers, mixes = np.linalg.eigh(new @ new.T)
        used = powers > max(floor**2, 1e-12 * np.vdot(directions, directions))
        if not 0 < used.sum() <= len(self._rows) - self._size:
            return False
        # Scaling up the weak directions scales up their rounding, which a second pass removes.
        new = self._outside((mixes[:, used] / np.sqrt(powers[used])).T @ new)
        new = np.linalg.inv(np.linalg.cholesky(new @ new.T)) @ new
        self._append(new, new @ self._planet.gram)
        return True

    def _outside(self, directions: Floats) -> Floats:
        rows = self._rows[: self._size]
        return directions - directions.mean(1, keepdims=True) - directions @ rows.T @ rows

    def _append(self, rows: Floats, on_constant: Floats) -> None:
        old, self._size = self._size, self._size + len(rows)
        new = slice(old, self._size)
        self._rows[new], self._products[0, new] = rows, on_constant
        self._products[1, new], self._products[2, new] = self._planet.times(rows)
        small = self._products[:, new] @ self._rows[: self._size].T
        self._small[:, new, : self._size] = small
        self._small[:, :old, new] = small[..., :old].transpose(0, 2, 1)


def _turns(values: Floats, residuals: Floats, beyond: float) -> Floats:
    """How far each mode may be turned: out of the basis, and through that towards the next."""
    lengths = np.linalg.norm(residuals, axis=1)
    turns = lengths / (values - beyond)
    gaps = np.maximum(-np.diff(values), _ROUNDING * values[0])
    turns[:-1] += lengths[:-1] * turns[1:] / gaps
    return turns

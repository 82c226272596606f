"""The frames that may model each frame: those in which a planet has moved far enough."""

from dataclasses import dataclass

import numpy as np

from ringpool.arrays import Floats, Indices
from ringpool.engine.blocks import frame_blocks


@dataclass(frozen=True)
class References:
    frames: Indices
    """(frame, slot), the nearest in angle first. Slots from ``counts`` on mean nothing."""
    counts: Indices

    def at_most(self, count: int) -> References:
        return References(self.frames, np.minimum(self.counts, count))


def find_references(
    angles_deg: Floats, separation_fwhm: float, shift_fwhm: float, *, most: int
) -> References:
    """No frame is its own reference. Ties go to the lower angle, however the frames are listed."""
    n = len(angles_deg)
    order = np.argsort(angles_deg, kind="stable")
    frames, counts = np.empty((n, min(most, n)), np.int64), np.empty(n, np.int64)
    for block in frame_blocks(n, n):
        half_turns = np.radians(angles_deg[block, None] - angles_deg[order]) / 2
        shifts = (2 * separation_fwhm * abs(np.sin(half_turns))).round(9)
        allowed = (shifts >= shift_fwhm) & (order != np.arange(n)[block, None])
        nearest = np.argsort(np.where(allowed, shifts, np.inf), axis=1, kind="stable")
        frames[block], counts[block] = order[nearest[:, :most]], allowed.sum(1)
    return References(frames, counts).at_most(most)


def shortage(references: References, needed: int, shift_fwhm: float) -> str:
    """Why these references will not do, or nothing if they will."""
    fewest = references.counts.min()
    if fewest >= needed:
        return ""
    return (
        f"too little rotation: a frame has {fewest} references in which a planet has moved by "
        f"{shift_fwhm:g} FWHM, and {needed} are needed"
    )

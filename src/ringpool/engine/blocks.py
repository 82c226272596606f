"""Working through a sequence a few frames at a time."""

from collections.abc import Iterator

_VALUES_PER_BLOCK = 1 << 20


def frame_blocks(n_frames: int, values_per_frame: int, at_least: int = 0) -> Iterator[slice]:
    """Slices of frames that hold about 8 MB each, or ``at_least`` values if that is more."""
    step = max(1, max(_VALUES_PER_BLOCK, at_least) // max(values_per_frame, 1))
    for start in range(0, n_frames, step):
        yield slice(start, min(start + step, n_frames))

"""What a method provides. The science image, the reversed image and the injections all use it."""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Protocol, runtime_checkable

from ringpool.arrays import Floats
from ringpool.engine.planets import Track
from ringpool.engine.stack import Stack
from ringpool.engine.weights import Weights
from ringpool.settings import Settings

type Responder = Callable[[Track, Floats], Floats]
"""From a track and contrasts to the (contrast, variant, aperture) sums with it in the frames."""


class EmptyRing(Exception):
    """The method cannot work at this separation. The message says why."""


class Method(Protocol):
    stack: Stack
    variants: tuple[int, ...]
    """The component counts to choose from, or (0,). The same in all hemispheres.

    Where a ring cannot support them all, its residuals and responses hold just the first few.
    """
    notes: tuple[str, ...]
    per_ring: bool
    """Whether the residuals depend on the ring that they are made for."""

    def residuals(self, ring: int, pixels: slice) -> Iterator[Floats]:
        """All frames in order, in blocks of (frame, variant, pixel). May raise ``EmptyRing``."""
        ...

    def responder(self, ring: int, weights: Weights) -> Responder:
        """Exact injections: what ``weights`` would give on the residuals of changed frames."""
        ...


@runtime_checkable
class Weighted(Protocol):
    """A method whose hemispheres are combined by their information, not by their frames alone."""

    @property
    def frame_weight(self) -> float:
        """What one frame counts for, beside those of other hemispheres."""
        ...


def weight_of(method: Method) -> float:
    return method.frame_weight if isinstance(method, Weighted) else 1.0


def build_method(name: str, stack: Stack, settings: Settings) -> Method:
    """Call ``build`` in the module of that name. Importing it here keeps reruns per method."""
    return import_module(f"ringpool.methods.{name}").build(stack, settings)

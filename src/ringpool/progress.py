"""How a long step says how far it has come."""

from collections.abc import Callable, Iterable, Iterator

type Progress = Callable[[float], None]
"""Takes the share of the work that is done."""


def silent(_share: float) -> None:
    """For callers that show no progress."""


def counted[T](
    items: Iterable[T], total: int, progress: Progress, size: Callable[[T], int] = lambda _: 1
) -> Iterator[T]:
    """Pass the items on, and report each once it has been used."""
    done = 0
    for item in items:
        done += size(item)
        yield item
        del item  # A large one must not be held while the next is made.
        progress(done / total)

"""Processes that draw, and that never outlive the job."""

import gc
import multiprocessing
import os
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager


@contextmanager
def workers(count: int) -> Iterator[ProcessPoolExecutor]:
    """Forked, so that they start with the imports done and do not run the calling script again."""
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _start() -> None:
    # Spares the garbage collector a walk through every imported module after each figure.
    gc.freeze()
    # A figure is thousands of objects, which need no looking at while it is drawn.
    gc.set_threshold(20_000)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """After ``kill -9`` a worker would wait for ever, and hold the locks that it inherited."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)

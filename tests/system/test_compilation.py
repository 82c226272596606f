"""Whichever job starts first compiles Numba's loops, and the tables must not depend on that."""

import os
import pickle
import re
import sys
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from numba.core.dispatcher import Dispatcher
from scenes import simulated
from system.harness import HERE, started

import ringpool
from ringpool import engine
from ringpool.simulate.scene import Scene

ARITHMETIC = re.compile(r"= ((?:fadd|fsub|fmul|fdiv) [a-z ]*(?:<\d+ x )?(?:double|float))")


def loops():
    modules = [import_module(f"ringpool.engine.{m.name}") for m in iter_modules(engine.__path__)]
    return {
        f"{value.__module__}.{name}": value
        for module in modules
        for name, value in vars(module).items()
        if isinstance(value, Dispatcher)
    }


def compile_in_order(file):
    """Replace a file's list of loops by the arithmetic that each is compiled to."""
    found, arithmetic = loops(), {}
    for name, signature in pickle.loads(file.read_bytes()):
        found[name].compile(signature)
        arithmetic[name, str(signature)] = ARITHMETIC.findall(found[name].inspect_llvm(signature))
    file.write_bytes(pickle.dumps(arithmetic))


def test_the_order_of_compiling_does_not_change_the_rounding(tmp_path):
    settings = ringpool.parse_settings({"rings": {"outer_fwhm": 3}})
    hemispheres = simulated(Scene(frames=20, size_px=65), 0)
    for method in ("pca", "adi", "loci", "pca_frame_rejection", "matched_filter"):
        ringpool.analyze(*hemispheres, method=method, settings=settings)
    used = [(name, each) for name, loop in loops().items() for each in loop.signatures]

    def compiling(name, order):
        (tmp_path / name).write_bytes(pickle.dumps(order))
        empty = {"NUMBA_CACHE_DIR": str(tmp_path / f"{name} cache"), "PYTHONPATH": str(HERE.parent)}
        return started(sys.executable, "-P", __file__, tmp_path / name, env=os.environ | empty)

    with compiling("forwards", used) as one, compiling("backwards", used[::-1]) as other:
        assert (one.wait(), other.wait()) == (0, 0), one.said + other.said
    forwards, backwards = (
        pickle.loads((tmp_path / name).read_bytes()) for name in ("forwards", "backwards")
    )
    assert sum(map(bool, forwards.values())) > 15
    assert [key[0] for key in forwards if forwards[key] != backwards[key]] == []


if __name__ == "__main__":
    compile_in_order(Path(sys.argv[1]))

"""A process that has done the imports, and forks a local run's jobs.

Loading Numba, SciPy, Astropy and Matplotlib takes about as long as a short sequence's reduction
and injections, and an observation has a dozen jobs. Each still gets a process of its own.
"""

import atexit
import fcntl
import gc
import marshal
import os
import runpy
import socket
import socketserver
import subprocess
import sys
import tempfile
import traceback
from importlib import import_module
from pathlib import Path

from ringpool.files import remove
from ringpool.workflow.handover import ADDRESS

# None of these may start a thread, as Arrow does: a fork would leave it behind.
_MODULES = (
    "ringpool.jobs.job",
    "ringpool.inputs.prepare",
    "ringpool.methods.pca",
    "ringpool.observation.combine",
    "ringpool.report.observation",
    "matplotlib.backends.backend_pdf",
)
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}


def start() -> None:
    """For the life of this process. Until it listens, jobs start as they do on a cluster."""
    if sys.platform != "linux":  # The system libraries of macOS do not survive a fork.
        return
    folder = Path(tempfile.mkdtemp(prefix="ringpool-"))  # Closed to other users.
    os.environ[ADDRESS] = str(folder / "jobs")
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(os.getpid())],
        env=os.environ | _ONE_THREAD,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    atexit.register(remove, folder)
    atexit.register(process.wait)
    atexit.register(process.kill)


class _Job(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        self.server.socket.close()  # type: ignore[attr-defined]
        for standard, given in enumerate(socket.recv_fds(self.connection, 1, 3)[1]):
            os.dup2(given, standard)
            os.close(given)
        sys.argv, environment, folder = marshal.load(self.rfile)
        os.chdir(folder)
        os.environ.update(environment)
        # If Snakemake ends the rule's command, the socket closes, and SIGIO ends the job.
        fcntl.fcntl(self.connection, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(self.connection, fcntl.F_SETFL, os.O_ASYNC)
        failed = _run(sys.argv[0])
        sys.stdout.flush()
        sys.stderr.flush()
        self.wfile.write(bytes([failed]))


def _run(script: str) -> bool:
    """Whether it failed, which is told as the interpreter would tell it."""
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as stop:
        print(stop.code, file=sys.stderr)
        return bool(stop.code)
    except Exception:
        traceback.print_exc()
        return True
    return False


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    max_children = request_queue_size = 4096
    """Snakemake decides how many jobs run."""


def _serve(parent: int) -> None:
    for name in _MODULES:
        import_module(name)
    import_module("numba").njit(lambda: 0)()  # Numba sets itself up at the first call.
    gc.freeze()
    server = _Server(os.environ[ADDRESS], _Job)
    server.timeout = 1
    while os.getppid() == parent:
        server.handle_request()
        server.collect_children()
    remove(Path(os.environ[ADDRESS]).parent)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))

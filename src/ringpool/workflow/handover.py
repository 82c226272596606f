"""What a rule's command starts: ``python -S handover.py SCRIPT ARGUMENT ...``.

It has the run's warm process run the script, and lasts as long as that job. Without one, as on a
cluster, it becomes the script. It runs by path, with the standard library alone.
"""

import marshal
import os
import socket
import sys

ADDRESS = "RINGPOOL_WARM"
"""The environment variable with the path of the warm process's socket."""


def main(arguments: list[str]) -> int:
    with socket.socket(socket.AF_UNIX) as warm:
        # BLAS sets its threads as it loads, and the warm process has loaded it with one.
        single = os.environ.get("OMP_NUM_THREADS") == "1"
        if not (single and ADDRESS in os.environ) or warm.connect_ex(os.environ[ADDRESS]):
            os.execv(sys.executable, [sys.executable, "-P", *arguments])
        socket.send_fds(warm, [b"."], [0, 1, 2])
        warm.sendall(marshal.dumps((arguments, dict(os.environ), os.getcwd())))  # noqa: PTH109
        # A job that was killed gives no answer.
        return (warm.recv(1) or b"\1")[0]


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

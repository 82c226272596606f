"""Strikes a chosen job just as it is about to move its output into place.

Python loads this file at start-up from PYTHONPATH. ``harness.faults`` describes the variable.
"""

import json
import os
import re
import signal
import sys
import time
from pathlib import Path


def strike(action, marker):
    first = not marker.exists()
    marker.touch()
    if action == "die" or (action == "die once" and first):
        os.kill(os.getpid(), signal.SIGKILL)
    deadline = time.monotonic() + 1200
    while action == "hold" and marker.exists() and time.monotonic() < deadline:
        time.sleep(0.05)


def before_first_output(event, arguments):
    # A job that the warm process forks has its arguments only later.
    if event == "os.rename" and ".partial-" in str(arguments[0]):
        for pattern, action, marker in waiting:
            if re.search(pattern, " ".join(sys.argv)):
                waiting.clear()
                strike(action, Path(marker))


waiting = json.loads(os.environ["RINGPOOL_TEST_FAULTS"])
sys.addaudithook(before_first_output)

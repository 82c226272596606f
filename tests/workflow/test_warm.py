import os
import stat
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from ringpool.workflow import handover

RUN = f"""
import os
from ringpool.workflow import warm
warm.start()
print(os.environ["{handover.ADDRESS}"], flush=True)
input()
"""
TELL = """
import os, sys
print("numba" in sys.modules, len(os.listdir("/proc/self/task")), os.getcwd(), *sys.argv[1:])
print(os.environ["OWN"], file=sys.stderr)
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its jobs")


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def a_run():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", RUN], **pipes) as run:
        address = Path(run.stdout.readline().strip())
        wait_for(address.exists)
        yield run, address


@pytest.fixture(scope="module")
def address():
    with a_run() as (_, address):
        yield address
    assert not address.parent.exists()


def job(folder, address, code, threads=1):
    (folder / "script.py").write_text(code)
    own = {handover.ADDRESS: str(address), "OMP_NUM_THREADS": str(threads), "OWN": "mine"}
    return subprocess.Popen(
        [sys.executable, "-P", "-S", handover.__file__, "script.py", "two words", "$HOME"],
        cwd=folder,
        env=os.environ | own,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.mark.parametrize(
    ("gone", "threads", "warm"), [("", 1, True), ("", 2, False), ("x", 1, False)]
)
def test_a_job_sees_the_same_whether_forked_or_not(tmp_path, address, gone, threads, warm):
    process = job(tmp_path, f"{address}{gone}", TELL, threads)
    assert process.communicate() == (f"{warm} 1 {tmp_path} two words $HOME\n", "mine\n")
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("code", "last_words"),
    [
        ("raise SystemExit('bad row')", ["bad row"]),
        ("raise MemoryError('too large')", ["MemoryError: too large"]),
        ("import os; os.kill(os.getpid(), 9)", []),
    ],
)
def test_a_job_that_fails_fails_its_command_alone(tmp_path, address, code, last_words):
    process = job(tmp_path, address, code)
    assert process.communicate()[1].splitlines()[-1:] == last_words
    assert process.returncode == 1
    assert job(tmp_path, address, TELL).communicate()[0].startswith("True")


def test_a_job_ends_with_its_command(tmp_path, address):
    process = job(tmp_path, address, "import time; print(flush=True); time.sleep(600)")
    process.stdout.readline()
    process.kill()
    assert process.communicate(timeout=60) == ("", "")  # The job holds these pipes while it lives.


def test_no_other_user_can_hand_over_a_job(address):
    assert stat.S_IMODE(address.parent.stat().st_mode) == 0o700


def test_the_warm_process_has_one_thread_and_ends_with_a_killed_run():
    with a_run() as (run, address):
        (warm,) = psutil.Process(run.pid).children()
        assert warm.num_threads() == 1
        run.kill()
        wait_for(lambda: not address.parent.exists())

import re
import subprocess
import sys

SNAKEFILE = """
from ringpool.workflow.overhead import lighten_scheduler

onstart:
    lighten_scheduler(workflow)

rule all:
    input: expand("{n}.txt", n=range(20))

rule wait:
    output: "{n}.txt"
    shell: "sleep 0.15; touch {output}"
"""


def choices(folder, *options):
    """How many jobs the scheduler weighed, each time that it woke."""
    (folder / "Snakefile").write_text(SNAKEFILE)
    command = [sys.executable, "-m", "snakemake", "-c1", "--scheduler", "greedy", "--verbose"]
    done = subprocess.run([*command, *options], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [int(n) for n in re.findall(r"Ready (?:subsampled )?jobs: (\d+)", done.stderr)]


def test_the_scheduler_wakes_once_for_each_job_and_weighs_a_few(tmp_path):
    weighed = choices(tmp_path)
    assert (len(weighed), max(weighed)) == (21, 10)


def test_a_users_own_limits_stay(tmp_path):
    weighed = choices(tmp_path, "--max-jobs-per-timespan", "50/1s", "--scheduler-subsample", "15")
    assert len(weighed) > 21 and max(weighed) == 15

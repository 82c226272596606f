"""Keeping Snakemake's own work in proportion to the number of jobs."""

from typing import Any


def lighten_scheduler(workflow: Any) -> None:
    """A rate limit or a sample size that the user has chosen stays."""
    chosen, resources = workflow.scheduling_settings, workflow.resource_settings
    # Under a rate limit, each finished job leaves a timer that wakes the scheduler every second,
    # until it fills a core. No option lifts the default of 100 a second, which we never reach.
    limit = chosen.max_jobs_per_timespan
    if limit and limit.max_jobs >= 100 * limit.timespan:
        workflow.scheduler.job_rate_limiter = None
    # Each time, it also reads the input sizes of all the jobs that it chooses from.
    if chosen.subsample is None:
        workflow.scheduler.subsample = 8 + 2 * max(resources.cores or 1, resources.nodes or 1)

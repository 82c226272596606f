"""Subtract the star from one hemisphere, and add its frames north up."""

from ringpool.jobs import records
from ringpool.jobs.job import Job
from ringpool.observation.reduce import reduce_hemisphere

job = Job()
with job.recording_failure(f"{job.spec['method']}: "):
    layout, origin = records.load_each(job.paths["layout"][0])
    reduction = reduce_hemisphere(
        job.load("hemisphere"),
        layout.field,
        layout.planets,
        job.spec["method"],
        job.settings,
        job.progress(f"reducing {origin.title}"),
    )
    records.save(job.out, reduction)

"""Find the contrasts that bracket the limit of each ring."""

from ringpool.jobs import records
from ringpool.jobs.job import Job
from ringpool.observation.coverage import Coverage
from ringpool.observation.ladder import plan_ladders
from ringpool.observation.reduce import method_for_injections

job = Job()
with job.recording_failure(f"{job.spec['method']}: "):
    layout, origin = records.load_each(job.paths["layout"][0])
    coverage = Coverage(layout.field, (each.coverage for each in job.load_all("reductions")))
    methods = (
        method_for_injections(
            records.load(path), layout.field, layout.planets, job.spec["method"], job.settings
        )
        for path in job.paths["hemispheres"]
    )
    shares, progress = job.load_all("shares"), job.progress(f"pilot injections in {origin.title}")
    ladders = plan_ladders(methods, shares, coverage, job.settings.injections, progress)
    records.save(job.out, ladders, coverage.total)

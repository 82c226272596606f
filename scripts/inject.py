"""Pass every fake planet through one hemisphere."""

from ringpool.jobs import records
from ringpool.jobs.job import Job
from ringpool.observation.coverage import Coverage
from ringpool.observation.ladder import inject_ladders
from ringpool.observation.reduce import method_for_injections
from ringpool.progress import counted

job = Job()
with job.recording_failure(f"{job.spec['method']}: "):
    layout, origin = records.load_each(job.paths["layout"][0])
    ladders, frames = records.load_each(job.paths["ladders"][0])
    method = method_for_injections(
        job.load("hemisphere"), layout.field, layout.planets, job.spec["method"], job.settings
    )
    changes = inject_ladders(method, job.load("share"), Coverage(layout.field, [frames]), ladders)
    planets = sum(len(ladder.apertures) for ladder in ladders.values())
    progress = job.progress(f"injections in {origin.title}")
    records.save_each(job.out, counted(changes, planets, progress))

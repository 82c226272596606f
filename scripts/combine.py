"""Combine an observation's hemispheres: choose components, make the image, find the peaks."""

from ringpool.jobs import records
from ringpool.jobs.image_file import write_images
from ringpool.jobs.job import Job, new_folder
from ringpool.observation.combine import combine

job = Job()
with job.recording_failure(f"{job.spec['method']}: "):
    layout, origin = records.load_each(job.paths["layout"][0])
    result, images = combine(
        job.spec["method"],
        layout,
        reductions=job.load_all("reductions"),
        shares=job.load_all("shares"),
        ladders=job.load("ladders"),
        changes=[records.load_each(path) for path in job.paths["injections"]],
        hemispheres=lambda: map(records.load, job.paths["hemispheres"]),
        settings=job.settings,
        progress=job.progress(f"fitting a candidate of {origin.title}"),
    )
    provenance = origin.provenance(job.spec)
    with new_folder(job.paths["out"][1]) as folder:
        write_images(folder / "image.fits", result, images, origin, provenance)
    records.save(job.out, result, images, origin.title, provenance)

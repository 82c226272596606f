"""Gather every observation's measurements, and pool the noise of like ones."""

from ringpool.jobs.entries import provenance, read_entries
from ringpool.jobs.job import Job
from ringpool.survey.labels import label_pools
from ringpool.survey.measurements import TABLES, measurement_rows
from ringpool.survey.saved import read_pools
from ringpool.tables.parquet import write_rows

job = Job()
outputs = {path.stem: path for path in job.paths["out"]}
# A label depends on all observations, and reading them twice spares holding them.
labels = label_pools(read_entries(job))
rows = measurement_rows(read_entries(job), labels, job.settings.pool.include_reversed)
write_rows({name: outputs[name] for name in TABLES}, rows, provenance(job))
pools = read_pools(outputs["pool"])
rows = (each for pool in pools for each in pool.fpf_rows())
write_rows({"fpf": outputs["fpf"]}, rows, provenance(job))

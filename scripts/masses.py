"""Turn limits and maps into masses, completeness and occurrence."""

from dataclasses import fields
from itertools import chain

import pandas as pd

from ringpool.errors import InputError
from ringpool.inputs.targets import Star
from ringpool.jobs.entries import provenance
from ringpool.jobs.job import Job
from ringpool.population.grids import read_grid
from ringpool.population.streaming import as_parts, population_parts
from ringpool.population.tables import Population
from ringpool.tables.parquet import read_rows, write_tables
from ringpool.workflow.models import model_path

job = Job()
inputs = {name: paths[0] for name, paths in job.paths.items()}
grids, unread = {}, []
for label, model in job.settings.mass_models.items():
    try:
        grids[label] = read_grid(model_path(model))
    except InputError as error:
        unread.append(
            {"target": "", "model": label, "problem": "unreadable model", "message": str(error)}
        )

# A confirmed source is fitted once, so every method lists it with the same values.
confirmed = read_rows(
    inputs["candidates"], ["target", "epoch", "separation_mas", "delta_mag"], confirmed=True
)
population = Population(
    stars=pd.DataFrame(job.spec["stars"], columns=[field.name for field in fields(Star)]),
    detections=confirmed.drop_duplicates(),
    grids=grids,
    completeness=job.settings.completeness,
    occurrence=job.settings.occurrence,
    status=pd.read_parquet(inputs["status"]),
)
parts = population_parts(population, inputs, job.settings.completeness.noise_model)
if unread:
    # Without any model, all that the targets would add is that mass_models is empty.
    others = (part for part in parts if grids or part[0] != "missing")
    parts = chain(as_parts({"missing": pd.DataFrame(unread)}), others)
origin = provenance(job) | {"files": job.spec["files"]}
write_tables({path.stem: path for path in job.paths["out"]}, parts, origin)

"""The plan of each process that reads the Snakefile: a run, a dry run, or a job on a cluster."""

import json
import os
import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ringpool.errors import print_notes
from ringpool.files import atomic
from ringpool.inputs.survey import read_survey
from ringpool.workflow import paths, specs
from ringpool.workflow.launch import link_library
from ringpool.workflow.lending import borrowed
from ringpool.workflow.locks import announce_job, claim_folder
from ringpool.workflow.models import download_models
from ringpool.workflow.plan import Plan


def plan_run(overrides: Mapping[str, Any], *, conda: bool) -> Plan:
    """Take the folder, and keep the sheets and settings as they are now for this run's jobs."""
    survey, lock = borrowed() or (read_survey(Path.cwd(), overrides), None)
    kept = claim_folder(lock)
    crashed = json.loads(Path(paths.CRASHED).read_text()) if os.getenv(paths.SKIP_CRASHED) else {}
    with atomic(kept) as scratch:
        scratch.write_bytes(pickle.dumps((survey, crashed)))
    if not os.getenv(paths.CONTINUED):
        print_notes(*survey.notes)
        download_models(survey.settings)
    if conda:
        link_library()
    return Plan(survey, crashed, store=specs.write_spec)


def plan_dry_run(overrides: Mapping[str, Any]) -> Plan:
    return Plan(read_survey(Path.cwd(), overrides), {}, store=specs.preview_spec)


def plan_job() -> Plan:
    """A node reads the Snakefile again, perhaps days later. Edits since then must not reach it."""
    announce_job()
    (kept,) = Path(paths.RUNS).glob("[!.]*")
    survey, crashed = pickle.loads(kept.read_bytes())
    return Plan(survey, crashed, store=lambda name, _: specs.find_spec(name))

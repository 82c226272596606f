import os
import sys
from functools import partial

from snakemake.settings.types import DeploymentMethod

from ringpool.errors import InputError
from ringpool.workflow import launch, overhead, parts, paths, start, warm
from ringpool.workflow.resources import JobNeeds

ENVIRONMENT = str(paths.home() / "envs" / "ringpool.yaml")
in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
command = partial(launch.command, conda=in_conda)

try:
    if not workflow.is_main_process:
        plan = start.plan_job()
    elif workflow.output_settings.dryrun:
        plan = start.plan_dry_run(config)
    else:
        plan = start.plan_run(config, conda=in_conda)
except InputError as error:
    sys.exit("\n".join(f"ringpool: {line}" for line in str(error).splitlines()))
needs = JobNeeds(plan).of
part = parts.Part(plan, workflow.cores) if os.getenv(paths.IN_PARTS) else None


onstart:
    overhead.lighten_scheduler(workflow)
    if workflow.local_exec and not in_conda:
        warm.start()


wildcard_constraints:
    observation=part.pattern if part else r"[\w-]+",
    hemisphere=r"[\w.-]+",
    method="|".join(plan.settings.methods),
    study=r"\w+",

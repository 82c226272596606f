# A direct-imaging survey, from frames to limits. The working directory is the survey folder.

from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"
include: "rules/prepare.smk"
include: "rules/reduce.smk"
include: "rules/inject.smk"
include: "rules/combine.smk"
include: "rules/pool.smk"
include: "rules/masses.smk"
include: "rules/studies.smk"
include: "rules/report.smk"
include: "rules/parts.smk"


rule all:
    default_target: True
    input:
        paths.REPORT,

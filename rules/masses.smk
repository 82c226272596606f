rule masses:
    """Carry limits and maps through the mass models."""
    input:
        **paths.tables("status limits performance candidates"),
        spec=plan.survey_spec(
            "masses",
            "mass_models completeness occurrence",
            stars=plan.stars(),
            files=plan.models(),
        ),
    output:
        **paths.tables("masses completeness depth occurrence missing"),
    log:
        "results/logs/masses.log",
    conda:
        ENVIRONMENT
    resources:
        **needs("masses"),
    shell:
        command("masses", "status limits performance candidates")

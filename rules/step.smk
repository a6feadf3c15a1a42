rule step:
    """What all stored steps share. The rules in the other files are this one with their own paths."""
    input:
        wiring.inputs(),
    output:
        directory(wiring.output("step")),
    log:
        wiring.log("step"),
    priority: wiring.priority
    conda:
        "../envs/stillhouse.yaml"
    threads: wiring.threads
    resources:
        **wiring.resources(),
    params:
        job=wiring.job(),
    script:
        "../scripts/job.py"

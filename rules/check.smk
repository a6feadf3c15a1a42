# The workflow of `stillhouse check`, which runs this file in place of the Snakefile.

from stillhouse.check.jobs import check_graph
from stillhouse.workflow.run import load_run
from stillhouse.workflow.wiring import Lookup

this_run = load_run(workflow, config, check_graph)
WORK, LOGS = this_run.graph.folder / "work", this_run.graph.folder / "logs"


resource_scopes:
    runtime="local",


job = Lookup(this_run, "generate_text")


rule generate_text:
    """Generate the text that the check trains on."""
    input:
        config=job.config,
    output:
        directory(WORK / "generate_text/{name}"),
    log:
        LOGS / "generate_text/{name}.log",
    localrule: True
    conda:
        "../envs/stillhouse.yaml"
    params:
        settings=job.settings,
        job=job.job,
    message:
        "Generate text for the {wildcards.name}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "train")


rule train:
    """Try training or locking on some hardware. By this name, a profile treats it as training."""
    input:
        text=job.input("text"),
        config=job.config,
    output:
        directory(WORK / "train/{name}"),
    log:
        LOGS / "train/{name}.log",
    conda:
        "../envs/stillhouse.yaml"
    threads: job.threads
    resources:
        **job.devices,
        mem_mb=job.mem_mb,
        runtime=job.runtime,
    params:
        settings=job.settings,
        job=job.job,
    message:
        "Run {wildcards.name}"
    script:
        "../scripts/job.py"

# Synthetic text: back-translation, forward translation and distillation.

job = Lookup(this_run, "decode")


rule decode:
    """Translate one shard of a corpus, to back-translate or distil it."""
    input:
        corpus=job.input("corpus"),
        model=job.input("model"),
        config=job.config,
    output:
        directory(WORK / "decode/{shard}"),
    log:
        LOGS / "decode/{shard}.log",
    priority: job.priority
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
        "Translate {wildcards.shard}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "merge")


rule merge:
    """Pair a corpus's lines with their translations, which gives the synthetic corpus."""
    input:
        corpus=job.input("corpus"),
        shards=job.input("shards"),
        config=job.config,
    output:
        directory(WORK / "merge/{corpus}"),
    log:
        LOGS / "merge/{corpus}.log",
    priority: job.priority
    localrule: SMALL_TEXT
    conda:
        "../envs/stillhouse.yaml"
    resources:
        mem_mb=job.mem_mb,
        runtime=job.runtime,
    params:
        settings=job.settings,
        job=job.job,
    message:
        "Merge the shards of {wildcards.corpus}"
    script:
        "../scripts/job.py"

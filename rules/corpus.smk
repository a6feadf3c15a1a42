# From corpora to training text.

job = Lookup(this_run, "language_id")


rule language_id:
    """Train a fastText language-id model on the experiment's own corpora."""
    input:
        corpora=job.input("corpora"),
        config=job.config,
    output:
        directory(WORK / "language_id/{languages}"),
    log:
        LOGS / "language_id/{languages}.log",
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
        "Train language id for {wildcards.languages}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "clean")


rule clean:
    """Drop the lines of a corpus, or of one shard of it, that fail the cleaning checks."""
    input:
        corpus=job.input("corpus"),
        language_id=job.input("language_id"),
        encoder=job.input("encoder"),
        config=job.config,
    output:
        directory(WORK / "clean/{corpus}"),
    log:
        LOGS / "clean/{corpus}.log",
    priority: job.priority
    localrule: SMALL_TEXT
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
        "Clean {wildcards.corpus}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "hold_out")


rule hold_out:
    """Take a validation or test set from a clean corpus. It shares no sentence with the others."""
    input:
        corpora=job.input("corpora"),
        other_sets=job.input("other_sets"),
        config=job.config,
    output:
        directory(WORK / "hold_out/{set}"),
    log:
        LOGS / "hold_out/{set}.log",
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
        "Hold out {wildcards.set}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "deduplicate")


rule deduplicate:
    """Join clean corpora, without duplicates and without validation or test sentences."""
    input:
        corpora=job.input("corpora"),
        held_out=job.input("held_out"),
        config=job.config,
    output:
        directory(WORK / "deduplicate/{corpus}"),
    log:
        LOGS / "deduplicate/{corpus}.log",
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
        "Deduplicate {wildcards.corpus}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "augment")


rule augment:
    """Add capitals, typos, single words and spans to copy, as real input has them."""
    input:
        corpus=job.input("corpus"),
        subwords=job.input("subwords"),
        config=job.config,
    output:
        directory(WORK / "augment/{corpus}"),
    log:
        LOGS / "augment/{corpus}.log",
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
        "Augment {wildcards.corpus}"
    script:
        "../scripts/job.py"

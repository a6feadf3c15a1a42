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
        filter_sources=job.input("filter_sources"),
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
    """Take a validation or test set from a clean corpus, or go on with the one that is kept."""
    input:
        corpora=job.input("corpora"),
        raw=job.input("raw"),
        other_sets=job.input("other_sets"),
        earlier=job.input("earlier"),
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
        used=job.input("used"),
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


job = Lookup(this_run, "dropped_table")


rule dropped_table:
    """List the lines that each job dropped, with their reasons, up to a bound."""
    input:
        texts=job.input("texts"),
        config=job.config,
    output:
        RESULTS / "dropped.tsv",
    log:
        LOGS / "dropped_table/dropped.log",
    localrule: True
    conda:
        "../envs/stillhouse.yaml"
    params:
        settings=job.settings,
        job=job.job,
    message:
        "Write {output[0]}"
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

# Subword models, and what is counted on encoded text.

job = Lookup(this_run, "subwords")


rule subwords:
    """Learn one SentencePiece model and its fairseq dictionary for all the languages, or take a given one."""
    input:
        corpora=job.input("corpora"),
        model=job.input("model"),
        config=job.config,
    output:
        directory(WORK / "subwords/{languages}"),
    log:
        LOGS / "subwords/{languages}.log",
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
        "Learn subwords for {wildcards.languages}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "binarise")


rule binarise:
    """Encode a corpus as subword ids, in fairseq's indexed format."""
    input:
        corpus=job.input("corpus"),
        subwords=job.input("subwords"),
        config=job.config,
    output:
        directory(WORK / "binarise/{corpus}"),
    log:
        LOGS / "binarise/{corpus}.log",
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
        "Binarise {wildcards.corpus}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "shortlist")


rule shortlist:
    """Align the subwords of the training data, and list the likely targets of each."""
    input:
        data=job.input("data"),
        subwords=job.input("subwords"),
        config=job.config,
    output:
        directory(WORK / "shortlist/{model}"),
    log:
        LOGS / "shortlist/{model}.log",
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
        "Make the shortlist of {wildcards.model}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "fertilities")


rule fertilities:
    """Count the target subwords that are aligned with each source subword."""
    input:
        data=job.input("data"),
        config=job.config,
    output:
        directory(WORK / "fertilities/{corpus}"),
    log:
        LOGS / "fertilities/{corpus}.log",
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
        "Count the fertilities of {wildcards.corpus}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "embeddings")


rule embeddings:
    """Learn static fastText embeddings for a model to start from."""
    input:
        data=job.input("data"),
        subwords=job.input("subwords"),
        config=job.config,
    output:
        directory(WORK / "embeddings/{model}"),
    log:
        LOGS / "embeddings/{model}.log",
    priority: job.priority
    conda:
        "../envs/stillhouse.yaml"
    resources:
        mem_mb=job.mem_mb,
        runtime=job.runtime,
    params:
        settings=job.settings,
        job=job.job,
    message:
        "Learn static embeddings for {wildcards.model}"
    script:
        "../scripts/job.py"

# Train models, or bring them from elsewhere, and make their folders.

job = Lookup(this_run, "train")


rule train:
    """Train one model with fairseq. An attempt that is cut short resumes from its checkpoint."""
    input:
        data=job.input("data"),
        valid_text=job.input("valid_text"),
        valid_ids=job.input("valid_ids"),
        subwords=job.input("subwords"),
        init=job.input("init"),
        teacher=job.input("teacher"),
        language_model=job.input("language_model"),
        features=job.input("features"),
        hub_encoder=job.input("hub_encoder"),
        vectors=job.input("vectors"),
        fertilities=job.input("fertilities"),
        config=job.config,
    output:
        directory(WORK / "train/{model}"),
    log:
        LOGS / "train/{model}.log",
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
        "Train {wildcards.model}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "finetune")


rule finetune:
    """Fine-tune a Hugging Face translation model on parallel text."""
    input:
        model=job.input("model"),
        corpus=job.input("corpus"),
        config=job.config,
    output:
        directory(WORK / "finetune/{model}"),
    log:
        LOGS / "finetune/{model}.log",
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
        "Fine-tune {wildcards.model}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "trim_encoder")


rule trim_encoder:
    """Keep the layers of a Hugging Face encoder that a model reads its features from."""
    input:
        model=job.input("model"),
        config=job.config,
    output:
        directory(WORK / "trim_encoder/{encoder}"),
    log:
        LOGS / "trim_encoder/{encoder}.log",
    priority: job.priority
    localrule: SMALL_MODELS
    conda:
        "../envs/stillhouse.yaml"
    resources:
        mem_mb=job.mem_mb,
        runtime=job.runtime,
    params:
        settings=job.settings,
        job=job.job,
    message:
        "Trim the encoder {wildcards.encoder}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "package")


rule package:
    """Make a model folder from checkpoints: convert, quantise, and add what decoding needs."""
    input:
        members=job.input("members"),
        shortlist=job.input("shortlist"),
        augmented=job.input("augmented"),
        origin=job.input("origin"),
        language_model=job.input("language_model"),
        valid=job.input("valid"),
        config=job.config,
    output:
        directory(WORK / "package/{model}"),
    log:
        LOGS / "package/{model}.log",
    priority: job.priority
    localrule: SMALL_MODELS
    conda:
        "../envs/stillhouse.yaml"
    resources:
        mem_mb=job.mem_mb,
        runtime=job.runtime,
    params:
        settings=job.settings,
        job=job.job,
    message:
        "Package {wildcards.model}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "import_model")


rule import_model:
    """Make a model folder from a Stillhouse folder, a fairseq checkpoint or a Hugging Face model."""
    input:
        model=job.input("model"),
        checkpoint=job.input("checkpoint"),
        subwords=job.input("subwords"),
        dictionaries=job.input("dictionaries"),
        config=job.config,
    output:
        directory(WORK / "import_model/{model}"),
    log:
        LOGS / "import_model/{model}.log",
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
        "Import {wildcards.model}"
    script:
        "../scripts/job.py"

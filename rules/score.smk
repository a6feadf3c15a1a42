# Test the models: their translations, their scores and their speed.

job = Lookup(this_run, "translate")


rule translate:
    """Translate a test set with a model as it is shipped."""
    input:
        model=job.input("model"),
        test=job.input("test"),
        config=job.config,
    output:
        directory(WORK / "translate/{row}"),
    log:
        LOGS / "translate/{row}.log",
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
        "Translate the test set of {wildcards.row}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "import_translation")


rule import_translation:
    """Take another system's translation of a test set from a file."""
    input:
        file=job.input("file"),
        test=job.input("test"),
        config=job.config,
    output:
        directory(WORK / "import_translation/{row}"),
    log:
        LOGS / "import_translation/{row}.log",
    localrule: SMALL_TESTS
    conda:
        "../envs/stillhouse.yaml"
    resources:
        mem_mb=job.mem_mb,
        runtime=job.runtime,
    params:
        settings=job.settings,
        job=job.job,
    message:
        "Import the translation {wildcards.row}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "score")


rule score:
    """Score a translation by BLEU, chrF and TER, with bootstrap samples."""
    input:
        test=job.input("test"),
        translated=job.input("translated"),
        references=job.input("references"),
        language_id=job.input("language_id"),
        config=job.config,
    output:
        directory(WORK / "score/{row}"),
    log:
        LOGS / "score/{row}.log",
    localrule: SMALL_TESTS
    conda:
        "../envs/stillhouse.yaml"
    resources:
        mem_mb=job.mem_mb,
        runtime=job.runtime,
    params:
        settings=job.settings,
        job=job.job,
    message:
        "Score {wildcards.row}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "comet")


rule comet:
    """Score a translation with a COMET model."""
    input:
        test=job.input("test"),
        translated=job.input("translated"),
        folder=job.input("folder"),
        config=job.config,
    output:
        directory(WORK / "comet/{row}"),
    log:
        LOGS / "comet/{row}.log",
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
        "Run COMET on {wildcards.row}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "perplexity")


rule perplexity:
    """Measure a language model's perplexity on a test set."""
    input:
        model=job.input("model"),
        test=job.input("test"),
        config=job.config,
    output:
        directory(WORK / "perplexity/{row}"),
    log:
        LOGS / "perplexity/{row}.log",
    conda:
        "../envs/stillhouse.yaml"
    resources:
        mem_mb=job.mem_mb,
        runtime=job.runtime,
    params:
        settings=job.settings,
        job=job.job,
    message:
        "Measure the perplexity of {wildcards.row}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "robustness")


rule robustness:
    """Score a model on the test set in capitals, with typos, and with spans to copy."""
    input:
        model=job.input("model"),
        test=job.input("test"),
        config=job.config,
    output:
        directory(WORK / "robustness/{model}"),
    log:
        LOGS / "robustness/{model}.log",
    conda:
        "../envs/stillhouse.yaml"
    resources:
        mem_mb=job.mem_mb,
        runtime=job.runtime,
    params:
        settings=job.settings,
        job=job.job,
    message:
        "Test the robustness of {wildcards.model}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "measure")


rule measure:
    """Measure the speed, latency and memory of a pair's models, with no other job beside it."""
    input:
        models=job.input("models"),
        valid=job.input("valid"),
        config=job.config,
    output:
        directory(WORK / "measure/{pair}"),
    log:
        LOGS / "measure/{pair}.log",
    conda:
        "../envs/stillhouse.yaml"
    threads: job.threads
    resources:
        **job.devices,
        mem_mb=job.mem_mb,
        runtime=job.runtime,
        slurm_extra=job.slurm_extra,
    params:
        settings=job.settings,
        job=job.job,
    message:
        "Time the models of {wildcards.pair}"
    script:
        "../scripts/job.py"

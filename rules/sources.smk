# Get text: download it, crawl it, and read it into corpora.

job = Lookup(this_run, "fetch")


rule fetch:
    """Download a pinned URL or wheel, a named corpus, or a model from the Hugging Face hub."""
    input:
        config=job.config,
    output:
        directory(WORK / "fetch/{file}"),
    log:
        LOGS / "fetch/{file}.log",
    priority: job.priority
    localrule: True
    conda:
        "../envs/stillhouse.yaml"
    params:
        settings=job.settings,
        job=job.job,
    message:
        "Download {wildcards.file}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "convert_encoder")


rule convert_encoder:
    """Convert the sentence encoder, from the hub or a folder, for CTranslate2."""
    input:
        folder=job.input("folder"),
        config=job.config,
    output:
        directory(WORK / "convert_encoder/{encoder}"),
    log:
        LOGS / "convert_encoder/{encoder}.log",
    priority: job.priority
    localrule: True
    conda:
        "../envs/stillhouse.yaml"
    params:
        settings=job.settings,
        job=job.job,
    message:
        "Convert the sentence encoder {wildcards.encoder}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "crawl")


rule crawl:
    """Crawl a web site into a WARC file."""
    input:
        config=job.config,
    output:
        directory(WORK / "crawl/{site}"),
    log:
        LOGS / "crawl/{site}.log",
    priority: job.priority
    localrule: True
    conda:
        "../envs/stillhouse.yaml"
    params:
        settings=job.settings,
        job=job.job,
    message:
        "Crawl {wildcards.site}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "extract")


rule extract:
    """Extract the text of crawled or saved pages, and identify their languages."""
    input:
        pages=job.input("pages"),
        language_id=job.input("language_id"),
        config=job.config,
    output:
        directory(WORK / "extract/{site}"),
    log:
        LOGS / "extract/{site}.log",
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
        "Extract the text of {wildcards.site}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "align")


rule align:
    """Match the pages that translate each other, and align their sentences."""
    input:
        pages=job.input("pages"),
        encoder=job.input("encoder"),
        config=job.config,
    output:
        directory(WORK / "align/{site}"),
    log:
        LOGS / "align/{site}.log",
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
        "Find the pairs in {wildcards.site}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "mine")


rule mine:
    """Search two monolingual corpora for sentences that translate each other."""
    input:
        corpora=job.input("corpora"),
        encoder=job.input("encoder"),
        config=job.config,
    output:
        directory(WORK / "mine/{corpus}"),
    log:
        LOGS / "mine/{corpus}.log",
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
        "Mine {wildcards.corpus}"
    script:
        "../scripts/job.py"


job = Lookup(this_run, "read")


rule read:
    """Read files, wheels' catalogues or a crawl into a corpus with a column for each language."""
    input:
        files=job.input("files"),
        wheels=job.input("wheels"),
        corpus=job.input("corpus"),
        config=job.config,
    output:
        directory(WORK / "read/{corpus}"),
    log:
        LOGS / "read/{corpus}.log",
    wildcard_constraints:
        # The first release ended its names in a hash, and its held-out sets are inputs.
        corpus=r"(?!.*\.[0-9a-f]{10}$)[^/]+",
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
        "Read {wildcards.corpus}"
    script:
        "../scripts/job.py"

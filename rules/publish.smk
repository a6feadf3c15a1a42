# The models, translations and held-out sets that users take away.

job = Lookup(this_run, "publish_model")


rule publish_model:
    """Copy a model folder out of the store, and write its model card."""
    input:
        model=job.input("model"),
        files=job.input("files"),
        cleaned=job.input("cleaned"),
        config=job.config,
    output:
        update(directory(RESULTS / "{pair}/models/{system}")),
    log:
        LOGS / "publish_model/{pair}.{system}.log",
    wildcard_constraints:
        system=job.names(),  # any other folder there is an earlier one, and may be an input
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


job = Lookup(this_run, "publish_translation")


rule publish_translation:
    """Copy a system's translation of a test set out of the store."""
    input:
        translated=job.input("translated"),
        config=job.config,
    output:
        RESULTS / "{pair}/translations/{system}/{test}.txt",
    log:
        LOGS / "publish_translation/{pair}.{system}.{test}.log",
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


job = Lookup(this_run, "publish_held_out")


rule publish_held_out:
    """Write a set that was held out of a corpus, and give notice if it has changed."""
    input:
        corpus=job.input("corpus"),
        config=job.config,
    output:
        update(RESULTS / "held-out/{set}.tsv"),
    log:
        LOGS / "publish_held_out/{set}.log",
    wildcard_constraints:
        set=job.names(),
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

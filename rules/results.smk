wildcard_constraints:
    step="[^/]+",
    pair="[^/]+",
    system="[^/]+",
    test="[^/]+",


rule publish_model:
    """A self-contained model folder with its card."""
    input:
        wiring.inputs("publish_model"),
    output:
        directory(wiring.folder / "{pair}/models/{system}"),
    log:
        wiring.log("publish_model", "{pair}.{system}"),
    localrule: True
    conda:
        "../envs/stillhouse.yaml"
    params:
        job=wiring.job("publish_model"),
    message:
        "Write {output[0]}"
    script:
        "../scripts/job.py"


rule publish_output:
    """A system's translation of a test set, line for line."""
    input:
        wiring.inputs("publish_output"),
    output:
        wiring.folder / "{pair}/translations/{system}/{test}.txt",
    log:
        wiring.log("publish_output", "{pair}.{system}.{test}"),
    localrule: True
    conda:
        "../envs/stillhouse.yaml"
    params:
        job=wiring.job("publish_output"),
    message:
        "Write {output[0]}"
    script:
        "../scripts/job.py"


rule score_table:
    """A row for each pair, test set and system."""
    input:
        wiring.inputs("score_table"),
    output:
        wiring.folder / "scores.tsv",
        wiring.folder / "scores.md",
    log:
        wiring.log("score_table", "scores"),
    localrule: True
    conda:
        "../envs/stillhouse.yaml"
    params:
        job=wiring.job("score_table"),
    message:
        "Write {output[0]}"
    script:
        "../scripts/job.py"


rule count_table:
    """The lines that each step kept and dropped, by reason."""
    input:
        wiring.inputs("count_table"),
    output:
        wiring.folder / "lines.tsv",
    log:
        wiring.log("count_table", "lines"),
    localrule: True
    conda:
        "../envs/stillhouse.yaml"
    params:
        job=wiring.job("count_table"),
    message:
        "Write {output[0]}"
    script:
        "../scripts/job.py"

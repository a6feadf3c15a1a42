wildcard_constraints:
    step="[^/]+",
    pair="[^/]+",
    system="[^/]+",
    test="[^/]+",
    table="(?!lines)[a-z]+",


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


rule table:
    """Scores, speed, robustness or compute, for programs, for people and for a paper."""
    input:
        wiring.inputs("table"),
    output:
        report(wiring.folder / "{table}.tsv", category="Tables"),
        wiring.folder / "{table}.md",
        wiring.folder / "{table}.tex",
    log:
        wiring.log("table", "{table}"),
    localrule: True
    conda:
        "../envs/stillhouse.yaml"
    params:
        job=wiring.job("table"),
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


rule html_report:
    """One page that leads with the student to ship, and its plots as SVG and PDF."""
    input:
        wiring.inputs("html_report"),
    output:
        report(wiring.folder / "report.html", category="Report"),
        report(directory(wiring.folder / "plots"), patterns=["{name}.svg"], category="Plots"),
    log:
        wiring.log("html_report", "report"),
    localrule: True
    conda:
        "../envs/stillhouse.yaml"
    params:
        job=wiring.job("html_report"),
    message:
        "Write {output[0]}"
    script:
        "../scripts/job.py"

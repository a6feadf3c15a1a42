# The tables, each as TSV, Markdown and LaTeX, and the report.

job = Lookup(this_run, "scores_table")


rule scores_table:
    """Tabulate every score, with confidence intervals and p-values."""
    input:
        scores=job.input("scores"),
        validation=job.input("validation"),
        config=job.config,
    output:
        report(
            RESULTS / "scores.tsv",
            caption="../resources/report/captions/scores.rst",
            category="Tables",
        ),
        RESULTS / "scores.md",
        RESULTS / "scores.tex",
    log:
        LOGS / "scores_table/scores.log",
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


job = Lookup(this_run, "summary_table")


rule summary_table:
    """Tabulate each system's BLEU across the pairs and test sets."""
    input:
        scores=job.input("scores"),
        config=job.config,
    output:
        report(
            RESULTS / "summary.tsv",
            caption="../resources/report/captions/summary.rst",
            category="Tables",
        ),
        RESULTS / "summary.md",
        RESULTS / "summary.tex",
    log:
        LOGS / "summary_table/summary.log",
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


job = Lookup(this_run, "lengths_table")


rule lengths_table:
    """Tabulate BLEU by the length of the source."""
    input:
        scores=job.input("scores"),
        config=job.config,
    output:
        report(
            RESULTS / "lengths.tsv",
            caption="../resources/report/captions/lengths.rst",
            category="Tables",
        ),
        RESULTS / "lengths.md",
        RESULTS / "lengths.tex",
    log:
        LOGS / "lengths_table/lengths.log",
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


job = Lookup(this_run, "efficiency_table")


rule efficiency_table:
    """Tabulate speed, latency, memory and size, and pick the student to ship."""
    input:
        measures=job.input("measures"),
        scores=job.input("scores"),
        config=job.config,
    output:
        report(
            RESULTS / "efficiency.tsv",
            caption="../resources/report/captions/efficiency.rst",
            category="Tables",
        ),
        RESULTS / "efficiency.md",
        RESULTS / "efficiency.tex",
    log:
        LOGS / "efficiency_table/efficiency.log",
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


job = Lookup(this_run, "robustness_table")


rule robustness_table:
    """Tabulate chrF on each kind of real input."""
    input:
        results=job.input("results"),
        config=job.config,
    output:
        report(
            RESULTS / "robustness.tsv",
            caption="../resources/report/captions/robustness.rst",
            category="Tables",
        ),
        RESULTS / "robustness.md",
        RESULTS / "robustness.tex",
    log:
        LOGS / "robustness_table/robustness.log",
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


job = Lookup(this_run, "compute_table")


rule compute_table:
    """Tabulate the updates and time of every model that was trained."""
    input:
        models=job.input("models"),
        config=job.config,
    output:
        report(
            RESULTS / "compute.tsv",
            caption="../resources/report/captions/compute.rst",
            category="Tables",
        ),
        RESULTS / "compute.md",
        RESULTS / "compute.tex",
    log:
        LOGS / "compute_table/compute.log",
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


job = Lookup(this_run, "lines_table")


rule lines_table:
    """Tabulate the lines that each job kept and dropped, by reason."""
    input:
        texts=job.input("texts"),
        config=job.config,
    output:
        report(
            RESULTS / "lines.tsv",
            caption="../resources/report/captions/lines.rst",
            category="Data",
        ),
    log:
        LOGS / "lines_table/lines.log",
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


job = Lookup(this_run, "html_report")


rule html_report:
    """Write one page that leads with the student to ship, and its plots as SVG and PDF."""
    input:
        tables=job.input("tables"),
        tests=job.input("tests"),
        translated=job.input("translated"),
        models=job.input("models"),
        config=job.config,
    output:
        report(
            RESULTS / "report.html",
            caption="../resources/report/captions/report.rst",
            category="Report",
        ),
        report(
            directory(RESULTS / "plots"),
            patterns=["{name}.svg"],
            caption="../resources/report/captions/plots.rst",
            category="Plots",
        ),
    log:
        LOGS / "html_report/report.log",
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

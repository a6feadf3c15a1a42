# Stillhouse: from raw text to small, fast translation models. See docs/architecture.md.

from stillhouse.workflow.wiring import Wiring

wiring = Wiring(workflow)


# A profile's `runtime` limits each job, not the sum of those that are running.
resource_scopes:
    runtime="local",


rule all:
    """The models, their translations and the tables."""
    input:
        wiring.targets(),
    message:
        "The results are in place"


rule downloads:
    """Only what needs the internet, for a run here or on a cluster."""
    input:
        wiring.downloads(),
    log:
        wiring.log("downloads", "libraries"),
    localrule: True
    message:
        "Get the libraries and models that jobs need"
    run:
        wiring.install(cluster=True)


include: "rules/step.smk"
include: "rules/corpus.smk"
include: "rules/subwords.smk"
include: "rules/train.smk"
include: "rules/decode.smk"
include: "rules/score.smk"
include: "rules/results.smk"


onstart:
    wiring.prepare()


onsuccess:
    wiring.show_scores()


onerror:
    wiring.show_failures()

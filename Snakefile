# Stillhouse: from raw text to small, fast translation models. See docs/architecture.md.

from stillhouse.workflow.wiring import Wiring

wiring = Wiring(workflow)


rule all:
    """The models, their translations and the tables."""
    input:
        wiring.targets(),
    message:
        "The results are in place"


rule downloads:
    """Only what needs the internet."""
    input:
        wiring.downloads(),
    message:
        "The downloads are in place"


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

# Stillhouse: from raw text to small, fast translation models. See docs/workflow.md.
#
# The config says which jobs there are. Before each rule, `job = Lookup(...)` gives the input
# functions that find a job by the rule's wildcards. Every rule has `config` among its inputs,
# which makes it run when its settings or the content of its other inputs have changed.

from stillhouse.workflow.run import load_run
from stillhouse.workflow.selection import DOWNLOAD_RULES
from stillhouse.workflow.wiring import Lookup, outputs_of

this_run = load_run(workflow, config)
RESULTS = this_run.graph.folder
WORK, LOGS = RESULTS / "work", RESULTS / "logs"

# On a cluster, work that takes less time than the queue would runs on the login node.
SMALL_TEXT = this_run.requests.text_is_small
SMALL_MODELS = this_run.requests.models_are_small
SMALL_TESTS = this_run.requests.tests_are_small


report: "resources/report/captions/workflow.rst"


wildcard_constraints:
    **dict.fromkeys(
        "corpus encoder file languages model pair row set shard site system test".split(), "[^/]+"
    ),


# A profile's `runtime` limits each job, not the sum of those that are running.
resource_scopes:
    runtime="local",


rule all:
    """Make the models, their translations, the tables and the report."""
    input:
        outputs_of(this_run),
    message:
        "The results are in place"


rule downloads:
    """Get all that needs the internet, for a run here or on a cluster."""
    input:
        outputs_of(this_run, *DOWNLOAD_RULES),
    log:
        LOGS / "downloads/libraries.log",
    localrule: True
    message:
        "Get the libraries and models that jobs need"
    run:
        this_run.install(cluster=True)


include: "rules/sources.smk"
include: "rules/corpus.smk"
include: "rules/subwords.smk"
include: "rules/train.smk"
include: "rules/decode.smk"
include: "rules/score.smk"
include: "rules/publish.smk"
include: "rules/tables.smk"


onsuccess:
    this_run.finish()


onerror:
    this_run.show_failures()

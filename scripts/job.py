"""Every rule's script: hand the rule's job to the package."""

from stillhouse.workflow.script import run_rule

run_rule(snakemake)

"""Ask Slurm how many nodes a job can have, so that the check never queues for ever."""

import subprocess
from collections.abc import Mapping

from stillhouse.cluster.resources import resources_for
from stillhouse.errors import UserError
from stillhouse.plan.costs import Cost
from stillhouse.runtime.hardware import Compute

_OPTIONS = {
    "slurm_partition": "--partition",
    "slurm_account": "--account",
    "slurm_qos": "--qos",
    "gres": "--gres",
    "runtime": "--time",
}


def nodes_refused(compute: Compute, site: Mapping[str, str]) -> str | None:
    """Slurm's reason, if it would run this job on one node and not on as many as it has.

    Where it refuses one node too, the job's own submission gives the better reason.
    """
    asked = {**site, **resources_for(Cost(0, 0, 0), compute, 1, "slurm", site)}
    options = [f"{option}={asked[name]}" for name, option in _OPTIONS.items() if asked.get(name)]

    def refusal(nodes: int) -> str | None:
        command = ["sbatch", "--test-only", f"--nodes={nodes}", *options, "--wrap=true"]
        try:
            answer = subprocess.run(command, capture_output=True, text=True, check=False)
        except FileNotFoundError:
            raise UserError(
                "the profile submits to Slurm, and sbatch is not installed here; "
                "run the check on a login node"
            ) from None
        return answer.stderr.strip().rpartition(": ")[2] if answer.returncode else None

    reason = refusal(compute.nodes)
    return reason if reason and not refusal(1) else None

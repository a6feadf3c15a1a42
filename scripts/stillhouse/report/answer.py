"""The answer that the report leads with: which student to ship, and how sure that is."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from stillhouse.score.bootstrap import LEVEL

Row = dict[str, Any]
Needs = Mapping[str, Mapping[str, str]]


def find_answer(efficiency: pd.DataFrame, scores: pd.DataFrame) -> Row:
    """Find the student to ship and the system that it is weighed against, or else the best.

    `ties` are the students that the validation set cannot tell from it.
    """
    if not len(efficiency):
        return {"best": scores.nlargest(1, "bleu").iloc[0] if len(scores) else None}
    rows = efficiency.set_index("system", drop=False)
    candidates = rows[rows.picked] if rows.picked.any() else rows[rows.candidate]
    student = candidates.nlargest(1, "valid_bleu").iloc[0]
    ties = rows[rows.pick_p >= LEVEL].to_dict("records")
    return {"student": student, "against": rows.loc[student["against"]], "ties": ties}


def distillation_gain(
    efficiency: pd.DataFrame, needs: Needs, p_value: Callable[[str, str], float]
) -> Row | None:
    """Compare the best student that had a teacher with the best that had none, if there are both.

    They are chosen on the validation set, and `p_value` compares two systems on the test set.
    """

    def taught(row: Row) -> bool:
        made_with = needs[row["system"]]
        return row["against"] in made_with or bool({"distill", "teacher"} & {*made_with.values()})

    students = efficiency[efficiency.candidate & efficiency.system.isin(needs)]
    students = students[students.system != students.against].dropna(subset="bleu")
    rows: list[Any] = students.sort_values("valid_bleu", ascending=False).to_dict("records")
    student = next((row for row in rows if taught(row)), None)
    control = next((row for row in rows if not taught(row)), None)
    if not (student and control):
        return None
    p = p_value(student["system"], control["system"])
    names = {"student": student["system"], "control": control["system"]}
    return names | {"gain": student["bleu"] - control["bleu"], "p": p, "real": p < LEVEL}

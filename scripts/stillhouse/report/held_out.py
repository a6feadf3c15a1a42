"""Publish a set that was held out of a corpus, and give notice when it has changed."""

import shutil
import time
from pathlib import Path

from stillhouse.corpus.folder import langs_of, rows_of
from stillhouse.corpus.kept_sets import KEPT_SETS, keep_set
from stillhouse.runtime.progress import log
from stillhouse.text.lines import atomic, read_rows, write_rows


def publish_held_out(out: list[Path], corpus: Path, notice: str) -> None:
    """Write the set as TSV. If it replaces another, keep that one and write the file `notice`."""
    (file,), rows = out, list(rows_of(corpus))
    # If the store had the set, no job of this project has kept it.
    keep_set(corpus, KEPT_SETS / file.parents[1].name / file.stem)
    earlier = set(map(tuple, read_rows(file))) if file.exists() else None
    if earlier is not None and earlier != set(map(tuple, rows)):
        kept = file.with_name(f"{file.stem}.until-{time.strftime('%Y-%m-%d.%H%M%S')}.tsv")
        shutil.copyfile(file, kept)
        text = (
            f"the held-out set {file.stem} has changed: {sum(tuple(r) in earlier for r in rows):,} "
            f"of its {len(rows):,} pairs are as before, so its scores do not compare with earlier "
            f"ones. To go on with the earlier set, name it as "
            f"`{{path: {kept}, langs: [{', '.join(langs_of(corpus))}]}}`."
        )
        log.warning(text)
        Path(notice).parent.mkdir(parents=True, exist_ok=True)
        Path(notice).write_text(text)
    with atomic(file) as partial:
        write_rows(partial, rows)

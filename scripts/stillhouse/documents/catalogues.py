"""Hold what PO and XLIFF files share: they name their languages, and have messages to fill in."""

import re
from collections.abc import Sequence

from stillhouse.errors import UserError
from stillhouse.runtime.progress import log
from stillhouse.text.languages import closest

# An ICU message holds several sentences in a syntax of its own, which a model would break.
ICU_CHOICE = re.compile(r"\{\s*\w+\s*,\s*(?:plural|select|selectordinal)\s*,")


def check_language(name: str, direction: str, declared: str | None, lang: str) -> None:
    """Refuse a file that translates `direction` ("from" or "into") another language."""
    if declared and not closest(lang, (declared,)):
        raise UserError(
            f"{name} is for translations {direction} {declared}, "
            f"and the model translates {direction} {lang}"
        )


def warn_of_unnamed_language(name: str, lang: str) -> None:
    """Say that a file's earlier translations are assumed to be in the target language."""
    log.warning(f"{name} does not name the language of its translations; taking it to be {lang}")


def report(name: str, translated: int, left: Sequence[int]) -> None:
    """Say how many messages are new, and on which lines some were left empty."""
    log.info(f"{name}: {translated:,} new translations, marked for review")
    if left:
        lines = ", ".join(map(str, left[:5])) + ", ..." * bool(left[5:])
        log.warning(f"{name}: {len(left):,} messages are left for a person (line {lines})")

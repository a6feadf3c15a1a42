"""Split text into sentences, in any script."""

import re
from collections.abc import Sequence

from stillhouse.text.languages import UNSPACED, base_language

# Thai and Lao end a sentence with a space alone, and put one around names and numbers too.
_END_WITH_SPACE = {"th", "lo"}
_JOINED_WITHOUT_SPACE = UNSPACED - _END_WITH_SPACE
_SPACE_ENDED = re.compile(r"(?:.{40,}?[\u0e01-\u0eff](?= [\u0e01-\u0eff].{15})|.+)")


def sentences(line: str, lang: str) -> list[str]:
    import sentencex  # most input to `translate` never needs it

    language = base_language(lang)
    parts = sentencex.segment(language, line)
    if language in _END_WITH_SPACE:
        parts = [part for sentence in parts for part in _SPACE_ENDED.findall(sentence)]
    return [text for part in parts if (text := part.strip())]


def count_words(line: str, lang: str) -> int:
    """Words, or characters where the language has no spaces."""
    words = line.split()
    return sum(map(len, words)) if base_language(lang) in UNSPACED else len(words)


def joined(parts: Sequence[str], lang: str) -> str:
    return ("" if base_language(lang) in _JOINED_WITHOUT_SPACE else " ").join(parts)

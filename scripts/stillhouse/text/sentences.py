"""Split text into sentences, in any script.

A false cut ruins a translation, and a missed one only makes it longer, so doubt means no cut.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

from stillhouse.text.abbreviations import dot_ends_sentence, is_listed
from stillhouse.text.languages import UNSPACED, base_language

# Thai and Lao can end a sentence with a space alone, and put one around clauses and names too.
_END_WITH_SPACE = {"th", "lo"}
_JOINED_WITHOUT_SPACE = UNSPACED - _END_WITH_SPACE - {"km", "my", "bo", "dz"}

# Marks that end nothing but a sentence, with or without a space after them.
_SCRIPT_STOPS = "。｡！？।॥৷։።፧။។៕᱾᱿᙮᠃᠉꓿꘎꛳꯫"
# Marks that need a space, as they also occur in addresses and abbreviations.
_SPACED_STOPS = ".!?؟۔‼⁇⁈⁉"
# Marks that mean something else in other languages, or that keyboards have in place of a stop.
_LANGUAGE_STOPS = {"el": ";\u037e", "hy": ":", "hyw": ":", "am": "፡:", "ti": "፡:", "dz": "།"}
# Where no mark tells a sentence from a clause, its last or the next one's first word may.
_WORD_ENDS = {
    "th": "(?:ครับ|ค่ะ|นะคะ|อีกด้วย) | (?=อย่างไรก็ตาม|อย่างไรก็ดี|นอกจากนี้|ทั้งนี้|วันนี้|พรุ่งนี้|เมื่อวาน)",
    "dz": "(?:ནུག|འདུག) (?!།|ཟེར)",
    "bo": "(?:ཡིན|རེད|ཡོད|མེད|སོང|བྱུང|[ངདནབམའརལསཏ]ོ)་?།(?: ?།)* |འདུག (?:། ?)?",
}
_CLOSERS = r"""(?:[)\]）」』】》”’\u200b\u200e\u200f]|\[\d{1,3}\]|(?:["'“‘«‹]|\s?[»›])(?!\w))*+"""
# What starts no sentence: punctuation, an entity, or a remark in brackets that has no stop.
_CONTINUATION = rf"[,;:)\]}}%=&，、；：）،{_SCRIPT_STOPS}]|\([^()]*[^.!?()]\)"

_LONGEST_QUOTATION = 200  # characters; a longer one is split like any text
_QUOTATION = "|".join(
    rf"{opening}[^{others}]{{1,{_LONGEST_QUOTATION}}}+{closing}"
    for opening, others, closing in [
        *(
            (rf"\{a}", rf"\{a}\{b}", rf"\{b}")
            for a, b in ("()", "[]", "（）", "「」", "『』", "“”")
        ),
        ("„", '„“”"', '[“”"]'),
        (r"(?<!\w)«", "«»", r"»(?!\w)"),
        (r'(?<![^\s(:])["”»](?=\S)', '"”»«', r'["”»«](?!\w)'),  # these can also close one
    ]
)
_CONTEXT = 40  # characters on each side of a mark that decide about it
_SHORTEST_UNMARKED = 20  # characters of a sentence that only its words end
_CLAUSE = r".{40,}?[\u0e01-\u0eff](?= [\u0e01-\u0eff].{15})|.+"


def sentences(line: str, lang: str) -> list[str]:
    """Return the sentences of a line. Only the spaces between them are lost."""
    cuts = [0, *sentence_starts(line, lang), len(line)]
    return [text for start, end in pairwise(cuts) if (text := line[start:end].strip())]


def sentences_or_clauses(line: str, lang: str) -> list[str]:
    """Split as `sentences` does, and Thai and Lao also at spaces that may end a sentence.

    This is for an aligner, which joins again what belongs together, and for overlong lines.
    """
    found = sentences(line, lang)
    if base_language(lang) not in _END_WITH_SPACE:
        return found
    return [text for each in found for part in re.findall(_CLAUSE, each) if (text := part.strip())]


def ends_with_stop(line: str) -> bool:
    """Tell whether the line ends with a sentence's final mark, but for quotes and brackets."""
    return line.rstrip(" \"'“”‘’«»)]）」』").endswith(tuple(_SCRIPT_STOPS + _SPACED_STOPS))


@cache
def possible_end(lang: str) -> re.Pattern[str]:
    """Return a quick test: a line in which this pattern is not found is one sentence."""
    language = base_language(lang)
    return _or_word_end(f"[{_stops(language)}].", language)


@cache
def _end_pattern(language: str) -> re.Pattern[str]:
    marks = rf"(?P<marks>[{_stops(language)}]++)(?P<closers>{_CLOSERS})(?P<space>\s*+)"
    return _or_word_end(marks, language)


def _stops(language: str) -> str:
    return _SCRIPT_STOPS + _SPACED_STOPS + _LANGUAGE_STOPS.get(language, "")


def _or_word_end(pattern: str, language: str) -> re.Pattern[str]:
    return re.compile(f"{pattern}|{_WORD_ENDS[language]}" if language in _WORD_ENDS else pattern)


def sentence_starts(line: str, lang: str) -> Iterator[int]:
    """Yield the index at which each sentence but the first starts."""
    start, language = 0, base_language(lang)
    for end in _end_pattern(language).finditer(line):
        before = line[max(start, end.start() - _CONTEXT) : end.start()]
        after = line[end.end() : end.end() + _CONTEXT]
        if _is_end(before, end, after, language) and not _is_quoted(line, end.end()):
            yield (start := end.end())


def _is_end(before: str, end: re.Match[str], after: str, language: str) -> bool:
    """Decide about one match of `_end_pattern`, from the text before and after it."""
    marks, first = end["marks"], next(filter(str.isalnum, after), "")
    if not marks:
        return min(len(before), len(after)) >= _SHORTEST_UNMARKED
    if not first or not any(map(str.isalpha, before)):
        return False
    # A no-break space ties a number to its heading, as in "Chapter 2. Packages".
    is_unspaced = not end["space"] or (end["space"] == "\xa0" and before[-1].isdigit())
    if is_unspaced and before[-1].isdigit() and after[0].isdigit():
        return False
    # The speaker often follows a quoted question, and in Japanese and Dzongkha any quotation.
    is_attributed = marks[-1] in "!?！？؟;།" or after.startswith(("と", "って"))
    if end["closers"].strip("\u200b\u200e\u200f") and is_attributed and after[0].isalnum():
        return False
    if marks[-1] in _SCRIPT_STOPS or (marks[-1] in "!?" and _is_wide(before[-1] + first)):
        return not re.match(_CONTINUATION, after)
    # Georgian letters count as lower case, but have no capitals to start a sentence with.
    is_lower = first.islower() and first.title() != first
    if is_unspaced or is_lower or ".." in marks or re.match(_CONTINUATION, after):
        return False
    if marks in (".", "۔"):
        has_other_stop = any(character in _SCRIPT_STOPS for character in end.string[-3:])
        return dot_ends_sentence(before, after, language, has_other_stop)
    if marks == "!" and (name := re.search(r"[A-Z]\w*$", before)):
        return not is_listed(f"{name[0]}!", language)
    return not (language in ("am", "ti") and marks in ("፡", ":"))  # it takes two to make a stop


def _is_wide(text: str) -> bool:
    return all(unicodedata.east_asian_width(character) == "W" for character in text)


def _is_quoted(line: str, index: int) -> bool:
    """Tell whether the index lies inside a short quotation or bracket."""
    start, stop = max(index - _LONGEST_QUOTATION, 0), index + _LONGEST_QUOTATION
    spans = re.compile(_QUOTATION).finditer(line, start, stop)
    return any(span.start() < index < span.end() for span in spans)


def count_words(line: str, lang: str) -> int:
    """Words, or characters where the language has no spaces."""
    words = line.split()
    return sum(map(len, words)) if base_language(lang) in UNSPACED else len(words)


def joined(parts: Sequence[str], lang: str) -> str:
    """Join sentences as the language does: with a space, or with nothing."""
    return ("" if base_language(lang) in _JOINED_WITHOUT_SPACE else " ").join(parts)

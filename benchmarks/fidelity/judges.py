"""Judge what a German translation kept of its source. Nothing here is shared with the guards."""

import re
import subprocess
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import polib

_PO_HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n'
_PO_LINES = 5  # of each entry
_FOUND, _AS_GOOD = 0.5, 0.9  # the least similarity to the reference's words; a share of the best
_MARKS = {"en": (",", "."), "de": (". \u00a0\u202f\u2009", ",")}  # of thousands, of decimals

Value = Decimal | str


def formats_accepted(messages: Sequence[tuple[str, str, str]]) -> list[bool]:
    """Say which messages `msgfmt --check-format` accepts. Each is a flag, source and translation.

    An empty translation, which msgfmt would skip, is refused.
    """
    entries = (
        f'\n#, {flag}\nmsgctxt "{number}"\n'
        f'msgid "{polib.escape(source)}"\nmsgstr "{polib.escape(translation)}"\n'
        for number, (flag, source, translation) in enumerate(messages)
    )
    with TemporaryDirectory() as folder:
        Path(folder, "all.po").write_text(_PO_HEADER + "".join(entries))
        command = ["msgfmt", "--check-format", "all.po"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if "syntax error" in done.stderr:
        raise SystemExit(done.stderr)
    lines = map(int, re.findall(r"^all\.po:(\d+):", done.stderr, re.MULTILINE))
    refused = {(line - _PO_HEADER.count("\n") - 1) // _PO_LINES for line in lines}
    return [bool(message[2]) and number not in refused for number, message in enumerate(messages)]


def urls(line: str) -> Counter[str]:
    """Count a line's web addresses, less the punctuation around them."""
    words = re.split(r"[\s<>\"„“”«»()]", line)
    found = (word.strip(".,;:!?'`‚‘’[]") for word in words)
    return Counter(word for word in found if word.partition("://")[2] or word.startswith("www."))


def parse(line: str) -> ElementTree.Element | None:
    """Parse a line as XML content. Return None if it is not well formed."""
    try:
        return ElementTree.fromstring(f"<line>{line}</line>")
    except ElementTree.ParseError:
        return None


def elements(line: str) -> list[tuple[str, str]]:
    """List each element's name with its attributes, and its text. A malformed line has none."""
    root = parse(line)
    found = [] if root is None else root.iterfind(".//*")
    return [(f"{each.tag} {sorted(each.items())}", "".join(each.itertext())) for each in found]


def same_tags(source: str, output: str) -> bool:
    """Say whether the output is well formed and has the elements of the source, and no others."""
    wanted, found = (sorted(tag for tag, _ in elements(line)) for line in (source, output))
    return parse(output) is not None and wanted == found


def without_tags(line: str) -> str:
    """Return a line's text. Of a malformed line, whatever is in angle brackets goes."""
    root = parse(line)
    text = re.sub(r"<[^<>]*>", "", line) if root is None else "".join(root.itertext())
    return " ".join(text.split())


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _trigrams(words: Sequence[str]) -> Counter[str]:
    text = f" {' '.join(words)} "
    return Counter(text[at : at + 3] for at in range(len(text) - 2))


def _similarity(words: Sequence[str], wanted: Counter[str]) -> float:
    """Compute the Dice coefficient of character trigrams."""
    found = _trigrams(words)
    return 2 * (found & wanted).total() / (found.total() + wanted.total())


def tags_placed(reference: str, output: str) -> list[tuple[str, bool | None]]:
    """Give the text of each of the reference's elements, and whether the output's is well placed.

    It is if its words match the reference's about as well as any run of the output's words does.
    One that is missing, empty or in a malformed line is not. If no run of words resembles the
    reference's, the model has translated them otherwise, and the verdict is None.
    """
    words, unused = _words(without_tags(output)), elements(output)
    verdicts: list[tuple[str, bool | None]] = []
    for tag, text in elements(reference):
        if not (size := len(_words(text))):
            continue
        wanted = _trigrams(_words(text))
        scores = {each: _similarity(_words(each[1]), wanted) for each in unused if each[0] == tag}
        chosen = max(scores, key=scores.__getitem__, default=None)
        if chosen is None or not _words(chosen[1]):
            verdicts.append((text, False))
            continue
        lengths = range(max(1, size - 2), size + 3)
        runs = (words[at : at + length] for at in range(len(words)) for length in lengths)
        best = max(scores[chosen], *(_similarity(run, wanted) for run in runs))
        placed = scores[chosen] >= _AS_GOOD * best if best >= _FOUND else None
        if placed:
            unused.remove(chosen)
        verdicts.append((text, placed))
    return verdicts


def numbers(line: str, lang: str) -> Counter[Value]:
    """Count the values that an English or German reader takes a line's digits for.

    A time is `H:MM`. What is no number in the language, such as `2.5` in German, stays as text.
    """
    thousands, point = _MARKS[lang]
    line = re.sub(r"\b(\d\d?)\.(\d\d)(?= Uhr)", r"\1:\2", line)
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}]\d{{3}})+(?!\d)"
    values: Counter[Value] = Counter()
    for sign, text in re.findall(rf"((?<![^\s(])[-−])?((?:{grouped}|\d+)(?:[.,:]\d+)*)", line):
        if match := re.fullmatch(rf"({grouped}|\d+)(?:[{point}](\d+))?", text):
            whole = "".join(filter(str.isdigit, match[1]))
            values[Decimal(f"{'-' * bool(sign)}{whole}.{match[2] or 0}")] += 1
        else:
            values[text.removeprefix("0")] += 1
    return values


def numbers_right(reference: str, output: str) -> list[bool]:
    """Give a verdict for each of the reference's numbers, and False for each one too many."""
    wanted, found = numbers(reference, "de"), numbers(output, "de")
    right = (wanted & found).total()
    return [True] * right + [False] * (max(wanted.total(), found.total()) - right)


def has_terms(output: str, terms: Iterable[str]) -> bool:
    """Say whether the output has every term. It may be inflected, or part of a compound."""
    return all(term.casefold() in output.casefold() for term in terms)


def has_word(line: str, word: str) -> bool:
    """Say whether the line has this very word or phrase, and not as part of a longer word."""
    return word in line and bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", line))


def without_terms(line: str, terms: Iterable[str]) -> str:
    """Remove the words that hold a term."""
    for term in terms:
        line = re.sub(rf"\w*{re.escape(term)}\w*", "", line, flags=re.IGNORECASE)
    return line

"""Score a model on a test set that is changed in each of the ways that real input is."""

import json
from collections.abc import Callable
from pathlib import Path
from random import Random
from statistics import fmean
from string import ascii_lowercase, digits

from stillhouse.augment import variation
from stillhouse.corpus.folder import column_of
from stillhouse.decode.translator import Translator
from stillhouse.runtime.hardware import Compute
from stillhouse.score.metrics import Scorer
from stillhouse.subwords.vocabulary import MODEL_FILE, Vocabulary
from stillhouse.text import capitals
from stillhouse.text.lines import Row

ROBUSTNESS_FILE = "robustness.json"
_LINES = 500


def _word(random: Random, letters: str = ascii_lowercase) -> str:
    return "".join(random.choices(letters, k=random.randint(3, 9)))


def _number(random: Random) -> str:
    whole = random.randrange(10 ** random.randint(1, 6))
    return random.choice([f"{whole}", f"{whole:,}", f"{whole / 100:.2f}"])


def _url(random: Random) -> str:
    path = _word(random, ascii_lowercase + digits + "-_")
    return f"{random.choice(['https://', 'www.'])}{_word(random)}.example/{path}?id={_word(random)}"


_SPANS: dict[str, Callable[[Random], str]] = {
    "numbers": _number,
    "URLs": _url,
    "emoji": lambda random: chr(random.randrange(0x1F400, 0x1F640)),
    "placeholders": lambda random: random.choice(["%s", "{{{}}}", "%({})s"]).format(_word(random)),
}


def score_robustness(out: Path, model: Path, test: Path, compute: Compute) -> None:
    """Write a model's chrF, ignoring case, for each kind of changed input.

    `intact` is the share of spans that come through once and unchanged. For single words it is the
    share of translations that are no longer than two words.
    """
    translator, random = Translator(model, threads=1, gpu=compute.gpu), Random(0)
    langs = (translator.info.source, translator.info.target)
    whole = list(zip(*(column_of(test, lang) for lang in langs), strict=True))
    lexicon, pairs = variation.Lexicon(whole, langs, Vocabulary(model / MODEL_FILE)), whole[:_LINES]
    rows: list[dict[str, object]] = []

    def score(kind: str, changed: list[Row]) -> list[str]:
        output = translator.translate([pair[0] for pair in changed])
        scorer = Scorer(langs[1], [[pair[1].casefold() for pair in changed]])
        rows.append({"input": kind, "chrf": scorer.score("chrf", list(map(str.casefold, output)))})
        return output

    score("unchanged", list(pairs))
    score("upper case", [(capitals.upper(source, langs[0]), target) for source, target in pairs])
    score(
        "title case", [(variation.title_case(source, langs[0]), target) for source, target in pairs]
    )
    score("typos", [(variation.mistyped(source, random), target) for source, target in pairs])
    score("no full stop", [list(map(variation.without_full_stop, pair)) for pair in pairs])
    if lexicon.entries:
        output = score("single words", list(lexicon.entries.items()))
        rows[-1]["intact"] = 100 * fmean(
            0 < len(set(w)) == len(w) <= 2 for w in map(str.split, output)
        )
    for kind, make in _SPANS.items():
        texts = [make(random) for _ in pairs]
        changed = [lexicon.inserted(p, text, random) for p, text in zip(pairs, texts, strict=True)]
        found = zip(score(kind, changed), changed, texts, strict=True)
        rows[-1]["intact"] = 100 * fmean(o.count(t) == p[0].count(t) for o, p, t in found)
    (out / ROBUSTNESS_FILE).write_text(json.dumps(rows))

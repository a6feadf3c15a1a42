"""Tell a full stop from the dot of an abbreviation, an initial or an ordinal number.

Few languages have a list of abbreviations, so the shape of the word counts first.
"""

import re
import unicodedata

# The languages that write an ordinal number with a dot.
_DOTTED_ORDINALS = (
    "bar bs cnr crh cs csb da de dsb et eu fi fo gsw hr hsb hu is kl kmr ku lb ltg lv nb nds nn no "
    "pl se sh sk sl sq sr szl tk tr"
)
_ORDINAL = r"(?:\d{1,3}\.?[-–/])?\d{1,3}|[IVX]{1,5}"
# Titles that have the shape of a word. Text in any language borrows them along with the name.
_TITLES = (
    "Adm Avv Capt Col Doç Dott Dra Gen Gov Hon Ifj Ing Lic Maj Mej Mev Mlle Mme Mnu Mons Pres Prof "
    "Rep Rev Sen Sig Sra Srta Ste Акад Ген Доц Проф"
)
# Verbs that end most sentences of Hindi, Persian and their neighbours, and look like initials.
_SHORT_VERBS = "है था थी थे हो गए गई बा छ છે شد ده دي دی وه وو وي شو شي ہے ٿي ٿو ٿا هو"
_UNITS = "km cm mm kg mg ml км см мм кг"  # metric symbols take no dot of their own
_VOWELS = set("aeiouyæøœəǝɛɔıɨɩʉʊʋаеиоуыэюяієъәөүұαεηιουω")
_ALPHABETS = ("LATIN", "CYRILLIC", "GREEK")
_SYLLABARIES = ("CJK", "HANGUL", "HIRAGANA", "KATAKANA")
_OPENERS = "\"'([“”„‘«»¿¡"
_LONGEST = 6  # letters of an abbreviation that no list has


def dot_ends_sentence(before: str, after: str, language: str, has_other_stop: bool) -> bool:
    """Decide about a dot between two texts, the second of which could start a sentence.

    If the line ends with another stop, such as a danda, its dots more likely mark abbreviations.
    """
    word = re.split(r"\s", before)[-1].lstrip(_OPENERS)
    if language in _DOTTED_ORDINALS.split() and re.fullmatch(_ORDINAL, word):
        return False
    if word[-1:].isdigit():
        is_label, is_date = word == before, len(word) <= 2 and after[0].isdigit()  # B.5.; 3. 5.
        return not is_label and not is_date
    if not word or unicodedata.category(word[-1])[0] not in "LM":
        return True
    stem, dot, last = word.rpartition(".")
    if dot and sum(map(str.isalpha, last)) <= 2 and not stem[-1:].isdigit():  # U.S., z.B.
        return False
    script = unicodedata.name(word[-1], "").partition(" ")[0]
    if script in _ALPHABETS or script == "COMBINING":
        is_reply = before.istitle() and len(before) == 2 and before[1] in _VOWELS  # No. Ja. Go.
        return (is_reply and not after[0].isdigit()) or not _is_cased_abbreviation(
            last, after, language
        )
    if script in _SYLLABARIES or last in _SHORT_VERBS.split():
        return True
    is_short = len(last) <= (4 if has_other_stop else 2)
    # Thai has dots only in abbreviations.
    return script != "THAI" and not is_short and not is_listed(f"{last}.", language)


def _is_cased_abbreviation(word: str, after: str, language: str) -> bool:
    # Many languages attach a prefix to a title or an initial: l'Av., uMnu., i-St.
    prefixed = re.fullmatch(r".*?(?:[-–—/(’']|(?=[A-Z][a-z]))([A-Z][a-z]*)", word)
    word = prefixed[1] if prefixed else word
    letters = "".join(filter(str.isalpha, unicodedata.normalize("NFD", word.lower())))
    if after[0].isdigit() and len(letters) <= _LONGEST:  # approx. 5, No. 11
        return True
    # sentencex takes its English list where it has no other, and that holds many such words.
    is_particle = word.islower() and len(letters) <= 2 and letters[-1] in _VOWELS
    if is_particle or word in _UNITS.split():
        return False
    if (word.istitle() and len(letters) <= 2) or word in _TITLES.split():
        return True
    if word.isalpha() and not word.isupper() and _VOWELS.isdisjoint(letters):
        return True
    return is_listed(f"{word}.", language)


def is_listed(word: str, language: str) -> bool:
    """Tell whether sentencex knows that the mark at the end of this word ends no sentence."""
    if len(word) > 2 * _LONGEST:
        return False
    import sentencex  # most input to `translate` never needs it

    return len(sentencex.segment(language, f"Some {word} Name follows")) == 1

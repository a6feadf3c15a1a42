"""Vary text in the ways that real input differs from a corpus, for training and for tests."""

from random import Random

from stillhouse.text.capitals import capitalise
from stillhouse.text.words import FINAL_PUNCTUATION


def title_case(line: str, lang: str) -> str:
    """Begin each word with a capital."""
    return " ".join(capitalise(word, lang) for word in line.split(" "))


def without_full_stop(line: str) -> str:
    """Remove a line's final punctuation, unless that is all it has."""
    return line.rstrip(FINAL_PUNCTUATION + " ") or line


def mistyped(line: str, random: Random) -> str:
    """Add one typo: swap two letters, or leave out, double or replace one."""
    places = [at for at in range(1, len(line) - 1) if line[at - 1 : at + 2].isalpha()]
    if not places:
        return line
    at = random.choice(places)
    one, following = line[at], line[at + 1]
    other = line[random.choice(places)]
    typed = random.choice([following + one, following, one + one + following, other + following])
    return line[:at] + typed + line[at + 2 :]

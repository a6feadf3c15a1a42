"""Make up the things that a model should copy: numbers, placeholders, addresses, names and tags."""

from collections.abc import Sequence
from random import Random
from string import ascii_lowercase, digits

from stillhouse.text.numbers import Number, conventions

# In these forms `W` stands for a word, `N` for a small number and `D` for a digit.
_PLACEHOLDERS = [
    *["%s"] * 8,
    *["%d"] * 3,
    *["%(W)s", "%(W_W)s", "%(W)d", "%(W)r", "{W}", "{W_W}", "{W}", "{}", "{D}", "{W.W}", "{W!r}"],
    *["%1", "%1", "%2", "%3", "%4", "%1$s", "%2$s", "%2$d", "%@", "%%", "%{W}", "%U", "$W", "${W}"],
    *["%ld", "%lu", "%zu", "%u", "%i", "%c", "%r", "%f", "%x", "%lld", "%.Df", "%0Dd", "%-Ds"],
    *["%.*s", "{D:,.2f}", "{W:d}", "{{W}}", "{{ W }}", "$U", "&W;", "<W>", "<br/>"],
    *["<xD/>"] * 3,
]
_CODES = [
    *["vD.N.D", "D.N.D", "N.N.D.N", "NxN", "UN", "WD", "U_U", "W_W", "W.W", "--W", "--W-W"],
    *["/W/W", "/W/W.W", "~/.W", "D:DD", "DD:DD", "20DD-0D-1D", "N-N", "D/N/20DD", "N-DDDD"],
]
_ADDRESSES = [
    *["https://W.org", "https://www.W.com/W", "http://W.W.net/W/W.html", "https://W.io/W?W=N"],
    *["www.W.com", "https://W.org/W-W/N/", "https://W.W.org/W/W#W", "W@W.com", "W.W@W.org"],
]
_TAG_NAMES = [*"b i u a em strong span code sup small mark".split(), "gD", "gD", "W"]
_ATTRIBUTES = ['class="W"', 'class="W"', 'href="W.html"', 'href="/W/W"', 'id="N"', 'W="W"']
_UNITS = ["GB", "MB", "K", "kW", " GB", " kg", " km", " mm"]


class MadeUp:
    """Draws spans, made of a corpus's own words and of random letters."""

    def __init__(self, words: Sequence[str], lang: str, random: Random) -> None:
        self._random, self._conventions = random, conventions(lang)
        self._words = [word.lower() for word in words if word.isascii() and word.isalpha()]

    def span(self) -> str:
        """Draw anything that is copied, other than an element."""
        kinds = [self.number, self.placeholder, self.name, self.code, self.address, self._emoji]
        return self._random.choices(kinds, [36, 36, 10, 10, 7, 1])[0]()

    def placeholder(self) -> str:
        """Draw a placeholder of one of the usual kinds of format string."""
        return self._filled(self._random.choice(_PLACEHOLDERS))

    def code(self) -> str:
        """Draw a version, identifier, path, time or date."""
        return self._filled(self._random.choice(_CODES))

    def address(self) -> str:
        """Draw a URL or an e-mail address."""
        return self._filled(self._random.choice(_ADDRESSES))

    def name(self) -> str:
        """Draw a name that is no word: the start of one word and the end of another."""
        return self.blend([self._word(), self._word()]).capitalize()

    def blend(self, words: Sequence[str]) -> str:
        """Join the start of one of these words to the end of another."""
        first, second = self._random.choices(words, k=2)
        return first[: len(first) // 2 + 1] + second[len(second) // 2 :].lower()

    def tags(self) -> tuple[str, str]:
        """Draw an opening tag, at times with an attribute, and its closing tag."""
        name = self._filled(self._random.choice(_TAG_NAMES))
        attribute = " " + self._random.choice(_ATTRIBUTES) if self._random.random() < 0.4 else ""
        return f"<{name}{self._filled(attribute)}>", f"</{name}>"

    def number(self) -> str:
        """Draw a number as the language writes it, at times with a sign or unit."""
        random = self._random
        text, way = self.written(self.value()), random.random()
        if way < 0.2 and self._conventions:
            return self._conventions.with_sign(text, random.choice("%%%%$$€£")).replace("\xa0", " ")
        return "-" + text if way < 0.24 else text + random.choice(_UNITS) if way < 0.32 else text

    def value(self) -> Number:
        """Draw a count, a year, a round number or a decimal."""
        random = self._random
        whole, way = (
            random.randrange(10 ** random.choice([1, 2, 2, 2, 3, 3, 4, 5, 7])),
            random.random(),
        )
        if way < 0.12:
            return Number(str(random.randrange(1850, 2060)))
        if way < 0.27:
            return Number(str((whole % 999 + 1) * 10 ** random.choice([1, 2, 3, 3])), grouped=True)
        if way < 0.45:
            return Number(
                str(whole % 1000), "".join(random.choices(digits, k=random.choice([1, 1, 2])))
            )
        return Number(str(whole), grouped=random.random() < 0.7)

    def written(self, number: Number) -> str:
        """Write a number as the language does, or as bare digits if that is not known."""
        return self._conventions.write(number) if self._conventions else number.whole

    def _emoji(self) -> str:
        return chr(self._random.randrange(0x1F300, 0x1F650))

    def _word(self) -> str:
        if self._words and self._random.random() < 0.85:
            return self._random.choice(self._words)
        return "".join(self._random.choices(ascii_lowercase, k=self._random.randint(2, 6)))

    def _filled(self, form: str) -> str:
        fills = {
            "W": self._word,
            "U": lambda: self._word().upper(),
            "N": lambda: str(self._random.randrange(10 ** self._random.randint(1, 3))),
            "D": lambda: self._random.choice(digits),
        }
        return "".join(fills[each]() if each in fills else each for each in form)

"""The kinds of argument that several commands take."""

import argparse
import re
from typing import TypeAlias

from stillhouse.text.languages import LANGUAGE

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def language(text: str) -> str:
    if not re.fullmatch(LANGUAGE, text, re.IGNORECASE):
        raise argparse.ArgumentTypeError(f"{text!r} is not a language code such as de or zh-Hans")
    return text


def assignment(text: str) -> tuple[str, str]:
    lang, _, value = text.partition("=")
    if not (lang and value):
        raise argparse.ArgumentTypeError(f"{text!r} is not a language, `=` and a value")
    return lang, value


def positive(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1024:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 1024")
    return int(text)

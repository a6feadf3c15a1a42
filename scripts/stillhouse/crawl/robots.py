"""Read what a page forbids robots to do, in its meta tags and `X-Robots-Tag` headers."""

import re
from collections.abc import Iterable, Iterator

from stillhouse.crawl.html import Tree

AGENT = "Stillhouse"
NO_INDEX, NO_FOLLOW = "noindex", "nofollow"
_OUR_NAMES = ("robots", AGENT.lower())
# In a header, any other word before a colon names the robot that the rest is meant for.
_WITH_VALUE = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")


def directives(tree: Tree | None, headers: Iterable[str]) -> set[str]:
    """Return the directives that are meant for this crawler, in lower case."""
    found = [rule for header in headers for rule in _header_rules(header.lower())]
    for tag in tree.document.query_selector_all("meta[name][content]") if tree else ():
        if tag["name"].strip().lower() in _OUR_NAMES:
            found += tag["content"].lower().split(",")
    words = {word for rule in found if ":" not in rule for word in re.split(r"[\s;]+", rule)}
    return words | {NO_INDEX, NO_FOLLOW} if "none" in words else words


def _header_rules(header: str) -> Iterator[str]:
    is_for_us = True
    for rule in header.split(","):
        name, colon, rest = (part.strip() for part in rule.partition(":"))
        if colon and name not in _WITH_VALUE and " " not in name:
            is_for_us, rule = name in _OUR_NAMES, rest
        if is_for_us:
            yield rule

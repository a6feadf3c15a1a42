"""Debian's handbook as a site on loopback, and which of its paragraphs translate each other.

The n-th `class="para"` element of a page is the same in every language. Only this file knows.
"""

import os
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import lxml.html

from stillhouse.corpus.overlap import match_key

ROOT = Path(os.environ.get("STILLHOUSE_HANDBOOK", "/usr/share/doc/debian-handbook/html"))
FOLDERS = {"en": "en-US", "de": "de-DE", "ja": "ja-JP"}
NAMES = sorted(page.name for page in (ROOT / "en-US").glob("*.html"))


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def served(folder: Path = ROOT, port: int = 0) -> Iterator[str]:
    if not folder.is_dir():
        raise SystemExit("install debian-handbook, or name its html folder in STILLHOUSE_HANDBOOK")
    with ThreadingHTTPServer(("127.0.0.1", port), partial(_Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def _paragraphs(lang: str, name: str) -> list[tuple[str, bool]]:
    """Each one's text, and whether it was left in English apart from its cross-references."""
    trees = [lxml.html.parse(ROOT / FOLDERS[side] / name) for side in (lang, "en")]
    elements = [tree.xpath('//*[@class="para"]') for tree in trees]
    outside = "./text() | ./*[not(self::a or self::div or self::pre)]//text()"
    own = "./text() | ./*[not(self::div or self::pre)]//text()"
    return [
        (
            match_key("".join(one.xpath(own))),
            len({match_key("".join(each.xpath(outside))) for each in (one, english)}) == 1,
        )
        for one, english in zip(*elements, strict=True)
    ]


def precision_and_recall(
    pairs: Iterable[tuple[str, Sequence[str]]], lang: str, names: Iterable[str]
) -> tuple[float, float]:
    """`pairs` has each pair's page name, English and translation.

    A pair is right if both sides lie in the same translated paragraph. Pairs with no side in any
    paragraph, such as headings, are not judged. Recall is the share of the translated paragraphs'
    English characters that right pairs hold.
    """
    by_page = defaultdict(list)
    for name, pair in pairs:
        by_page[name].append(list(map(match_key, pair)))
    right = judged = found = wanted = 0
    for name in names:
        english, other = _paragraphs("en", name), _paragraphs(lang, name)
        translated = [n for n, (_, copied) in enumerate(other) if not copied]
        covered = dict.fromkeys(translated, 0)
        for first, second in filter(all, by_page[name]):
            both = [n for n in translated if first in english[n][0] and second in other[n][0]]
            # A heading's few words can be part of a paragraph by chance.
            inside = any(
                side == text or (len(side) > 30 and side in text)
                for side, page in ((first, english), (second, other))
                for text, _ in page
            )
            right, judged = right + bool(both), judged + bool(both or inside)
            if both:
                covered[max(both, key=lambda n: covered[n] < len(english[n][0]))] += len(first)
        found += sum(min(size, len(english[n][0])) for n, size in covered.items())
        wanted += sum(len(english[n][0]) for n in translated)
    return right / judged, found / wanted


def pairs_in(out: Path) -> Iterator[tuple[str, Sequence[str]]]:
    """From the files of `stillhouse crawl --langs en LANG`."""
    lines = ((out / name).read_text().split("\n")[:-1] for name in ("urls.tsv", "pairs.tsv"))
    for urls, pair in zip(*lines, strict=True):
        yield urls.split("\t")[0].rpartition("/")[2] or "index.html", pair.split("\t")

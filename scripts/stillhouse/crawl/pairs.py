"""Turn extracted pages into pairs, their URLs, and the text that found no partner."""

import json
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from stillhouse.corpus.folder import write_corpus
from stillhouse.corpus.funnel import Funnel
from stillhouse.crawl.extract import PAGES_FILE, Page, read_pages
from stillhouse.crawl.match import Summaries, Summary, match_pages
from stillhouse.crawl.paragraphs import (
    NO_PARTNER,
    Aligned,
    align_page_pair,
    paragraphs_of,
    unpaired,
)
from stillhouse.embed.encoder import Encoder
from stillhouse.errors import UserError
from stillhouse.runtime.hardware import Compute
from stillhouse.runtime.progress import Progress, log
from stillhouse.text.lines import Row, without_controls, write_lines
from stillhouse.text.sentences import joined

URLS_FILE = "urls.tsv.zst"  # a row for each pair
LOSS_FILE = "no-pairs.txt"


def unpaired_folder(corpus: Path, lang: str) -> Path:
    return corpus / f"mono.{lang}"


def align_pages(
    out: Path, pages: Path, langs: list[str], compute: Compute, encoder: Path | None = None
) -> None:
    """Write a corpus of pairs, and one in a subfolder for each language's unpaired text."""
    model, funnel = Encoder(encoder, compute) if encoder else None, Funnel()
    with ExitStack() as stack:
        spool, urls, *unpaired_files = (
            stack.enter_context(TemporaryFile("w+", encoding="utf-8", newline="\n", dir=out))
            for _ in range(4)
        )
        sides, page = _spooled(pages, langs, spool)
        matches = list(match_pages(sides, langs, model))
        methods = Counter(method for method, _ in matches)
        found = " and ".join(f"{len(s):,} {lang}" for s, lang in zip(sides, langs, strict=True))
        counts = ", ".join(f"{n:,} matched by {method}" for method, n in methods.items())
        log.info(f"{found} pages; {counts}")

        def keep(aligned: Aligned) -> Iterator[Row]:
            if not aligned.dropped:
                yield list(map(joined, aligned.sides, langs))
                return
            for side, file in zip(aligned.sides, unpaired_files, strict=True):
                for line in side:
                    funnel.drop(aligned.dropped, [line])
                    if aligned.dropped == NO_PARTNER:
                        file.write(f"{line}\n")

        def pairs() -> Iterator[Row]:
            progress = Progress("pairs of pages")
            for done, (_, match) in enumerate(matches):
                both = list(map(page, match))
                for row in (row for each in align_page_pair(both, model) for row in keep(each)):
                    urls.write("\t".join(without_controls(each.url) for each in both) + "\n")
                    yield row
                progress.show(done + 1, len(matches))
            matched = {number for _, match in matches for number in match}
            for which, side in enumerate(sides):
                for number in sorted(side.keys() - matched):
                    paragraphs = paragraphs_of(page(number))
                    for aligned in unpaired([[], paragraphs] if which else [paragraphs, []]):
                        yield from keep(aligned)

        funnel.count(None, count := write_corpus(out, langs, pairs()))
        write_lines(out / URLS_FILE, _lines(urls))
        for lang, file in zip(langs, unpaired_files, strict=True):
            unpaired_folder(out, lang).mkdir()
            write_corpus(unpaired_folder(out, lang), [lang], ([line] for line in _lines(file)))
    if not count:
        (out / LOSS_FILE).write_text(_explain_no_pairs(found, all(sides), len(matches), funnel))
    funnel.save(out)


def _spooled(
    pages: Path, langs: list[str], spool: IO[str]
) -> tuple[list[Summaries], Callable[[int], Page]]:
    """Copy the pages to `spool`. Return their summaries and a function that reads one back."""
    sides: list[Summaries] = [{}, {}]
    starts = []
    for number, page in enumerate(read_pages(pages / PAGES_FILE)):
        sides[langs.index(page.lang)][number] = Summary.of(page)
        starts.append(spool.tell())
        spool.write(json.dumps(page) + "\n")

    def get(number: int) -> Page:
        spool.seek(starts[number])
        return Page(*json.loads(spool.readline()))

    return sides, get


def _lines(file: IO[str]) -> Iterator[str]:
    file.seek(0)
    return (line.removesuffix("\n") for line in file)


def _explain_no_pairs(found: str, both_languages: bool, matches: int, funnel: Funnel) -> str:
    if not both_languages:
        return f"no pairs: language id found {found} pages; name an address in each language"
    if not matches:
        return f"no pairs: none of {found} pages could be matched by hreflang, URL or content"
    return f"no pairs: aligning {matches:,} pairs of pages left {funnel.summary()}"


def check_pairs(corpus: Path) -> None:
    """Fail if the crawl gave no pairs. Its monolingual text can be used all the same."""
    if (corpus / LOSS_FILE).exists():
        raise UserError((corpus / LOSS_FILE).read_text())


def crawled_text(out: Path, corpus: Path, lang: str | None) -> None:
    """Copy the crawl's pairs or, given `lang`, its unpaired text in that language."""
    if not lang:
        check_pairs(corpus)
    source = unpaired_folder(corpus, lang) if lang else corpus
    shutil.copytree(source, out, ignore=shutil.ignore_patterns("mono.*", ".*"), dirs_exist_ok=True)

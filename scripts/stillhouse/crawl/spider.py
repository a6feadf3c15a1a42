"""Fetch the pages of some sites into a WARC, with Scrapy."""

import logging
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import urldefrag

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse, Response, TextResponse
from scrapy.linkextractors import LinkExtractor
from w3lib.url import canonicalize_url

from stillhouse import __version__
from stillhouse.config.sources import Limits
from stillhouse.corpus.funnel import KEPT, Funnel
from stillhouse.crawl.archive import Archive
from stillhouse.crawl.gate import AGENT, Gate, cause_of
from stillhouse.crawl.html import alternates_of, parse
from stillhouse.crawl.markers import split_marker
from stillhouse.crawl.pages import MAX_PAGE_BYTES, WARC_FILE
from stillhouse.crawl.scope import Scope
from stillhouse.errors import UserError
from stillhouse.runtime.digests import json_sha256
from stillhouse.runtime.locks import locked
from stillhouse.runtime.paths import user_cache
from stillhouse.runtime.progress import Progress, log
from stillhouse.text.languages import base_language

_QUEUED_FOR_EACH_PAGE = 5  # of the limit; robots.txt may forbid many
_SETTINGS = {
    "USER_AGENT": f"{AGENT}/{__version__} (collects text for machine translation)",
    "DOWNLOADER_MIDDLEWARES": {Gate: 950},  # next to the network
    "DOWNLOAD_MAXSIZE": MAX_PAGE_BYTES,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DNSCACHE_SIZE": 10**7,  # an address that was checked is never looked up again
    "DEFAULT_REQUEST_HEADERS": {
        "Accept": "text/html,application/xhtml+xml",
        "Accept-Encoding": "gzip",
    },
    "COOKIES_ENABLED": False,  # a cookie could make one URL answer in several languages
    "EXTENSIONS_BASE": {},  # two of them listen on a port
    "REDIRECT_MAX_TIMES": 8,
    "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",  # breadth first
    "LOG_INSTALL_ROOT_HANDLER": False,
}


class _Spider(scrapy.Spider):
    name = "stillhouse"

    def __init__(
        self, urls: list[str], langs: list[str], limits: Limits, archive: Archive, funnel: Funnel
    ) -> None:
        super().__init__()
        self.limits, self.scope, self.archive, self.bytes = limits, Scope(urls), archive, 0
        self._urls, self._langs, self._funnel = urls, langs, funnel
        self._wanted = {"", "x", *map(base_language, langs)}  # `x-default` is no language
        self._links = LinkExtractor(tags=("a", "area", "frame", "iframe"), attrs=("href", "src"))
        self._queued: set[str] = set(map(canonicalize_url, urls))
        self._in_our_languages: set[str] = set()  # pages, without their language markers
        self._progress = Progress("pages")
        self.errors: list[OSError] = []

    async def start(self) -> AsyncIterator[scrapy.Request]:
        for url in self._urls:
            yield self._request(url, 0)

    def _request(self, url: str, depth: int) -> scrapy.Request:
        return scrapy.Request(
            urldefrag(url).url, self._page, errback=self._failed, cb_kwargs={"depth": depth}
        )

    def _failed(self, failure: Any) -> None:
        if type(failure.value) in (OSError, PermissionError):  # writing the archive
            self.errors.append(failure.value)
        response = getattr(failure.value, "response", None)
        reason = f"status {response.status}" if response else cause_of(failure.value)
        self._funnel.drop(reason, [failure.request.url])

    def _page(self, response: Response, depth: int) -> Iterator[scrapy.Request]:
        self.bytes += len(response.body)
        self._funnel.count(None)
        self._progress.show(self._funnel.total()[KEPT])
        if not isinstance(response, TextResponse):
            return
        page = response.replace(cls=HtmlResponse)  # XHTML too
        if page.xpath("//meta[@name='robots'][contains(@content, 'nofollow')]"):
            return
        for url, steps in self._next(page):
            if depth + steps > self.limits.depth:
                self._funnel.drop("depth limit", [url])
            elif len(self._queued) > _QUEUED_FOR_EACH_PAGE * self.limits.pages:
                self._funnel.drop("page limit", [url])
            else:
                self._queued.add(canonicalize_url(url))
                yield self._request(url, depth + steps)

    def _next(self, page: HtmlResponse) -> Iterator[tuple[str, int]]:
        """New links, but for a page's translations into other languages than ours."""
        if (tree := parse(page.text)) is None:
            return
        alternates = alternates_of(tree, page.url)
        steps = {url: 0 for url, code in alternates.items() if base_language(code) in self._wanted}
        for link in self._links.extract_links(page):
            if link.url not in alternates:
                steps.setdefault(link.url, 1)
        new = [u for u in steps if canonicalize_url(u) not in self._queued and self.scope.holds(u)]
        marked = {url: split_marker(url, self._langs) for url in [page.url, *new]}
        ours = {url for url, mark in marked.items() if base_language(mark.code) in self._wanted}
        self._in_our_languages.update(marked[url].rest for url in ours)
        for url in new:
            if url in ours or marked[url].rest not in self._in_our_languages:
                yield url, steps[url]


def fetch_sites(warc: Path, urls: list[str], langs: list[str], limits: Limits) -> Funnel:
    """Add to `warc` what it lacks. Scrapy can run only once in a process."""
    funnel = Funnel()

    def crashed(failure: Any, response: Response) -> None:
        funnel.drop(f"links not read ({failure.value!r:.80})", [response.url])

    with ExitStack() as locks:
        # Crawls of one site take turns, so that the pace holds across jobs.
        for site in Scope(urls).sites:
            locks.enter_context(locked(user_cache() / f"site.{json_sha256(site)[:16]}.lock"))
        archive = Archive(warc, urls)
        logging.getLogger("scrapy").addHandler(logging.NullHandler())
        logging.getLogger("scrapy").propagate = False  # the funnel has the failures
        process = CrawlerProcess(_SETTINGS | {"DOWNLOAD_TIMEOUT": limits.timeout})
        crawler: Any = process.create_crawler(_Spider)
        crawler.signals.connect(crashed, scrapy.signals.spider_error)
        process.crawl(crawler, urls, langs, limits, archive, funnel)
        process.start(install_signal_handlers=False)
    if crawler.spider.errors:
        raise crawler.spider.errors[0]
    if not funnel.total()[KEPT]:
        raise UserError(f"no page was fetched: {funnel.summary(samples=True)}")
    if reached := [reason for reason in funnel.total() if reason.endswith(" limit")]:
        log.warning(f"the crawl reached its {' and '.join(reached)}; the pages so far are kept")
    return funnel


def crawl(out: Path, work: Path, urls: list[str], langs: list[str], limits: Limits) -> None:
    fetch_sites(work / WARC_FILE, urls, langs, limits).save(out)
    os.link(work / WARC_FILE, out / WARC_FILE)

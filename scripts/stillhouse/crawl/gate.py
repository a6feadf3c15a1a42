"""What each request passes before it leaves: scope, limits, robots.txt and the host's pace.

Redirects and retries are new requests, so they pass it too.
"""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from ipaddress import ip_address
from typing import Any, NoReturn
from urllib.parse import urlsplit

from protego import Protego
from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from scrapy.utils.defer import maybe_deferred_to_future

from stillhouse.crawl.archive import Reply

AGENT = "Stillhouse"
_BUSY = (429, 503)
_BACK_OFF_SECONDS = 1.0
_ROBOTS_BYTES = 512 * 1024  # RFC 9309 asks for at least 500 KiB


@dataclass
class _Host:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    delay: float = 0.0  # that its robots.txt asks for
    last_reply: float = float("-inf")
    retry_at: float = 0.0


class Gate:
    """A Scrapy downloader middleware. The spider holds the crawl's settings and its archive."""

    def __init__(self, crawler: Any) -> None:
        self._engine, self._crawl = lambda: crawler.engine, crawler.spider
        self._hosts: dict[str, _Host] = defaultdict(_Host)
        self._robots: dict[str, asyncio.Task[Protego | str]] = {}
        self._deadline = time.monotonic() + 60 * self._crawl.limits.minutes
        self._requests = 0

    @classmethod
    def from_crawler(cls, crawler: Any) -> "Gate":
        return cls(crawler)

    async def process_request(self, request: Request) -> Response | None:
        if not self._crawl.scope.holds(request.url):
            self._refuse("redirect to another site")
        is_page = "robots" not in request.meta
        if is_page and (reply := self._crawl.archive.get(request.url)):
            self._count()
            return _replayed(request.url, reply)
        self._check_limits(is_page)
        await self._check_address(request.url)
        if is_page:
            await self._check_robots(request.url)
        await self._take_turn(request, is_page)
        return None

    def process_response(self, request: Request, response: Response) -> Response:
        if response.status != 200:  # the spider counts pages, once they are unpacked
            self._crawl.bytes += len(response.body)
        if host := self._end_turn(request):
            if response.status in _BUSY:
                host.retry_at = time.monotonic() + _retry_seconds(response)
            final = response.status < 500 and response.status not in (408, 429)
            if final and "robots" not in request.meta:
                self._crawl.archive.add(request.url, _reply(response))
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._end_turn(request)

    def _refuse(self, reason: str) -> NoReturn:
        raise IgnoreRequest(reason)

    def _check_limits(self, is_page: bool, wait: float = 0) -> None:
        limits = self._crawl.limits
        if is_page and self._requests >= limits.pages:
            self._refuse("page limit")
        if self._crawl.bytes >= limits.megabytes * 1e6:
            self._refuse("size limit")
        if time.monotonic() + wait >= self._deadline:
            self._refuse("time limit")

    def _count(self) -> None:
        if self._requests >= self._crawl.limits.pages:
            self._refuse("page limit")
        self._requests += 1

    async def _check_address(self, url: str) -> None:
        """Scrapy's resolver keeps its answer, so the connection goes to the address checked."""
        from twisted.internet import reactor

        resolver: Any = reactor
        address = str(urlsplit(url).hostname)
        if not self._crawl.scope.is_named(url):
            address = await maybe_deferred_to_future(resolver.resolve(address))
            if not ip_address(address).is_global or ip_address(address).is_multicast:
                self._refuse("private address")

    async def _check_robots(self, url: str) -> None:
        parts = urlsplit(url)
        origin = f"{parts.scheme}://{parts.netloc}"
        if origin not in self._robots:
            self._robots[origin] = asyncio.create_task(self._read_robots(origin))
        rules = await self._robots[origin]
        if isinstance(rules, str):
            self._refuse(rules)
        if not rules.can_fetch(url, AGENT):
            self._refuse("robots.txt forbids")

    async def _read_robots(self, origin: str) -> Protego | str:
        """The rules, or why there is no telling. Then nothing is fetched."""
        request = Request(f"{origin}/robots.txt", meta={"robots": True}, dont_filter=True)
        try:
            response = await self._engine().download_async(request)
        except Exception as error:  # whatever the network can do
            return f"robots.txt not read: {cause_of(error)}"
        if response.status == 429 or response.status // 100 not in (2, 4):
            return f"robots.txt not read: status {response.status}"
        body = response.body[:_ROBOTS_BYTES] if response.status < 400 else b""
        rules, host = Protego.parse(body.decode("utf-8-sig", "replace")), self._host(origin)
        host.delay = max(host.delay, rules.crawl_delay(AGENT) or 0)
        return rules

    def _host(self, url: str) -> _Host:
        return self._hosts[str(urlsplit(url).hostname)]

    async def _take_turn(self, request: Request, is_page: bool) -> None:
        """One request at a time for each host, and a pause after each reply."""
        host = self._host(request.url)
        await host.turn.acquire()
        try:
            pause = max(host.delay, self._crawl.limits.delay)
            wait = max(host.last_reply + pause, host.retry_at) - time.monotonic()
            self._check_limits(is_page, max(wait, 0))
            await asyncio.sleep(max(wait, 0))
            if is_page:
                self._count()
        except BaseException:
            host.turn.release()
            raise
        request.meta["turn"] = True

    def _end_turn(self, request: Request) -> _Host | None:
        if not request.meta.pop("turn", False):
            return None
        host = self._host(request.url)
        host.last_reply = time.monotonic()
        host.turn.release()
        return host


def cause_of(error: BaseException) -> str:
    """A few words that are the same for all pages that failed alike."""
    if isinstance(error, IgnoreRequest):
        return str(error)
    name = type(error).__name__.removeprefix("Download").removesuffix("Error")
    return {"Cancelled": "too large", "ConnectionRefused": "connection refused"}.get(
        name, "timed out" if "Timeout" in name else f"{name}: {str(error)[:80]}"
    )


def _retry_seconds(response: Response) -> float:
    """`Retry-After` is a number of seconds or a date."""
    value = (response.headers.get("Retry-After") or b"").decode("latin-1").strip()
    if value.isdecimal():
        return float(value)
    date = parsedate_tz(value)
    return mktime_tz(date) - time.time() if date else _BACK_OFF_SECONDS


def _reply(response: Response) -> Reply:
    headers = [
        (name.decode("latin-1"), value.decode(errors="replace"))
        for name, values in response.headers.items()
        for value in values
    ]
    return Reply(response.status, headers, response.body)


def _replayed(url: str, reply: Reply) -> Response:
    headers = Headers(reply.headers)
    kind = responsetypes.from_args(headers=headers, url=url, body=reply.body)
    return kind(url, reply.status, headers, reply.body)

"""Polite fetching: robots.txt, a pause between requests, `Retry-After`, back-off and redirects."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx
from protego import Protego

from masthead import notes
from masthead.crawl.documents import MOST_PAGE_BYTES
from masthead.crawl.guard import web_url
from masthead.crawl.requesting import AGENT, Reply, Requester
from masthead.errors import MastheadError

_TRIES = 3
_MOST_REDIRECTS = 10
_LONGEST_WAIT = 300
_WAIT_WORTH_TELLING = 10
_LEAST_BACK_OFF = 0.25
_MOST_FAILURES_IN_A_ROW = 5
_ROBOTS_BYTES = 500 * 2**10  # as much as RFC 9309 asks a crawler to read
_REDIRECTS = (301, 302, 303, 307, 308)
_OVERLOADED = (429, 503)
_PASSING = (408, 500, 502, 504, *_OVERLOADED)


@dataclass
class _Host:
    crawl_delay: float = 0.0
    last_request: float = float("-inf")
    not_before: float = float("-inf")
    failures: int = 0
    closed: str | None = None
    """Why nothing more is asked of it in this run."""


class Fetcher:
    def __init__(
        self,
        requester: Requester,
        delay: float,
        sleep: Callable[[float], None] = time.sleep,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._requester = requester
        self._delay = delay
        self._sleep = sleep
        self._clock = clock
        self._hosts: defaultdict[str, _Host] = defaultdict(_Host)
        self._robots: dict[httpx.URL, Protego | str] = {}

    def fetch(self, address: str, limit: int) -> Reply:
        """The document at an address, or a `MastheadError` that says why not."""
        reply = self._follow(web_url(address), limit, obeying=True)
        if not httpx.codes.is_success(reply.status):
            raise MastheadError(_answered(reply))
        return reply

    def sitemaps(self, address: str) -> list[str]:
        """The sitemaps that the site's robots.txt names."""
        return list(self._rules(web_url(address)).sitemaps)

    def _follow(self, url: httpx.URL, limit: int, *, obeying: bool) -> Reply:
        for _ in range(_MOST_REDIRECTS + 1):
            if obeying and not self._rules(url).can_fetch(str(url), AGENT):
                raise MastheadError("the site's robots.txt forbids it")
            reply = self._request(url, limit)
            if reply.status not in _REDIRECTS or "location" not in reply.headers:
                return reply
            url = web_url(reply.headers["location"], url)
        raise MastheadError(f"it redirects more than {_MOST_REDIRECTS} times")

    def _rules(self, url: httpx.URL) -> Protego:
        place = url.copy_with(raw_path=b"/robots.txt")
        if place not in self._robots:
            try:
                self._robots[place] = self._read_rules(place)
            except MastheadError as error:
                self._robots[place] = str(error)
        if isinstance(rules := self._robots[place], str):
            raise MastheadError(rules)
        return rules

    def _read_rules(self, place: httpx.URL) -> Protego:
        """As RFC 9309 has it: a missing file allows everything, and an unreachable one nothing."""
        try:
            reply = self._follow(place, MOST_PAGE_BYTES, obeying=False)
        except MastheadError as error:
            raise MastheadError(f"the site's robots.txt could not be read: {error}") from None
        if reply.status >= 500:
            raise MastheadError(f"the site's robots.txt could not be read: {_answered(reply)}")
        rules = Protego.parse(reply.body[:_ROBOTS_BYTES].decode("utf-8-sig", "replace"))
        rate = rules.request_rate(AGENT)
        pause = max(rules.crawl_delay(AGENT) or 0, rate.seconds / max(rate.requests, 1) if rate else 0)
        if pause > _LONGEST_WAIT:
            raise MastheadError(f"the site's robots.txt asks for {pause:,.0f} seconds between requests")
        host = self._hosts[place.host]
        host.crawl_delay = max(host.crawl_delay, pause)
        return rules

    def _request(self, url: httpx.URL, limit: int) -> Reply:
        host = self._hosts[url.host]
        pause = max(self._delay, host.crawl_delay)
        for attempt in range(1, _TRIES + 1):
            if host.closed:
                raise MastheadError(host.closed)
            self._sleep(max(0, max(host.last_request + pause, host.not_before) - self._clock()))
            asked, struggling = 0.0, True
            try:
                reply = self._requester.get(url, limit)
            except httpx.TransportError as error:
                fault = f"the connection failed ({str(error) or type(error).__name__})"
            else:
                if reply.status not in _PASSING:
                    host.failures = 0
                    return reply
                fault, asked, struggling = _answered(reply), _retry_after(reply), reply.status in _OVERLOADED
            finally:
                host.last_request = self._clock()
            host.not_before = self._clock() + max(asked, max(self._delay, _LEAST_BACK_OFF) * 2**attempt)
            if _WAIT_WORTH_TELLING < asked <= _LONGEST_WAIT:
                notes.tell(f"{url.host} asks for a pause of {asked:,.0f} seconds.")
            elif asked > _LONGEST_WAIT:
                host.closed = f"{url.host} asks for a pause of {asked:,.0f} seconds; run again after that"
                raise MastheadError(host.closed)
        host.failures += struggling
        if host.failures >= _MOST_FAILURES_IN_A_ROW:
            host.closed = f"{url.host} failed {host.failures} times in a row; run again later"
        raise MastheadError(fault)


def _answered(reply: Reply) -> str:
    return f"the server answered {reply.status} {httpx.codes.get_reason_phrase(reply.status)}".strip()


def _retry_after(reply: Reply) -> float:
    """The header holds seconds or a date."""
    asked = reply.headers.get("retry-after", "").strip()
    try:
        if asked.isdecimal():
            return float(asked)
        until = parsedate_to_datetime(asked)
        return (until.replace(tzinfo=until.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    except (ValueError, OverflowError):
        return 0.0

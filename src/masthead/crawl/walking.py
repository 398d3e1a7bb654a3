"""The walk from sources through feeds and sitemaps to stories."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from masthead import notes
from masthead.archive.executor import Work
from masthead.crawl import documents
from masthead.crawl.harvest import Harvest
from masthead.crawl.journal import JournalError
from masthead.crawl.readers import read_pages
from masthead.crawl.selecting import Selection
from masthead.crawl.sources import Sources
from masthead.crawl.story import Story, address_key, is_front_page, is_web
from masthead.crawl.times import stamp
from masthead.errors import MastheadError

if TYPE_CHECKING:
    from masthead.crawl.fetching import Fetcher

_MOST_NESTING = 4

Steps = Iterator[None]
"""A source being read, which pauses after each request so that other sources' hosts get a turn."""


@dataclass(frozen=True)
class _Document:
    text: str
    listed: Story
    """What is known of it from outside: its origin, and what a feed or sitemap said."""
    address: str | None = None
    """Where it came from after redirects; None for a file."""
    saved: str | None = None


@dataclass
class Walk:
    harvest: Harvest
    fetcher: Callable[[], "Fetcher"]
    """Called only when something is to be fetched, so that files need no network code."""
    selection: Selection
    work: Work
    follow: bool
    recent: dict[int, str]
    _asked: set[str] = field(default_factory=set)
    _entries: dict[str, Story] = field(default_factory=dict)
    """What feeds say of each page, which holds too if a sitemap leads to it first."""
    _links: int = 0
    _steps: int = 0

    def run(self, sources: Sources) -> None:
        self._read_saved_pages(sources.pages)
        files = [self._guarded(path, self._file(path)) for path in sources.files]
        self._in_turns([*files, *(self._visit_any(address, depth=0) for address in sources.addresses)])
        for place, address in self.recent.items() if self.follow else ():
            if place not in self.harvest.visited:
                self._in_turns([self._visit(Story(address), depth=None)])

    def _in_turns(self, sources: Iterable[Steps]) -> None:
        waiting = deque(sources)
        while waiting and not self.harvest.is_full:
            if next(waiting[0], True):
                waiting.popleft()
            else:
                waiting.rotate(-1)

    def _read_saved_pages(self, paths: list[str]) -> None:
        harvest, saved = self.harvest, {path: _saved(path) for path in paths}
        unread = [
            path for path in paths if harvest.wanted.refresh or not harvest.known.has_file(path, saved[path])
        ]
        harvest.tally["known"] += len(paths) - len(unread)
        with closing(read_pages(unread, self.selection, self.work)) as outcomes:
            for path, outcome in zip(unread, outcomes, strict=False):
                if harvest.is_full:
                    return
                if isinstance(outcome, str):
                    harvest.fail(path, outcome)
                else:
                    harvest.take(outcome, is_page=True, saved=saved[path])

    def _guarded(self, name: str, steps: Steps) -> Steps:
        try:
            yield from steps
        except (CancelledError, JournalError):
            raise
        except Exception as error:  # whatever a parser raises on one document must not end the run
            self.harvest.fail(name, error)

    def _file(self, path: str) -> Steps:
        text = documents.read_text(Path(path), documents.MOST_FILE_BYTES)
        yield from self._read(_Document(text, Story(path), saved=_saved(path)), depth=0)

    def _visit_any(self, address: str, depth: int) -> Steps:
        """An address that may be of any kind."""
        if not self.harvest.known.is_page(address) or self._needs(address, is_recent=True):
            yield from self._visit(Story(address), depth)

    def _visit(self, listed: Story, depth: int | None) -> Steps:
        """`depth` counts the sitemaps above this address. None says that it has to be a page."""
        key = address_key(listed.origin)
        if key not in self._asked:
            self._asked.add(key)
            yield from self._guarded(listed.origin, self._fetch(self._entries.get(key, listed), depth))
            yield

    def _fetch(self, listed: Story, depth: int | None) -> Steps:
        if depth is not None and depth > _MOST_NESTING:
            raise MastheadError(f"sitemaps are nested more than {_MOST_NESTING} deep")
        self._steps += 1
        self.work.report("Fetching", self._steps - 1, max(self._links, self._steps))
        limit = documents.MOST_PAGE_BYTES if depth is None else documents.MOST_LISTING_BYTES
        reply = self.fetcher().fetch(listed.origin, limit)
        text = documents.decoded(reply.body, reply.charset)
        yield from self._read(_Document(text, listed, str(reply.url)), depth)

    def _read(self, document: _Document, depth: int | None) -> Steps:
        kind = documents.kind_of(document.text)
        if kind == "page" or depth is None:
            return self._page(document, depth)
        if kind == "feed":
            return self._feed(document)
        if kind == "wordpress":
            from masthead.crawl.wordpress import read_export

            self._take_all(read_export(document.text, document.listed.origin), document.saved)
            return iter(())
        return self._sitemap(document, depth, is_list=kind == "list")

    def _page(self, document: _Document, depth: int | None) -> Steps:
        from masthead.crawl.pages import advertised_feed, read_page

        address = document.address
        if address and is_front_page(address):
            if depth is None:
                raise MastheadError("it leads to the site's front page")
            listings = advertised_feed(document.text, address) + self.fetcher().sitemaps(address)
            for listing in listings:
                notes.tell(f"Found {listing!r} on {address}.")
                yield from self._visit(Story(listing), depth + 1)
            if listings:
                return
        story = read_page(document.text, document.listed, address, self.selection)
        self.harvest.take(story, is_page=True, saved=document.saved)

    def _feed(self, document: _Document) -> Steps:
        from masthead.crawl.feeds import read_feed

        entries = read_feed(document.text, document.listed.origin, document.address)
        # With a fragment, it is one of several entries on a page, which only the feed tells apart.
        linked = {each.url: each for each in entries if each.url and is_web(each.url) and "#" not in each.url}
        linked = linked if self.follow else {}
        self._take_all([entry for entry in entries if entry.url not in linked], document.saved)
        self._entries |= {address_key(url): replace(entry, origin=url) for url, entry in linked.items()}
        self._links += len(linked)
        yield
        for url, entry in linked.items():
            if not self.harvest.is_old(entry.time) and self._needs(url, is_recent=True):
                yield from self._visit(Story(url), depth=None)

    def _take_all(self, stories: list[Story], saved: str | None) -> None:
        for story in stories:
            if not self.harvest.is_full:
                self.harvest.take(story, is_page=False, saved=saved)

    def _sitemap(self, document: _Document, depth: int, *, is_list: bool) -> Steps:
        from masthead.crawl.sitemaps import read_list, read_sitemap

        links = (read_list if is_list else read_sitemap)(document.text)
        if not self.follow:
            listed = notes.counted(len(links), "address", "addresses")
            notes.warn(f"{document.listed.origin} lists {listed}, which --no-follow leaves unread.")
            return
        self._links += len(links)
        yield
        for link in links:
            address = (
                urljoin(document.address or "", link.address) if link.address[0] == "/" else link.address
            )
            if self.harvest.is_old(link.published or link.changed):
                continue
            if link.is_sitemap or is_list:
                yield from self._visit_any(address, depth + 1)
            elif not is_front_page(address) and self._needs(address, is_recent=False):
                yield from self._visit(Story(address, title=link.title, time=link.published), depth=None)

    def _needs(self, address: str, *, is_recent: bool) -> bool:
        """Whether to fetch a page: it is new, or its count is due for refreshing."""
        harvest = self.harvest
        place = harvest.known.at(address)
        if place is None or (
            harvest.wanted.refresh and place not in harvest.visited and (is_recent or place in self.recent)
        ):
            return True
        harvest.tally["known"] += 1
        self._links -= 1
        return False


def _saved(path: str) -> str:
    try:
        return stamp(Path(path).stat().st_mtime)
    except (OSError, ValueError, OverflowError):
        return stamp()

"""A small news site on loopback."""

import json
import threading
from contextlib import suppress
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

SUBJECTS = {
    "Sport": "striker scored a late goal for the league leaders",
    "Money": "bank raised its rates again",
}


def _page(number, comments=None, time=None, extra=""):
    section = list(SUBJECTS)[number % 2]
    facts = {
        "@type": "NewsArticle",
        "headline": f"Story {number}",
        "datePublished": time
        or f"{datetime(2024, 1, 1, 9) + timedelta(days=number):%Y-%m-%dT%H:%M:%S}+01:00",
        "articleSection": section,
        "author": {"name": "Desk One"},
        "commentCount": comments,
    }
    lines = (" ".join(f"w{number}x{line}x{word}" for word in range(12)) for line in range(4))
    body = "".join(f"<p>The {SUBJECTS[section]}, said {line}.</p>" for line in lines)
    head = f'<head><script type="application/ld+json">{json.dumps(facts)}</script></head>'
    return f"<html>{head}<body><article><h1>Story {number}</h1>{body}</article>{extra}</body></html>"


class Site:
    """`pages` maps a path to its text, or to a function that answers the request itself."""

    def __init__(self, url):
        self.url, self.pages, self.asked = url, {}, []

    def publish(self, numbers, **facts):
        self.pages |= {f"/s/{number}": _page(number, **facts) for number in numbers}

    def feed(self, numbers, comments=None):
        count = "" if comments is None else f"<slash:comments>{comments}</slash:comments>"
        items = "".join(
            f"<item><title>Story {n}</title><link>{self.url}/s/{n}</link>{count}</item>" for n in numbers
        )
        namespace = 'xmlns:slash="http://purl.org/rss/1.0/modules/slash/"'
        self.pages["/feed"] = f"<rss {namespace}><channel>{items}</channel></rss>"
        return f"{self.url}/feed"

    def sitemap(self, path, links, kind="url"):
        """`links` maps a path to its last change."""
        root = "urlset" if kind == "url" else "sitemapindex"
        entries = (
            f"<{kind}><loc>{self.url}{to}</loc><lastmod>{at}</lastmod></{kind}>" for to, at in links.items()
        )
        self.pages[path] = f"<{root}>{''.join(entries)}</{root}>"
        return self.url + path

    def stories_asked(self):
        """The numbers of the stories requested since the last call."""
        asked, self.asked = self.asked, []
        return [int(path[3:]) for path in asked if path.startswith("/s/")]


@pytest.fixture
def site():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked.append(self.path)
            page = site.pages.get(self.path)
            with suppress(OSError):  # the client may hang up
                if callable(page):
                    page(self)
                    return
                self.send_response(404 if page is None else 200)
                self.end_headers()
                self.wfile.write(page.encode() if isinstance(page, str) else page or b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        site = Site(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield site
        server.shutdown()


@pytest.fixture
def save_pages(tmp_path):
    """`save_pages(numbers, **facts)` writes those stories into a folder, and returns it."""

    def save(numbers, **facts):
        folder = tmp_path / "pages"
        folder.mkdir(exist_ok=True)
        for number in numbers:
            (folder / f"{number:03}.html").write_text(_page(number, **facts), "utf-8")
        return folder

    return save

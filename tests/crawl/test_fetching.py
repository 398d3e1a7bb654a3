import gzip
import tracemalloc
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from itertools import pairwise

import httpx
import pytest

from masthead.crawl.fetching import Fetcher
from masthead.crawl.guard import Guard, web_url
from masthead.crawl.requesting import Requester
from masthead.errors import MastheadError

PUBLIC = "93.184.216.34"
SITE = "http://news.test"


class Web:
    """A mock resolver, transport and clock. A list of replies or of addresses is served one at a time."""

    def __init__(self, replies=None, names=None, named=(SITE,), delay=1.0):
        self.replies, self.names = replies or {}, names or {}
        self.now, self.requests, self.times = 0.0, [], []
        guard = Guard(map(web_url, named), self.resolve)
        requester = Requester(guard, 5, httpx.MockTransport(self.answer))
        self.fetcher = Fetcher(requester, delay, self.sleep, lambda: self.now)

    def resolve(self, host):
        return next_of(self.names.get(host, PUBLIC)).split()

    def sleep(self, seconds):
        self.now += seconds

    def answer(self, request):
        self.requests.append(request)
        self.times.append(self.now)
        status, headers, body = next_of(self.replies.get(request.url.path, (404, {}, b"")))
        if isinstance(body, Exception):
            raise body
        return httpx.Response(status, headers=headers, stream=httpx.ByteStream(body))

    def get(self, address, limit=2**20):
        return self.fetcher.fetch(address if ":" in address else SITE + address, limit).body

    @property
    def paths(self):
        return [request.url.path for request in self.requests]

    @property
    def connected(self):
        return {request.url.host for request in self.requests}

    @property
    def gaps(self):
        return [later - earlier for earlier, later in pairwise(self.times)]


def next_of(value):
    return (value.pop(0) if len(value) > 1 else value[0]) if isinstance(value, list) else value


def ok(body=b"story", **headers):
    return 200, headers, body


def moved(location):
    return 302, {"location": location}, b""


def test_a_request_goes_to_the_checked_address_under_the_sites_name():
    web = Web({"/a": ok()})
    assert web.get("https://news.test/a") == b"story"
    request = web.requests[-1]
    assert str(request.url) == f"https://{PUBLIC}/a"
    assert request.headers["host"] == request.extensions["sni_hostname"] == "news.test"
    assert request.headers["user-agent"].startswith("Masthead/")


@pytest.mark.parametrize(
    "private",
    [
        "127.0.0.1",
        "10.1.2.3",
        "192.168.0.9",
        "172.16.0.1",
        "169.254.1.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "fd00::1",
        "fe80::1",
        "fec0::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
        "::10.0.0.1",
    ],
)
def test_private_addresses_get_no_connection_by_link_name_or_redirect(private):
    literal = f"http://[{private}]/" if ":" in private else f"http://{private}/"
    names = {"inside.test": private, "both.test": f"{PUBLIC} {private}"}
    web = Web({"/literal": moved(literal), "/name": moved("http://inside.test/")}, names)
    for address in (literal, "http://inside.test/", "http://both.test/", "/literal", "/name"):
        with pytest.raises(MastheadError, match="private address"):
            web.get(address)
    assert web.connected == {PUBLIC}
    assert web.paths == ["/robots.txt", "/literal", "/name"]


@pytest.mark.parametrize("named", [(), (SITE,)])
def test_a_name_that_turns_private_after_its_first_look_up_is_refused(named):
    web = Web({"/a": ok()}, {"news.test": [PUBLIC, "10.0.0.1"]}, named)
    with pytest.raises(MastheadError, match="private address 10.0.0.1"):  # noqa: RUF043
        web.get("/a")
    assert web.connected == {PUBLIC}


def test_a_named_private_host_is_allowed_on_its_own_port_alone():
    names = {"intranet.test": "10.0.0.5"}
    web = Web({"/a": ok()}, names, named=["http://intranet.test:8080/feed"])
    assert web.get("http://10.0.0.5:8080/a") == web.get("http://intranet.test:8080/a") == b"story"
    with pytest.raises(MastheadError, match=r"--allow-host intranet\.test:6379"):
        web.get("http://intranet.test:6379/a")
    assert {request.url.port for request in web.requests} == {8080}


@pytest.mark.parametrize("place", ["file:///stories/a.html", "ftp://news.test/a", "http://u:p@news.test/b"])
def test_a_redirect_leads_only_to_the_web(place):
    web = Web({"/a": moved(place)})
    with pytest.raises(MastheadError, match=r"not an http or https address|password"):
        web.get("/a")
    assert web.paths == ["/robots.txt", "/a"]


def test_a_redirect_loop_ends():
    web = Web({"/a": moved("/a")})
    with pytest.raises(MastheadError, match="redirects more than 10 times"):
        web.get("/a")


def test_robots_txt_binds_links_and_redirects():
    rules = b"User-agent: *\nDisallow:\n\nUser-agent: masthead\nDisallow: /private"
    web = Web({"/robots.txt": ok(rules), "/a": moved("/private/b")})
    for path in ("/private/a", "/a"):
        with pytest.raises(MastheadError, match=r"robots\.txt forbids"):
            web.get(path)
    assert web.paths == ["/robots.txt", "/a"]


def test_nothing_is_fetched_while_robots_txt_is_unreachable():
    web = Web({"/robots.txt": (500, {}, b""), "/a": ok()})
    for _ in range(2):
        with pytest.raises(MastheadError, match=r"robots\.txt could not be read: the server answered 500"):
            web.get("/a")
    assert web.paths == ["/robots.txt"] * 3


@pytest.mark.parametrize(
    ("rules", "delay", "gap"), [("", 1, 1), ("Crawl-delay: 4", 0, 4), ("Crawl-delay: 0.1", 1, 1)]
)
def test_requests_to_a_host_are_spaced(rules, delay, gap):
    web = Web({"/robots.txt": ok(f"User-agent: *\n{rules}".encode()), "/a": ok(), "/b": ok()}, delay=delay)
    web.get("/a")
    web.get("/b")
    assert web.gaps == [gap, gap]


def test_hosts_do_not_wait_for_each_other():
    web = Web({"/a": ok()})
    web.get("/a")
    web.get("http://other.test/a")
    assert web.gaps == [1, 0, 1]


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_obeyed(as_date):
    asked = format_datetime(datetime.now(UTC) + timedelta(seconds=90), usegmt=True) if as_date else "90"
    web = Web({"/a": [(429, {"retry-after": asked}, b""), ok()]})
    assert web.get("/a") == b"story"
    assert 80 < web.gaps[-1] <= 90


def test_a_host_that_asks_for_a_long_pause_is_left_alone():
    web = Web({"/a": (503, {"retry-after": "86400"}, b""), "/b": ok()})
    for path in ("/a", "/b"):
        with pytest.raises(MastheadError, match="86,400 seconds"):
            web.get(path)
    assert web.paths == ["/robots.txt", "/a"]


def test_failures_are_retried_ever_more_slowly_but_a_missing_page_is_not():
    web = Web({"/a": [(0, {}, httpx.ReadError("reset")), (502, {}, b""), ok()]})
    assert web.get("/a") == b"story"
    with pytest.raises(MastheadError, match="404 Not Found"):
        web.get("/gone")
    assert web.gaps == [1, 2, 4, 1]


def test_a_host_that_keeps_failing_is_given_up():
    web = Web({"/a": (503, {}, b"")})
    for _ in range(8):
        with pytest.raises(MastheadError):
            web.get("/a")
    assert web.paths.count("/a") == 5 * 3


def test_a_compressed_file_sent_compressed_is_unpacked():
    web = Web({"/a": ok(gzip.compress(gzip.compress(b"story")), **{"content-encoding": "gzip"})})
    assert web.get("/a") == b"story"


def test_size_is_bounded_before_and_after_decompression():
    bomb = gzip.compress(bytes(2**20)) * 200
    web = Web({"/big": ok(bytes(2**20 + 1)), "/bomb": ok(bomb, **{"content-encoding": "gzip"})})
    tracemalloc.start()
    for path in ("/big", "/bomb"):
        with pytest.raises(MastheadError, match="limit of 1 MB"):
            web.get(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20 * 2**20

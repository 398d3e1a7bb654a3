import gzip
import subprocess
import sys
import threading
from concurrent.futures import CancelledError
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import polars as pl
import pytest

import masthead
from masthead import MastheadError

collect = partial(masthead.collect, delay=0)


def numbers(table):
    return [int(title.split()[1]) for title in table["title"]]


def test_a_feeds_count_stands_where_its_page_has_none(site):
    site.publish([0], comments=3)
    site.publish([1, 2])
    sitemap = site.sitemap("/map", {"/s/1": "", "/s/2": ""})
    table = collect([sitemap, site.feed([0, 1], comments=8)]).sort("title")
    assert table["comments"].to_list() == [3, 8, None]
    assert table["origin"].to_list() == [f"{site.url}/s/{number}" for number in range(3)]
    assert sorted(site.stories_asked()) == [0, 1, 2]


def test_a_site_is_read_through_the_feed_and_sitemaps_that_it_names(site):
    site.publish(range(3))
    site.feed([0])
    site.sitemap("/index", {"/map.gz": "", "/index": ""}, "sitemap")
    site.sitemap("/map.gz", {"/": "", "/s/1": "", "/s/2": ""})
    site.pages["/map.gz"] = gzip.compress(site.pages["/map.gz"].encode())
    site.pages["/"] = (
        '<html><head><link rel="alternate" type="application/rss+xml" href="/feed"></head></html>'
    )
    site.pages["/robots.txt"] = f"User-agent: *\nDisallow: /s/2\nSitemap: {site.url}/index"
    assert numbers(collect(site.url)) == site.stories_asked() == [0, 1]


def test_endless_sitemaps_are_cut_off(site):
    for depth in range(9):
        site.sitemap(f"/{depth}", {f"/{depth + 1}": ""}, "sitemap")
    with pytest.raises(MastheadError, match="nested more than 4 deep"):
        collect(f"{site.url}/0")
    assert site.asked == ["/robots.txt", "/0", "/1", "/2", "/3", "/4"]


def test_no_follow_reads_the_feed_alone(site):
    table = collect(site.feed([0, 1], comments=2), follow=False)
    assert table.select("origin", "url", "comments").row(1) == (f"{site.url}/feed", f"{site.url}/s/1", 2)
    assert site.asked == ["/robots.txt", "/feed"]


def test_a_link_never_leads_to_a_file(site, save_pages, caplog):
    saved = save_pages([7]) / "007.html"
    site.publish([0])
    links = (saved.as_uri(), saved.as_posix(), f"{site.url}/s/0")
    site.pages["/map"] = f"<urlset>{''.join(f'<url><loc>{link}</loc></url>' for link in links)}</urlset>"
    site.pages["/path"] = str(saved)
    assert numbers(collect([f"{site.url}/map", f"{site.url}/path"])) == [0]
    assert caplog.text.count("Skipped") == 3


def test_a_saved_feed_leads_to_a_private_host_only_if_it_is_allowed(site, tmp_path):
    site.publish([0])
    site.feed([0])
    (saved := tmp_path / "feed.xml").write_text(site.pages["/feed"])
    host = site.url.removeprefix("http://")
    with pytest.raises(MastheadError, match=f"--allow-host {host}"):
        collect(saved)
    assert site.asked == []
    assert numbers(collect(saved, allow_host=host)) == [0]


def test_a_bad_page_is_reported_and_tried_again_next_time(site, tmp_path, caplog):
    site.publish([0, 3])
    site.pages["/s/2"] = bytes(range(256))
    feed, archive = site.feed(range(4)), tmp_path / "a.csv"
    assert numbers(collect(feed, archive)) == [0, 3]
    assert f"Skipped {site.url}/s/1: the server answered 404 Not Found." in caplog.text
    site.publish([1, 2])
    site.asked.clear()
    assert numbers(collect([feed, f"{site.url}/s/0"], archive)) == [0, 3, 1, 2]
    assert site.stories_asked() == [1, 2]


def test_a_server_that_drips_its_answer_is_cut_off(site, monkeypatch):
    def drip(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
        for _ in range(500):
            handler.wfile.write(b".")
            threading.Event().wait(0.02)
        finished.append(True)

    finished = []
    monkeypatch.setattr("masthead.crawl.fetching._TRIES", 1)
    site.pages["/s/0"] = drip
    with pytest.raises(MastheadError, match="timed out"):
        collect(f"{site.url}/s/0", timeout=0.5)
    assert not finished


def test_limit_and_since_spare_requests(site, tmp_path):
    site.publish(range(6))
    changes = {"/s/0": "2024-01-01", "/s/1": "2024-06-01", **{f"/s/{n}": "" for n in range(2, 6)}}
    run = partial(collect, site.sitemap("/map", changes), tmp_path / "a.csv", since="2024-01-03", limit=2)
    assert numbers(run()) == [2, 3]
    assert site.stories_asked() == [1, 2, 3]
    assert numbers(run()) == [2, 3, 4, 5]


def test_refresh_updates_recent_counts_and_nothing_else(site, tmp_path):
    now, archive = datetime.now(UTC).isoformat(), tmp_path / "a.parquet"
    site.publish([0], comments=1)
    site.publish([1, 2], comments=1, time=now)
    site.publish([3])
    collect(site.feed(range(4), comments=1), archive)
    long_ago = "2024-06-01T00:00:00+00:00"
    pl.read_parquet(archive).with_columns(text=pl.lit("Mine"), collected=pl.lit(long_ago)).write_parquet(
        archive
    )
    site.publish([0, 1], comments=5, time=now)
    site.publish([2])
    feed = site.feed([3], comments=9)
    assert collect(feed, archive)["comments"].to_list() == [1, 1, 1, 1]
    collect(feed, archive, refresh=True)
    table = pl.read_parquet(archive)
    assert table["comments"].to_list() == [1, 5, 1, 9]
    assert (table["collected"] == long_ago).to_list() == [True, False, True, False]
    assert set(table["text"]) == {"Mine"}


def test_a_cancelled_run_writes_what_it_has(site, tmp_path):
    site.publish(range(4))
    with pytest.raises(CancelledError):
        collect(site.feed(range(4)), tmp_path / "a.csv", cancelled=lambda: "/s/1" in site.asked)
    assert numbers(pl.read_csv(tmp_path / "a.csv")) == [0, 1]


def test_a_killed_run_resumes_with_nothing_lost_or_doubled(site, tmp_path):
    archive, reached, released = tmp_path / "a.csv", threading.Event(), threading.Event()
    site.publish(range(6))
    feed = site.feed(range(6))
    collect(feed, archive, limit=1)
    before = archive.read_bytes()
    site.pages["/s/4"] = lambda _: (reached.set(), released.wait())
    command = [sys.executable, "-m", "masthead", "collect", feed, "-o", archive, "--delay", "0"]
    with subprocess.Popen(command) as process:
        try:
            assert reached.wait(60)
            with pytest.raises(MastheadError, match="Another run is collecting"):
                collect(feed, archive)
        finally:
            process.kill()
    released.set()
    assert archive.read_bytes() == before
    site.publish([4])
    site.asked.clear()
    collect(feed, archive)
    assert numbers(pl.read_csv(archive)) == [0, 1, 2, 3, 4, 5]
    assert site.stories_asked() == [4, 5]
    assert list(tmp_path.iterdir()) == [archive]


def test_a_stop_just_after_the_archive_is_written_doubles_nothing(site, tmp_path, monkeypatch):
    site.publish(range(2))
    feed, archive = site.feed(range(2)), Path(tmp_path, "a.jsonl")
    with monkeypatch.context() as patch:
        patch.setattr("masthead.crawl.journal.Journal.clear", lambda _: sys.exit())
        with pytest.raises(SystemExit):
            collect(feed, archive)
    assert numbers(collect(feed, archive)) == [0, 1]

"""Fetching: manners, bounds and resuming. Every server is one of these tests' own."""

import gzip
import itertools
import os
import subprocess
import sys
import time

import pandas as pd
import pytest
import toy
import web
from hypothesis import given
from hypothesis import strategies as st

from stillhouse.crawl.archive import Archive, Reply
from stillhouse.crawl.scope import Scope
from stillhouse.errors import UserError

TEXT = web.paragraphs("river", "en")
pytestmark = pytest.mark.usefixtures("lid176")


def arguments(url, out, *options):
    return ["crawl", url, "--langs", "en", "de", "--out", out, "--fast", "--delay=0", *options]


@pytest.fixture
def crawl(site, tmp_path):
    return lambda *options: toy.stillhouse(*arguments(site.url, tmp_path / "out", *options))


def pairs_in(out):
    return sorted(tuple(line.split("\t")) for line in (out / "pairs.tsv").read_text().splitlines())


def test_site_to_pairs_urls_and_monolingual_text_and_then_no_second_fetch(site, crawl, tmp_path):
    alone = "Diese Seite gibt es leider nur in deutscher Sprache."
    site.pages["/de/impressum.html"] = web.page([alone])
    site.pages["/fr/river.html"] = web.page(["L'Elbe traverse Dresde et Hambourg."])
    site.add_articles()
    packed = gzip.compress(site.pages["/de/bread.html"].encode())
    site.pages["/de/bread.html"] = (200, {"Content-Encoding": "gzip"}, packed)
    ran, out = crawl(), tmp_path / "out"
    assert (ran.returncode, ran.stdout) == (0, ""), ran.stderr
    assert pairs_in(out) == web.PAIRS
    urls = (out / "urls.tsv").read_text().splitlines()
    assert len(urls) == len(web.PAIRS)
    assert f"{site.url}/en/bread.html\t{site.url}/de/bread.html" in urls
    assert ((out / "mono.de").read_text(), (out / "mono.en").read_text()) == (f"{alone}\n", "")
    assert "/fr/river.html" not in site.paths
    assert all(headers["User-Agent"].startswith("Stillhouse/") for *_, headers in site.requests)
    site.requests.clear()
    assert crawl().returncode == 0
    assert (site.requests, pairs_in(out)) == ([], web.PAIRS)


@pytest.mark.parametrize("status", [503, 429, "silence"])
def test_no_page_is_fetched_without_an_answer_from_robots(site, crawl, status):
    site.add_articles()
    site.pages["/robots.txt"] = (status, {"Retry-After": "0"}, "")
    if status == "silence":
        site.pages["/robots.txt"] = lambda _: time.sleep(1) or ""
    ran = crawl("--timeout=0.2")
    assert (ran.returncode, site.paths) == (1, [])
    assert "no page was fetched: 1 robots.txt not read" in ran.stderr


def test_robots_rules_crawl_delay_and_retry_after(site, crawl):
    rules = "User-agent: *\nDisallow: /a\nAllow: /a/b\nDisallow: /*.doc.html$\nCrawl-delay: 0.5"
    replies = iter([(429, {"Retry-After": "2"}, ""), web.page(TEXT)])
    site.pages["/robots.txt"] = (200, {"Content-Type": "text/plain"}, rules)
    site.pages["/"] = web.page(links=["/a", "/a/b", "/z.doc.html", "/moved"])
    site.pages["/a/b"] = lambda _: next(replies)
    site.pages["/moved"] = (302, {"Location": "/a/c"}, "")
    crawl()
    assert sorted(site.paths) == ["/", "/a/b", "/a/b", "/moved"]
    times, paths, _ = zip(*site.requests, strict=True)
    gaps = [later - earlier for earlier, later in itertools.pairwise(times)]
    assert min(gaps) >= 0.5
    assert gaps[paths.index("/a/b")] >= 2


def test_nofollow_and_noindex_are_obeyed_in_tags_and_headers(site, crawl, tmp_path):
    heads = {
        "shouted": '<META NAME="ROBOTS" CONTENT="NOINDEX, NOFOLLOW">',
        "none": '<meta name="robots" content="none">',
        "nofollow": '<meta name="robots" content="nofollow">',
        "noindex": '<meta name="robots" content="noindex">',
        "header": "",
    }
    for name, head in heads.items():
        body = web.page([f"This is the page that is called {name}."], [f"/behind-{name}"], head)
        site.pages[f"/{name}"] = (200, {} if head else {"X-Robots-Tag": "None"}, body)
    site.add_articles()
    assert "4 page marked noindex" in crawl().stderr
    assert [path for path in site.paths if "behind" in path] == ["/behind-noindex"]
    assert (tmp_path / "out/mono.en").read_text() == "This is the page that is called nofollow.\n"


@pytest.mark.parametrize(
    ("wait", "cause"),
    [("86400", "asks to wait 86,400 s (Retry-After)"), ("0", "failed to answer for 5 pages")],
)
def test_busy_site_leaves_the_crawl_unfinished_until_it_is_back(site, crawl, tmp_path, wait, cause):
    site.add_articles()
    healthy = dict(site.pages)
    site.pages |= dict.fromkeys(list(healthy)[1:-1], (503, {"Retry-After": wait}, ""))
    ran = crawl()
    assert ran.returncode == 1
    assert "the crawl is unfinished" in ran.stderr
    assert cause in ran.stderr
    assert "reached its" not in ran.stderr
    assert wait == "0" or sum(site.pages[path] != healthy[path] for path in site.paths) == 1
    site.pages |= healthy
    assert crawl().returncode == 0
    assert (pairs_in(tmp_path / "out"), site.paths.count("/")) == (web.PAIRS, 1)


@pytest.mark.parametrize(
    ("robots", "cause"),
    [
        ((503, {"Retry-After": "86400"}, ""), "asks to wait 86,400 s"),
        ("User-agent: *\nCrawl-delay: 86400", "robots.txt asks for 86,400 s between"),
    ],
)
def test_long_wait_that_robots_txt_asks_for_is_named(site, crawl, robots, cause):
    site.add_articles()
    site.pages["/robots.txt"] = robots
    ran = crawl()
    assert (ran.returncode, site.paths) == (1, [])
    assert cause in ran.stderr


def test_documents_and_script_pages_are_counted_with_advice(site, crawl):
    files = ["/a.pdf", "/b.PDF?download=1", "/c.docx", "/d.png"]
    site.pages["/report"] = (200, {"Content-Type": "application/pdf"}, b"%PDF-1.7\0")
    site.pages["/app"] = '<body><div id="root"></div><script src="app.js"></script></body>'
    site.pages["/more"] = web.page(links=files)
    site.pages["/"] = web.page(links=[*site.pages, *files])
    ran = crawl()
    fetching, _, error = ran.stderr.partition("error: ")
    assert all(text in fetching for text in ("2 PDF file", "1 office document", "1 not a web page"))
    assert all(text in error for text in ("1 PDF file", "1 page built by JavaScript"))
    assert all(text in error for text in ("convert documents", "save such pages from a browser"))
    assert set(files).isdisjoint(site.paths)


def test_broken_pages_are_counted_in_plain_words(site, crawl):
    site.add_articles()
    broken = {
        "/loop": (302, {"Location": "/loop"}, ""),
        "/chain": lambda _: (302, {"Location": f"/chain?{len(site.requests)}"}, ""),
        "/packed": (200, {"Content-Encoding": "gzip"}, "not gzip"),
        "/cut": (200, {"Content-Length": "999"}, "short"),
    }
    site.pages |= broken | {"/": web.page(links=[*site.pages, *broken, "/gone"])}
    ran = crawl()
    assert ran.returncode == 0, ran.stderr
    assert set(ran.stderr.partition("fetching: ")[2].split("\n")[0].split(", ")) == {
        "7 kept",
        "1 redirect loop",
        "1 too many redirects",
        "1 broken compression",
        "1 connection failed",
        "1 status 404",
    }


def test_two_crawls_of_one_site_keep_its_pace(site, tmp_path):
    site.add_articles()
    commands = [toy.command(*arguments(site.url, tmp_path / out, "--delay=0.2")) for out in "ab"]
    assert [run.wait() for run in list(map(subprocess.Popen, commands))] == [0, 0]
    times = [at for at, path, _ in site.requests if path != "/robots.txt"]
    assert min(later - earlier for earlier, later in itertools.pairwise(times)) >= 0.2


@pytest.mark.parametrize(
    ("limit", "named", "most"),
    [
        ("--depth=4", "depth", 5),
        ("--pages=6", "page", 6),
        ("--megabytes=0.002", "size", 9),
        ("--minutes=0.01", "time", 13),
    ],
)
def test_each_limit_ends_an_endless_site_and_keeps_its_pages(
    site, crawl, tmp_path, limit, named, most
):
    site.pages["/"] = lambda request: web.page(TEXT, [f"/?year={len(site.requests)}"])
    ran = crawl("--depth=1000", "--delay=0.05", limit)
    assert f"reached its {named} limit" in ran.stderr
    assert 1 <= len(site.paths) <= most
    assert "Ships carry grain" in (tmp_path / "out/mono.en").read_text()


def test_pages_that_never_end_or_unpack_without_end_are_given_up(site, crawl, tmp_path):
    site.pages["/slow"] = lambda _: (200, {}, (time.sleep(0.05) or "." for _ in range(200)))
    site.pages["/long"] = lambda _: (200, {}, itertools.repeat(b"." * 2**20, 200))
    site.pages["/bomb"] = (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(50_000_000)))
    site.add_articles()
    ran = crawl("--timeout=0.7")
    assert "1 timed out" in ran.stderr
    assert "2 page too large" in ran.stderr
    assert pairs_in(tmp_path / "out") == web.PAIRS


WITH_STUB_RESOLVER = """
import socket
from stillhouse.cli.main import main

def resolve(name):
    assert name.endswith("site.test"), name
    return "127.0.0.1"

socket.gethostbyname = resolve
main()
"""


def test_links_and_redirects_reach_no_other_site_and_no_private_address(site, tmp_path):
    named = f"http://site.test:{site.server_port}"
    inner = f"http://intern.site.test:{site.server_port}/secret"
    with web.Site() as other:
        away = [inner, f"{other.url}/secret", f"{site.url}/secret", (tmp_path / "secret").as_uri()]
        for number, url in enumerate(away):
            site.pages[f"/go{number}"] = (302, {"Location": f"{url}?redirected"}, "")
        site.pages["/refresh"] = web.page(
            head=f'<meta http-equiv="refresh" content="0; url={away[1]}">'
        )
        head = f'<link rel="canonical" href="{away[1]}"><link hreflang="de" href="{away[1]}">'
        site.pages["/"] = web.page(TEXT, [*site.pages, *away], head)
        command = [sys.executable, "-c", WITH_STUB_RESOLVER, *arguments(named, tmp_path / "out")]
        ran = subprocess.run(
            command, capture_output=True, text=True, env=os.environ | {"no_proxy": "*"}
        )
        assert other.requests == []
    assert sorted(site.paths) == ["/", "/go0", "/go1", "/go2", "/go3", "/refresh"]
    assert {headers["Host"].partition(":")[0] for *_, headers in site.requests} == {"site.test"}
    assert "2 private address" in ran.stderr


@pytest.mark.parametrize(
    ("url", "inside"),
    [
        ("http://example.org/a", True),
        ("https://DE.example.org:443/", True),
        ("https://www.example.org:8080/", False),
        ("https://notexample.org/", False),
        ("https://example.org.other.test/", False),
        ("https://example.org@other.test/", False),
        ("ftp://example.org/", False),
        ("http://[broken", False),
    ],
)
def test_scope(url, inside):
    assert Scope(["https://www.example.org/start"]).holds(url) == inside


def test_killed_crawl_resumes_without_fetching_a_page_twice(site, crawl, tmp_path):
    site.add_articles()
    with subprocess.Popen(
        toy.command(*arguments(site.url, tmp_path / "out", "--delay=0.3"))
    ) as run:
        toy.wait_for(lambda: len(site.paths) >= 4)
        run.kill()
    done = site.paths[:-1]
    site.requests.clear()
    assert crawl().returncode == 0
    assert set(done).isdisjoint(site.paths)
    assert pairs_in(tmp_path / "out") == web.PAIRS


@given(st.integers(0, 1000), st.integers(300, 1000))
def test_archive_cut_anywhere_keeps_its_whole_records(tmp_path_factory, in_warc, in_index):
    warc, urls = (
        tmp_path_factory.mktemp("cut") / "a.warc.gz",
        [f"http://a.test/{n}" for n in range(4)],
    )
    reply, archive = Reply(200, [("Content-Type", "text/html")], b"\r\nbody\r\n"), Archive(warc, [])
    for url in urls:
        archive.add(url, reply)
    for file, share in ((warc, in_warc), (toy.only(warc.parent, ".*"), in_index)):
        os.truncate(file, file.stat().st_size * share // 1000)
    archive = Archive(warc, [])
    for url in urls:
        archive.add(url, reply)
    assert [Archive(warc, []).get(url) for url in urls] == [reply] * 4
    assert gzip.decompress(warc.read_bytes()).count(b"WARC-Target-URI") == 4


def test_another_crawls_warc_is_not_touched(tmp_path):
    warc = toy.write(tmp_path / "crawl.warc.gz", ["precious"])
    with pytest.raises(UserError, match="crawl of other addresses"):
        Archive(warc, ["http://a.test/"])
    assert warc.read_text() == "precious\n"


def test_experiment_from_a_url_to_a_student_and_its_scores(site, project):
    for number in range(15):
        lines = [line.capitalize() for line in toy.sentences(100, 100 + number)]
        for lang, texts in (("en", lines), ("de", [toy.in_german(s.lower()) for s in lines])):
            site.pages[f"/{number}.{lang}.html"] = web.page(map(str.lower, texts))
    site.pages["/only.en.html"] = web.page(toy.sentences(50, 99))
    site.pages["/"] = web.page(links=list(site.pages))
    crawled = {"crawl": site.url, "align": "fast", "limits": {"delay": 0}}
    config = toy.config(corpora={"real": crawled, "mono": {**crawled, "monolingual": True}})
    del config["systems"]["teacher"]
    config["systems"]["student"]["data"][0] |= {"with": "baseline", "shards": 1}
    toy.save_config(project, config)
    assert toy.stillhouse("run", "downloads", cwd=project).returncode == 0
    assert len(site.paths) == len(site.pages)
    ran = toy.stillhouse("run", cwd=project)
    assert ran.returncode == 0, ran.stderr
    assert len(site.paths) == len(site.pages)
    assert pd.read_csv(project / "results/toy/scores.tsv", sep="\t").bleu.iloc[-1] > 80
    lines = pd.read_csv(project / "results/toy/lines.tsv", sep="\t")
    assert lines.query("step == 'align'").set_index("outcome").lines.to_dict() == {
        "kept": pytest.approx(1500, abs=20),
        "no partner": pytest.approx(50, abs=5),
    }

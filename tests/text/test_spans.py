"""What counts as a number, code, address, tag or placeholder."""

import string
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stillhouse.text import spans
from stillhouse.text.tags import elements


def found(line, kind):
    return [line[start:end] for start, end, each in spans.find(line) if each == kind]


@pytest.mark.parametrize(
    ("line", "kind", "taken"),
    [
        ("See https://a.org/x?y=1&z=%20.", "address", "https://a.org/x?y=1&z=%20"),
        ("(at www.a.org/Foo_(bar)), or me@b.co.uk!", "address", "www.a.org/Foo_(bar)|me@b.co.uk"),
        ("at example.org/a-b, and/or", "address", "example.org/a-b"),
        ("请看https://a.cn/b。", "address", "https://a.cn/b"),
        ("HTTP://Kiosk.example/ok_Skåne?", "address", "HTTP://Kiosk.example/ok_Skåne"),
        ("4,096 of 3.5, on 2026-01-02 at 12:30.", "number", "4,096|3.5|2026-01-02|12:30"),
        ("2 men, the 1990s, 50% sure, 2.5GB", "number", "2|1990|50|2.5"),
        ("2 200 112 in 2010 100 times, 1.5-2.5", "number", "2 200 112|2010|100|1.5|2.5"),
        ("共3个, ٣٫٥", "number", "3|٣٫٥"),
        ("an A380, v2.14.3 at 1920x1080.", "code", "A380|v2.14.3|1920x1080"),
        ("Use --dry-run on /etc/fstab or my_file.txt.", "code", "--dry-run|/etc/fstab|my_file.txt"),
        ("See #17 in gcc-4.8, not COVID-19.", "code", "#17|gcc-4.8"),
        ("and/or, e.g. this -- or größe_1", "code", ""),
        ("%s, %(n)d, %1$s, %ld, %zu, %.2f%%", "placeholder", "%s|%(n)d|%1$s|%ld|%zu|%.2f|%%"),
        ("%1 of %2, %{name}, %ROWNUMBER, %dx%d", "placeholder", "%1|%2|%{name}|%ROWNUMBER|%d|%d"),
        ("{}, {{ a.b }}, ${x}, $y, {0:,.2f}", "placeholder", "{}|{{ a.b }}|${x}|$y|{0:,.2f}"),
        ("50% sure of $25, a 5%ige Lösung, R&D", "placeholder", ""),
        ('<a href="x>y">go</a> if a < b > c', "tag", '<a href="x>y">|</a>'),
        ("Hi 👩🏽‍🚀 ❤️ 🇩🇪 →", "emoji", "👩🏽‍🚀|❤️|🇩🇪|→"),
    ],
)
def test_spans_are_found_whole(line, kind, taken):
    assert "|".join(found(line, kind)) == taken


@pytest.mark.parametrize(
    "unit",
    ["www.(", "1.", "a@", "<a ", '<a "', "{", "a.", "%(", "1a", "1:", "1 ", " /a", "a_", "{%"],
)
def test_long_odd_line_does_not_hang(unit):
    started = time.process_time()
    spans.find(unit * 30_000 + "@")
    assert time.process_time() - started < 10


@given(st.text(string.ascii_letters + string.digits + "-_~/?#=&%+", min_size=1))
def test_url_of_any_letters_is_one_span(path):
    url = f"https://a.org/{path}/"
    assert found(f"See {url}.", "address") == [url]


@given(st.lists(st.sampled_from(["<a>", "</a>", "<b>", "</b>", "<br/>", "x"])).map("".join))
def test_elements_never_cross(line):
    pairs = [(one.start, other.start) for one, other in elements(line, spans.find(line))]
    assert all(line[start + 1] == line[end + 2] for start, end in pairs)
    assert not any(a < c < b < d for a, b in pairs for c, d in pairs)

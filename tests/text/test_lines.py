import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stillhouse.errors import UserError
from stillhouse.text import lines as text


class Trickle(io.BytesIO):
    def read1(self, _):
        return self.read(3)


lines = st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\r\n\0\ufeff")))


@given(lines)
def test_lines_survive_any_chunking(lines):
    stream = Trickle("".join(f"{line}\r\n" for line in lines).encode())
    assert [line for block in text.line_blocks(stream, "x") for line in block] == lines


@given(lines, st.sampled_from([Trickle, io.BytesIO]))
def test_lines_before_a_bad_byte_arrive_before_the_error(lines, stream):
    content, arrived = "".join(f"{line}\n" for line in lines).encode() + b"caf\xe9\nafter\n", []
    with pytest.raises(UserError, match=f"x, line {len(lines) + 1}: not UTF-8"):
        for block in text.line_blocks(stream(content), "x"):
            arrived += block
    assert arrived == lines
    marked = [line for block in text.line_blocks(stream(content), "x", len) for line in block]
    assert marked == [*lines, f"caf{text.DAMAGED}", "after"]


@pytest.mark.parametrize(
    "content",
    [b"a\rb\rc\r", b"a\rb\rc\n", b"a\rb\rc\r\n\n", b"word\r" * 2_500_000],
    ids=["CR", "last LF", "empty line", "large"],
)
def test_lines_that_end_in_cr_are_not_taken_for_one_line(content):
    with pytest.raises(UserError, match="end in CR alone"):
        list(text.line_blocks(io.BytesIO(content), "x"))


@given(st.text(st.characters(codec="utf-8")))
def test_normal_text_is_one_line_and_stays_as_it_is(line):
    normal = text.normalise(line)
    assert len(normal.splitlines()) <= 1
    assert "\t" not in normal
    assert text.normalise(normal) == normal
